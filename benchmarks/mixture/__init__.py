"""Benchmarks of BEMMA and SIMTAC."""
