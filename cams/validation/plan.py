"""The `validation` job: a subtype's model applied to an independent cohort."""

from dataclasses import replace

from cams.jobs.kind import Inputs, Kind
from cams.jobs.preview import Preview, preview_of
from cams.model.calibration import calibrated
from cams.model.logarithms import with_log_offset
from cams.model.parameters import named_model
from cams.model.portable import SearchedOutcome
from cams.model.remark.risks import check_risk_time
from cams.model.searched import searched_outcome
from cams.reading.options import option
from cams.reading.outcome import OutcomeChoice
from cams.search.documents import COHORT
from cams.search.follow_up import fit_seconds
from cams.search.plan import FOLLOWS_SEARCH
from cams.search.programs.scoring import signature_scores
from cams.search.result import SearchResult
from cams.search.treatment.sentences import arms_sentence
from cams.validation.documents import ValidationSummary
from cams.validation.groups import column_sides, lacks_column, placement_of, supplied_group
from cams.validation.judging import judge
from cams.validation.outcome import NewOutcome, find_column, new_outcome, searched_by
from cams.validation.parameters import ValidationParameters
from cams.validation.prediction import Placement
from cams.validation.result import ValidationResult
from cams.validation.treatment.arms import new_arms
from cams.wording import quoted
from cams_core.errors import InputError
from cams_core.placement.scaling import MIN_COHORT, cohort_differs
from cams_core.stages import Output, Stage, State


class ValidationPlan:
    """The search supplies the model, unless the parameters hold one, and the discovery samples."""

    def __init__(self, inputs: Inputs, parameters: ValidationParameters) -> None:
        search: SearchResult | None = inputs.source
        self.dataset, self.search, self.parameters = inputs.dataset, search, parameters
        self.notes: list[str] = []
        seconds, self.subtype = 0.2, parameters.chosen(search.benefiting if search else None)
        if parameters.model:
            choice, searched = parameters.model.outcome, searched_by(parameters.model)
            carried, treatment = parameters.model.interaction, parameters.model.treatment
        elif search:
            carried = search.interaction(self.subtype, parameters.program)
            treatment = search.model_treatment(self.subtype)
            choice, seconds = search.outcome_choice, seconds + 2 * fit_seconds(search.cohort)
            searched = searched_outcome(search.dataset, search.summary.outcome)
            if search.verdict == "cohort_wide" and self.subtype not in (COHORT, search.benefiting):
                self.notes.append(
                    "The search found a signal in the whole cohort, and no subtype that differs. "
                    "To test that signal, choose the subtype 'cohort' (in a job, whole_cohort)."
                )
        else:
            raise InputError("A validation needs 'subtype_id', 'source_job_id' or 'model'.")
        wanted = searched if parameters.test_prognosis else None
        self.outcome = self._outcome(choice, wanted) if wanted else None
        self.arms = new_arms(self.dataset, self.outcome, parameters, treatment)
        if self.outcome and not isinstance(self.arms, str):
            self.outcome = replace(
                self.outcome,
                outcome=self.arms.adjusted,
                reading=self.arms.outcome_reading,
                statement=f"{self.outcome.statement} {arms_sentence(self.arms.reading)}",
            )
            seconds += 1
        untested = " ".join(["The prognosis will not be tested.", *self.notes[-1:]])
        self.statement = self.outcome.statement if self.outcome else untested
        if carried and self.outcome:
            self.statement += f" The interaction with {quoted(carried.program)} will be tested."
        if parameters.place_by == "column":
            if (group := supplied_group(carried, treatment)) is None:
                raise InputError("Only genes can place patients here: the subtype is no column's.")
            if column_sides(group, self.dataset) is None:
                raise InputError(f"{lacks_column(group)}. Code it as the search did.")
        if self.outcome:
            check_risk_time(
                parameters.risk_time, self.outcome.outcome.take(self.outcome.outcome.tested)
            )
        elif parameters.signatures or parameters.risk_time:
            raise InputError(f"Signatures and absolute risks need an {option('outcome')}.")
        self.signatures, absent = signature_scores(parameters.signatures, self.dataset)
        self.notes += absent
        label, documents = "Placing patients", {"summary": ValidationSummary}
        self.stages = [
            Stage("place", label, seconds, lambda _: 1, self._place, documents=documents)
        ]

    @property
    def preview(self) -> Preview:
        if self.outcome is None:
            return Preview(statement=self.statement)
        tested, reading = self.outcome.outcome.tested, self.outcome.reading
        notes = reading.notes + self.notes
        return preview_of(self.dataset, tested, self.statement, notes, reading.events)

    def _outcome(self, choice: OutcomeChoice, searched: SearchedOutcome) -> NewOutcome | None:
        data, fields = self.dataset, set(OutcomeChoice.model_fields)
        given = self.parameters.model_dump(include=fields, exclude_defaults=True)
        if not given and not find_column(data, choice.outcome):
            if len(data.clinical.columns):
                self.notes.append(
                    f"The new cohort has no column {quoted(choice.outcome)}. To test the "
                    f"prognosis, name its outcome with {option('outcome')}."
                )
            return None
        if not given and len(data.sample_ids) < MIN_COHORT:
            self.notes.append(f"An outcome needs {MIN_COHORT} patients, so it was not used.")
            return None
        return new_outcome(data, given, choice, searched)

    def _place(self, state: State, index: int) -> Output:
        data, search, scaling = self.dataset, self.search, self.parameters.scaling
        if (source := self.parameters.model) is None:
            assert search is not None
            source = search.model(self.subtype, self.parameters.program)
        model = calibrated(source, data, scaling)
        # A cohort that was compared with the model as a whole vouches for its outliers.
        if not (vouched := model is not source):
            data = with_log_offset(data, model.log_offset)
        # Without an outcome, the point of a validation is to place patients by their genes.
        place_by = self.parameters.place_by
        place_by = "genes" if place_by == "auto" and not self.outcome else place_by
        placement, notes = placement_of(model, data, place_by, scaling != "discovery", vouched)
        _check_studies(placement)
        discovery = search.dataset if search else None
        result = judge(
            placement, source, self.outcome, self.arms, discovery, self.signatures, self.parameters
        )
        result.notes += notes + self.notes
        return {"summary": result}

    def result(self, state: State) -> ValidationResult:
        return ValidationResult(state["place"]["summary"], self.dataset)


def _check_studies(placement: Placement) -> None:
    """Studies on different scales would pass for subtypes, and one calibration cannot fit both."""
    data, seen = placement.dataset, placement.seen
    if (column := data.reading.study_column) is None:
        return
    for study, rows in data.clinical.groupby(column).indices.items():
        if len(rows) >= MIN_COHORT and cohort_differs(seen.z[:, rows], seen.reference):
            raise InputError(
                f"The study {quoted(study)} is on a scale of its own, so it needs a calibration "
                "of its own. Validate one matrix at a time."
            )


VALIDATION = Kind(
    "Validation",
    ValidationParameters,
    ValidationPlan,
    ValidationResult,
    lambda parameters: f"Validation of {named_model(parameters, 'a subtype')}",
    FOLLOWS_SEARCH,
)
