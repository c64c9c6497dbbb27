"""The two tests that account for the whole search, and the verdicts that follow from them."""
