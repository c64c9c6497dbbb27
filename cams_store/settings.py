"""What an administrator can set. Each field is read from the variable `CAMS_<NAME>`."""

import os
from pathlib import Path
from typing import Annotated, Any, Literal, Self
from urllib.request import url2pathname

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    SecretStr,
    ValidationError,
    model_validator,
)
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict

from cams_core.errors import InputError, explained


def _split(value: Any) -> Any:
    return value.lower().replace(",", " ").split() if isinstance(value, str) else value


def _url(*schemes: str, or_folder: bool = False) -> AfterValidator:
    def check(url: str) -> str:
        scheme, has_scheme, _ = url.partition("://")
        if url and scheme.removesuffix("+psycopg") not in schemes and (has_scheme or not or_folder):
            raise ValueError(f"It must start with {'://, or '.join(schemes)}://")
        return url

    return AfterValidator(check)


Names = Annotated[list[str], NoDecode, BeforeValidator(_split)]


class Settings(BaseSettings):
    """With nothing set: SQLite, a folder and a worker inside the server, all in `data_dir`."""

    model_config = SettingsConfigDict(env_prefix="CAMS_", env_ignore_empty=True)

    data_dir: Path = Path("cams-data")
    database_url: Annotated[str, _url("postgresql", "sqlite")] = Field("", repr=False)
    broker_url: Annotated[str, _url("redis", "rediss")] = Field("", repr=False)
    storage_url: Annotated[str, _url("s3", "file", or_folder=True)] = ""
    admin_token: SecretStr | None = None
    metrics_token: SecretStr | None = None

    root_path: str = Field("", pattern=r"^(/[\w.~-]+)*/?$")
    cors_origins: Names = []
    webhook_hosts: Names = []
    webhook_retry_seconds: float = Field(5, gt=0)
    log_level: Literal["DEBUG", "INFO", "WARNING", "ERROR"] | None = None

    lease_seconds: float = Field(30, ge=1)
    attempts: int = Field(5, ge=1)

    quota_storage_bytes: int = Field(200 * 10**9, ge=0)
    quota_queued_jobs: int = Field(100, ge=0)
    quota_requests_per_minute: int = Field(12_000, ge=1)
    quota_job_seconds: int = Field(7 * 24 * 3600, ge=0)

    @model_validator(mode="after")
    def _complete(self) -> Self:
        if self.broker_url and self.database_url and not self.storage_url:
            raise ValueError(
                "Set CAMS_STORAGE_URL to a folder or bucket that the API and all workers reach"
            )
        self.data_dir = self.data_dir.resolve()
        self.root_path = self.root_path.rstrip("/")
        self.database_url = self.database_url or f"sqlite:///{self.data_dir / 'cams.db'}"
        self.storage_url = self.storage_url or str(self.data_dir / "blobs")
        return self

    @property
    def storage_folder(self) -> Path | None:
        """Where the blobs are, unless they are in a bucket."""
        if self.storage_url.startswith("file://"):
            return Path(url2pathname(self.storage_url.removeprefix("file://"))).resolve()
        return None if "://" in self.storage_url else Path(self.storage_url).resolve()

    def make_folders(self) -> None:
        """New ones are closed to other users, as they will hold patient data."""
        for folder in filter(None, [self.data_dir, self.storage_folder]):
            try:
                folder.mkdir(parents=True, exist_ok=True, mode=0o700)
            except OSError as error:
                raise InputError(f"The folder {folder} cannot be used: {error.strerror}.") from None

    @property
    def embedded(self) -> bool:
        """Whether the server runs its own worker."""
        return not self.broker_url

    @property
    def token_file(self) -> Path:
        """Where the server keeps the administrator's token, unless one is set."""
        return self.data_dir / "token"

    @property
    def tick_seconds(self) -> float:
        """The pause between heartbeats, and between the reconciler's rounds."""
        return min(1.0, self.lease_seconds / 5)

    @property
    def sweep_seconds(self) -> float:
        """The pause between a worker's checks of what it may drop from its caches."""
        return 5 * self.tick_seconds


def load_settings(data_dir: Path | None = None) -> Settings:
    """The settings in the environment, or one message that names the wrong variable."""
    if data_dir is not None:
        os.environ["CAMS_DATA_DIR"] = str(data_dir)  # Pool processes read the environment anew.
    try:
        return Settings()
    except ValidationError as error:
        fault = error.errors()[0]
        name = "".join(f"CAMS_{part}".upper() for part in fault["loc"][:1])
        raise InputError(explained(fault, name, "setting")) from None
