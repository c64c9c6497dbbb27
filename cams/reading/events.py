"""Which of an outcome's values is the event, where its spelling leaves no doubt."""

import re
from collections.abc import Sequence

from cams.reading.cells import level_key, plain
from cams.reading.headings import has_word, names_endpoint, words

_YES = {"1", "true", "t", "yes", "y"}
_NO = {"0", "false", "f", "no", "n"}
_EVENTS = {
    *("dead", "deceased", "death", "died", "event", "relapse", "relapsed", "recurred"),
    *("recurrence", "progressed", "progression", "recurredprogressed", "metastasis"),
    *("deadwithtumor", "deadofdisease", "diedofdisease"),
}
_NON_EVENTS = {
    *("alive", "living", "censored", "censor", "diseasefree", "progressionfree", "remission"),
    *("aliveordeadtumorfree", "none"),
    *(f"{no}{event}" for no in ("no", "non", "not") for event in _EVENTS),
    *(f"{event}free" for event in _EVENTS),
}
# In a column with such a name, 1 may well mean that nothing happened.
_INVERTED_NAME = re.compile(
    r"cens|cnsr|alive|living|survivor|survived|remission|free$"
    r"|^(no|non|not|without)(relapse|event|recurr|progress|metasta|death|disease|evidence)"
)
_FAVOURABLE = (
    r"cured?|(non)?respon\w+|resp|benefit|clinicalbenefit|p?cr|ccr|orr|dcb|dcr|ned|sensitiv\w+"
    r"|success\w*|good|favou?rable|healthy|recover\w+|improve\w+|controlled|complete|lives?"
)
_DISEASE_DEATH = re.compile(r"dod|doc|dead|death|died|deceased")
_OTHER_DEATH = re.compile(r"other|unrelated|intercurrent|non(cancer|disease|tumou?r)|^doo?c$")
_STILL_ALIVE = re.compile(r"^(alive|living|censor|lost)|^(ned|awd)$")


def _word(level: str) -> str:
    """cBioPortal puts a code before the word: 1:DECEASED."""
    return plain(re.sub(r"^\d\s*:", "", level))


def plain_event(column: str, levels: Sequence[str]) -> str | None:
    """The event among a column's two values, or None if the user has to say."""
    if len(levels) != 2:
        return None
    said = [_word(level) for level in levels]
    codes = [level_key(level.split(":")[0]) for level in levels]
    for event, other in ((0, 1), (1, 0)):
        if said[event] in _EVENTS and (said[other] in _NON_EVENTS or codes[other] in _NO):
            return levels[event]
    for event, other in ((0, 1), (1, 0)):
        if codes[event] in _YES and codes[other] in _NO and said[event] not in _NON_EVENTS:
            return None if _may_be_good_news(column, codes[event]) else levels[event]
    return None


def _may_be_good_news(column: str, yes: str) -> bool:
    """Whether `yes` under this heading could mean that the patient did well."""
    if _INVERTED_NAME.search(plain(column)):
        return True
    if _EVENTS.intersection(words(column)[:1] + words(column)[-1:]) and not has_word(
        column, "free"
    ):
        return False
    if has_word(column, _FAVOURABLE):
        return True
    # OS and "survival status" are 1 for a death by convention, but "yes" follows none.
    if re.search("surviv|free", plain(column)):
        return not (words(column)[-1] == "event" or (yes == "1" and has_word(column, "status|ind")))
    return yes in ("yes", "y") and (names_endpoint(column) or has_word(column, "vital"))


def names_event(column: str) -> bool:
    """Such as 'os_event' or 'cause of death'."""
    return names_endpoint(column) or bool(_EVENTS.intersection(words(column)))


def plainly_censored(event: str, others: Sequence[str]) -> bool:
    """Whether `event` is a death of the disease, and the others are life or another death."""
    if not _DISEASE_DEATH.search(_word(event)) or _OTHER_DEATH.search(_word(event)):
        return False
    # Beside "died of other causes", a bare "dead" may or may not be meant to include them.
    specific = _word(event) not in ("dead", "death", "died", "deceased")
    return all(
        _STILL_ALIVE.search(word)
        or (specific and _DISEASE_DEATH.search(word) and _OTHER_DEATH.search(word))
        for word in map(_word, others)
    )


def same_answer(first: str, second: str) -> bool:
    """Whether both spell yes, or both spell no: 1, TRUE and Yes are one answer."""
    pair = {first.casefold(), second.casefold()}
    return pair <= _YES or pair <= _NO
