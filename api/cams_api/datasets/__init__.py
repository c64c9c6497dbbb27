"""Cohorts, read from uploads."""
