"""The figures of a search and of its subtypes."""
