from tests.service.conftest import database_url, open_store, store  # noqa: F401
