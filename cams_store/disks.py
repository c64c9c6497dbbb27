"""What the disk under a folder can take."""

import errno
import os
import shutil
from pathlib import Path
from tempfile import TemporaryFile

import psutil

MARGIN_BYTES = 2**24
"""A disk with less free space than this counts as full."""

_LOCAL = {
    *("apfs", "bcachefs", "btrfs", "ext2", "ext3", "ext4", "f2fs", "hfs", "ntfs", "overlay"),
    *("refs", "tmpfs", "ufs", "xfs", "zfs"),
}


def is_local(path: Path) -> bool:
    """Whether its file system is one of those known to lie on this machine's own disks."""
    above = [each for each in psutil.disk_partitions(True) if path.is_relative_to(each.mountpoint)]
    if not above:
        return False
    mount = max(reversed(above), key=lambda each: len(each.mountpoint))  # Later ones hide earlier.
    return mount.fstype.lower() in _LOCAL and "remote" not in mount.opts.split(",")


def has_room(folder: Path, needed: int = 0) -> bool:
    return shutil.disk_usage(folder).free >= needed + MARGIN_BYTES


def check_room(folder: Path) -> None:
    if not has_room(folder):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))


def check_writable(folder: Path) -> None:
    """Only a write shows a used-up quota, or a disk that has turned read-only."""
    check_room(folder)
    with TemporaryFile(dir=folder) as probe:
        probe.write(os.urandom(4096))
