"""How fast, and in how much memory, expression files are read."""
