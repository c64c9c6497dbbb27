"""The result of a subtype search: its tables, with how it is drawn, worded, saved and opened."""

from functools import cached_property
from pathlib import Path
from typing import Self

import pandas as pd
from pydantic_core import to_json

from cams.jobs.arrays import load_arrays, save_arrays
from cams.jobs.manifest import ResultManifest
from cams.jobs.result import Result, inputs_account
from cams.model.portable import ModelTreatment, SubtypeModel
from cams.reading.dataset import Dataset
from cams.reading.study_column import as_searched
from cams.report.answers import GENES, SIZE, WHO
from cams.report.figure import Figures
from cams.search import pages, stories, version1
from cams.search.documents import COHORT, SearchSummary
from cams.search.families import describe_family, family_table
from cams.search.family_documents import Family, FollowUp
from cams.search.folder import TABLE_FILES, stored_models, subtype_documents, write_tables
from cams.search.lookup import Lookup
from cams.search.programs.documents import Finding
from cams.search.tables import SearchTables
from cams.search.treatment.exporting import on_program, on_subtype
from cams.search.treatment.sentences import account as treatment_account
from cams.tables import as_frame
from cams.wording import quoted
from cams_core.cohort import Cohort
from cams_core.errors import InputError
from cams_core.findings import Findings
from cams_core.flat import flattened, from_tree, unflattened
from cams_core.inference.verdicts import SPECIFIC
from cams_core.once import once
from cams_core.outcome import Outcome
from cams_core.prepare import KeptGenes
from cams_core.stages import one_blas_thread

_SUMMARY, _FOLLOW_UP, _ARRAYS = "data/summary.json", "data/follow_up.json", "data/search.npz"


def _listed(stories: list[Finding], most: int = 5) -> list[str]:
    lines = [f"{one.subtype_id} ({one.verdict}): {one.sentence}" for one in stories[:most]]
    return lines + ["The report and interactions.tsv have the rest."] * (len(stories) > most)


