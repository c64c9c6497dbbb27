"""The user's own gene lists, as programs."""

from collections.abc import Mapping, Sequence

import numpy as np

from cams.search.enrichment import GeneSets
from cams.wording import counted, listing, quoted
from cams_core.programs.structure import Signature


def measured_signatures(
    lists: Mapping[str, Sequence[str]], gene_ids: np.ndarray, symbols: np.ndarray
) -> tuple[list[Signature], list[str]]:
    """The lists that have a measured gene, and notes on what is missing.

    Each gene has an equal weight, which its probes share.
    """
    if not lists:
        return [], []
    signatures, partial = [], []
    for name, probes in GeneSets(lists, gene_ids, symbols, "signatures").probes().items():
        weights = [np.full(len(rows), 1 / len(rows) / len(probes)) for rows in probes]
        signatures.append(Signature(name, np.concatenate(probes), np.concatenate(weights)))
        if len(probes) < len(set(lists[name])):
            partial.append(f"{quoted(name)} on {len(probes)} of {len(set(lists[name]))}")
    notes = []
    if partial:
        more = f" and {len(partial) - 5} more" if len(partial) > 5 else ""
        notes.append(f"Signatures rest on their measured genes: {', '.join(partial[:5])}{more}.")
    if absent := [name for name in lists if name not in {one.name for one in signatures}]:
        notes.append(
            f"Not tested, for want of any measured gene: {counted(len(absent), 'signature')} "
            f"({listing(absent)})."
        )
    return signatures, notes
