"""A subtype as a small JSON document that places new patients and gives their risk."""

from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BaseModel, Field, model_validator
from pydantic_core import from_json

from cams.reading.outcome import OutcomeChoice
from cams.versions import check_format
from cams.wording import quoted
from cams_core.errors import InputError, validated
from cams_core.outcome_names import OutcomeKind, RiskScale

MODEL_VERSION = 2
MAX_MODEL_GENES = 10_000

Number = Annotated[float, Field(ge=-1e30, le=1e30)]


def short(value: float) -> float:
    """Single precision, which is all that the matrix has."""
    return float(f"{value:.7g}")


class NamedGene(BaseModel):
    """What finds a gene of the discovery cohort in another."""

    gene: str
    symbol: str | None = None
    probes: list[str] | None = Field(
        None,
        max_length=1000,
        description="The rows whose average is its value, if not the one row named `gene`. Empty "
        "if the platform that the model was calibrated for lacks the gene.",
    )


class ModelGene(NamedGene):
    """A gene whose z is (value - mean) / sd."""

    mean: Number
    sd: float = Field(ge=1e-30, le=1e30)


class WeightedGene(ModelGene):
    """A gene that counts `weight` times (z - `centre`)."""

    weight: Number
    centre: Number


class Membership(BaseModel):
    """The log odds of being a member are `intercept` plus the markers' sum."""

    markers: list[WeightedGene] = Field(min_length=1, max_length=MAX_MODEL_GENES)
    intercept: Number
    accuracy: float = Field(ge=0, le=1, description="Cross-validated, in the discovery cohort.")
    share: float = Field(ge=0, le=1, description="The share of that cohort who are members.")
    coherence: Number | None = Field(description="The markers' mean correlation there.")


class RiskSide(BaseModel):
    """Where `intercept` plus the rule's sum is above 0, the difference's sum adds to the risk."""

    rule: list[WeightedGene] = Field(min_length=1, max_length=MAX_MODEL_GENES)
    intercept: Number
    difference: list[WeightedGene] = Field(min_length=1, max_length=MAX_MODEL_GENES)


class Risk(BaseModel):
    """The log odds, log relative hazard or response is `intercept` plus the signature's sum."""

    scale: RiskScale
    signature: list[WeightedGene] = Field(min_length=1, max_length=MAX_MODEL_GENES)
    intercept: Number
    limit: float | None = Field(
        None,
        ge=1e-30,
        le=1e30,
        description="If given, limit * tanh(z / limit) stands for z in the signature and the side.",
    )
    threshold: Number = Field(description="The risk from which the prognosis is poor.")
    informative: bool | None = Field(
        None, description="Whether it beat a model without genes in cross-validation."
    )
    side: RiskSide | None = Field(None, description="If the genes' effects depend on a subtype.")


class ScoredGene(NamedGene):
    """A gene of a program, which counts `weight` times its z within the cohort at hand."""

    weight: Number


class Coefficient(BaseModel):
    """A log hazard ratio, a log odds ratio or a slope, with its standard error."""

    estimate: float = Field(ge=-1e30, le=1e30)
    error: float = Field(gt=0, le=1e30)


class ClinicalGroup(BaseModel):
    """A subtype that the user supplied as values of a clinical column."""

    name: str
    column: str
    inside: list[str] = Field(min_length=1)
    outside: list[str] = Field(min_length=1)


class ModelInteraction(BaseModel):
    """A program's effect per standard deviation, inside the subtype and outside it."""

    program: str
    genes: list[ScoredGene] = Field(min_length=1)
    inside: Coefficient | None = Field(description="Null if it was infinite.")
    outside: Coefficient | None
    direction: Literal[1, -1] = Field(description="The sign of inside less outside.")
    verdict: Literal["specific", "differs", "none"] = Field(description="The search's.")
    group: ClinicalGroup | None = None


class ModelEffect(BaseModel):
    """The treated's hazard ratio, odds ratio or mean difference, with its 95% interval."""

    value: Number
    lower: Number
    upper: Number


class Dependence(BaseModel):
    """The treatment's effect inside the subtype and outside it.

    With a `program` it is the effect one standard deviation above its mean, and one below.
    """

    inside: ModelEffect | None = Field(description="Null if it was infinite.")
    outside: ModelEffect | None
    corrected: bool = Field(description="Whether they allow for the choice of the best.")
    direction: Literal[1, -1] = Field(description="The sign of inside less outside.")
    verdict: Literal["differs", "none"] = Field(description="The search's.")
    group: ClinicalGroup | None = None
    program: str | None = None
    genes: list[ScoredGene] = Field([], description="The program's.")


