"""Studies that were each read on their own, as one dataset."""

import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import replace
from itertools import chain, combinations

import numpy as np
import pandas as pd

from cams.reading import limits
from cams.reading.account import Account
from cams.reading.assembly.matrix import Matrix, picked, row_chunks
from cams.reading.assembly.patients import choose_samples
from cams.reading.assembly.platforms import with_common_genes
from cams.reading.assembly.repeats import IN_ANOTHER_STUDY, repeated
from cams.reading.assembly.sample_ids import barcode
from cams.reading.cells import distinct, level_key, plain
from cams.reading.column_types import clinical_frame, with_types
from cams.reading.dataset import Dataset, Reading, Study
from cams.reading.options import ReadOptions, option
from cams.reading.tables import Column, texts
from cams.reading.vocabulary import SUBJECT_IDS
from cams.wording import counted, listing, quoted
from cams_core.arrays import Bools, Floats, Ints
from cams_core.errors import InputError

_ACCESSION = re.compile(r"GSM\d+|[SED]RR\d+")
_ENOUGH_SHARED = 200


def pool_datasets(studies: Mapping[str, Dataset], options: ReadOptions) -> Dataset:
    """The same as `pooled` for datasets that a user chose, with all their gene sets."""
    if len(studies) < 2:
        raise InputError(f"Pooling needs two or more datasets, not {len(studies)}.")
    for name, part in studies.items():
        if not isinstance(part, Dataset) or part.studies is not None:
            raise InputError(f"{quoted(name)} must be a dataset of one study, to be pooled.")
    sets = {name: genes for part in studies.values() for name, genes in part.gene_sets.items()}
    return replace(pooled(studies, options, Account()), gene_sets=sets)


def pooled(
    studies: Mapping[str, Dataset], options: ReadOptions, account: Account, *, own_ids: bool = True
) -> Dataset:
    """The samples of all `studies`, with a clinical column that names each one's study.

    Values stay as each study's reading left them. A gene is missing in a
    study that lacks it. With `own_ids`, each study numbers its patients for itself.
    """
    given = studies
    studies, kept = _counted_once(with_common_genes(studies, account), options, account)
    names, parts = list(studies), list(studies.values())
    if len(names) == 1:
        alone = given[names[0]].reading
        more = {"notes": alone.notes + account.notes, "dropped": alone.dropped + account.dropped}
        return replace(given[names[0]], reading=alone.model_copy(update=more))
    shared = _check_shared_genes(studies)
    genes, values = _side_by_side(studies)
    codes = np.repeat(range(len(parts)), [len(part.sample_ids) for part in parts])
    ids = [sample for part in parts for sample in part.sample_ids]
    labels = _columns(parts)
    for column in labels if own_ids else ():
        if plain(column) in SUBJECT_IDS or column == options.patient_column:
            labels[column] = _apart(labels[column], codes, names)
    matrix = Matrix(values, genes, list(map(str, _apart(list(ids), codes, names))), {}, labels)
    samples = dict(zip(zip(codes.tolist(), ids, strict=True), matrix.sample_ids, strict=True))
    if renamed := [new for old, new in zip(ids, matrix.sample_ids, strict=True) if old != new]:
        account.note(
            f"Samples that share an id across studies stay apart, as {listing(renamed, 3)}."
        )
    for name, part in studies.items():
        account.notes += [f"{name}: {note}" for note in part.reading.notes]
        account.dropped += part.reading.dropped
        account.matches += part.reading.matches

    everyone = np.ones(len(ids), bool)
    account.drop("sample", picked(matrix.sample_ids, ~kept), IN_ANOTHER_STUDY)
    missing = sum(np.isnan(values[chunk]).sum(axis=0) for chunk in row_chunks(values))
    kept, patient_column = choose_samples(
        matrix, kept, everyone, np.asarray(missing), options, account
    )
    if lost := set(range(len(parts))) - set(codes[kept]):
        reasons = " ".join(d.sentence for d in account.dropped if d.what == "sample")
        raise InputError(f"No sample is left of {quoted(names[min(lost)])}. {reasons}")
    matrix.keep_samples(kept)

    column = "study"
    while column in map(level_key, matrix.sample_labels):
        column += " (matrix)"
    sample_ids = distinct(matrix.sample_ids)
    clinical = clinical_frame(matrix.sample_labels, sample_ids)
    clinical[column] = pd.Categorical.from_codes(codes[kept], pd.Index(names))
    readings = [part.reading for part in parts]
    listed = [
        Study(name=name, samples=count, genes=own.genes, scale=own.scale, transform=own.transform)
        for name, count, own in zip(names, np.bincount(codes[kept]).tolist(), readings, strict=True)
    ]
    account.notes.insert(
        0,
        f"Each matrix is a study, and samples are compared within it (see {option('one_study')}): "
        f"{', '.join(f'{s.name} with {s.samples:,}' for s in listed)}."
        + f" Subtypes are found on the {counted(shared, 'gene')} that all have, and every gene is "
        "tested where it was measured." * (shared < len(genes)),
    )
    conflicts: dict[str, list[str]] = {}
    spelt = {level_key(name): name for name in labels} | {name: name for name in labels}
    for code, own in enumerate(readings):
        for name, concerned in own.conflicts.items():
            renamed = [samples.get((code, sample), sample) for sample in concerned]
            conflicts.setdefault(spelt.get(name) or spelt[level_key(name)], []).extend(renamed)
    reading = Reading(
        genes=len(genes),
        samples=len(sample_ids),
        missing=int(np.asarray(missing)[kept].sum()),
        name=listing(names),
        simulated=any(own.simulated for own in readings),
        format=" and ".join(dict.fromkeys(own.format for own in readings)),
        orientation=readings[0].orientation,
        scale=next((own.scale for own in readings if own.scale != "log"), "log"),
        transform="; ".join(dict.fromkeys(f"{s.transform} in {s.name}" for s in listed)),
        centred=options.centre_patients,
        genes_in_file=max(len(genes), *(own.genes_in_file or 0 for own in readings)),
        samples_in_file=sum(own.samples_in_file or 0 for own in readings),
        missing_in_file=sum(own.missing_in_file or 0 for own in readings),
        sample_ids_in_file=[sample for own in readings for sample in own.sample_ids_in_file],
        patient_column=patient_column,
        study_column=column,
        studies=listed,
        matches=account.matches,
        conflicts=conflicts,
        dropped=account.dropped,
        notes=account.notes,
    )
    symbol = {
        gene: symbol
        for part in reversed(parts)
        for gene, symbol in zip(part.gene_ids, part.symbols or (), strict=False)
        if symbol
    }
    symbols = [symbol.get(gene, "") for gene in genes] if symbol else None
    failed: dict[str, Column] = {}
    for part in parts:
        for name, cells in part.failed.items():
            failed.setdefault(spelt.get(name) or spelt[level_key(name)], []).extend(cells)
    return Dataset(matrix.values, genes, sample_ids, symbols, clinical, reading, failed=failed)