class SearchResult(SearchTables):
    """What a subtype search found. Wherever a SubtypeID is taken, a rank will do.

    Attributes:
        summary: The verdict, the counts, the parameters and how the data were read.
        follow_up: The accuracy from nested cross-validation and the leading families, unless
            they were turned off.
        dataset: The cohort that was searched.
    """

    document = SearchSummary
    files = (*Result.files, *TABLE_FILES, _SUMMARY, _FOLLOW_UP, _ARRAYS)
    parts = ("subtype",)

    @cached_property
    def families(self) -> pd.DataFrame:
        """One row per family, best first: the columns of `FamilyRow`."""
        return family_table(self)

    @once
    def lookup(self) -> Lookup:
        """Finds subtypes by a patient, a gene or a SubtypeID."""
        return Lookup(self)

    def family(self, subtype_id: str | int) -> Family:
        """The consensus membership, stability and markers of this subtype's family."""
        with one_blas_thread():
            return describe_family(self, self.row(subtype_id))

    def model_treatment(self, subtype_id: str | int) -> ModelTreatment | None:
        """What its model carries of the treatment; for "cohort", the dependence on a program."""
        if (found := self.treatment) is None:
            return None
        if (index := self.index(subtype_id)) is None:
            dependence = on_program(found, self.treatment_programs, self.programs)
        else:
            rows, groups = self.treatment_effects, self.summary.parameters["groups"]
            own = rows[rows["subtype_id"] == self.subtype_id(index)]
            dependence = on_subtype(found, own, self.findings, index, self.dataset, groups)
        arms = found.model_dump(include={"column", "control", "treated"})
        return ModelTreatment(**arms, dependence=dependence)

    @property
    def benefiting(self) -> str | None:
        """The SubtypeID, or "cohort", of the model that carries a claim about the treatment."""
        if self.treatment is None or (claim := self.treatment.claim) is None:
            return None
        return claim.subtype.subtype_id if claim.subtype else COHORT

    def model(self, subtype_id: str | int, program: str | None = None) -> SubtypeModel:
        """The portable model of a subtype or "cohort", which places new patients.

        It carries the interaction with `program`, by default the subtype's best, and any treatment.
        """
        carried = {"treatment": self.model_treatment(subtype_id)}
        return super().model(subtype_id, program).model_copy(update=carried)

    @property
    def title(self) -> str:
        return f"Subtype search: {self.summary.outcome.column}"

    def figures(self, subtype: str | int | None = None) -> Figures:
        """The figures of the whole search, or of one subtype."""
        if subtype is None:
            return pages.figures(self)
        return pages.subtype_figures(self, subtype, self.prognosis(subtype))

    @property
    def sentence(self) -> str:
        """The answer in a few sentences, a treatment's first."""
        if (found := self.treatment) is None:
            return self.summary.sentence
        return f"{found.sentence} {found.caution} As for the prognosis: {self.summary.sentence}"

    def page(self, *, app: bool = False) -> str:
        return pages.page(self, app)

    def preview(self) -> pd.DataFrame:
        """The hypotheses and findings, or else each supported family's best subtype."""
        if stories := self.summary.stories:
            shown = ["effect_inside", "effect_outside", "p_differs", "p_beyond_cohort", "verdict"]
            return as_frame(stories, Finding)[["subtype_id", "patients", "program", *shown]]
        columns = ["subtype_id", "verdict", "patients_in_subtype", "p_association", "p_specific"]
        leaders = self.subtypes.drop_duplicates("family")
        return leaders.loc[(leaders["verdict"] != "none") & self.has_subtype, [*columns, "n01"]]

    def account(self) -> list[str]:
        summary = self.summary
        said = [*inputs_account(summary.reading, summary.outcome), *summary.notes]
        if summary.treatment:
            said += treatment_account(summary.treatment)
        if summary.hypotheses:
            said += ["", "Your hypotheses:", *_listed(summary.hypotheses)]
        said += super().account()
        if SPECIFIC in self.findings.by_genes[:1] or self.verdict == "subtype_associated":
            answers = stories.gene_story(self, self.subtype_id(0)).answers
            said += [*(f"{question}: {answers[question]}" for question in (WHO, GENES, SIZE)), ""]
        if more := [
            one for one in summary.stories if not one.prior and one.sentence not in self.sentence
        ]:
            said += ["Further findings:", *_listed(more), ""]
        if across := summary.across_studies[:3]:
            lines = (f"{one.program} in {one.subtype_id}: {one.sentence}" for one in across)
            said += ["Across the studies:", *lines, ""]
        if self.follow_up:
            doubts = self.follow_up.families[0].warnings if self.has_subtype else []
            adjusted, leading = bool(summary.outcome.covariates), self.follow_up.families[:1]
            said += [self.follow_up.of_cohort(adjusted)]
            if self.has_subtype:
                said += [self.follow_up.of_subtype(top.prognosis, adjusted) for top in leading]
            said += [*(f"{self.subtype_id(0)}: {doubt}" for doubt in doubts), ""]
        return said

    def next_step(self, folder: str) -> str | None:
        if self.benefiting not in (None, COHORT):
            return f"The treatment's subtype: cams show {folder} {self.benefiting}"
        if self.has_subtype:
            return f"The top subtype: cams show {folder} {self.subtype_id(0)}"
        if self.verdict == "cohort_wide":
            return f"The whole cohort's model: cams prognosis {folder} --subtype {COHORT} --out DIR"
        return None

    def _write(self, folder: Path, summary: SearchSummary) -> None:
        write_tables(self, folder)
        more = {"follow_up": self.follow_up, "subtypes": list(subtype_documents(self))}
        (folder / "result.json").write_bytes(to_json(dict(summary) | more, inf_nan_mode="null"))
        (folder / "data").mkdir()
        (folder / _SUMMARY).write_text(summary.model_dump_json(), "utf-8")
        if self.follow_up:
            (folder / _FOLLOW_UP).write_text(self.follow_up.model_dump_json(), "utf-8")
        cohort = {name: getattr(self.cohort, name) for name in ("kept", "tested", "outcome")}
        own = {"findings": self.findings, "fold_choices": self.fold_choices}
        save_arrays(folder / _ARRAYS, flattened(cohort | own))

    @classmethod
    def _read(cls, folder: Path, manifest: ResultManifest, dataset_folder: Path) -> Self:
        if not dataset_folder.is_dir():
            raise InputError(f"The result folder {quoted(folder)} has lost 'dataset'.")
        summary = SearchSummary.read(folder / _SUMMARY)
        dataset = as_searched(Dataset.load(dataset_folder), summary.reading)
        if manifest.format_version == 1:
            stored = version1.migrated(folder, dataset_folder)
        else:
            stored = unflattened(load_arrays(folder / _ARRAYS))
        outcome, kept = Outcome(**stored["outcome"]), KeptGenes(**stored["kept"])
        cohort = Cohort(dataset.comparable_values, outcome, kept, stored["tested"])
        findings = from_tree(Findings, stored["findings"])
        result = cls(summary, dataset, cohort, findings, stored["fold_choices"])
        if _FOLLOW_UP in manifest.files:
            result.follow_up = FollowUp.model_validate_json((folder / _FOLLOW_UP).read_bytes())
        result.models = stored_models(folder, manifest)
        return result
