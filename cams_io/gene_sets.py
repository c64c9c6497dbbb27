"""Gene sets in the GMT format."""

from pathlib import Path


def read_gmt(path: Path) -> dict[str, list[str]]:
    """Each set's genes by its name, both in the order of the file."""
    rows = [line.split("\t") for line in path.read_text(encoding="utf-8-sig").splitlines()]
    return {row[0]: [gene for gene in row[2:] if gene] for row in rows if len(row) > 2}
