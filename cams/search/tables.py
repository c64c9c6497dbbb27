"""A search's subtypes, genes and models, by SubtypeID. Its figures and pages draw on these."""

from functools import cached_property
from itertools import compress
from typing import get_args

import numpy as np
import pandas as pd

from cams.jobs.result import Result
from cams.model.documents import Prognosis
from cams.model.export import export_model
from cams.model.portable import ModelInteraction, SubtypeModel
from cams.model.study import GroupModel
from cams.reading.dataset import Dataset
from cams.reading.outcome import OutcomeChoice
from cams.search.clinical import clinical_associations
from cams.search.documents import COHORT, FdrMethod, OutcomeGene, SearchSummary, SubtypeDetail
from cams.search.enrichment import GeneSets, GivenSets, gene_lists
from cams.search.family_documents import ClinicalAssociation, Enrichment, FollowUp, LeadingFamily
from cams.search.genes import SCORES, GroupGenes
from cams.search.programs.documents import Finding, Interaction
from cams.search.programs.exporting import chosen_row, clinical_group, portable_interaction
from cams.search.programs.tables import interaction_table, program_table
from cams.search.ranked_sets import subtype_set_tests
from cams.search.studies.documents import StudyRow, study_rows
from cams.search.treatment.documents import TreatmentInSubtype, TreatmentSummary
from cams.search.treatment.tables import along_table, subtype_table
from cams.tables import as_frame, records
from cams.wording import quoted
from cams_core.arrays import Bools, Ints
from cams_core.cohort import Cohort
from cams_core.errors import InputError
from cams_core.fdr.bins import Curves
from cams_core.findings import Findings
from cams_core.inference.verdicts import SPECIFIC, SUBTYPE_VERDICTS
from cams_core.markers import separation
from cams_core.prognosis.nested import folds_agreeing
from cams_core.settings import ProposerName
from cams_core.stages import one_blas_thread

SHARED = "shared signal"


def kept_names(dataset: Dataset, cohort: Cohort) -> tuple[np.ndarray, np.ndarray]:
    """The id and the symbol (or None) of each kept gene, which is what findings count genes by."""
    symbols = [name or None for name in dataset.symbols or [""] * len(dataset.gene_ids)]
    rows = cohort.kept.genes
    return np.array(dataset.gene_ids, object)[rows], np.array(symbols, object)[rows]


