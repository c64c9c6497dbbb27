"""Matrices that were given together, each read as a study of its own."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from itertools import chain

from cams.reading.account import Account
from cams.reading.assembly.assemble import assemble
from cams.reading.assembly.matrix import Matrix, survey
from cams.reading.assembly.orientation import oriented
from cams.reading.assembly.platforms import unversioned
from cams.reading.assembly.pooling import pooled
from cams.reading.assembly.samples import drop_non_samples
from cams.reading.assembly.study_tables import tables_by_study
from cams.reading.cells import distinct
from cams.reading.dataset import Dataset
from cams.reading.options import ReadOptions, option
from cams.reading.tables import NumberTable, TextTable
from cams.wording import listing, quoted
from cams_core.errors import InputError


@dataclass(frozen=True)
class StudyFile:
    """A study's matrix, and the clinical sheets that came inside its file."""

    table: NumberTable
    sheets: list[TextTable]


def study_samples(table: NumberTable, clinical: list[TextTable], options: ReadOptions) -> list[str]:
    """The samples of one of several files if it is a study of its own, and otherwise none."""
    if options.one_study or min(table.values.shape) == 1:
        return []
    samples = _samples_of(table, clinical, options).sample_ids
    return samples if len(samples) > 1 else []


def _samples_of(table: NumberTable, clinical: list[TextTable], options: ReadOptions) -> Matrix:
    """The table's samples, with the values of a few genes. The table stays as it is."""
    matrix, orientation = oriented(table, clinical, options, Account())
    few = replace(matrix, values=survey(matrix.values).copy(), gene_labels={})
    leading = table.leading * (orientation == "genes_in_rows")
    drop_non_samples(few, leading, clinical, options, Account())
    return few


def assemble_studies(
    files: Mapping[str, StudyFile],
    clinical: list[TextTable],
    annotations: list[TextTable],
    options: ReadOptions,
    account: Account,
) -> Dataset:
    # Where two tables disagree the later one wins, and that is the one that the user added.
    if len(files) == 1:
        (study,) = files.values()
        if len(annotations) > 1:
            raise InputError(f"One study takes one annotation table, not {len(annotations)}.")
        annotation = next(iter(annotations), None)
        return assemble(study.table, study.sheets + clinical, annotation, options, account)
    names = distinct(
        re.sub(r"(?<=.)[._-](expr|expression|series_matrix)$", "", name) for name in files
    )
    studies = dict(zip(names, files.values(), strict=True))
    samples = {
        name: _samples_of(study.table, clinical + study.sheets, options)
        for name, study in studies.items()
    }
    first, *rest = (matrix.sample_ids for matrix in samples.values())
    described = clinical or any(study.sheets for study in studies.values())
    if len(rest) > 1 and all(ids == first for ids in rest) and not described:
        raise InputError(
            f"Every file has the columns {listing(first, 3)}. If each is one sample, keep only "
            f"its expression, and name the rest in {option('ignore_columns')}. If each is a study, "
            "give each its clinical table."
        )
    tables = tables_by_study(samples, clinical, options)
    headings = {name: _headings(study.table) for name, study in studies.items()}
    annotation_of = _annotations_by_study(annotations, headings)
    datasets = {}
    for name, study in studies.items():
        ignored = [
            column
            for column in options.ignore_columns
            if column in headings[name] or not any(column in own for own in headings.values())
        ]
        own = options.model_copy(update={"ignore_columns": tuple(ignored)})
        try:
            datasets[name] = assemble(
                study.table, study.sheets + tables[name], annotation_of[name], own, Account()
            )
        except InputError as error:
            raise InputError(f"In the study {quoted(name)}: {error}") from None
    own_ids = sum(map(len, tables.values())) == len(clinical)
    return pooled(datasets, options, account, own_ids=own_ids)


def _annotations_by_study(
    annotations: list[TextTable], headings: Mapping[str, set[str]]
) -> dict[str, TextTable | None]:
    """Each study takes the table that lists most of its genes, if any lists one."""
    listed = [set(map(unversioned, filter(None, chain(*t.columns.values())))) for t in annotations]
    shared = {
        name: [len(cells.intersection(map(unversioned, own))) for cells in listed]
        for name, own in headings.items()
    }
    for index, table in enumerate(annotations):
        if not any(counts[index] for counts in shared.values()):
            raise InputError(f"{table.source} lists none of the genes of any of the matrices.")
    return {
        name: annotations[counts.index(max(counts))] if any(counts) else None
        for name, counts in shared.items()
    }


def _headings(table: NumberTable) -> set[str]:
    return {
        table.corner,
        *table.row_labels,
        *table.column_labels,
        *table.column_ids,
        *table.row_ids,
    }
