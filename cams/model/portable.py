"""A subtype as a small JSON document that places new patients and gives their risk."""

from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BaseModel, Field, model_validator
from pydantic_core import from_json

from cams.reading.outcome import OutcomeChoice
from cams.versions import check_format
from cams.wording import quoted
from cams_core.errors import InputError, validated
from cams_core.outcome_names import RiskScale

MODEL_VERSION = 1
MAX_MODEL_GENES = 10_000

Number = Annotated[float, Field(ge=-1e30, le=1e30)]


class ModelGene(BaseModel):
    """A gene in the discovery cohort. Its z is (value - mean) / sd."""

    gene: str
    mean: Number
    sd: float = Field(ge=1e-30, le=1e30)


class WeightedGene(ModelGene):
    """A gene that counts `weight` times (z - `centre`)."""

    symbol: str | None = None
    weight: Number
    centre: Number


class Membership(BaseModel):
    """The log odds of being a member are `intercept` plus the markers' sum."""

    markers: list[WeightedGene] = Field(min_length=1, max_length=MAX_MODEL_GENES)
    intercept: Number
    accuracy: float = Field(ge=0, le=1, description="Cross-validated, in the discovery cohort.")
    share: float = Field(ge=0, le=1, description="The share of that cohort who are members.")
    coherence: Number | None = Field(description="The markers' mean correlation there.")


class Risk(BaseModel):
    """The log odds, log relative hazard or response is `intercept` plus the signature's sum."""

    scale: RiskScale
    signature: list[WeightedGene] = Field(min_length=1, max_length=MAX_MODEL_GENES)
    intercept: Number
    threshold: Number = Field(description="The risk from which the prognosis is poor.")


class Scale(BaseModel):
    """Genes unrelated to the subtype, which show whether new values are on the same scale."""

    anchors: list[ModelGene] = Field(max_length=MAX_MODEL_GENES)
    drift: Number = Field(description="The largest overall shift of a discovery patient, in z.")
    misfit: Number = Field(description="The spread of z that nine in ten of them stay below.")


class SubtypeModel(BaseModel):
    """Everything needed to place a patient. It holds no patient's id, values or outcome."""

    format: Literal["cams-subtype-model"] = "cams-subtype-model"
    format_version: int = MODEL_VERSION
    cams_version: str
    subtype_id: str = Field(max_length=100)
    verdict: str = Field(description="What the search's tests supported.")
    patients: int = Field(ge=1, description="The size of the discovery cohort.")
    outcome: OutcomeChoice
    membership: Membership | None = Field(description="Null for the whole cohort.")
    risk: Risk | None = Field(description="Null if the subtype had too few events.")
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
