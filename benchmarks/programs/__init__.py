"""The error rates, power and cost of the program stages."""
