"""The release number. A worker only takes jobs that its own release accepted."""

__version__ = "0.2.0"
