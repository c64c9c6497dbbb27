pytest_plugins = ["tests.service.fixtures"]
