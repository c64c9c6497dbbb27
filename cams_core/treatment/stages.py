"""The stages that test a treatment. They follow those that find the programs and splits."""

import numpy as np

from cams_core.arrays import Ints
from cams_core.cohort import Cohort
from cams_core.flat import flattened, rebuilt
from cams_core.outcome import Outcome
from cams_core.programs.scan import CohortModel, Multipliers
from cams_core.programs.structure import Structure
from cams_core.settings import SearchSettings
from cams_core.stages import Arrays, Stage, State, single
from cams_core.treatment.claims import TreatmentFindings, judge_treatment
from cams_core.treatment.scan import Modifiers, scan_modifiers
from cams_core.treatment.trial import Trial, prognostic_score

_PER_SHARD, _TYPICAL_TESTS = 32, 64


class TreatmentSearch:
    """The treatment's effect in a search's splits and along its programs.

    Args:
        cohort: Its outcome has the arm among its covariates.
        outcome: The same without the arm.
        arms: Shape (patients,): 1 for the treated, 0 for controls and -1 for any others.
        supplied: The number of the user's own splits and signatures.
    """

    def __init__(
        self, cohort: Cohort, outcome: Outcome, arms: Ints, settings: SearchSettings, supplied: int
    ) -> None:
        self.cohort, self.settings = cohort, settings
        self._compared = (arms >= 0) & cohort.outcome.tested
        self._arms = np.where(self._compared, arms, -1)
        self._trial = Trial(outcome.take(self._compared), arms[self._compared] == 1)
        terms = 3 + (0 if outcome.covariates is None else outcome.covariates.shape[1])
        per_test, label = 8e-3 + 3e-6 * len(cohort.tested) * terms, "Testing the treatment"
        seconds = (_TYPICAL_TESTS + supplied) * per_test
        self.stages = [
            single("prognostic-score", label, 5 * per_test, self._score),
            Stage("treatment", label, seconds, self._shards, self._scan),
        ]

    def _score(self, state: State) -> Arrays:
        model, tested = rebuilt(CohortModel, state["cohort-model"]).random, self.cohort.tested
        score = np.full(len(self._arms), np.nan)
        score[tested] = prognostic_score(
            self.cohort.outcome.take(tested), model, self.settings.seed
        )
        return {"score": np.where(self._compared, score, np.nan)}

    def _indices(self, state: State) -> range:
        structure = rebuilt(Structure, state["programs"])
        return range(len(structure.splits) + len(structure.programs))

    def _shards(self, state: State) -> int:
        return -(-len(self._indices(state)) // _PER_SHARD) or 1

    def _scan(self, state: State, shard: int) -> Arrays:
        draws = Multipliers(self.settings.seed, rebuilt(CohortModel, state["cohort-model"]))
        return flattened(
            scan_modifiers(
                rebuilt(Structure, state["programs"]),
                self._indices(state)[shard * _PER_SHARD :][:_PER_SHARD],
                self._compared,
                self._trial.adjusted(state["prognostic-score"]["score"][self._compared]),
                draws,
            )
        )

    def findings(self, state: State) -> TreatmentFindings:
        return judge_treatment(
            rebuilt(Structure, state["programs"]),
            rebuilt(Modifiers, state["treatment"]),
            self._trial,
            self._arms,
            state["prognostic-score"]["score"],
            self.settings.alpha,
        )
