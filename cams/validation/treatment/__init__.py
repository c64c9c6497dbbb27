"""Testing in a new trial whether the treatment's effect differs as it did in the search."""
