"""Columns that are no samples, and samples that failed."""

import re
from collections import Counter

import numpy as np

from cams.reading.account import Account
from cams.reading.assembly.matrix import Matrix, picked, row_chunks, survey
from cams.reading.assembly.sample_ids import pair, short_names
from cams.reading.cells import plain
from cams.reading.options import ReadOptions, option
from cams.reading.tables import TextTable
from cams.reading.vocabulary import GENE_ANNOTATION, IDS
from cams.wording import counted, listing, quoted
from cams_core.arrays import Bools, Floats, Ints
from cams_core.errors import InputError

# Illumina, Affymetrix and Agilent put such a column beside each sample's own.
_QUALITY = re.compile(r"detection|\bp[ ._-]?val|[._ ]pval|bead[ ._-]?stderr|nbeads|narrays", re.I)
_DESCRIPTIVE = re.compile(r"(?<![a-z])(length|entrez)|[ ._](id|len|start|end)$", re.I)
# Fewer genes than this can agree, or be all zero, by chance.
ENOUGH_GENES = 50


def drop_non_samples(
    matrix: Matrix, leading: int, clinical: list[TextTable], options: ReadOptions, account: Account
) -> None:
    """Drop the columns of numbers that describe genes. `leading` of them precede a text column."""
    names = matrix.sample_ids
    _check_text_columns(matrix, clinical, options, account)
    some = np.nan_to_num(survey(matrix.values), nan=0, posinf=0, neginf=0)
    annotation = np.array(list(map(_names_annotation, names)))
    annotation |= _unlike_expression(some, leading)
    odd = _oddly_named(names, annotation)
    # Where the values cannot tell, a clinical table that does not list the column decides.
    out_of_step = _out_of_step(some, odd)
    annotation |= odd & (bool(clinical) if out_of_step is None else out_of_step)
    if annotation.any():
        annotation &= ~_listed(names, clinical)
    annotation |= [name in options.ignore_columns for name in names]
    unnamed = np.array([not name for name in names])
    account.drop("column", picked(names, annotation & ~unnamed), "annotation, not samples")
    filled = np.flatnonzero(unnamed & some.any(axis=0))
    account.drop("column", [f"sample {place + 1}" for place in filled], "values without a name")
    matrix.keep_samples(~annotation & ~unnamed)
    if matrix.sample_ids and all(re.search(r"\.(bam|sam|cram)$", n) for n in matrix.sample_ids):
        matrix.sample_ids = short_names(matrix.sample_ids)
        account.note("Sample names are those of the alignment files, without folders and endings.")


def _check_text_columns(
    matrix: Matrix, clinical: list[TextTable], options: ReadOptions, account: Account
) -> None:
    """Text columns are about the genes, unless they show that something is amiss."""
    headings = [name for name in matrix.gene_labels if name and name not in options.ignore_columns]
    if spoiled := picked(headings, _listed(headings, clinical)):
        example = next(filter(None, matrix.gene_labels[spoiled[0]]), "")
        raise InputError(
            f"The sample {quoted(spoiled[0])} has text, such as {quoted(example)}, in place of "
            f"numbers. Correct its column, or name it in {option('ignore_columns')}."
        )
    repeats = 3 * len(set(matrix.gene_ids)) < len(matrix.values)
    if len(matrix.sample_ids) == 1 and matrix.gene_labels and repeats:
        raise InputError(
            "The expression table seems to have a row for each pair of a gene and a sample. Head "
            "the columns of their ids 'gene' and 'sample'."
        )
    if others := [name for name in headings if plain(name) not in IDS]:
        account.note(f"Columns of text, and so no samples: {listing(others)}.")


def _names_annotation(name: str) -> bool:
    described = _DESCRIPTIVE.search(name) and not _has_digit(name)
    return bool(plain(name) in GENE_ANNOTATION or described or _QUALITY.search(name))


def _has_digit(name: str) -> bool:
    return any(map(str.isdigit, name))


def _unlike_expression(some: Floats, leading: int) -> Bools:
    """Whole numbers that stand among the text columns, dwarf fractions, or only ever rise."""
    samples = some.shape[1]
    whole = (some == np.rint(some)).all(axis=0)
    unlike = np.arange(samples) < (leading if 2 * leading < samples else 0)
    if 2 * whole.sum() < samples and len(some) > 2:
        sizes = np.abs(some).mean(axis=0, dtype=float)
        unlike |= sizes > 10 * np.median(sizes[~whole])
    rising = (some[1:] > some[:-1]).all(axis=0)
    if len(some) >= 10 and 2 * rising.sum() < samples:
        unlike |= rising
    return np.asarray(whole & unlike)


