"""Placing new patients, and testing whether a subtype holds among them."""
