"""File systems that only the test's own commands see, in a mount namespace of their own."""

import os
import shlex
import subprocess
from contextlib import suppress
from pathlib import Path

from tests.needs import ROOT, program, unavailable
from tests.service.processes import Process


class Mount(Process):
    """`command` mounts something on `path`.

    Attributes:
        enter: What to put before a command so that it sees the mount.
        seen: The path by which this process reaches it.
    """

    def __init__(self, path, command):
        path.mkdir()
        self.path, self._as_root = path, [] if os.geteuid() == 0 else ["--user"]
        unshare = [program("unshare"), "--mount", *["--map-root-user"] * len(self._as_root)]
        if subprocess.run([*unshare, "true"], capture_output=True).returncode:
            unavailable("this user may not make a mount namespace")
        script = f"{shlex.join(map(str, command))} && exec sleep 3600"
        super().__init__([*unshare, "sh", "-c", script], path.with_suffix(".log"))

    def start(self):
        inside = Path(f"/proc/{super().start().popen.pid}")
        self.seen = inside / "root" / self.path.relative_to("/")
        self.enter = ["nsenter", f"--target={inside.name}", "--mount", *self._as_root]
        self.enter += ["--preserve-credentials", f"--wd={ROOT}"]
        return self.wait_until(lambda: str(self.path) in (inside / "mounts").read_text())


class SmallDisk(Mount):
    def __init__(self, path, megabytes):
        super().__init__(path, ["mount", "-t", "tmpfs", "-o", f"size={megabytes}m", "tmpfs", path])

    def fill(self, but=0):
        """Take all the room that is left, but for some bytes."""
        with (self.seen / "filler").open("ab", buffering=0) as filler:
            with suppress(OSError):
                while True:
                    filler.write(bytes(2**20))
            filler.truncate(filler.tell() - but)


class NetworkDisk(Mount):
    """SSHFS, which reaches the folder `remote` through a pipe to an SFTP server."""

    def __init__(self, path, remote):
        server = path.with_suffix(".sh")
        server.write_text(f"#!/bin/sh\nexec {program('sftp-server', '/usr/lib/openssh')}\n")
        server.chmod(0o700)
        remote.mkdir(exist_ok=True)
        sshfs = [program("sshfs"), "-f", "-o", f"ssh_command={server}", f"here:{remote}", path]
        super().__init__(path, sshfs)
