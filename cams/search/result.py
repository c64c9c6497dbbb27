"""The result of a subtype search, queried by SubtypeID."""

import json
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from cams.model.documents import Prognosis
from cams.model.export import export_model
from cams.model.portable import SubtypeModel
from cams.model.study import GroupModel
from cams.reading.dataset import Dataset
from cams.reading.outcome import OutcomeChoice, read_outcome
from cams.search.clinical import clinical_associations
from cams.search.documents import (
    COHORT,
    FORMAT_VERSION,
    FdrMethod,
    OutcomeGene,
    SearchSummary,
    SubtypeDetail,
)
from cams.search.enrichment import GeneSets, GivenSets, gene_lists
from cams.search.families import describe_family, family_table
from cams.search.family_documents import ClinicalAssociation, Enrichment, Family, FollowUp
from cams.search.genes import GroupGenes
from cams.wording import quoted
from cams_core.arrays import Bools, Ints
from cams_core.cohort import Cohort
from cams_core.errors import InputError
from cams_core.fdr.bins import Curves
from cams_core.findings import Findings
from cams_core.inference.verdicts import NONE, SUBTYPE_VERDICTS
from cams_core.once import once
from cams_core.prognosis.nested import folds_agreeing
from cams_core.stages import one_blas_thread

LEADING = 100
"""`outcome_genes.tsv` covers this many subtypes."""


def records(frame: pd.DataFrame) -> list[dict[str, Any]]:
    """A table's rows as plain Python values, with None for what is missing."""
    columns = [
        column.astype(object).where(column.notna(), None).tolist() for _, column in frame.items()
    ]
    return [dict(zip(frame.columns, row, strict=True)) for row in zip(*columns, strict=True)]


