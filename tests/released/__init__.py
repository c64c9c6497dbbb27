"""What release 615d8c3 stored and answered. `make.py` says how the fixtures are made."""
