"""Several studies in one search."""
