"""Run under another release: prints the members of the top subtype if it is called specific."""

import sys

import numpy as np

import cams

if __name__ == "__main__":
    time, event = np.loadtxt(f"{sys.argv[1]}/table.txt", usecols=(0, 1)).T
    values = np.fromfile(f"{sys.argv[1]}/expression.bin").reshape(-1, len(time))
    quick = {"permutations": 99, "n01_permutations": 2, "follow_up": False, "threads": 1}
    result = cams.find_subtypes(values, event, time=time, scale="log", **quick)
    print(*np.asarray(result.members(1), int) * (result.verdict == "subtype_specific"))
