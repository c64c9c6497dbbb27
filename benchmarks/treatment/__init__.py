"""Arms are assigned at random in real cohorts, and a benefit is planted."""
