"""Projects, quotas and keys, for the administrator."""
