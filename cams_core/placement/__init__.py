"""Placing new patients inside or outside a subtype."""
