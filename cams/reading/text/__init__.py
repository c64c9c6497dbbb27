"""Delimited text, from bytes to cells, in whichever dialect it was saved."""
