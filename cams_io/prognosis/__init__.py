"""What follows a search: prognosis, families, models for new patients, and their validation."""
