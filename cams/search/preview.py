"""What a planned search will test."""

from collections.abc import Collection

from cams.reading.dataset import Dataset
from cams.reading.outcome import OutcomeReading
from cams.reading.statement import outcome_statement
from cams.search.parameters import SearchParameters
from cams.search.treatment.arms import Arms
from cams.search.treatment.sentences import arms_sentence
from cams.wording import listing


def search_statement(
    dataset: Dataset,
    parameters: SearchParameters,
    outcome: OutcomeReading,
    arms: Arms | None,
    groups: Collection[str],
    signatures: Collection[str],
) -> str:
    sentences = [outcome_statement(dataset, parameters, outcome)]
    if arms:
        sentences.append(arms_sentence(arms.reading))
    for noun, names in {"groups": groups, "signatures": signatures}.items():
        if names:
            sentences.append(f"Your own {noun} are {listing(names, 8)}.")
    if not parameters.proposers:
        sentences.append("No other subtypes will be looked for.")
    return " ".join(sentences)
