"""What follows a search: families, prognosis, models and new patients."""
