"""The Python client of a CAMS server."""
