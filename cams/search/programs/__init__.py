"""The gene programs of a search: the user's signatures, the findings, and their tables."""
