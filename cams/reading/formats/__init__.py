"""One reader per file format. Each hands on what the file holds and decides nothing else."""
