"""Differential expression with BEMMA and SIMTAC."""
