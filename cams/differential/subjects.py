"""Which samples of an experiment come from one subject, and so are not independent replicates."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from cams.reading.cells import plain
from cams.reading.columns import column_categories, column_name
from cams.reading.dataset import Dataset
from cams.reading.vocabulary import SUBJECT_IDS
from cams.wording import quoted
from cams_core.arrays import Ints

NO_SUBJECTS = "none"
_SPECIMEN = re.compile(r"bio(logical)?(rep(licate)?|sample)(id|number|no)?")
_LANE = re.compile(r"[_.-](L00\d|lane_?\d)(?![a-z\d])", re.IGNORECASE)


@dataclass(frozen=True)
class Subjects:
    """Each sample's subject, what says so (to follow "by"), and the blocks that it stands for."""

    labels: list[str]
    source: str
    blocks: Sequence[str] = ()


def _labels(dataset: Dataset, name: str, samples: Ints) -> list[str]:
    """A sample without a value is a subject of its own."""
    codes = column_categories(dataset, name).codes
    return [str(codes[sample] if codes[sample] >= 0 else -1 - sample) for sample in samples]


def find_subjects(
    dataset: Dataset,
    samples: Ints,
    chosen: str | None,
    groups: Sequence[object],
    asked: Sequence[str],
    blocks: Mapping[str, Sequence[str]],
) -> Subjects | None:
    """None if nothing says that two of the samples belong together.

    Args:
        chosen: The user's column of subjects, or `NO_SUBJECTS`.
        groups: Each sample's treatment and time.
        asked: The columns that the question is about, which are no subjects whatever their names.
        blocks: Each sample's level in the columns to adjust for.
    """
    if chosen == NO_SUBJECTS:
        return None
    # Treatments were given to whole levels of such a block, as to cages, so those are replicates.
    nested = {
        name: levels
        for name, levels in blocks.items()
        if len(set(groups)) + 2 <= len(set(levels)) == len(set(zip(levels, groups, strict=True)))
        and len(set(groups)) > 1
    }
    if nested:
        name = min(nested, key=lambda name: len(set(nested[name])))
        return Subjects([*nested[name]], quoted(name), [*nested])
    if chosen is not None:
        return Subjects(_labels(dataset, chosen, samples), quoted(chosen))

    taken = {column_name(dataset, name) for name in asked}
    columns = [name for name in dataset.clinical.columns if name not in taken]
    named = [name for name in columns if name == dataset.reading.patient_column]
    for name in named + [name for name in columns if plain(name) in SUBJECT_IDS]:
        # With one subject in all, the experiment is about that subject.
        if 1 < len(set(labels := _labels(dataset, name, samples))) < len(samples):
            return Subjects(labels, quoted(name))
    # These tell specimens apart within a group only.
    sources = {
        quoted(n): _labels(dataset, n, samples) for n in columns if _SPECIMEN.fullmatch(plain(n))
    }
    sources["their names without the lane"] = [
        _LANE.sub("", dataset.sample_ids[s]) for s in samples
    ]
    for source, labels in sources.items():
        specimens = [*map(repr, zip(labels, groups, strict=True))]
        if len(set(specimens)) < len(samples):
            return Subjects(specimens, source)
    return None
