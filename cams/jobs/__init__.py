"""What every kind of job provides, and the one way to run and store it."""
