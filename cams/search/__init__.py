"""The subtype search: its parameters, plan, result and pages."""
