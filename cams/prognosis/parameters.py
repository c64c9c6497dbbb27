"""The parameters of a prognosis."""

from cams.model.parameters import OfSubtype


class PrognosisParameters(OfSubtype):
    """The subtype to build a prognostic model in. The outcome and the seed are the search's."""
