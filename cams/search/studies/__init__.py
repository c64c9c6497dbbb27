"""A search of several studies: whether each finding holds in all of them."""
