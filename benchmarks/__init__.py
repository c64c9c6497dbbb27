"""Long runs that measure power, error rates and speed. Run one with `python -m`."""
