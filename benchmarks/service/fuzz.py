"""A long run of schemathesis on every route, on PostgreSQL: python -m benchmarks.service.fuzz"""

from pathlib import Path
from tempfile import TemporaryDirectory

from tests.service.cohorts import write_cohort
from tests.service.fuzzing import fuzz
from tests.service.installation import Installation
from tests.service.servers import PostgreSQL

EXAMPLES = 60


def main() -> None:
    with TemporaryDirectory() as name, PostgreSQL() as database:
        folder = Path(name)
        with Installation(folder, module="cams", database_url=database.new_database()) as site:
            statuses = fuzz(site.serve(), write_cohort(folder), EXAMPLES)
    print(f"No fault in {statuses.total()} requests: {dict(sorted(statuses.items()))}")


if __name__ == "__main__":
    main()
