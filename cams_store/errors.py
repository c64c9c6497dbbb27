"""Why the store refuses a request. The messages are written for the caller."""

import errno

from cams_core.errors import InputError


class NotFound(InputError):
    """It does not exist, or it belongs to another project: callers cannot tell which."""

    def __init__(self, what: str) -> None:
        super().__init__(f"There is no such {what}.")


class Conflict(InputError):
    """The request does not fit the present state of what it names."""


class StorageQuotaExceeded(InputError):
    """The project stores as much as it may."""


class QueueQuotaExceeded(InputError):
    """The project has as many unfinished jobs as it may."""


class StorageUnavailable(Exception):
    """The blob store is full or out of reach. The same work may succeed later."""


def is_storage_fault(error: BaseException) -> bool:
    """Whether the blob store or this machine's own disk is to blame."""
    full = isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT)
    return full or isinstance(error, StorageUnavailable)
