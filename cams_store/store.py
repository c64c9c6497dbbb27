"""The three things that all processes share, and this machine's cache of them."""

from typing import Self

from cams_store.blobs import Blobs
from cams_store.broker import Broker
from cams_store.cache import Cache
from cams_store.database import Database
from cams_store.settings import Settings


class Store:
    """`patience` is how many seconds to wait for a database that is away."""

    def __init__(self, settings: Settings, patience: float = 5, connections: int = 16) -> None:
        settings.make_folders()
        self.settings = settings
        self.database = Database(settings, patience, connections)
        self.blobs = Blobs(settings)
        self.cache = Cache(settings.data_dir / "cache", self.database, self.blobs)
        self.broker = Broker(settings)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.broker.close()
        self.database.engine.dispose()
