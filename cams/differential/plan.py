"""The `differential_expression` job: each gene's own test, and then BEMMA or SIMTAC."""

from collections.abc import Sequence
from dataclasses import asdict

import numpy as np

from cams.differential import wording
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
from cams.differential.tables import largest_contrasts
from cams.jobs.kind import Inputs, Kind, Submitted
from cams.jobs.preview import Preview, preview_of
from cams.search.enrichment import GeneSets
from cams.search.plan import FOLLOWS_SEARCH
from cams.versions import library_versions
from cams.wording import counted
from cams_core.errors import InputError
from cams_core.mixture.analysis import MixtureAnalysis, MixtureFindings
from cams_core.mixture.evidence import gene_calls, gene_p
from cams_core.mixture.experiment import Experiment
from cams_core.stages import Arrays, Stage, State

SELECTIVE = ("fdr", "probability", "mixture_probability", "p", "gene_fdr")
"""What would mislead if the genes were chosen by the outcome that is tested."""


class DifferentialPlan:
    def __init__(self, study: DesignedStudy, parameters: DifferentialParameters) -> None:
        self.study, self.selected = study, study.genes is not None
        if self.selected and parameters.noise == "auto":
            parameters = parameters.model_copy(update={"noise": "shared"})
        self.parameters, dataset = parameters, study.dataset
        scales = {part.scale for part in dataset.reading.studies} or {dataset.reading.scale}
        self.log2 = parameters.log2 or "log" not in scales
        counts = bool(scales & {"counts", "log_counts"}) and not self.selected
        self.sets = {}
        if dataset.gene_sets and not self.selected:
            symbols = dataset.symbols or [""] * len(dataset.gene_ids)
            self.sets = GeneSets(dataset.gene_sets, dataset.gene_ids, symbols).probes()
        self.experiment = Experiment(
            dataset.values[study.genes] if self.selected else dataset.values,
            study.samples,
            study.layout,
            study.hypothesis,
            counts if parameters.trend is None else parameters.trend,
            [np.concatenate(probes) for probes in self.sets.values()],
        )
        self.mixture = MixtureAnalysis(self.experiment, parameters) if parameters.clusters else None

    @property
    def stages(self) -> Sequence[Stage]:
        return [self.experiment.stage, *(self.mixture.stages if self.mixture else [])]

    @property
    def preview(self) -> Preview:
        study = self.study
        sets = [f"{counted(len(self.sets), 'gene set')} will be tested too."] if self.sets else []
        statement = f"Each gene is tested for whether {study.hypothesis.statement}."
        return preview_of(study.dataset, study.samples, statement, study.notes + sets)

    @property
    def early_stages(self) -> int:
        if self.mixture is None or self.selected:
            return 0
        return 2 if self.mixture.may_call else 1

    def early(self, state: State) -> DifferentialResult | None:
        """The final gene list without the clusters, unless it may yet rest on the mixture."""
        if self.mixture is None or not self.mixture.ruled_out(state):
            return None
        result = self._result(state, None)
        result.dataset = None
        return result

    def result(self, state: State) -> DifferentialResult:
        return self._result(state, self.mixture.findings(state) if self.mixture else None)

    def _result(self, state: State, found: MixtureFindings | None) -> DifferentialResult:
        arrays, effects, rate = self._arrays(state, found), self._effects(), self.parameters.fdr
        called = arrays["fdr"] <= rate
        signs = largest_contrasts(arrays["estimate"][called], effects)[1]
        counts = DifferentialCounts(
            samples=len(self.study.samples),
            genes=len(called),
            untested=len(arrays["ids"]) - len(called),
            called=int(called.sum()),
            up=int(np.sum(signs > 0)),
            down=int(np.sum(signs < 0)),
            called_gene_by_gene=int(np.sum(arrays["gene_fdr"] <= rate)),
            clusters=int(arrays["cluster"].max()) if found else 0,
        )
        statement, early = self.study.hypothesis.statement, found is None and bool(self.mixture)
        if self.selected:
            verdict, sentence = "modules", wording.modules(counts, self.parameters.subtype_id)
        else:
            verdict = "differential" if counts.called else "none"
            partial = int(np.sum(arrays["lacks"][called] != ""))
            sentence = wording.calls(counts, rate, statement, effects, partial)
        unmeasured = len(self.study.dataset.gene_sets) - len(self.sets) if self.sets else 0
        summary = DifferentialSummary(
            verdict=verdict,
            sentence=sentence,
            hypothesis=statement,
            evidence="mixture" if found and found.calls else "gene",
            test=wording.test_name(self.experiment),
            log2=self.log2,
            early=early,
            counts=counts,
            effects=effects,
            shared_noise=SharedNoise(**asdict(found.noise)) if found else None,
            convergence=self._convergence(found) if found else None,
            reading=self.study.dataset.reading,
            notes=self.study.notes + wording.notes(found, counts, self.selected, unmeasured, early),
            parameters=self.parameters.model_dump(mode="json")
            | {"trend": self.experiment.trend, "versions": library_versions()},
        )
        return DifferentialResult(summary, self.study.dataset, arrays)

    def _effects(self) -> list[EffectName]:
        effects, cells = [], self.study.layout.cells
        weights = self.experiment.group_weights
        for effect, row in zip(self.study.hypothesis.effects, weights, strict=True):
            named = EffectName(**asdict(effect))
            if effect.role != "group" and sorted(row[row != 0]) == [-1, 1]:
                high, low = row.argmax(), row.argmin()
                if max(high, low) < len(cells):
                    named.numerator, named.denominator = cells[high].name, cells[low].name
            effects.append(named)
        return effects

    def _convergence(self, found: MixtureFindings) -> Convergence:
        return Convergence(
            converged=found.converged,
            chains=self.parameters.chains,
            sweeps=found.sweeps,
            diagnostics={
                name: Diagnostic(r_hat=r_hat, effective_size=size)
                for name, (r_hat, size) in found.diagnostics.items()
            },
            probability_gap=found.chain_gap,
        )

    def _arrays(self, state: State, found: MixtureFindings | None) -> Arrays:
        dataset, hypothesis = self.study.dataset, self.study.hypothesis
        tests = self.experiment.tests(state)
        p = gene_p(tests, hypothesis)
        own = gene_calls(tests, hypothesis, p)
        calls = (found and found.calls) or own
        considered = (
            np.arange(len(dataset.gene_ids)) if self.study.genes is None else self.study.genes
        )
        lacking = self.experiment.lacking(tests.genes)
        cells, gappy = (
            np.array([cell.name for cell in self.study.layout.cells]),
            lacking.any(axis=1),
        )
        lacks = np.array(["", *("|".join(cells[row]) for row in lacking[gappy])])
        by_gene: Arrays = {
            "rows": considered[tests.genes],
            "fdr": calls.fdr,
            "probability": calls.probabilities,
            "f": tests.f,
            "p": p,
            "gene_fdr": own.fdr,
            "estimate": calls.effects,
            "lower": calls.lower,
            "upper": calls.upper,
            "lacks": lacks[gappy * gappy.cumsum()],
        }
        others: Arrays = {}
        if found:
            by_gene |= {
                "cluster": found.clusters + 1,
                "q": found.q,
                "standardised_size": found.standardised,
                "pooled": found.pooled_effects,
            }
            if found.mixture_probabilities is not None:
                by_gene["mixture_probability"] = found.mixture_probabilities
            others = {
                "draws": found.draws[:, calls.order],
                "log_posteriors": found.log_posteriors,
                "traces": np.array([*found.traces.values()]),
            }
        if self.selected:
            by_gene |= dict.fromkeys(SELECTIVE, np.full(len(p), np.nan))
        if self.sets:
            sizes = [len(genes) for genes in self.sets.values()]
            others |= {"set_names": np.array([*self.sets]), "set_sizes": np.array(sizes)}
            others["set_tests"] = state["genes"]["sets"]
        ranked = {name: array[calls.order] for name, array in by_gene.items()}
        listed = np.concatenate([ranked["rows"], np.delete(considered, tests.genes)])
        ids = np.array(dataset.gene_ids)[listed]
        symbols = np.array(dataset.symbols)[listed] if dataset.symbols else np.full(len(ids), "")
        return ranked | {"ids": ids, "symbols": symbols} | others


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
    early=True,
)
