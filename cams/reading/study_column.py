"""One matrix that holds several studies, which a clinical column names."""

from dataclasses import replace

import numpy as np
import pandas as pd

from cams.reading.account import Account
from cams.reading.assembly.matrix import picked
from cams.reading.assembly.repeats import IN_ANOTHER_STUDY, surplus
from cams.reading.columns import column_categories, column_name
from cams.reading.dataset import Dataset, Reading, Study
from cams.reading.options import option
from cams.wording import listing, quoted
from cams_core.arrays import Bools
from cams_core.errors import InputError
from cams_core.same_tumours import same_tumours
from cams_core.studies import FEWEST_TO_SCALE, study_members


def with_study_column(dataset: Dataset, name: str | None) -> Dataset:
    """The dataset as if each value of this column had come as a matrix of its own."""
    if name is None or (name := column_name(dataset, name)) == dataset.reading.study_column:
        return dataset
    if dataset.studies is not None:
        raise InputError(
            f"This dataset already has studies: {listing(dataset.studies.unique())}. Give "
            f"{quoted(name)} as {option('strata')}, or read the matrices with "
            f"{option('one_study')}."
        )
    column = column_categories(dataset, name)
    if len(column.levels) < 2 or np.median(column.counts) < FEWEST_TO_SCALE:
        raise InputError(
            f"{quoted(name)} cannot name the studies: that needs two or more values, most of them "
            f"with {FEWEST_TO_SCALE} samples, and it has {listing(column.levels) or 'none'}. For "
            f"small batches, give it as {option('strata')}."
        )
    account, samples, kept = Account(), dataset.sample_ids, column.codes >= 0
    account.drop("sample", picked(samples, ~kept), f"no study in {quoted(name)}")
    known, codes = np.flatnonzero(kept), column.codes[kept]
    repeats = known[surplus(same_tumours(dataset.values[:, known], codes, known), codes)]
    account.drop("sample", picked(samples, repeats), IN_ANOTHER_STUDY)
    kept[repeats] = False

    before, studies = dataset.reading, []
    for part in (np.flatnonzero(kept)[own] for own in study_members(column.codes[kept])):
        studies.append(
            Study(
                name=column.levels[column.codes[part[0]]],
                samples=len(part),
                genes=np.isfinite(dataset.values[:, part]).any(axis=1).sum(),
                scale=before.scale,
                transform=before.transform,
            )
        )
    sizes = ", ".join(f"{study.name} with {study.samples:,}" for study in studies)
    account.note(f"Samples are compared within each study of {quoted(name)}: {sizes}.")
    changes = {
        "samples": int(kept.sum()),
        "study_column": name,
        "studies": studies,
        "dropped": before.dropped + account.dropped,
        "notes": before.notes + account.notes,
    }
    return _restricted(dataset, kept, before.model_copy(update=changes))


def as_searched(dataset: Dataset, reading: Reading) -> Dataset:
    """What `with_study_column` made of the dataset, from the `reading` that a result kept."""
    if dataset.studies is not None or reading.study_column not in dataset.clinical.columns:
        return dataset
    gone = [sample for own in reading.dropped[len(dataset.reading.dropped) :] for sample in own.ids]
    return _restricted(dataset, ~np.isin(dataset.sample_ids, gone), reading)


def _restricted(dataset: Dataset, kept: Bools, reading: Reading) -> Dataset:
    name = str(reading.study_column)
    column, clinical = column_categories(dataset, name), dataset.clinical[kept].copy()
    studies = pd.Categorical.from_codes(column.codes[kept], pd.Index(column.levels))
    clinical[name] = studies.remove_unused_categories()
    return replace(
        dataset,
        values=dataset.values if kept.all() else dataset.values[:, kept],
        sample_ids=picked(dataset.sample_ids, kept),
        clinical=clinical,
        reading=reading,
    )
