"""A treatment's effect in plain words."""

from dataclasses import dataclass

from cams.reading.outcome import OutcomeReading
from cams.search.programs.documents import EffectInterval, Program
from cams.search.programs.sentences import event_name, spelled, which, who
from cams.search.treatment.documents import ArmsReading, TreatmentLead, TreatmentSummary
from cams.wording import counted, empirical_p, quoted
from cams_core.outcome_families import OUTCOME_FAMILIES, OutcomeFamily
from cams_core.programs.scan import DRAWS

_CLEAR = 0.01
_BARELY = " A difference that passes so narrowly may be far smaller than it looks."


def effect_name(family: OutcomeFamily) -> str:
    return family.effect_name if family.has_events else "mean difference"


def said(effect: EffectInterval | None) -> str:
    return (
        spelled(effect.value, effect.lower, effect.upper) if effect else spelled(None, None, None)
    )


def compared(arms: ArmsReading) -> str:
    return f"{quoted(arms.treated)} against {quoted(arms.control)}"


def arms_sentence(arms: ArmsReading) -> str:
    return (
        f"The treatment is {quoted(arms.column)}: {counted(arms.patients_treated, 'patient')} with "
        f"{quoted(arms.treated)} against {arms.patients_control:,} controls with "
        f"{quoted(arms.control)}."
    )


def account(found: TreatmentSummary) -> list[str]:
    """The paragraphs that the command prints, ahead of those on the prognosis."""
    return [
        arms_sentence(found),
        "",
        f"Treatment verdict: {found.verdict}",
        found.sentence,
        *(
            lead.sentence
            for lead in found.leads
            if lead is not found.claim and (lead.prior or lead.verdict == "differs")
        ),
        found.caution,
        *found.warnings,
        "",
        "The rest is about the prognosis, adjusted for the treatment.",
    ]


@dataclass(frozen=True)
class Wording:
    arms: ArmsReading
    outcome: OutcomeReading

    @property
    def _family(self) -> OutcomeFamily:
        return OUTCOME_FAMILIES[self.outcome.kind]

    def _meaning(self, effect: EffectInterval | None) -> str:
        """What an effect says, if its interval leaves no doubt of the direction."""
        if effect is None or effect.lower <= self._family.effect(0.0) <= effect.upper:
            return ""
        rises = bool(effect.value > self._family.effect(0.0))
        return (
            f", which means {self._family.directions[rises].format(event=event_name(self.outcome))}"
        )

    def lead(self, lead: TreatmentLead, program: Program | None, chosen: bool) -> str:
        """`chosen` is whether it was picked from several."""
        if lead.subtype:
            where, rest = f"In {who(lead.subtype, lead.group)}", "in the others"
        else:
            assert program is not None
            where, rest = f"One standard deviation above the mean of {which(program)}", "one below"
        allowed = "your hypotheses together" if lead.prior else "the whole search"
        differ = "The two differ" if lead.verdict == "differs" else "They are not shown to differ"
        sentence = (
            f"{where}, the {effect_name(self._family)} of {compared(self.arms)} is "
            f"{said(lead.corrected_inside)}{self._meaning(lead.corrected_inside)}. It is "
            f"{said(lead.corrected_outside)} {rest}{self._meaning(lead.corrected_outside)}. "
            f"{differ} ({empirical_p(lead.p_differs, DRAWS)}, allowing for {allowed})."
        )
        if not (chosen and lead.corrected_inside):
            return sentence
        narrow = lead.verdict == "differs" and not lead.prior and lead.p_differs > _CLEAR
        return (
            f"{sentence} Both figures are corrected for the choice of the best; as observed they "
            f"are {said(lead.naive_inside)} and {said(lead.naive_outside)}.{narrow * _BARELY}"
        )

    def verdict(self, found: TreatmentSummary) -> str:
        overall = (
            f"In all patients the {effect_name(self._family)} of {compared(self.arms)} is "
            f"{said(found.effect)}{self._meaning(found.effect)} (p = {found.p:.2g})."
        )
        if claim := found.claim:
            on = "the subtype" if claim.subtype else "a gene program"
            return (
                f"The treatment's effect depends on {on}. {claim.sentence} {overall} Test it in an "
                "independent trial."
            )
        if not found.leads:
            return f"{overall} No split or program could be tested for a different effect."
        least = empirical_p(min(lead.p_differs for lead in found.leads), DRAWS)
        return (
            f"{overall} It is not shown to depend on any of {counted(found.splits, 'split')} and "
            f"{counted(found.programs, 'program')} ({least}), so this is the best estimate for "
            "every patient. A trial that is sized for the overall effect misses most differences."
        )
