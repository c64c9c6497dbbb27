import pytest

from tests.service.cohorts import QUICK_SEARCH, write_cohort
from tests.service.faults import LEASE_SECONDS, Analysis, Faults, run
from tests.service.installation import Installation


@pytest.mark.long
def test_one_fault_of_each_kind_changes_no_result(tmp_path, postgresql, redis, s3):
    servers = postgresql, redis, s3
    search = Analysis("subtype_search", write_cohort(tmp_path), QUICK_SEARCH)
    with Installation.scaled(tmp_path, *servers, lease_seconds=LEASE_SECONDS) as site:
        counts = run(site, Faults(site, *servers, seed=0), [search], rounds=1, workers=2)
    assert counts["faults"].total() == 9
    assert set(counts["identical jobs"]) == {"toy", "subtype_search"}
    assert counts["log lines"]["attempt failed"] > 0
