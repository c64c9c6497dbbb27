"""The figures of an analysis and of its genes."""
