"""The three things that all processes share, and this machine's cache of them."""

from typing import Self

from cams_store.blobs import Blobs
from cams_store.broker import Broker
from cams_store.cache import MEMORY_BYTES, Cache
from cams_store.database import Database
from cams_store.disks import check_room, check_writable
from cams_store.settings import Settings


class Store:
    """`patience` is how many seconds to wait for a database that is away.

    `memory` is how many bytes its cache may keep in memory.
    """

    def __init__(
        self,
        settings: Settings,
        patience: float = 5,
        connections: int = 16,
        memory: int = MEMORY_BYTES,
    ) -> None:
        settings.make_folders()
        self.settings = settings
        self.database = Database(settings, patience, connections)
        self.blobs = Blobs(settings)
        self.cache = Cache(settings.data_dir / "cache", self.database, self.blobs, memory)
        self.broker = Broker(settings)

    def check_room(self) -> None:
        """Raise if SQLite's disk is all but full, so that no new data takes its last room."""
        if self.database.sqlite:
            check_room(self.database.sqlite.path.parent)

    def check_disks(self) -> None:
        """Raise unless the folders that are this process's own can be written."""
        own_blobs = self.blobs.root if self.settings.embedded else None
        for folder in filter(None, [self.settings.data_dir, own_blobs]):
            check_writable(folder)
        self.check_room()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.broker.close()
        self.database.engine.dispose()