def _check_shared_genes(studies: Mapping[str, Dataset]) -> int:
    """The number of genes that all studies have, which must be enough to cluster on."""
    genes = {name: set(part.gene_ids) for name, part in studies.items()}
    shared = len(set.intersection(*genes.values()))
    if shared < min(_ENOUGH_SHARED, min(map(len, genes.values())) / 4):
        first, second = min(
            combinations(genes, 2), key=lambda two: len(genes[two[0]] & genes[two[1]])
        )
        raise InputError(
            f"The studies have {counted(shared, 'gene')} in common: {quoted(first)} has "
            f"{listing(studies[first].gene_ids, 3)}, and {quoted(second)} has "
            f"{listing(studies[second].gene_ids, 3)}. Give each platform's annotation table, so "
            "that genes can be matched by symbol, or analyse them apart."
        )
    return shared


def _counted_once(
    studies: Mapping[str, Dataset], options: ReadOptions, account: Account
) -> tuple[dict[str, Dataset], Bools]:
    """The studies that have tumours of their own, and which of their samples are no repeats."""
    parts = list(studies.values())
    repeats = [np.zeros(len(part.sample_ids), bool) for part in parts]
    if options.keep_samples != "all":
        repeats = repeated(parts)
    left = {name: own for name, own in zip(studies, repeats, strict=True) if not own.all()}
    for name in (name for name in studies if name not in left):
        account.drop("sample", [f"{name}:{s}" for s in studies[name].sample_ids], IN_ANOTHER_STUDY)
        account.note(f"The study {quoted(name)} has no tumour of its own, and was left out.")
    return {name: studies[name] for name in left}, ~np.concatenate(list(left.values()))


def _side_by_side(studies: Mapping[str, Dataset]) -> tuple[list[str], Floats]:
    """All genes, and their values, of shape (genes, samples)."""
    genes = pd.Index(dict.fromkeys(chain(*(part.gene_ids for part in studies.values()))))
    ends = np.cumsum([len(part.sample_ids) for part in studies.values()])
    limits.check_shape("The set of files", len(genes), int(ends[-1]))
    values = np.full((len(genes), ends[-1]), np.nan, np.float32)
    for part, end in zip(studies.values(), ends, strict=True):
        values[genes.get_indexer(pd.Index(part.gene_ids)), end - len(part.sample_ids) : end] = (
            part.values
        )
    return list(genes), values


def _columns(parts: list[Dataset]) -> dict[str, Column]:
    """The studies' clinical columns, one below the other. Names may differ in case."""
    columns: dict[str, Column] = {}
    start, total = 0, sum(len(part.sample_ids) for part in parts)
    for part in parts:
        earlier = {level_key(name): name for name in columns if name not in part.clinical}
        for name in part.clinical.columns:
            own = part.clinical[name]
            cells = with_types(texts(own), own)
            column = columns.setdefault(earlier.get(level_key(name), name), [None] * total)
            column[start : start + len(cells)] = cells
        start += len(part.sample_ids)
    return columns


def _apart(ids: Column, codes: Ints, names: list[str]) -> Column:
    """The ids, with their study's name before those that several studies use for themselves."""
    users = Counter(name for name, _ in set(zip(ids, codes.tolist(), strict=True)))
    return [
        f"{names[code]}:{name}" if name and users[name] > 1 and not _is_universal(name) else name
        for name, code in zip(ids, codes, strict=True)
    ]


def _is_universal(name: str) -> bool:
    return bool(barcode(name) or _ACCESSION.fullmatch(name))
