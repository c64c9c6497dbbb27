"""What an administrator can set. Each field is read from the variable `CAMS_<NAME>`."""

import os
from pathlib import Path
from typing import Annotated, Any, Literal, Self
from urllib.request import url2pathname

import sqlalchemy as sa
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
from cams_store import addresses


def _split(value: Any) -> Any:
    return value.lower().replace(",", " ").split() if isinstance(value, str) else value


def _token(token: SecretStr) -> SecretStr:
    text = token.get_secret_value().strip()  # A file of secrets often ends in a line break.
    if not (text and text.isascii() and text.isprintable()):
        raise ValueError("It goes into a header, so it must be printable ASCII")
    return SecretStr(text)


Token = Annotated[SecretStr, AfterValidator(_token)]
Origin = Annotated[str, AfterValidator(addresses.origin)]
Host = Annotated[str, AfterValidator(addresses.host)]


class Settings(BaseSettings):
    """With nothing set: SQLite, a folder and a worker inside the server, all in `data_dir`."""

    model_config = SettingsConfigDict(env_prefix="CAMS_", env_ignore_empty=True)

    data_dir: Path = Path("cams-data")
    database_url: Annotated[str, AfterValidator(addresses.database_url)] = Field("", repr=False)
    broker_url: Annotated[str, AfterValidator(addresses.broker_url)] = Field("", repr=False)
    storage_url: Annotated[str, AfterValidator(addresses.storage_url)] = ""
    admin_token: Token | None = None
    metrics_token: Token | None = None

    root_path: str = Field("", pattern=r"^(/[\w.~-]+)*/?$")
    cors_origins: Annotated[list[Origin], NoDecode, BeforeValidator(_split)] = []
    webhook_hosts: Annotated[list[Host], NoDecode, BeforeValidator(_split)] = []
    webhook_retry_seconds: float = Field(5, gt=0)
    log_level: Literal["DEBUG", "INFO", "WARNING", "ERROR"] | None = None

    lease_seconds: float = Field(30, ge=1)
    attempts: int = Field(5, ge=1)
    worker_memory_bytes: int | None = Field(None, ge=1)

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
        own = sa.URL.create("sqlite", database=str(self.data_dir / "cams.db"))
        self.database_url = self.database_url or own.render_as_string()
        self.storage_url = self.storage_url or str(self.data_dir / "blobs")
        return self

    @property
    def database_file(self) -> Path | None:
        """Where the database is, if it is SQLite."""
        url = sa.make_url(self.database_url)
        return Path(str(url.database)).resolve() if url.drivername == "sqlite" else None

    @property
    def storage_folder(self) -> Path | None:
        """Where the blobs are, unless they are in a bucket."""
        if self.storage_url.startswith("file://"):
            return Path(url2pathname(self.storage_url.removeprefix("file://"))).resolve()
        return None if "://" in self.storage_url else Path(self.storage_url).resolve()

    def make_folders(self) -> None:
        """New ones are closed to other users, as they will hold patient data."""
        self._check_for_misplaced_database()
        for folder in filter(None, [self.data_dir, self.storage_folder]):
            try:
                folder.mkdir(parents=True, exist_ok=True, mode=0o700)
            except OSError as error:
                raise InputError(f"The folder {folder} cannot be used: {error.strerror}.") from None

    def _check_for_misplaced_database(self) -> None:
        """Release 0.1.0 read the folder's name as a URL. A new database would hide its data."""
        own = self.data_dir / "cams.db"
        if self.database_file == own and not own.exists() and (self.data_dir / "cache").exists():
            misplaced = Path(str(sa.make_url(f"sqlite:///{own}").database))
            if misplaced.is_file():
                raise InputError(
                    f"An earlier release kept this folder's database in {misplaced}. Move it to "
                    f"{own}, with its file that ends in -wal, if there is one."
                )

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
