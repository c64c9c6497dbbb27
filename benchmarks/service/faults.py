"""Inject many seeded faults into a busy installation, and count the jobs that came out right.

Searches (with programs, splits, a treatment and three studies), a prognosis, a validation and
BEMMA's chains run on PostgreSQL, Redis and S3. Each fault is aimed at the stage that has been
struck least. With --toys, faults strike at random while toy jobs of many shards keep workers busy.
"""

import argparse
from pathlib import Path
from tempfile import TemporaryDirectory, mkdtemp

from cams.search.demo import demo_files
from tests.differential import experiments
from tests.service.cohorts import QUICK_SEARCH, write_cohort
from tests.service.faults import LEASE_SECONDS, Analysis, Faults, run
from tests.service.installation import Installation
from tests.service.servers import S3, PostgreSQL, Redis

LINGER_SECONDS = 0.5


def analyses(folder: Path) -> list[Analysis]:
    demo = demo_files(folder, "program")
    programs = QUICK_SEARCH | demo.parameters | {"max_subtypes": 20, "follow_up": False}
    programs |= {"treatment": "sex", "control": "female", "study": "batch"}
    chains = experiments.QUICK | {"treatment": "treatment", "time": "time", "extensions": 1}
    cohort, whole = write_cohort(folder), {"whole_cohort": True}
    new = write_cohort(Path(mkdtemp(dir=folder)), patients=70)
    following = Analysis("prognosis", cohort, whole), Analysis("validation", new, {})
    return [
        Analysis("subtype_search", cohort, QUICK_SEARCH, following),
        Analysis("subtype_search", (demo.expression, demo.clinical), programs),
        Analysis("differential_expression", experiments.files(folder), chains),
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=25)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--workers", type=int, default=3)
    parser.add_argument("--toys", action="store_true")
    arguments = parser.parse_args()
    with TemporaryDirectory() as name, PostgreSQL() as database:
        folder = Path(name)
        with Redis(folder / "redis") as redis, S3(folder / "s3") as s3:
            servers = database, redis, s3
            # Aimed faults may strike one step several times, which is not that step's doing.
            settings = {"lease_seconds": LEASE_SECONDS, "attempts": 10}
            with Installation.scaled(folder, *servers, **settings) as site:
                if not arguments.toys:
                    site.environment["TOY_LINGER"] = str(LINGER_SECONDS)
                faults = Faults(site, *servers, arguments.seed)
                counts = run(site, faults, analyses(folder), arguments.rounds, arguments.workers)
    for title, counter in counts.items():
        print(f"{title}: {counter.total()} {dict(sorted(counter.items()))}")


if __name__ == "__main__":
    main()