def _oddly_named(names: list[str], known: Bools) -> Bools:
    """Names without a digit, at either edge of samples that are all numbered."""
    wordy = np.array([not _has_digit(name) for name in names]) | known
    edges = np.logical_and.accumulate(wordy) | np.logical_and.accumulate(wordy[::-1])[::-1]
    numbered = (~wordy).sum() >= max(3, len(names) / 2) and not (wordy & ~edges & ~known).any()
    return np.asarray(edges & ~known & numbered)


def _out_of_step(some: Floats, suspects: Bools) -> Bools | None:
    """The suspects that do not follow the profile that the other columns share, if they do."""
    if not suspects.any() or len(some) < ENOUGH_GENES:
        return None
    logs = np.arcsinh(some, dtype=float)
    logs -= logs.mean(axis=0)
    logs /= np.linalg.norm(logs, axis=0) + 1e-30
    agreement = np.median(logs[:, ~suspects], axis=1) @ logs
    usual = np.median(agreement[~suspects])
    return np.asarray(agreement < 0.6 * usual) if usual > 0.5 else None


def _listed(names: list[str], clinical: list[TextTable]) -> Bools:
    """Which names a clinical table has as ids: those are samples, whatever they look like."""
    listed = np.zeros(len(names), bool)
    for table in clinical if names else ():
        for cells in table.columns.values():
            if len(set(cells)) > len(cells) / 2:
                listed |= [bool(rows) for rows in pair(names, cells).rows]
    return listed


def count_missing(values: Floats, account: Account) -> tuple[Ints, Floats]:
    """Each sample's missing cells, and its share missing of the genes that most samples have.

    Infinite values become missing. The share passes over rarely measured genes because some
    platforms leave most of every column empty.
    """
    samples = values.shape[1]
    missing, among_usual = np.zeros(samples, int), np.zeros(samples, int)
    with np.errstate(over="ignore", invalid="ignore"):
        if np.isfinite(np.ones(len(values), np.float32) @ values).all():
            return missing, np.zeros(samples)
    usual = infinite = 0
    for chunk in row_chunks(values):
        part = values[chunk]
        rows, columns = np.divmod(np.flatnonzero(~np.isfinite(part)), samples)
        infinite += int(np.isinf(part[rows, columns]).sum())
        part[rows, columns] = np.nan
        mostly_there = 2 * np.bincount(rows, minlength=len(part)) <= samples
        usual += int(mostly_there.sum())
        among_usual += np.bincount(columns[mostly_there[rows]], minlength=samples)
        missing += np.bincount(columns, minlength=samples)
    if infinite:
        account.note(f"{counted(infinite, 'infinite value')} became missing.")
    return missing, np.where(missing == len(values), 1, among_usual / max(usual, 1))


def usable_samples(matrix: Matrix, share: Floats, options: ReadOptions, account: Account) -> Bools:
    """The samples that are not mostly missing, and not the same value throughout."""
    names = matrix.sample_ids
    kept = share <= options.max_missing
    account.drop("sample", picked(names, ~kept), f"more than {options.max_missing:.0%} missing")
    if (patchy := kept & (share > 0.4)).any():
        account.note(f"Kept, although over 40% missing: {listing(picked(names, patchy))}.")
    if len(matrix.values) >= ENOUGH_GENES:
        some = survey(matrix.values)
        flat = kept & (np.fmin.reduce(some) == np.fmax.reduce(some))
        for sample in np.flatnonzero(flat):
            flat[sample] = np.nanmin(column := matrix.values[:, sample]) == np.nanmax(column)
        account.drop("sample", picked(names, flat), "the same value for every gene")
        kept &= ~flat
    return kept


def copies(matrix: Matrix, kept: Bools, described: Bools) -> Bools:
    """The `kept` samples whose values repeat another's. One with a clinical row is the original."""
    found = np.zeros(len(kept), bool)
    if len(matrix.values) < ENOUGH_GENES:
        return found
    marks = [column.tobytes() for column in np.ascontiguousarray(survey(matrix.values).T)]
    shared = {mark for mark, count in Counter(marks).items() if count > 1}
    seen = set()
    for sample in (*np.flatnonzero(kept & described), *np.flatnonzero(kept & ~described)):
        if marks[sample] in shared:
            whole = hash(matrix.values[:, sample].tobytes())
            found[sample] = whole in seen
            seen.add(whole)
    return found
