"""How long a stop could wait, at the worst moment of a default search from file to report.

A command's signal waits for Python to regain control, and at most a second more. A worker's cancel
waits for the next checkpoint. Both gaps are recorded throughout one run, in CPU seconds.
"""

import argparse
import signal
import time
import traceback
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Event

import cams
from benchmarks.search.large import files_of, simulated
from cams.jobs.kind import Inputs
from cams.search.parameters import SearchParameters
from cams.search.plan import SearchPlan
from cams_core.stages import checkpoint, one_blas_thread, stoppable


class Gaps(Event):
    """Is never set, and keeps the longest wait before each place that asks."""

    def __init__(self):
        super().__init__()
        self.last, self.longest = time.thread_time(), {}

    def is_set(self, *_):
        self.last, gap = time.thread_time(), time.thread_time() - self.last
        if gap > 0.2:
            own = [f.name for f in traceback.extract_stack() if "benchmarks" not in f.filename]
            place = " > ".join(own[-4:])
            self.longest[place] = max(gap, self.longest.get(place, 0))
        return False

    def show(self, name):
        for place, gap in sorted(self.longest.items(), key=lambda item: -item[1])[:6]:
            print(f"  {name}: {gap:.1f} s before {place}", flush=True)


def gaps(files, out, **settings):
    signals = Gaps()
    signal.signal(signal.SIGALRM, signals.is_set)
    signal.setitimer(signal.ITIMER_REAL, 0.02, 0.02)
    parameters = SearchParameters(outcome="event", time="time", **settings)
    plan, state = SearchPlan(Inputs(cams.read_dataset(*files), None, "s"), parameters), {}
    with stoppable(cancels := Gaps()), one_blas_thread():
        for stage in plan.stages:
            parts = [checkpoint() or stage.shard(state, at) for at in range(stage.count(state))]
            state[stage.name] = checkpoint() or stage.merge(state, parts)
        plan.result(state).save(out)
        checkpoint()
    signal.setitimer(signal.ITIMER_REAL, 0)
    return signals, cancels


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="+", help="as for benchmarks.search.large")
    with TemporaryDirectory() as name:
        folder = Path(name)
        gaps(simulated(folder, 600, 310, 10), folder / "compiling", max_subtypes=5, permutations=39)
        for case in parser.parse_args().cases:
            print(case)
            signals, cancels = gaps(files_of(case, folder, 10), folder / case)
            signals.show("signal")
            cancels.show("cancel")
