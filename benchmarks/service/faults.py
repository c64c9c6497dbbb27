"""Inject many seeded faults into a busy installation, and count the jobs that came out right."""

import argparse
from pathlib import Path
from tempfile import TemporaryDirectory

from tests.service.faults import run
from tests.service.servers import S3, PostgreSQL, Redis


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=25)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    with TemporaryDirectory() as name, PostgreSQL() as database:
        folder = Path(name)
        with Redis(folder / "redis") as redis, S3(folder / "s3") as s3:
            counts = run(folder, database, redis, s3, arguments.rounds, arguments.seed, workers=3)
    for title, counter in counts.items():
        print(f"{title}: {counter.total()} {dict(sorted(counter.items()))}")


if __name__ == "__main__":
    main()
