"""The kinds of job: how a dataset and parameters become stages, and stages a result folder."""
