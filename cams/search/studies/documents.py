"""The documents that say how a finding fares in each study."""

from pydantic import BaseModel, Field

from cams.search.programs.documents import PER_SD, EffectInterval

_DIFFERENCE = "Inside over outside; for slopes, inside less outside"


class InStudy(BaseModel):
    """One finding in one study, and in all the others."""

    study: str
    patients_inside: int = Field(description="Those with an outcome.")
    patients_outside: int
    events: int | None
    inside: EffectInterval | None = Field(
        description=f"{PER_SD}. Null with too few events or no genes."
    )
    outside: EffectInterval | None
    difference: EffectInterval | None = Field(description=f"{_DIFFERENCE}.")
    weight: float = Field(description="Its share of the pooled difference.")
    without: EffectInterval | None = Field(
        description="The pooled difference of the other studies."
    )
    p_without: float | None = Field(description="`p_differs` in a search of the others' outcomes.")
    p_held_out: float | None = Field(
        description="This study's own one-sided test, in the direction that the others give."
    )
    replicates: bool | None = Field(
        description="Whether both pass: the others find it, and this study confirms it."
    )


class AcrossStudies(BaseModel):
    """A finding or a hypothesis, study by study."""

    subtype_id: str
    program: str
    group: str | None
    sentence: str
    studies: list[InStudy]
    inside: EffectInterval | None = Field(description="Pooled by inverse variance.")
    outside: EffectInterval | None
    difference: EffectInterval | None = Field(description=f"{_DIFFERENCE}, pooled in the same way.")
    random_effects: EffectInterval | None = Field(description="The same by DerSimonian and Laird.")
    q: float | None = Field(description="Cochran's statistic for the studies' differences.")
    p_heterogeneity: float | None
    i_squared: float | None
    tau_squared: float | None


class StudyRow(BaseModel):
    """One row of `studies.tsv`: the fields of `InStudy`, for one finding."""

    subtype_id: str
    program: str
    study: str
    patients_inside: int
    patients_outside: int
    events: int | None
    effect_inside: float | None = Field(description=f"{PER_SD}.")
    effect_inside_lower: float | None
    effect_inside_upper: float | None
    effect_outside: float | None
    effect_outside_lower: float | None
    effect_outside_upper: float | None
    difference: float | None = Field(description=f"{_DIFFERENCE}.")
    difference_lower: float | None
    difference_upper: float | None
    weight: float
    p_without: float | None
    p_held_out: float | None
    replicates: bool | None
    p_heterogeneity: float | None = Field(description="The finding's, over all studies.")


def study_rows(findings: list[AcrossStudies]) -> list[StudyRow]:
    def spread(name: str, effect: EffectInterval | None) -> dict[str, float | None]:
        ends = {name: "value", f"{name}_lower": "lower", f"{name}_upper": "upper"}
        return {column: getattr(effect, end, None) for column, end in ends.items()}

    return [
        StudyRow.model_validate(
            dict(finding)
            | dict(study)
            | spread("effect_inside", study.inside)
            | spread("effect_outside", study.outside)
            | spread("difference", study.difference)
        )
        for finding in findings
        for study in finding.studies
    ]
