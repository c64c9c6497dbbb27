"""The decisions between a table of numbers and a dataset; `assemble` has their order."""
