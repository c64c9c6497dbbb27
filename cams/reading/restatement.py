"""Columns that are the outcome under another name, which may neither adjust nor group it."""

import numpy as np
import pandas as pd

from cams.reading.columns import Categories
from cams.reading.events import names_event
from cams_core.arrays import Floats, Ints
from cams_core.outcome import Outcome
from cams_core.outcome_families import MIN_CLASS

# No clinical predictor comes near these, but a second record of the outcome does.
LEAST_AUC = 0.97
LEAST_RANK_AGREEMENT = 0.985
FEWEST_PATIENTS = 4 * MIN_CLASS


def restates(name: str, column: Categories, outcome: Outcome) -> bool:
    """Whether a column puts the tested patients in the order of their outcome, or of their time.

    That holds for another coding of the event, a cause of death, the time in other units, and a
    cut through it, also with a few patients recorded otherwise.
    """
    used = outcome.tested & (column.codes >= 0)
    codes = column.codes[used]
    if len(codes) < FEWEST_PATIENTS:
        return False
    outcome = outcome.take(used)
    events = outcome.events == 1
    for response in outcome.responses:
        ranks = _ranks(response)
        rarest = len(codes) - np.unique(response, return_counts=True)[1].max()
        if rarest < MIN_CLASS:
            continue
        if names_event(name) and _has_pure_level(codes, response):
            return True
        orders = [codes, -codes] if column.numeric else []
        # Given levels enough, any labels could be put in the outcome's order.
        if len(np.unique(codes)) <= min(rarest, len(codes) / MIN_CLASS):
            orders.append(pd.Series(ranks).groupby(codes).transform("mean").to_numpy())
        for order in orders:
            # The year of entry fixes when the censored leave, but not when the others fall ill.
            if _in_step(_ranks(order), ranks) and _agreement(order[events], ranks[events]) > 0.9:
                return True
    return False


def _has_pure_level(codes: Ints, response: Floats) -> bool:
    """Whether more patients of one label share an outcome than chance allows.

    So it is with deaths of any cause, or deaths within five years, beside deaths of the disease.
    """
    values = pd.Series(response)
    share = values.map(values.value_counts(normalize=True))
    levels = pd.DataFrame({"value": values, "share": share}).groupby(codes)
    pure = levels["value"].nunique() == 1
    return values.nunique() == 2 and bool((pure & (levels["share"].prod() < 1e-6)).any())


def _ranks(values: Floats | Ints) -> Floats:
    return np.asarray(pd.Series(values).rank()) - (len(values) + 1) / 2


def _in_step(column: Floats, response: Floats) -> bool:
    """Both are centred ranks, of shape (patients,)."""
    if len(np.unique(response)) == 2:
        return bool(0.5 + column[response > 0].mean() / (response < 0).sum() >= LEAST_AUC)
    # A few patients at one end are no cut: a rare label may well go with the worst outcomes.
    if column @ column < response @ response / 4:
        return False
    return _agreement(column, response) >= LEAST_RANK_AGREEMENT


def _agreement(first: Floats | Ints, second: Floats) -> float:
    """Their rank correlation, as a share of the greatest that their ties allow."""
    one, other = _ranks(first), _ranks(second)
    greatest = np.sort(one) @ np.sort(other)
    return float(one @ other / greatest) if greatest else 1.0
