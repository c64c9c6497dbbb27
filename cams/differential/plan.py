"""The `differential_expression` job: BEMMA or SIMTAC."""

from collections.abc import Sequence
from dataclasses import asdict

import numpy as np

from cams.differential.design import DesignedStudy, designed_study, subtype_study
from cams.differential.documents import (
    Convergence,
    Diagnostic,
    DifferentialCounts,
    DifferentialSummary,
    EffectName,
    SharedNoise,
)
from cams.differential.parameters import DifferentialParameters
from cams.differential.result import DifferentialResult
from cams.jobs.kind import Inputs, Kind, Submitted
from cams.search.plan import FOLLOWS_SEARCH
from cams.versions import library_versions
from cams.wording import counted
from cams_core.errors import InputError
from cams_core.mixture.analysis import MixtureAnalysis, MixtureFindings
from cams_core.stages import Arrays, Stage, State

SELECTIVE = ("fdr", "probability", "mixture_probability", "p", "gene_fdr")
"""What would mislead if the genes were chosen by the outcome that is tested."""


class DifferentialPlan:
    def __init__(self, study: DesignedStudy, parameters: DifferentialParameters) -> None:
        self.study, self.selected = study, study.genes is not None
        if self.selected and parameters.noise == "auto":
            parameters = parameters.model_copy(update={"noise": "shared"})
        self.parameters = parameters
        values = study.dataset.values[study.genes] if self.selected else study.dataset.values
        self.analysis = MixtureAnalysis(
            values, study.samples, study.layout, study.hypothesis, parameters
        )

    @property
    def stages(self) -> Sequence[Stage]:
        return self.analysis.stages

    def result(self, state: State) -> DifferentialResult:
        found = self.analysis.findings(state)
        arrays = self._arrays(found)
        counts = DifferentialCounts(
            samples=len(self.study.samples),
            genes=len(found.genes),
            untested=len(arrays["ids"]) - len(found.genes),
            called=int(np.sum(arrays["fdr"] <= self.parameters.fdr)),
            called_gene_by_gene=int(np.sum(arrays["gene_fdr"] <= self.parameters.fdr)),
            clusters=int(arrays["cluster"].max()),
        )
        summary = DifferentialSummary(
            verdict="modules" if self.selected else "differential" if counts.called else "none",
            sentence=self._sentence(counts),
            hypothesis=self.study.hypothesis.statement,
            evidence=found.evidence,
            counts=counts,
            effects=[EffectName(**asdict(effect)) for effect in self.study.hypothesis.effects],
            shared_noise=SharedNoise(**asdict(found.noise)),
            convergence=Convergence(
                converged=found.converged,
                chains=self.parameters.chains,
                sweeps=found.sweeps,
                diagnostics={
                    name: Diagnostic(r_hat=r_hat, effective_size=size)
                    for name, (r_hat, size) in found.diagnostics.items()
                },
                probability_gap=found.chain_gap,
            ),
            reading=self.study.dataset.reading,
            notes=self.study.notes + self._notes(found, counts),
            parameters=self.parameters.model_dump(mode="json") | {"versions": library_versions()},
        )
        return DifferentialResult(summary, self.study.dataset, arrays)

    def _arrays(self, found: MixtureFindings) -> Arrays:
        dataset, calls = self.study.dataset, found.calls
        considered = (
            np.arange(len(dataset.gene_ids)) if self.study.genes is None else self.study.genes
        )
        unknown = np.full(len(found.genes), np.nan)
        mixture = found.mixture_probabilities
        by_gene: Arrays = {
            "rows": considered[found.genes],
            "fdr": calls.fdr,
            "cluster": found.clusters + 1,
            "probability": calls.probabilities,
            "q": found.q,
            "standardised_size": found.standardised,
            "mixture_probability": unknown if mixture is None else mixture,
            "f": found.f,
            "p": found.p,
            "gene_fdr": found.gene_fdr,
            "estimate": calls.effects,
            "lower": calls.lower,
            "upper": calls.upper,
            "pooled": found.pooled_effects,
        }
        if self.selected:
            by_gene |= dict.fromkeys(SELECTIVE, unknown)
        ranked = {name: array[calls.order] for name, array in by_gene.items()}
        listed = np.concatenate([ranked["rows"], np.delete(considered, found.genes)])
        return ranked | {
            "ids": np.array(dataset.gene_ids)[listed],
            "symbols": np.array(dataset.symbols or [""] * len(dataset.gene_ids))[listed],
            "draws": found.draws[:, calls.order],
            "log_posteriors": found.log_posteriors,
            "traces": np.array([*found.traces.values()]),
        }

    def _sentence(self, counts: DifferentialCounts) -> str:
        if self.selected:
            return (
                f"The {counts.genes:,} outcome genes of subtype {self.parameters.subtype_id} form "
                f"{counted(counts.clusters, 'module')} among its {counts.samples:,} patients."
            )
        hypothesis = self.study.hypothesis.statement
        return (
            f"At a false discovery rate of {self.parameters.fdr * 100:g}%, "
            f"{f'{counts.called:,}' if counts.called else 'none'} of the {counts.genes:,} genes "
            f"{'show' if counts.called > 1 else 'shows'} that {hypothesis}."
        )

    def _notes(self, found: MixtureFindings, counts: DifferentialCounts) -> list[str]:
        notes = []
        if counts.untested:
            notes.append(
                f"{counted(counts.untested, 'gene')} could not be tested, being constant or "
                "having too few values."
            )
        noise = found.noise
        if noise.modelled:
            notes.append(
                f"The genes of a cluster were taken to share {noise.modelled:.0%} of their noise "
                "from sample to sample, and were clustered on that co-expression too."
            )
        if not noise.accounted_for and not self.selected:
            notes.append(
                "The genes share noise in a way that the mixture would mistake for evidence. "
                + (
                    "Its FDRs, which were asked for, are therefore too small."
                    if found.evidence == "mixture"
                    else "Ranks, FDRs and intervals therefore come from each gene's own moderated "
                    "test; the clusters and q come from the mixture."
                )
            )
        if not found.converged:
            unsure = "The clusters and q" if found.evidence == "gene" else "The calls and clusters"
            notes.append(
                f"The chains had not converged after {found.sweeps:,} sweeps. {unsure} may change "
                "with the seed; more extensions may settle them."
            )
        return notes


def plan_differential(inputs: Inputs, parameters: DifferentialParameters) -> DifferentialPlan:
    if parameters.subtype_id is None:
        return DifferentialPlan(designed_study(inputs.dataset, parameters), parameters)
    if inputs.source is None:
        raise InputError("A subtype's modules need the search that found the subtype.")
    return DifferentialPlan(subtype_study(inputs.source, parameters.subtype_id), parameters)


def _job_name(parameters: Submitted) -> str:
    if subtype_id := parameters.get("subtype_id"):
        return f"Gene modules of {subtype_id}"
    return (
        f"Differential expression: {parameters.get('treatment') or ', '.join(parameters['term'])}"
    )


DIFFERENTIAL_EXPRESSION = Kind(
    "Differential expression",
    DifferentialParameters,
    plan_differential,
    DifferentialResult,
    _job_name,
    FOLLOWS_SEARCH,
)
