"""The parameters of a prognosis."""

from cams.model.parameters import OfSubtype
from cams.model.remark.parameters import RemarkChoices


class PrognosisParameters(RemarkChoices, OfSubtype):
    """The patients to build a model in. The outcome, covariates and seed are the search's.

    So are the signatures, unless some are given.
    """
