"""Commands on a real file system that has little or no room."""

import pytest

import cams
from tests.service.mounts import SmallDisk

pytestmark = pytest.mark.slow


@pytest.mark.long
def test_a_run_ends_in_one_line_and_leaves_nothing(command, small_cohort, tmp_path):
    run = ["run", small_cohort[0], "--clinical", small_cohort[1], "--outcome", "relapse"]
    run += ["--shuffles", 1, "--permutations", 99, "--no-follow-up", "--threads", 1, "--out"]
    assert command(*run, tmp_path / "whole")[0] == 0
    result = cams.load_result(tmp_path / "whole")
    with SmallDisk(tmp_path / "disk", 4) as disk:
        for room in range(120_000, -1, -20_000):  # Each runs out in another of the first files.
            disk.fill(but=room)
            with pytest.raises(cams.InputError, match=r"No space left on device\.$"):
                result.save(disk.seen / "out")
        status, _, errors = command(*run, disk.seen / "out")
        assert (status, "No space left" in errors.splitlines()[-1]) == (2, True)
        assert [path.name for path in disk.seen.iterdir()] == ["filler"]

        figures = ["figures", tmp_path / "whole", "--out", disk.seen / "figures"]
        status, _, errors = command(*figures)
        assert (status, errors.count("\n"), "No space left" in errors) == (2, 1, True)
