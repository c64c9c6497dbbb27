"""The treatment of a search: its arms, the findings, and their tables and figures."""
