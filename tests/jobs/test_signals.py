import signal
import subprocess
import sys

import pytest

from cams.search.demo import demo_files


@pytest.mark.slow
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_ends_a_run_and_leaves_nothing(number, tmp_path):
    demo, out = demo_files(tmp_path / "inputs"), tmp_path / "new" / "out"
    words = ["run", demo.expression, "--clinical", demo.clinical, "--outcome", "relapse"]
    endless = ["--shuffles", "100", "--permutations", "99999", "--no-stop-early", "--threads", "1"]
    command = [sys.executable, "-m", "cams", *words, *endless, "--out", out]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as child:
        next(line for line in child.stderr if "%" in line)
        child.send_signal(number)
        rest = child.stderr.read()
    assert child.returncode == 128 + number
    assert "Traceback" not in rest
    assert [path.name for path in tmp_path.iterdir()] == ["inputs"]
