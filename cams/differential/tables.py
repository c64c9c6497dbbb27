"""The genes, effects and clusters of an analysis. Its figures and pages draw on these."""

from functools import cached_property
from typing import get_args

import numpy as np
import pandas as pd

from cams.differential.documents import (
    ClusterDetail,
    DifferentialGeneDetail,
    DifferentialSummary,
)
from cams.jobs.result import Result
from cams.reading.dataset import Dataset
from cams.tables import records
from cams.wording import quoted
from cams_core.errors import InputError, UnknownName
from cams_core.mixture.settings import Estimate
from cams_core.stages import Arrays

SCORES = ("standardised_size", "mixture_probability", "f", "p", "gene_fdr")
EFFECT_COLUMNS = ("estimate", "lower", "upper", "pooled")


class DifferentialTables(Result[DifferentialSummary]):
    """Ranked genes, their effects, and their clusters. Genes are named by id or by symbol.

    Attributes:
        arrays: What the tables are made from. `ids` and `symbols` list the tested genes in rank
            order and then the untested; the other arrays of genes cover the tested ones.
    """

    def __init__(
        self, summary: DifferentialSummary, dataset: Dataset | None, arrays: Arrays
    ) -> None:
        super().__init__(summary, dataset)
        self.arrays = arrays

    @cached_property
    def genes(self) -> pd.DataFrame:
        """One row per gene, in rank order: the columns of `DifferentialGene`."""
        arrays, effects = self.arrays, self._effect_names
        tested = np.flatnonzero(effects["role"] == "tested")
        largest = tested[np.nan_to_num(np.abs(arrays["estimate"][:, tested]), nan=-1).argmax(1)]
        at_largest = np.arange(len(largest)), largest
        contrasts = pd.Series(effects["name"].to_numpy()[largest])
        scores = pd.DataFrame(
            {
                "fdr": arrays["fdr"],
                "cluster": pd.array(arrays["cluster"], "Int64"),
                "probability": arrays["probability"],
                "q": arrays["q"],
                "contrast": contrasts.mask(np.isnan(arrays["estimate"][at_largest])),
                "effect": arrays["estimate"][at_largest],
                "lower": arrays["lower"][at_largest],
                "upper": arrays["upper"][at_largest],
            }
            | {name: arrays[name] for name in SCORES}
        )
        table = scores.reindex(range(len(arrays["ids"])))
        if self.verdict != "modules":
            table["fdr"] = table["fdr"].fillna(1.0)
        table.insert(0, "gene", arrays["ids"])
        table.insert(1, "rank", np.arange(1, len(table) + 1))
        table.insert(4, "symbol", pd.Series(arrays["symbols"]).mask(arrays["symbols"] == ""))
        table.insert(5, "called", table["fdr"] <= self.summary.parameters["fdr"])
        return table

    @cached_property
    def _effect_names(self) -> pd.DataFrame:
        return pd.DataFrame([effect.model_dump() for effect in self.summary.effects])

    def position(self, gene: str) -> int:
        """A gene's row in `genes`. A symbol means the best-ranked gene that has it."""
        for names in (self.genes["gene"], self.genes["symbol"]):
            if len(rows := np.flatnonzero(names == str(gene))):
                return int(rows[0])
        raise UnknownName(f"There is no gene {quoted(gene)} in this result.")

    def effects(self, gene: str) -> pd.DataFrame:
        """A gene's effects with 95% intervals: the columns of `EffectEstimate`."""
        row = self.position(gene)
        tested = row < self.summary.counts.genes
        values = {name: self.arrays[name][row] if tested else np.nan for name in EFFECT_COLUMNS}
        return self._effect_names.assign(**values)

    def gene(self, gene: str) -> DifferentialGeneDetail:
        """A gene's row with its effects."""
        row = records(self.genes.iloc[[self.position(gene)]])[0]
        return DifferentialGeneDetail.model_validate(row | {"effects": records(self.effects(gene))})

    def all_effects(self) -> pd.DataFrame:
        """Every tested gene's effects, a row for each: `effects.tsv`."""
        genes, effects = np.indices(self.arrays["estimate"].shape).reshape(2, -1)
        return pd.DataFrame(
            {
                "gene": self.genes["gene"].array.take(genes),
                "effect": self._effect_names["name"].array.take(effects),
                "role": self._effect_names["role"].array.take(effects),
            }
            | {name: self.arrays[name].ravel().astype(np.float32) for name in EFFECT_COLUMNS}
        )

    def co_clustering(self, gene: str) -> pd.DataFrame:
        """The other genes that ever share its cluster, likeliest first: `CoClustered`."""
        row, draws = self.position(gene), self.arrays["draws"]
        table = self.genes[["gene", "symbol", "cluster"]].iloc[: draws.shape[1]].copy()
        tested = row < draws.shape[1]
        table.insert(2, "probability", (draws == draws[:, [row]]).mean(axis=0) if tested else 0.0)
        table = table[(table["probability"] > 0) & (table.index != row)]
        return table.sort_values("probability", ascending=False, kind="stable", ignore_index=True)

    @cached_property
    def clusters(self) -> pd.DataFrame:
        """One row per cluster, the largest first: the columns of `ClusterRow`."""
        return self.genes.groupby("cluster", as_index=False).agg(
            size=("gene", "size"),
            called=("called", "sum"),
            probability=("probability", "mean"),
            q=("q", "mean"),
            top_gene=("gene", "first"),
        )

    @cached_property
    def cluster_effects(self) -> pd.DataFrame:
        """Clusters by `summary.effects`: the mean of the members' posterior means."""
        pooled = pd.DataFrame(self.arrays["pooled"], columns=self._effect_names["name"].tolist())
        return pooled.groupby(self.arrays["cluster"]).mean().rename_axis("cluster")

    def cluster_genes(self, cluster: int) -> pd.DataFrame:
        """The rows of `genes` that are in one cluster."""
        count = self.summary.counts.clusters
        if not 1 <= cluster <= count:
            raise UnknownName(f"There is no cluster {cluster}. They are numbered 1 to {count}.")
        return self.genes.iloc[np.flatnonzero(self.arrays["cluster"] == cluster)]

    def cluster(self, cluster: int) -> ClusterDetail:
        """A cluster's row with its genes and effects."""
        genes = self.cluster_genes(cluster)["gene"].tolist()
        effects = self._effect_names.assign(estimate=self.cluster_effects.to_numpy()[cluster - 1])
        row = records(self.clusters.iloc[[cluster - 1]])[0]
        return ClusterDetail.model_validate(row | {"genes": genes, "effects": records(effects)})

    def clustering(self, method: Estimate) -> pd.Series:
        """Each tested gene's cluster under any of the five point estimates."""
        from cams_core.mixture.estimates import point_estimate  # Loads numba.

        if method not in get_args(Estimate):
            raise InputError(f"The clustering must be one of {', '.join(get_args(Estimate))}.")
        # The searches depend on the order of the genes, so they get the one that the analysis had.
        rows = np.argsort(self.arrays["rows"])
        labels = point_estimate(
            self.arrays["draws"][:, rows], self.arrays["log_posteriors"], method
        )
        return pd.Series(labels + 1, self.arrays["ids"][rows], name="cluster").rename_axis("gene")

    @cached_property
    def traces(self) -> pd.DataFrame:
        """`chain`, `sweep`, and the monitored quantities, for the sweeps that were used."""
        traces, convergence = self.arrays["traces"], self.summary.convergence
        chains, sweeps = np.indices(traces.shape[1:]).reshape(2, -1) + 1
        places = {"chain": chains, "sweep": sweeps + convergence.sweeps - traces.shape[2]}
        values = zip(convergence.diagnostics, traces.reshape(len(traces), -1), strict=True)
        return pd.DataFrame(places | dict(values)).astype({"clusters": int})

    @cached_property
    def cluster_counts(self) -> pd.DataFrame:
        """The posterior of the number of clusters: `clusters` and `probability`.

        It follows the prior, and is no estimate of the true number of groups.
        """
        shares = self.traces["clusters"].value_counts(normalize=True).sort_index()
        return shares.rename("probability").reset_index()
