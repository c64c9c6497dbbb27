"""The `validation` job: a subtype's model applied to an independent cohort."""

from cams.jobs.kind import Inputs, Kind
from cams.model.parameters import named_model
from cams.reading.options import option
from cams.reading.outcome import OutcomeChoice, OutcomeReading
from cams.reading.outcome_coding import read_outcome
from cams.search.documents import COHORT
from cams.search.follow_up import fit_seconds
from cams.search.plan import FOLLOWS_SEARCH
from cams.search.result import SearchResult
from cams.validation.documents import ValidationSummary
from cams.validation.judging import judge
from cams.validation.parameters import ValidationParameters
from cams.validation.prediction import Placement
from cams.validation.result import ValidationResult
from cams.wording import quoted
from cams_core.errors import InputError
from cams_core.outcome import Outcome
from cams_core.stages import Output, Stage, State


class ValidationPlan:
    """The search supplies the model, unless the parameters hold one, and the discovery samples."""

    def __init__(self, inputs: Inputs, parameters: ValidationParameters) -> None:
        search: SearchResult | None = inputs.source
        self.dataset, self.search, self.parameters = inputs.dataset, search, parameters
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
        label, documents = "Placing patients", {"summary": ValidationSummary}
        self.stages = [
            Stage("place", label, seconds, lambda _: 1, self._place, documents=documents)
        ]

    def _outcome(self, discovery: OutcomeChoice) -> tuple[Outcome, OutcomeReading] | None:
        """The outcome that was named, with the search's choices for whatever was not."""
        given = self.parameters.model_dump(
            include=set(OutcomeChoice.model_fields), exclude_defaults=True
        )
        columns = list(self.dataset.clinical)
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

    def _place(self, state: State, index: int) -> Output:
        data, model = self.dataset, self.parameters.model
        if model is None:
            assert self.search is not None
            model = self.search.model(self.parameters.subtype)
        placement = Placement(
            model, data.values, data.gene_ids, data.sample_ids, self.parameters.scaling
        )
        result = judge(placement, data, self.outcome, self.search.dataset if self.search else None)
        result.notes += self.notes
        return {"summary": result}

    def result(self, state: State) -> ValidationResult:
        return ValidationResult(state["place"]["summary"], self.dataset)


VALIDATION = Kind(
    "Validation",
    ValidationParameters,
    ValidationPlan,
    ValidationResult,
    lambda parameters: f"Validation of {named_model(parameters, 'a subtype')}",
    FOLLOWS_SEARCH,
)
