"""Gene programs, the cohort's main splits, and where a program predicts the outcome."""
