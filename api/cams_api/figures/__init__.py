"""Results as figures and as pages."""
