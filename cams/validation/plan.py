"""The `validation` job: a subtype's model applied to an independent cohort."""

from pathlib import Path

from cams.jobs.kind import Conclusion, Inputs, Kind
from cams.reading.dataset import Dataset
from cams.reading.options import option
from cams.reading.outcome import OutcomeChoice, OutcomeReading, read_outcome
from cams.search.documents import COHORT
from cams.search.follow_up import fit_seconds, packed
from cams.search.result import SearchResult
from cams.tables import as_table, write_table
from cams.validation.documents import PlacedPatient, ValidationResult
from cams.validation.figures import write_report
from cams.validation.judging import judge
from cams.validation.parameters import ValidationParameters
from cams.validation.prediction import Placement
from cams.wording import quoted
from cams_core.errors import InputError
from cams_core.outcome import Outcome
from cams_core.stages import Arrays, Stage, State


class ValidationPlan:
    """`search` supplies the model, unless the parameters hold one, and the discovery samples."""

    def __init__(
        self, dataset: Dataset, search: SearchResult | None, parameters: ValidationParameters
    ) -> None:
        self.dataset, self.search, self.parameters = dataset, search, parameters
        self.notes: list[str] = []
        seconds = 0.2
        if parameters.model:
            discovery = parameters.model.outcome
        elif search:
            search.index(parameters.subtype)
            discovery, seconds = search.outcome_choice, seconds + 2 * fit_seconds(search.cohort)
            if search.verdict == "cohort_wide" and parameters.subtype != COHORT:
                self.notes.append(
                    "The search found a signal in the whole cohort, and no subtype that differs. "
                    "To test that signal, choose the subtype 'cohort' (in a job, whole_cohort)."
                )
        else:
            raise InputError("A validation needs 'subtype_id', 'source_job_id' or 'model'.")
        self.outcome = self._outcome(discovery)
        self.stages = [Stage("validation", "Placing patients", seconds, lambda _: 1, self._place)]

    def _outcome(self, discovery: OutcomeChoice) -> tuple[Outcome, OutcomeReading] | None:
        """The outcome that was named, with the search's choices for whatever was not."""
        given = self.parameters.model_dump(
            include=set(OutcomeChoice.model_fields), exclude_defaults=True
        )
        columns = self.dataset.clinical
        if given.get("outcome", discovery.outcome) != discovery.outcome:
            return read_outcome(self.dataset, OutcomeChoice(**given))
        inherited = discovery.model_dump()
        for role in ("covariates", "strata"):
            inherited[role] = [name for name in inherited[role] if name in columns]
        if "time" not in given and discovery.time and discovery.time not in columns:
            inherited |= {"time": None, "horizon": None, "outcome_type": "auto"}
        if "event" in given:
            inherited["reference"] = None
        if given:
            return read_outcome(self.dataset, OutcomeChoice(**inherited | given))
        if discovery.outcome in columns:
            try:
                return read_outcome(self.dataset, OutcomeChoice(**inherited))
            except InputError as error:  # Nobody asked for it, and the patients can be placed.
                self.notes.append(f"The outcome was not used. {error}")
        elif columns:
            self.notes.append(
                f"The new cohort has no column {quoted(discovery.outcome)}. To test the prognosis, "
                f"name its outcome with {option('outcome')}."
            )
        return None

    def _place(self, state: State, index: int) -> Arrays:
        data, model = self.dataset, self.parameters.model
        if model is None:
            assert self.search is not None
            model = self.search.model(self.parameters.subtype)
        placement = Placement(
            model, data.values, data.gene_ids, data.sample_ids, self.parameters.scaling
        )
        result = judge(placement, data, self.outcome, self.search.dataset if self.search else None)
        result.notes += self.notes
        return {"result": packed(result)}

    def result(self, state: State) -> ValidationResult:
        return ValidationResult.model_validate_json(state["validation"]["result"].tobytes())

    def write(self, state: State, folder: Path, prefix: str) -> Conclusion:
        result = self.result(state)
        (folder / "result.json").write_text(result.model_dump_json(), "utf-8")
        write_table(as_table(result.patients, PlacedPatient), folder / "patients.tsv")
        write_report(result, folder / "report.html")
        return Conclusion(result.verdict, result.sentence)


def _plan(inputs: Inputs, parameters: ValidationParameters) -> ValidationPlan:
    source = inputs.source
    search = SearchResult.load(source.folder, source.dataset) if source else None
    return ValidationPlan(inputs.dataset, search, parameters)


VALIDATION = Kind("validation", ValidationParameters, _plan)
