"""Wall seconds of the first commands after installing, which compile kernels, and of the next."""

import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from tests.public import timecourse_files
from tests.service.installation import clean_environment


def seconds_until(printed, words, cache):
    """Run `cams` until it prints a line that starts so, or for None until it ends."""
    command = [sys.executable, "-m", "cams", *map(str, words)]
    environment = clean_environment() | dict.fromkeys(
        ["NUMBA_CACHE_DIR", "XDG_CACHE_HOME"], str(cache)
    )
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL, "text": True}
    start = time.perf_counter()
    with subprocess.Popen(command, env=environment, **options) as child:
        seen = any(printed and line.startswith(printed) for line in child.stdout)
        assert seen or (printed is None and child.wait() == 0)
        seconds = time.perf_counter() - start
        child.terminate()
    return seconds


def demo(out, cache):
    return seconds_until(
        "Once signed in", ["serve", "--demo", "--port", 0, "--data-dir", out], cache
    )


def differential(out, cache):
    expression, design = timecourse_files("endotoxin")
    question = ["--design", design, "--treatment", "treatment", "--time", "time"]
    return seconds_until(None, ["de", expression, *question, "--out", out], cache)


if __name__ == "__main__":
    for run in (demo, differential):
        with TemporaryDirectory() as name:
            first, second = (run(Path(name, out), Path(name, "cache")) for out in "ab")
        print(f"{run.__name__}: {first:.1f} s at first, then {second:.1f} s", flush=True)
