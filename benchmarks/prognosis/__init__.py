"""Honesty, power, placement and speed of what follows a search."""