class ModelTreatment(BaseModel):
    """The search's arms, and what it found of them in this subtype."""

    column: str
    control: str
    treated: str
    dependence: Dependence | None = None


class Scale(BaseModel):
    """Genes unrelated to the subtype, which show whether new values are on the same scale."""

    anchors: list[ModelGene] = Field(max_length=MAX_MODEL_GENES)
    drift: Number = Field(description="The largest overall shift of a discovery patient, in z.")
    misfit: Number = Field(description="The spread of z that nine in ten of them stay below.")


class Calibration(BaseModel):
    """The reference cohort that gave the genes' means and deviations, in place of discovery's."""

    patients: int = Field(ge=1)


class SearchedOutcome(BaseModel):
    """How the search's outcome was coded, against which a new cohort's coding is checked."""

    kind: OutcomeKind
    event: str | None = None
    reference: str | None = None
    levels: list[str] = Field([], description="All values of the column, if it marks events.")
    typical_time: Number | None = Field(
        None, description="With a horizon, the median time to two digits. It shows the unit."
    )
    covariates: list[str] = Field([], description="Their terms; a category is `column=value`.")


class SubtypeModel(BaseModel):
    """Everything needed to place a patient. It holds no patient's id, values or outcome."""

    format: Literal["cams-subtype-model"] = "cams-subtype-model"
    format_version: int = MODEL_VERSION
    cams_version: str
    subtype_id: str = Field(max_length=100)
    verdict: str = Field(description="What the search's tests supported.")
    patients: int = Field(ge=1, description="The size of the discovery cohort.")
    outcome: OutcomeChoice
    searched: SearchedOutcome | None = Field(None, description="Null in version 1.")
    array_rows: int | None = Field(
        None, description="The rows of the discovery matrix, if it was an array without gene ids."
    )
    log_offset: Literal[0, 1] | None = Field(
        None, description="If its cohort came unlogged: what was added before the logarithm."
    )
    pooled: bool = Field(
        False, description="Whether it comes from several studies, and so has no scale of its own."
    )
    calibration: Calibration | None = Field(
        None, description="Null unless a validation calibrated it for another platform."
    )
    membership: Membership | None = Field(description="Null for the whole cohort.")
    risk: Risk | None = Field(description="Null if the subtype had too few events.")
    interaction: ModelInteraction | None = Field(
        None, description="What a validation tests first, if the subtype has a program."
    )
    treatment: ModelTreatment | None = Field(None, description="Null if the search had none.")
    scale: Scale
    fingerprints: list[str] = Field(
        description="Sorted digests by which a validation recognises the discovery samples."
    )

    @model_validator(mode="before")
    @classmethod
    def _is_readable(cls, given: Any) -> Any:
        if isinstance(given, dict):
            check_format("model", given.get("format_version"), MODEL_VERSION)
        return given

    @property
    def markers(self) -> list[WeightedGene]:
        return self.membership.markers if self.membership else []

    @property
    def signature(self) -> list[WeightedGene]:
        return self.risk.signature if self.risk else []

    @property
    def genes(self) -> list[ModelGene]:
        """Every gene that is matched and calibrated, the anchors last."""
        side = self.risk.side if self.risk else None
        more = [*side.rule, *side.difference] if side else []
        return [*self.markers, *self.signature, *more, *self.scale.anchors]

    @property
    def dependence(self) -> Dependence | None:
        return self.treatment.dependence if self.treatment else None

    def carries(self, program: str) -> bool:
        return bool(self.interaction and self.interaction.program.casefold() == program.casefold())

    def save(self, path: Path | str) -> None:
        Path(path).write_text(self.model_dump_json(), "utf-8")

    @classmethod
    def load(cls, path: Path | str) -> "SubtypeModel":
        name = quoted(Path(path).name)
        try:
            document = from_json(Path(path).read_bytes())
        except OSError as error:
            raise InputError(f"The model {name} cannot be read: {error.strerror}.") from None
        except ValueError:
            document = None
        if not isinstance(document, dict) or document.get("format") != "cams-subtype-model":
            raise InputError(
                f"{name} is not a subtype model. A result folder has them in 'models'."
            )
        return validated(cls, document)
