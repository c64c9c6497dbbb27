"""What a clinical column's name says of its values."""

import re

from cams.reading.cells import plain
from cams.reading.vocabulary import IDS, SUBJECT_IDS

_ENDPOINT = r"os|dfs|pfs|rfs|dss|dmfs|drfs|lrfs|efs|mfs|pfi|dfi|rfi|ttp|ttr|tte|css|bcss|fu"
_UNIT = r"times?|days?|weeks?|months?|mos?|years?|yrs?|hours?|duration|interval"
_FOLLOW_UP = rf"({_ENDPOINT}|surv|survival|follow|followup)({_UNIT}|m|d|y)?|time(?!point).+"
_QUANTITY = (
    r"age|birth|size|diameter|volume|weight|height|bmi|grade|stage|score|index|counts?|dose|dosage"
    r"|\w*nodes?|dimension|pack|purity|percent|percentage|pct|fraction|ratio|rate|risk|probability"
    r"|level|cor|concentration|rin|ecog|karnofsky|kps|gleason|psa|tmb|doubling"
)
_LABEL = (
    r"batch(es)?|plate|site|cent(er|re)|hospital|institution|study|cohort|lane|run|chip|slide|lab"
    r"|flowcell|pool|platform|scanner|operator|block|litter|cage|rep|replicate|cluster|group|arm"
    r"|(sub|hist)?type|class|histology|region|country|race|ethnicity|id|code"
)


def words(name: str) -> list[str]:
    """'OS.time', 'osTime' and 'os_time2' all have the words 'os' and 'time'."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z]{2})(?=[A-Z][a-z]{2})", " ", name)
    return re.findall(r"[^\W\d_]+", spaced.casefold())


def has_word(name: str, pattern: str) -> bool:
    return any(re.fullmatch(pattern, word) for word in words(name))


def names_endpoint(name: str) -> bool:
    """Such as OS or DFS."""
    return has_word(name, _ENDPOINT)


def names_quantity(name: str) -> bool:
    """A measurement or an ordered scale, such as an age or a grade, and no follow-up time."""
    return has_word(name, _QUANTITY)


def names_labels(name: str) -> bool:
    """Numbers under it would only be labels: a "batch" or a "risk group", not a score."""
    telling = [word for word in words(name) if re.fullmatch(f"{_LABEL}|{_QUANTITY}", word)]
    last = next((word for word in reversed(telling) if word != "index"), "")
    return has_word(last, _LABEL) or plain(name) in IDS or plain(name) in SUBJECT_IDS


def names_follow_up(name: str) -> bool:
    """Such as 'os', 'survival', 'days_to_death' or plain 'months'."""
    parts = words(name)
    units = [bool(re.fullmatch(_UNIT, word)) for word in parts]
    until = any(units) and (all(units) or has_word(name, "to|until|free|death|last|event"))
    return (until or has_word(name, _FOLLOW_UP)) and not names_quantity(name)


def names_duration(name: str) -> bool:
    """Any name that has a unit of time or an endpoint in it, but for ages and the like."""
    return names_follow_up(name) or (has_word(name, _UNIT) and not names_quantity(name))
