"""The result of a subtype search, in the user's ids: documents, tables and the folder."""