class SearchResult:
    """What a search found.

    Attributes:
        summary: The verdict, the counts, the parameters and how the data were read.
        findings: The arrays behind it.
        dataset: The cohort that was searched.
        fold_choices: The row of the subtype that each fold of the honest figure chose, or -1.
        follow_up: The honest accuracy and the leading families, unless they were turned off.
        models: Those families' models; `model` gives any subtype's.
    """

    def __init__(
        self,
        summary: SearchSummary,
        findings: Findings,
        dataset: Dataset,
        fold_choices: Ints,
        cohort: Cohort | None = None,
    ) -> None:
        self.summary, self.findings, self.dataset = summary, findings, dataset
        self.fold_choices, self._cohort = fold_choices, cohort
        self.follow_up: FollowUp | None = None
        self.models: list[SubtypeModel] = []

    def __repr__(self) -> str:
        return f"<SearchResult {self.verdict}: {self.summary.sentence}>"

    @property
    def verdict(self) -> str:
        """`subtype_specific`, `cohort_wide`, `subtype_associated` or `none`."""
        return self.summary.verdict

    @property
    def p_any(self) -> float:
        return self.summary.p_any

    @property
    def outcome_choice(self) -> OutcomeChoice:
        parameters = self.summary.parameters
        return OutcomeChoice(**{name: parameters[name] for name in OutcomeChoice.model_fields})

    @once
    def cohort(self) -> Cohort:
        """The prepared matrix and the outcome, as the search saw them."""
        if self._cohort is not None:
            return self._cohort
        outcome, _ = read_outcome(self.dataset, self.outcome_choice)
        return Cohort(self.dataset.values, outcome)

    @cached_property
    def gene_ids(self) -> np.ndarray:
        """The id of each prepared gene, which is what `findings` counts genes by."""
        return np.array(self.dataset.gene_ids, object)[self.cohort.prepared.genes]

    @cached_property
    def symbols(self) -> np.ndarray:
        """The symbol of each prepared gene, or None."""
        symbols = self.dataset.symbols or [""] * len(self.dataset.gene_ids)
        return np.array([name or None for name in symbols], object)[self.cohort.prepared.genes]

    @cached_property
    def subtypes(self) -> pd.DataFrame:
        """One row per subtype, in rank order: the columns of `SubtypeRow`."""
        found, design = self.findings, self.cohort.design
        ranks = np.arange(1, len(found.subtypes) + 1)
        tested = found.subtypes.members[:, self.cohort.tested]
        events = tested @ design.events * (1 if design.family.has_events else np.nan)
        return pd.DataFrame(
            {
                "subtype_id": list(map(self.subtype_id, range(len(ranks)))),
                "genes_in_cluster": found.subtypes.gene_counts,
                "patients_in_subtype": found.subtypes.members.sum(axis=1),
                "n01": pd.Series(found.n01[:-1], dtype="Int64"),
                "n01_p": found.n01_p,
                "n01_q": found.n01_q,
                "ratio": found.ratio[:-1],
                "p_association": found.p_association[:-1],
                "p_specific": found.p_specific,
                "verdict": np.array(SUBTYPE_VERDICTS)[found.verdicts],
                "family": np.unique(found.leaders, return_inverse=True)[1] + 1,
                "rank": ranks,
                "patients_tested": tested.sum(axis=1),
                "events": pd.Series(events, dtype="Int64"),
                "plain_score": found.scores[:-1, 0],
                "whitened_score": found.scores[:-1, 1],
                "contrast_score": found.scores[:-1, 2],
                "times_found": found.subtypes.found,
                "origin": found.subtypes.origin,
            }
        )

    def subtype_id(self, index: int) -> str:
        return f"{self.summary.prefix}-{index + 1}"

    def index(self, subtype_id: str | int) -> int:
        """The row of a SubtypeID, or of a bare rank; -1 for the whole cohort."""
        if subtype_id == COHORT:
            return -1
        count = len(self.findings.subtypes)
        rank = str(subtype_id).strip().removeprefix(f"{self.summary.prefix}-")
        if rank.isdecimal() and len(rank) < 10 and 1 <= int(rank) <= count:
            return int(rank) - 1
        known = f"{self.subtype_id(0)} to {self.subtype_id(count - 1)}" if count else "none"
        raise InputError(f"There is no subtype {quoted(str(subtype_id))}. This result has {known}.")

    def _row(self, subtype_id: str | int) -> int:
        if (index := self.index(subtype_id)) < 0:
            raise InputError("This needs a subtype, and the whole cohort is not one.")
        return index

    def members(self, subtype_id: str | int) -> Bools:
        """A mask over the dataset's samples."""
        index = self.index(subtype_id)
        everyone = np.ones(len(self.dataset.sample_ids), bool)
        return everyone if index < 0 else self.findings.subtypes.members[index]

    def patients(self, subtype_id: str | int) -> list[str]:
        return [self.dataset.sample_ids[i] for i in np.flatnonzero(self.members(subtype_id))]

    def identifier_genes(self, subtype_id: str | int) -> list[str]:
        index = self.index(subtype_id)
        return [] if index < 0 else self.gene_ids[self.findings.subtypes.identifier(index)].tolist()

    def curve(self, subtype_id: str | int) -> Curves | None:
        """The z histogram with its fitted null and FDR curve; None where N01 was left out."""
        return self.findings.curve(self.index(subtype_id))

    def _genes(self, index: int) -> GroupGenes:
        found = self.findings
        return GroupGenes(
            self.cohort,
            self.gene_ids,
            self.symbols,
            None if index < 0 else found.subtypes.members[index],
            found.curve(index),
            found.score_genes[index],
            self.summary.parameters["seed"],
        )

    def gene_table(self, subtype_id: str | int, method: FdrMethod = "corrected") -> pd.DataFrame:
        """Every gene's effect, t, z, p and FDR within a subtype or "cohort", by falling |t|.

        Under the `corrected` method exactly N01 genes have an `fdr` below 0.1.
        """
        if method not in ("corrected", "standard", "svd"):
            raise InputError(f"The method must be corrected, standard or svd, not {method!r}.")
        return self._genes(self.index(subtype_id)).table(method)

    def outcome_genes(self, subtype_id: str | int) -> pd.DataFrame:
        """The N01 genes of a subtype or "cohort", and those behind its scores."""
        return self._genes(self.index(subtype_id)).outcome_genes()

    def subtype(self, subtype_id: str | int) -> SubtypeDetail:
        """A subtype's row with its patients, identifier genes and outcome genes."""
        return SubtypeDetail(
            **records(self.subtypes.iloc[[self._row(subtype_id)]])[0],
            patients=self.patients(subtype_id),
            identifier_genes=self.identifier_genes(subtype_id),
            outcome_genes=[OutcomeGene(**row) for row in records(self.outcome_genes(subtype_id))],
        )

    def group_model(self, subtype_id: str | int) -> GroupModel:
        """What `prognosis` and `model` are made from."""
        index, found, members = self.index(subtype_id), self.findings, self.members(subtype_id)
        if index >= 0:
            name, verdict = self.subtype_id(index), SUBTYPE_VERDICTS[found.verdicts[index]]
        else:
            p = max(found.p_any, self.summary.cohort.p_association)
            name, verdict = (
                COHORT,
                "associated" if p <= self.summary.parameters["alpha"] else "none",
            )
        return GroupModel(
            self.cohort,
            members,
            name,
            verdict,
            folds_agreeing(found.subtypes.members, self.fold_choices, members),
            self.summary.parameters["seed"],
            self.outcome_choice,
            self.dataset.sample_ids,
            self.gene_ids,
            self.symbols,
        )

    def prognosis(self, subtype_id: str | int) -> Prognosis:
        """The paper's model inside a subtype or "cohort". `follow_up` has the honest figure."""
        index = self.index(subtype_id)
        for family in self.follow_up.families if self.follow_up else ():
            if self.index(family.subtype_id) == index:
                return family.prognosis
        with one_blas_thread():
            return self.group_model(subtype_id).prognosis()

    def model(self, subtype_id: str | int) -> SubtypeModel:
        """The portable model of a subtype or "cohort", which places new patients."""
        for model in self.models:
            if self.index(model.subtype_id) == self.index(subtype_id):
                return model
        with one_blas_thread():
            return export_model(self.group_model(subtype_id))

    @cached_property
    def families(self) -> pd.DataFrame:
        """One row per family, best first: the columns of `FamilyRow`."""
        return family_table(self)

    def family(self, subtype_id: str | int) -> Family:
        """The consensus membership, stability and markers of this subtype's family."""
        with one_blas_thread():
            return describe_family(self, self._row(subtype_id))

    def clinical_associations(self, subtype_id: str | int) -> list[ClinicalAssociation]:
        """The subtype against every clinical column, the closest first."""
        members = self.findings.subtypes.members[self._row(subtype_id)]
        return clinical_associations(self.dataset, members)

    def enrichment(
        self,
        subtype_id: str | int,
        gene_sets: GivenSets | None = None,
        most: int | None = None,
    ) -> list[Enrichment]:
        """The `most` enriched sets among its identifier genes, and then among its outcome genes.

        `gene_sets` is a GMT file, or lists of genes by name; by default the dataset's own.
        """
        if not (gene_sets := gene_sets or self.dataset.gene_sets):
            raise InputError("Enrichment needs gene sets. Give a GMT file.")
        sets = GeneSets(gene_lists(gene_sets), self.gene_ids, self.symbols)
        outcome = self.gene_ids[self._genes(self.index(subtype_id)).outcome_rows()[0]]
        identifier = sets.enrichment(self.identifier_genes(subtype_id), "identifier")
        return identifier[:most] + sets.enrichment(outcome, "outcome")[:most]

    def with_patient(self, sample_id: str) -> Bools:
        """Which subtypes hold this patient."""
        column = np.array(self.dataset.sample_ids, object) == sample_id
        return self.findings.subtypes.members[:, column].sum(axis=1) > 0

    def with_gene(self, gene: str) -> Bools:
        """Which subtypes have this gene, by id or symbol, as an identifier or an outcome gene.

        Outcome genes count for the associated subtypes and for the leading hundred.
        """
        rows = np.flatnonzero((self.gene_ids == gene) | (self.symbols == gene))
        owners, genes = self._gene_index
        return np.bincount(owners[np.isin(genes, rows)], minlength=len(self.findings.subtypes)) > 0

    @once
    def _gene_index(self) -> tuple[np.ndarray, np.ndarray]:
        found = self.findings
        listed = min(len(found.subtypes), max(LEADING, int((found.verdicts != NONE).sum())))
        lists = [self._genes(index).outcome_rows()[0] for index in range(listed)]
        counts = np.array([*found.subtypes.gene_counts, *map(len, lists)], int)
        owners = np.repeat(np.r_[: len(found.subtypes), :listed], counts)
        return owners, np.concatenate([found.subtypes.genes, *lists])

    @classmethod
    def load(cls, folder: Path, dataset: Dataset | None = None) -> "SearchResult":
        """Open a result folder. Without `dataset`, the folder's own copy is used."""
        if not (folder / "data" / "findings.npz").is_file():
            raise InputError(f"{quoted(str(folder))} is not the result folder of a subtype search.")
        document = json.loads((folder / "data" / "summary.json").read_bytes())
        if document["format_version"] > FORMAT_VERSION:
            raise InputError("A newer release of CAMS wrote this result. Upgrade to open it.")
        if dataset is None:
            if not (folder / "dataset").is_dir():
                raise InputError(f"The result folder {quoted(str(folder))} has lost 'dataset'.")
            dataset = Dataset.load(folder / "dataset")
        with np.load(folder / "data" / "findings.npz") as stored:
            arrays = dict(stored)
        fold_choices = arrays.pop("fold_choices")
        summary = SearchSummary.model_validate(document)
        result = cls(summary, Findings.from_arrays(arrays), dataset, fold_choices)
        if (path := folder / "data" / "follow_up.json").is_file():
            result.follow_up = FollowUp.model_validate_json(path.read_bytes())
        paths = sorted(folder.glob(f"models/{summary.prefix}-*.json"))
        result.models = list(map(SubtypeModel.load, paths))
        return result
