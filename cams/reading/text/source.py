"""A text file as lines or blocks of UTF-8, whatever its compression, encoding and line ends."""

import io
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO, cast

from bs4 import UnicodeDammit
from isal import igzip
from isal.igzip_lib import IsalError

from cams.reading import limits
from cams.reading.options import option
from cams_core.errors import InputError

GZIP = b"\x1f\x8b"
HEAD_BYTES = 2**20


class TextSource:
    """Reads on through a file, and refuses it once it has unpacked to more than `limit` bytes."""

    def __init__(self, path: Path, file: BinaryIO, encoding: str | None, limit: int) -> None:
        self.path, self.name, self.line_number = path, path.name, 0
        self._file, self.limit, self._consumed = file, limit, 0
        self._returned: deque[str] = deque()
        self._packed = file.read(2) == GZIP
        file.seek(0)
        head = self._unpacked().read(HEAD_BYTES)
        self.encoding = encoding or _encoding(head, self.name)
        self._bytes = self._unpacked()
        # UTF-8 with LF or CRLF goes to the parser as it is; decoding it would double the time.
        bare_cr = b"\r" in head and head[:-1].count(b"\r") > head.count(b"\r\n")
        as_is = self.encoding == "utf-8" and not bare_cr
        self._text = None if as_is else io.TextIOWrapper(self._bytes, self.encoding)

    def _unpacked(self) -> BinaryIO:
        self._file.seek(0)
        return cast(BinaryIO, igzip.open(self._file)) if self._packed else self._file

    @property
    def estimated_bytes(self) -> float:
        """The size of the whole text, judging by the part that has been read."""
        return self._consumed * self.path.stat().st_size / max(self._file.tell(), 1)

    def line(self) -> str | None:
        """The next line without its end, or None after the last."""
        if self._returned:
            line = self._returned.popleft()
        elif raw := self._rest_of_line():
            line = self._counted(raw).decode().rstrip("\r\n").removeprefix("\ufeff")
        else:
            return None
        self.line_number += 1
        return line

    def __iter__(self) -> Iterator[str]:
        return iter(self.line, None)

    def put_back(self, lines: list[str]) -> None:
        self._returned.extendleft(reversed(lines))
        self.line_number -= len(lines)

    def first_line(self) -> str:
        """The first line that is not blank, which stays unread."""
        for line in self:
            if line.strip():
                self.put_back([line])
                return line
        raise InputError(f"{self.name} is empty.")

    def block(self, size: int) -> bytes:
        """Whole lines, about `size` bytes of them. They do not advance `line_number`."""
        if self._returned:
            lines, self._returned = self._returned, deque()
            return ("\n".join(lines) + "\n").encode()
        if self._text is not None:
            return self._counted(self._text.read(size).encode() + self._rest_of_line())
        if self._packed:
            return self._counted(self._bytes.read(size) + self._rest_of_line())
        start = self._file.tell()  # Finding the line's end first saves a copy of the block.
        self._file.seek(start + size)
        size += len(self._rest_of_line())
        self._file.seek(start)
        return self._counted(self._file.read(size))

    def _rest_of_line(self) -> bytes:
        most = limits.MAX_LINE_BYTES
        line = self._text.readline(most).encode() if self._text else self._bytes.readline(most)
        if len(line) >= most:
            raise limits.too_large(self.name, most, "bytes in one line")
        return line

    def _counted(self, data: bytes) -> bytes:
        self._consumed += len(data)
        if self._consumed > self.limit:
            raise limits.too_large(self.name, self.limit, "bytes of text")
        return data

    def close(self) -> None:
        (self._text or self._bytes).close()


def _encoding(head: bytes, name: str) -> str:
    end = len(head)
    while end > HEAD_BYTES - 1024 and not head[end - 2 : end].isascii() and len(head) == HEAD_BYTES:
        end -= 2  # The sample must not stop within a character.
    text = UnicodeDammit(head[:end] or b" ", user_encodings=["utf-8", "cp1252"])
    if not text.original_encoding or (text.unicode_markup or "").count("\0") > 3:
        raise InputError(
            f"{name} is not a table in a format or encoding that CAMS reads. If it is text, "
            f"save it as UTF-8 or name its encoding with {option('encoding')}."
        )
    return text.original_encoding


@contextmanager
def open_source(path: Path, encoding: str | None, limit: int | None = None) -> Iterator[TextSource]:
    """Open a text file. What can go wrong with its bytes while it is read becomes a message."""
    try:
        with path.open("rb") as file:
            source = TextSource(path, file, encoding, limit or limits.MAX_DECOMPRESSED_BYTES)
            try:
                yield source
            finally:
                source.close()
    except UnicodeError:
        raise InputError(
            f"{path.name} is not {encoding or 'UTF-8'} text throughout. Save it as UTF-8, or name "
            f"its encoding, such as cp1252, with {option('encoding')}."
        ) from None
    except (EOFError, igzip.BadGzipFile, IsalError):  # type: ignore[misc]
        raise InputError(
            f"{path.name} is a damaged or incomplete gzip file. Download or copy it again."
        ) from None
    except OSError as error:
        raise InputError(f"{path.name} cannot be read: {error.strerror}.") from None
