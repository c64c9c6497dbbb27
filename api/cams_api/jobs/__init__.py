"""Analyses of every kind, and their result folders."""
