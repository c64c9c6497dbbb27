"""The versions that stored things record, and the one check on them."""

import platform
from functools import cache
from importlib.metadata import version

from cams_core.errors import InputError
from cams_core.version import __version__ as __version__

_installed = cache(version)  # Each look-up parses a package's whole description.


def library_versions() -> dict[str, str]:
    """What a result depends on besides its inputs and the type of CPU."""
    libraries = {name: _installed(name) for name in ("numpy", "scipy", "numba", "fastcluster")}
    return {"cams": __version__, "python": platform.python_version(), **libraries}


def check_format(what: str, found: object, newest: int) -> None:
    """Refuse a result, a dataset or a model in a format that this release does not know."""
    if isinstance(found, int) and found > newest:
        raise InputError(
            f"A newer release of CAMS wrote this {what}, in format {found}, and this one reads up "
            f"to format {newest}. Upgrade CAMS to open it."
        )
