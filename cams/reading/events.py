"""Which of an outcome's values is the event, where its spelling leaves no doubt."""

import re
from collections.abc import Sequence

from cams.reading.cells import plain

_YES = {"1", "true", "t", "yes", "y"}
_NO = {"0", "false", "f", "no", "n"}
_EVENTS = {
    *("dead", "deceased", "death", "died", "event", "relapse", "relapsed", "recurred"),
    *("recurrence", "progressed", "progression", "recurredprogressed", "metastasis"),
    *("deadwithtumor", "deadofdisease"),
}
_NON_EVENTS = {
    *("alive", "living", "censored", "censor", "diseasefree", "progressionfree", "remission"),
    *("aliveordeadtumorfree", "none"),
    *(f"{no}{event}" for no in ("no", "non", "not") for event in _EVENTS),
    *(f"{event}free" for event in _EVENTS),
}
# In a column with such a name, 1 may well mean that nothing happened.
_INVERTED_NAME = re.compile(r"cens|cnsr|alive|living|survivor|survived|remission")
_FREE_NAME = re.compile(r"free$|^(no|non|not)(relapse|event|recurr|progress|metasta|death)")


def plain_event(column: str, levels: Sequence[str]) -> str | None:
    """The event among a column's two values, or None if the user has to say."""
    if len(levels) != 2:
        return None
    # cBioPortal puts a code before the word: 1:DECEASED.
    words = [plain(re.sub(r"^[01]\s*:", "", level)) for level in levels]
    codes = [level.split(":")[0].strip().casefold() for level in levels]
    for event, other in ((0, 1), (1, 0)):
        if words[event] in _EVENTS and (words[other] in _NON_EVENTS or codes[other] in _NO):
            return levels[event]
    if _INVERTED_NAME.search(plain(column)) or _FREE_NAME.search(plain(column)):
        return None
    for event, other in ((0, 1), (1, 0)):
        if codes[event] in _YES and codes[other] in _NO and words[event] not in _NON_EVENTS:
            return levels[event]
    return None


def same_answer(first: str, second: str) -> bool:
    """Whether both spell yes, or both spell no: 1, TRUE and Yes are one answer."""
    pair = {first.casefold(), second.casefold()}
    return pair <= _YES or pair <= _NO
