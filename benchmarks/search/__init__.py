"""Error rates, power and speed of the subtype search."""
