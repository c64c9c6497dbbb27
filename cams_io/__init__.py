"""Readers, result folders and exports."""
