"""Addresses that are told when a job ends."""
