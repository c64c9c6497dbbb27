"""The three things that all processes share, and this machine's cache of them."""

from typing import Self

from cams_core.errors import InputError
from cams_store.blobs import Blobs
from cams_store.broker import Broker
from cams_store.cache import Cache
from cams_store.database import Database
from cams_store.settings import Settings


class Store:
    """`patience` is how many seconds to wait for a database that is away."""

    def __init__(self, settings: Settings, patience: float = 5) -> None:
        try:
            settings.data_dir.mkdir(parents=True, exist_ok=True, mode=0o700)
        except OSError as error:
            raise InputError(
                f"The data folder {settings.data_dir} cannot be used: {error.strerror}."
            ) from None
        self.settings = settings
        self.database = Database(settings, patience)
        self.blobs = Blobs(settings.storage_url)
        self.cache = Cache(settings.data_dir / "cache", self.database, self.blobs)
        self.broker = Broker(settings)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.broker.close()
        self.database.engine.dispose()
