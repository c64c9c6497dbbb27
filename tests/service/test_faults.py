from tests.service.faults import run


def test_one_fault_of_each_kind_changes_no_result(tmp_path, postgresql, redis, s3):
    counts = run(tmp_path, postgresql, redis, s3, rounds=1, seed=0, workers=2)
    assert counts["faults"].total() == 9
    assert set(counts["identical jobs"]) == {"toy", "subtype_search"}
    assert counts["log lines"]["attempt failed"] > 0
