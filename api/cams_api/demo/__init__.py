"""A simulated cohort with a planted subtype."""
