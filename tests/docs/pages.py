"""The manual's pages and their blocks of code.

Every `sh` and `python` block is run, unless the line above it is `<!-- not run: REASON -->`.
"""

import re
from dataclasses import dataclass

from markdown_it import MarkdownIt

from tests.needs import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


@dataclass(frozen=True)
class Block:
    line: int
    language: str
    code: str
    runs: bool

    @property
    def commands(self):
        lines = map(str.strip, self.code.replace("\\\n", " ").splitlines())
        return [line for line in lines if line and not line.startswith("#")]


def tokens(page):
    return MarkdownIt().enable("table").parse(page.read_text("utf-8"))


def blocks(page):
    parsed = tokens(page)
    return [
        Block(token.map[0] + 1, token.info, token.content, not _excused(before))
        for before, token in zip([None, *parsed], parsed, strict=False)
        if token.type == "fence"
    ]


def _excused(token):
    return token is not None and bool(re.match(r"\s*<!-- not run: \S", token.content))


def links(page):
    inline = (child for token in tokens(page) for child in token.children or ())
    return [target for one in inline if (target := one.attrs.get("href") or one.attrs.get("src"))]


def anchors(page):
    """As GitHub makes them from headings."""
    parsed = tokens(page)
    titles = (parsed[i + 1].content for i, one in enumerate(parsed) if one.type == "heading_open")
    return {re.sub(r"[^\w\- ]", "", title.lower()).replace(" ", "-") for title in titles}
