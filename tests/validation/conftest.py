from tests.prognosis.conftest import study  # noqa: F401
