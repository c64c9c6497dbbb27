"""Checks of the addresses among the settings. A message never repeats one: it may hold a secret."""

import os
import re
from urllib.parse import SplitResult, parse_qsl, urlsplit

import sqlalchemy as sa

_ENDPOINTS = ("AWS_ENDPOINT", "AWS_ENDPOINT_URL", "AWS_ENDPOINT_URL_S3")
_HEADERS = ("AWS_ACCESS_KEY_ID", "AWS_SESSION_TOKEN", "AWS_REGION", "AWS_DEFAULT_REGION")
_CERTIFICATES = ("required", "optional", "none", "CERT_REQUIRED", "CERT_OPTIONAL", "CERT_NONE")
_HOST = r"([a-z0-9_.-]+|\[[0-9a-f:.]+\])(:\d{1,5})?"
_ENDPOINT = rf"https?://{_HOST}(/[!-~]*)?"


def _check_scheme(url: str, *schemes: str) -> None:
    if not url.startswith(tuple(f"{scheme}://" for scheme in schemes)):
        raise ValueError(f"It must start with {'://, or '.join(schemes)}://")


def _parts(url: str, *schemes: str) -> SplitResult:
    _check_scheme(url, *schemes)
    try:
        parts = urlsplit(url)
        _ = parts.port
    except ValueError:
        raise ValueError(
            "Its host or port cannot be read. In a password, write / ? # as %2F %3F %23"
        ) from None
    return parts


def database_url(url: str) -> str:
    if url:
        _check_scheme(url.replace("+psycopg://", "://", 1), "postgresql", "sqlite")
        try:
            parsed = sa.make_url(url)
        except (ValueError, sa.exc.ArgumentError):
            raise ValueError("Its host or port cannot be read") from None
        if parsed.drivername == "sqlite" and parsed.database in (None, "", ":memory:"):
            raise ValueError("It must name a file")
    return url


def broker_url(url: str) -> str:
    if url:
        parts = _parts(url, "redis", "rediss")
        if not re.fullmatch(r"/?\d*", parts.path):
            raise ValueError("It must end in the number of a Redis database, such as /0")
        options = dict(parse_qsl(parts.query))
        # Celery takes any word that it does not know for "none".
        if options.get("ssl_cert_reqs", "none") not in _CERTIFICATES:
            raise ValueError(f"Its ssl_cert_reqs must be one of {', '.join(_CERTIFICATES)}")
        if (file := options.get("ssl_ca_certs")) and not os.access(file, os.R_OK):
            raise ValueError("The file that its ssl_ca_certs names cannot be read")
    return url


def storage_url(url: str) -> str:
    """A folder, or a bucket with the variables that say how to reach it."""
    if "://" in url and (parts := _parts(url, "s3", "file")).scheme == "s3":
        if not parts.netloc:
            raise ValueError("It must name a bucket")
        for name in _ENDPOINTS:
            address = os.environ.get(name)
            if address is not None and not re.fullmatch(_ENDPOINT, address, re.IGNORECASE):
                raise ValueError(f"{name} must be an address such as https://s3.example.org:9000")
            if address:
                _parts(address.lower(), "http", "https")
        for name in _HEADERS:
            if not re.fullmatch(r"[!-~]*", os.environ.get(name, "")):
                raise ValueError(f"{name} holds a space, a line break or the like")
    return url


def origin(text: str) -> str:
    if not re.fullmatch(rf"\*|[a-z][a-z0-9+.-]*://{_HOST}/?", text):
        raise ValueError(
            "Each must be an origin without a path, such as https://portal.example.org"
        )
    return text.rstrip("/")


def host(text: str) -> str:
    if not re.fullmatch(_HOST, text):
        raise ValueError("Each must be a host or a host:port, such as portal.example.org")
    return text
