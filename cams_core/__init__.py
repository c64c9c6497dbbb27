"""The science: arrays in, frozen dataclasses out."""
