"""Estimates of the false discovery rate among genes, and N01. Equations are Lee et al.'s (2015)."""
