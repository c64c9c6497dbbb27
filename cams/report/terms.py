"""The terms that pages use, each with its meaning in plain words."""

import re

# A term, the pattern that finds it if that is not the term itself, and its meaning.
_TERMS = (
    (
        "Hazard ratio",
        None,
        "how many times as often the event comes at any moment. 1 is no difference, and 2 is twice "
        "as often.",
    ),
    ("Odds ratio", None, "the factor between two odds of the event. 1 is no difference."),
    (
        "Relative hazard",
        None,
        "a patient's rate of the event over that of the average patient whom the model was fitted "
        "to. 2 is twice the rate. It is not a probability.",
    ),
    (
        "Standard deviation",
        r"standard deviation|\bSD\b",
        "the usual spread between patients, which is the step in expression that an effect is for.",
    ),
    ("log2 fold change", None, "1 is twice the expression, and \N{MINUS SIGN}1 is half."),
    (
        "95% interval",
        r"95% interval|\d \([-\N{MINUS SIGN}\d.]+ to ",
        "the range, in brackets, of values that the data leave plausible.",
    ),
    (
        "p",
        r"\bp (=|at most)|^p\b",
        "how often chance alone would give so strong a result. 0.01 is once in a hundred times.",
    ),
    (
        "FDR",
        r"\bFDR|false discovery rate",
        "false discovery rate: the expected share of false finds in a list that ends there.",
    ),
    (
        "AUC",
        r"\bAUC\b",
        "how often a patient with the event gets a higher risk than one without. 0.5 is chance, "
        "and 1 is perfect.",
    ),
    (
        "Concordance",
        None,
        "how often, of two patients, the one who fares worse gets the higher risk. 0.5 is chance, "
        "and 1 is perfect.",
    ),
    (
        "Cross-validation",
        r"cross-validat|held-out",
        "each patient is held out in turn with others (a fold), and predicted by a model that was "
        "fitted without them.",
    ),
    ("Program", r"\bprograms?\b", "a set of genes that rise and fall together, scored as one."),
    (
        "Split",
        r"\bsplits?\b",
        "one division of the patients into two sides.",
    ),
    ("Family", r"\bfamil(y|ies)\b", "variants of one group, with much the same patients."),
    ("Identifier genes", None, "those that set the group apart. The outcome had no part in them."),
    ("Markers", r"\bmarkers?\b", "the genes that tell members from other patients."),
    (
        "Stability",
        None,
        "how well the same group or program comes out again when patients are resampled. 1 is "
        "always.",
    ),
    ("N01", None, "the number of genes with an FDR below 0.1. It does not allow for the search."),
    ("Interaction", None, "an effect that is another one inside a group than outside it."),
    (
        "Heterogeneity",
        None,
        "whether studies disagree by more than chance. I² is the share of their spread that chance "
        "does not explain.",
    ),
    ("Power", r"% power", "the chance that a cohort of this size shows an effect that is there."),
    ("Called", r"^called$", "counted as differing, at the chosen FDR."),
    ("A@4", r"\w@\w", "the group A at the time 4."),
    ("Contrast", r"\bcontrasts?\b", "one comparison, such as treated against control at one time."),
)


def explained(texts: list[object]) -> dict[str, str]:
    """The meaning of each term that occurs in these texts."""
    text = "\n".join(map(str, texts))
    return {
        term: meaning
        for term, pattern, meaning in _TERMS
        if re.search(pattern or term, text, re.IGNORECASE | re.MULTILINE)
    }
