"""Whether today's answer still holds all that the release's did."""

import math
from collections import Counter

# Wording may change, so these fields only have to be there, and not emptied.
PROSE = {"caption", "caveat", "conclusion", "notes", "sentence", "title", "warnings"}
# A new run names the software that made it and the format that it writes.
OF_THE_RUN = {"cams_version", "format_version", "version", "versions"}
RENAMED_VERDICT = "predictive", "prognostic"
# Drawn only beside the model that it belongs to. Its numbers are compared in the documents.
MAY_BE_GONE = "figures > accuracy"


def differences(then, now, ignored=(), path=""):
    """Yield each recorded value that is lost or changed. New fields, rows and cells may come."""
    if isinstance(then, dict) and isinstance(now, dict):
        for name, value in then.items():
            place = f"{path} > {name}"
            if name in ignored or (name not in now and place.endswith(MAY_BE_GONE)):
                continue
            if name == "verdict" and (value, now.get(name)) == RENAMED_VERDICT:
                continue
            if name not in now:
                yield f"{place} is gone"
            elif name in PROSE:
                if value and not now[name]:
                    yield f"{place} is empty"
            elif name == "page rows":
                # A page may arrange its tables and columns anew, but each row keeps its numbers.
                rows = list(map(Counter, now[name]))
                for row in value:
                    if not any(Counter(row) <= new for new in rows):
                        yield f"{place} lost {row}"
            else:
                yield from differences(value, now[name], ignored, place)
    elif isinstance(then, list) and isinstance(now, list):
        if len(then) != len(now):
            yield f"{path} had {len(then)} entries and has {len(now)}"
        else:
            for position, pair in enumerate(zip(then, now, strict=True)):
                yield from differences(*pair, ignored, f"{path}[{position}]")
    elif not _same(then, now):
        yield f"{path} was {then!r:.200} and is {now!r:.200}"


def _same(then, now):
    if {type(then), type(now)} in ({float}, {int, float}):
        # The search works in float32. Tiny p-values are held to a share of their size too.
        slack = 1e-5 if abs(then) > 1e-5 else 0.01 * abs(then) or 1e-9
        return math.isclose(then, now, rel_tol=1e-4, abs_tol=slack)
    return type(then) is type(now) and then == now


def assert_kept(then, now, ignored=()):
    assert then, "Nothing was recorded."
    found = list(differences(then, now, ignored))
    assert not found, f"{len(found)} differences from the release:\n" + "\n".join(found[:30])