class SearchTables(Result[SearchSummary]):
    """Wherever a SubtypeID is taken, a rank, "cohort" or a supplied group's name will do.

    Attributes:
        cohort: The kept genes, the tested patients and the coded outcome, as the search saw them.
        findings: The arrays behind the tables.
        fold_choices: The row of the subtype that each fold of the nested cross-validation chose,
            or -1 if it chose none.
        follow_up: The accuracy from that cross-validation and the leading families, unless they
            were turned off.
        models: The models of those families and of the first findings; `model` gives any subtype's.
    """

    dataset: Dataset

    def __init__(
        self,
        summary: SearchSummary,
        dataset: Dataset,
        cohort: Cohort,
        findings: Findings,
        fold_choices: Ints,
    ) -> None:
        super().__init__(summary, dataset)
        self.cohort, self.findings, self.fold_choices = cohort, findings, fold_choices
        self.gene_ids, self.symbols = kept_names(dataset, cohort)
        self.follow_up: FollowUp | None = None
        self.models: list[SubtypeModel] = []

    @property
    def p_any(self) -> float:
        return self.summary.p_any

    @property
    def has_subtype(self) -> bool:
        """Whether the verdict points at a subtype."""
        return self.verdict in ("subtype_specific", "subtype_dependent", "subtype_associated")

    @property
    def verdict_words(self) -> dict[str, str]:
        """What pages call each verdict of a subtype. Most groups share a cohort-wide signal."""
        shared = self.summary.cohort.p_association <= self.summary.parameters["alpha"]
        words = {"specific": "specific", "differs": "differs"}
        return words | {"associated": SHARED if shared else "a lead", "none": "not significant"}

    @property
    def outcome_choice(self) -> OutcomeChoice:
        """The columns that the user named. `cohort.outcome` is how they were coded."""
        given = self.summary.parameters
        return OutcomeChoice(
            **{name: given[name] for name in given.keys() & OutcomeChoice.model_fields}
        )

    @cached_property
    def subtypes(self) -> pd.DataFrame:
        """One row per subtype, in rank order: the columns of `SubtypeRow`."""
        found, evidence, design = self.findings, self.findings.in_subtypes, self.cohort.design
        ranks = np.arange(1, len(found.subtypes) + 1)
        tested = found.subtypes.members[:, self.cohort.tested]
        events = tested @ design.events * (1 if design.family.has_events else np.nan)
        ids = list(map(self.subtype_id, range(len(ranks))))
        first = self.interactions.drop_duplicates("subtype_id").set_index("subtype_id").reindex(ids)
        return pd.DataFrame(
            {
                "subtype_id": ids,
                "genes_in_cluster": found.subtypes.gene_counts,
                "patients_in_subtype": found.subtypes.members.sum(axis=1),
                "n01": pd.Series(evidence.n01, dtype="Int64"),
                "n01_p": found.n01_p,
                "n01_q": found.n01_q,
                "ratio": evidence.ratio,
                "p_association": evidence.p_association,
                "p_specific": found.p_specific,
                "verdict": np.array(SUBTYPE_VERDICTS)[found.verdicts],
                "family": np.unique(found.leaders, return_inverse=True)[1] + 1,
                "rank": ranks,
                "patients_tested": tested.sum(axis=1),
                "events": pd.Series(events, dtype="Int64"),
                **{f"{name}_score": evidence.scores[name] for name in SCORES},
                "times_found": found.subtypes.found,
                "origin": found.subtypes.origin,
                **{name: first[name].to_numpy(float) for name in ("p_differs", "p_beyond_cohort")},
            }
        )

    @cached_property
    def programs(self) -> pd.DataFrame:
        """One row per gene of each program: the columns of `ProgramGene`."""
        return program_table(
            self.findings.programs, self._program_names, self.gene_ids, self.symbols
        )

    @cached_property
    def interactions(self) -> pd.DataFrame:
        """Each program in each side of each split, in rank order: the columns of `Interaction`."""
        family = self.cohort.outcome.family
        return interaction_table(
            self.findings.programs, self._program_names, self.subtype_id, family
        )

    @property
    def treatment(self) -> TreatmentSummary | None:
        """Who benefits: the verdict, the overall and the lead effect, and the arms' balance."""
        return self.summary.treatment

    @cached_property
    def treatment_effects(self) -> pd.DataFrame:
        """Its effect in each side of each split, by rank: the columns of `TreatmentInSubtype`."""
        return subtype_table(self.findings, self.subtype_id, self.cohort.outcome.family)

    @cached_property
    def treatment_programs(self) -> pd.DataFrame:
        """Its effect along each program, by rank: the columns of `TreatmentAlongProgram`."""
        return along_table(self.findings, self._program_names, self.cohort.outcome.family)

    @cached_property
    def by_study(self) -> pd.DataFrame:
        """Each hypothesis and finding in each of several studies: the columns of `StudyRow`."""
        return as_frame(study_rows(self.summary.across_studies), StudyRow)

    @property
    def _program_names(self) -> list[str]:
        return [program.program for program in self.summary.programs]

    def program_scores(self) -> pd.DataFrame:
        """Samples by programs, in standard deviations."""
        samples, found = pd.Index(self.dataset.sample_ids, name="sample"), self.findings.programs
        return pd.DataFrame(
            found.programs.scores.T if found else None, samples, self._program_names
        )

    def stories(self, subtype_id: str | int) -> list[Finding]:
        """The hypotheses and findings that are about this subtype."""
        name, summary = self.subtype_id(self.row(subtype_id)), self.summary
        return [one for one in summary.stories if one.subtype_id == name]

    def subtype_id(self, index: int | None) -> str:
        """The inverse of `index`."""
        return COHORT if index is None else f"{self.summary.prefix}-{index + 1}"

    def index(self, subtype_id: str | int) -> int | None:
        """The row of a subtype in `subtypes`, or None for the whole cohort."""
        return None if subtype_id == COHORT else self.row(subtype_id)

    def row(self, subtype_id: str | int) -> int:
        """The same where only a subtype will do."""
        if subtype_id == COHORT:
            raise InputError("This needs a subtype, and the whole cohort is not one.")
        count = len(self.findings.subtypes)
        rank = str(subtype_id).strip().removeprefix(f"{self.summary.prefix}-")
        if rank.isdecimal() and len(rank) < 10 and 1 <= int(rank) <= count:
            return int(rank) - 1
        rows = {"".join(name.casefold().split()): row for name, row in self.supplied.items()}
        if (named := rows.get("".join(rank.casefold().split()))) is not None:
            return named
        known = f"{self.subtype_id(0)} to {self.subtype_id(count - 1)}" if count else "none"
        raise InputError(f"There is no subtype {quoted(str(subtype_id))}. This result has {known}.")

    @cached_property
    def supplied(self) -> dict[str, int]:
        """The rows of the user's own groups, by their names."""
        origins = self.findings.subtypes.origin
        names = [(n, row) for row, n in enumerate(origins) if n not in get_args(ProposerName)]
        if found := self.findings.programs:
            own = found.splits.supplied
            names += zip(found.splits.names[own].ravel(), found.subtypes[own].ravel(), strict=True)
        return {str(name): int(row) for name, row in names}

    def is_supplied(self, subtype_id: str | int) -> bool:
        """Whether it is one of the user's own groups."""
        return self.row(subtype_id) in self.supplied.values()

    def group_name(self, subtype_id: str | int) -> str:
        """The user's name for it, or else its SubtypeID."""
        row = self.row(subtype_id)
        return next((n for n, own in self.supplied.items() if own == row), self.subtype_id(row))

    def mask(self, subtype_id: str | int) -> Bools:
        """Its members, shape (samples,)."""
        if (index := self.index(subtype_id)) is None:
            return np.ones(len(self.dataset.sample_ids), bool)
        return self.findings.subtypes.members[index]

    def members(self, subtype_id: str | int | None = None) -> pd.Series | pd.DataFrame:
        """Whether each sample is in the subtype; without one, samples by all subtypes."""
        samples = pd.Index(self.dataset.sample_ids, name="sample")
        if subtype_id is None:
            ids = pd.Index(self.subtypes["subtype_id"])
            return pd.DataFrame(self.findings.subtypes.members.T, samples, ids)
        return pd.Series(
            self.mask(subtype_id), samples, name=self.subtype_id(self.index(subtype_id))
        )

    def patients(self, subtype_id: str | int) -> list[str]:
        return [*compress(self.dataset.sample_ids, self.mask(subtype_id).tolist())]

    def identifier_genes(self, subtype_id: str | int) -> list[str]:
        if (index := self.index(subtype_id)) is None:
            return []
        return self.gene_ids[self.findings.subtypes.identifier(index)].tolist()

    def identifier_table(self, subtype_id: str | int) -> pd.DataFrame:
        """Its identifier genes, the clearest first: the columns of `Marker`."""
        genes = self.findings.subtypes.identifier(self.row(subtype_id))
        table = pd.DataFrame({"gene": self.gene_ids[genes], "symbol": self.symbols[genes]})
        if table.empty:
            return table.assign(difference=0.0, standardised=0.0)
        apart = separation(self.cohort.prepared.values[genes], self.mask(subtype_id))
        table["difference"] = (apart.inside - apart.outside)[0]
        table["standardised"] = apart.standardised[0]
        return table.sort_values("standardised", key=abs, ascending=False, ignore_index=True)

    def curve(self, subtype_id: str | int) -> Curves | None:
        """The z histogram with its fitted null and FDR curve; None where N01 was left out."""
        return self.findings.evidence(self.index(subtype_id)).curve

    def group_genes(self, index: int | None) -> GroupGenes:
        evidence = self.findings.evidence(index)
        return GroupGenes(
            self.cohort,
            self.gene_ids,
            self.symbols,
            None if index is None else self.findings.subtypes.members[index],
            evidence.curve,
            evidence.score_genes,
            self.summary.parameters["seed"],
        )

    def gene_table(
        self, subtype_id: str | int, method: FdrMethod = "corrected", *, ratios: bool = True
    ) -> pd.DataFrame:
        """Every gene's effect, t, z, p and FDR within a subtype or "cohort", by falling |t|.

        Under the `corrected` method exactly N01 genes have an `fdr` below 0.1. `ratios` adds
        hazard or odds ratios, which take a regression for each gene.
        """
        if method not in ("corrected", "standard", "svd"):
            raise InputError(f"The method must be corrected, standard or svd, not {method!r}.")
        table = self.group_genes(self.index(subtype_id)).table(method)
        return self.with_ratios(subtype_id, table) if ratios else table

    def with_ratios(self, subtype_id: str | int, genes: pd.DataFrame) -> pd.DataFrame:
        """Some rows of a gene table, with their hazard or odds ratios inside and outside."""
        with one_blas_thread():
            return self.group_genes(self.index(subtype_id)).with_ratios(genes)

    def outcome_genes(self, subtype_id: str | int, *, ratios: bool = True) -> pd.DataFrame:
        """The N01 genes of a subtype or "cohort", and those behind its scores."""
        table = self.group_genes(self.index(subtype_id)).outcome_genes()
        return self.with_ratios(subtype_id, table) if ratios else table

    def subtype(self, subtype_id: str | int) -> SubtypeDetail:
        """A subtype's row with its patients, identifier genes and outcome genes."""
        name, tests = self.subtype_id(self.row(subtype_id)), self.interactions
        arms = records(self.treatment_effects[self.treatment_effects["subtype_id"] == name])
        return SubtypeDetail(
            treatment=TreatmentInSubtype(**arms[0]) if arms else None,
            interactions=[
                Interaction(**row) for row in records(tests[tests["subtype_id"] == name])
            ],
            **records(self.subtypes.iloc[[self.row(subtype_id)]])[0],
            patients=self.patients(subtype_id),
            identifier_genes=self.identifier_genes(subtype_id),
            outcome_genes=[OutcomeGene(**row) for row in records(self.outcome_genes(subtype_id))],
        )

    def group_model(self, subtype_id: str | int) -> GroupModel:
        """What `prognosis` and `model` are made from."""
        index, found, members = self.index(subtype_id), self.findings, self.mask(subtype_id)
        p_cohort = max(found.p_any, self.summary.cohort.p_association)
        verdict = "associated" if p_cohort <= self.summary.parameters["alpha"] else "none"
        return GroupModel(
            self.cohort,
            members,
            self.subtype_id(index),
            verdict if index is None else SUBTYPE_VERDICTS[found.verdicts[index]],
            folds_agreeing(found.subtypes.members, self.fold_choices, members),
            self.summary.parameters["seed"],
            self.outcome_choice,
            self.summary.outcome,
            self.dataset,
            self.gene_ids,
            self.symbols,
            self.interaction(subtype_id),
            # Results of version 1 knew the lasso only.
            method=self.summary.parameters.get("cohort_model", "lasso")
            if index is None
            else "lasso",
        )

    def interaction(
        self, subtype_id: str | int, program: str | None = None
    ) -> ModelInteraction | None:
        """What its model carries: this program, or else its first claim or prior hypothesis."""
        index, found = self.index(subtype_id), self.findings.programs
        # A hypothesis that failed must not displace what single genes did show.
        priors = index is not None and bool(self.findings.by_genes[index] != SPECIFIC)
        row = chosen_row(self.interactions, self.subtype_id(index), program, priors=priors)
        if row is None or found is None:
            return None
        split, side = found.interactions.split[row], found.interactions.side[row]
        columns = self.summary.parameters["groups"]
        name, sides = str(found.splits.names[split, side]), found.splits.sides[split]
        group = clinical_group(self.dataset, columns, name, sides, side)
        names = self.gene_ids, self.symbols
        return portable_interaction(found, row, self.interactions.iloc[row], names, group)

    def followed(self, subtype_id: str | int) -> LeadingFamily | None:
        """The follow-up of the family that this subtype leads, if the search made one."""
        name = self.subtype_id(self.index(subtype_id))
        families = self.follow_up.families if self.follow_up else []
        return next((family for family in families if family.subtype_id == name), None)

    def prognosis(self, subtype_id: str | int) -> Prognosis:
        """The model of a subtype or "cohort", with its patients' held-out risks."""
        if family := self.followed(subtype_id):
            return family.prognosis
        with one_blas_thread():
            return self.group_model(subtype_id).prognosis()

    def model(self, subtype_id: str | int, program: str | None = None) -> SubtypeModel:
        """The portable model of a subtype or "cohort", which places new patients.

        It carries the interaction with `program`; by default the subtype's best, if it has one.
        """
        carried = {"interaction": self.interaction(subtype_id, program)}
        for model in self.models:
            if self.index(model.subtype_id) == self.index(subtype_id):
                return model.model_copy(update=carried)
        with one_blas_thread():
            return export_model(self.group_model(subtype_id)).model_copy(update=carried)

    def clinical_associations(self, subtype_id: str | int) -> pd.DataFrame:
        """The subtype against every clinical column, the closest first: `ClinicalAssociation`."""
        return as_frame(self.clinical_rows(subtype_id), ClinicalAssociation)

    def clinical_rows(self, subtype_id: str | int) -> list[ClinicalAssociation]:
        members = self.findings.subtypes.members[self.row(subtype_id)]
        return clinical_associations(self.dataset, members)

    def enrichment(
        self, subtype_id: str | int, gene_sets: GivenSets | None = None, most: int | None = None
    ) -> pd.DataFrame:
        """The `most` enriched sets among its identifier genes, and then among its outcome genes.

        `gene_sets` is a GMT file, or lists of genes by name; by default the dataset's own.
        """
        return as_frame(self.enrichment_rows(subtype_id, gene_sets, most), Enrichment)

    def enrichment_rows(
        self, subtype_id: str | int, gene_sets: GivenSets | None = None, most: int | None = None
    ) -> list[Enrichment]:
        sets = self._gene_sets(gene_sets)
        outcome = self.gene_ids[self.group_genes(self.index(subtype_id)).outcome_rows()[0]]
        identifier = sets.enrichment(self.identifier_genes(subtype_id), "identifier")
        return identifier[:most] + sets.enrichment(outcome, "outcome")[:most]

    def gene_set_tests(
        self, subtype_id: str | int, gene_sets: GivenSets | None = None
    ) -> pd.DataFrame:
        """Ranked tests of gene sets with their direction, in a subtype or "cohort": `GeneSetTest`.

        Unlike `enrichment`, they use every gene and allow for the correlation between genes.
        """
        members = None if self.index(subtype_id) is None else self.mask(subtype_id)
        with one_blas_thread():
            return subtype_set_tests(self.cohort, members, self._gene_sets(gene_sets).probes())

    def _gene_sets(self, given: GivenSets | None) -> GeneSets:
        if not (given := given or self.dataset.gene_sets):
            raise InputError("This needs gene sets. Give a GMT file.")
        return GeneSets(gene_lists(given), self.gene_ids, self.symbols)
