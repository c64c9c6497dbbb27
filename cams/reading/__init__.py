"""From files and data frames to a `Dataset`."""
