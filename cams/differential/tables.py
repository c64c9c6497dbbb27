"""The genes, effects and clusters of an analysis. Its figures and pages draw on these."""

from collections.abc import Sequence
from functools import cached_property
from typing import get_args

import numpy as np
import pandas as pd
from pandas.api.extensions import ExtensionArray
from pydantic import BaseModel

from cams.differential.documents import (
    ClusterDetail,
    ClusterRow,
    Convergence,
    DifferentialGene,
    DifferentialGeneDetail,
    DifferentialSummary,
    EffectEstimate,
    EffectName,
)
from cams.jobs.result import Result
from cams.reading.dataset import Dataset
from cams.search.ranked_sets import GeneSetTest, set_table
from cams.tables import as_frame, records
from cams.wording import quoted
from cams_core.arrays import Floats, Ints
from cams_core.errors import InputError, UnknownName
from cams_core.mixture.settings import Estimate
from cams_core.stages import Arrays

SCORES = ("standardised_size", "mixture_probability", "f", "p", "gene_fdr")
EFFECT_COLUMNS = ("estimate", "lower", "upper", "pooled")


def largest_contrasts(estimates: Floats, effects: Sequence[EffectName]) -> tuple[Ints, Floats]:
    """The column of each gene's largest tested contrast, and its estimate; NaN if it has none."""
    tested = np.flatnonzero([effect.role == "tested" for effect in effects])
    largest = tested[np.nan_to_num(np.abs(estimates[:, tested]), nan=-1).argmax(axis=1)]
    return largest, estimates[np.arange(len(largest)), largest]


def _meanings(model: type[BaseModel]) -> dict[str, str | None]:
    return {name: field.description for name, field in model.model_fields.items()}


class DifferentialTables(Result[DifferentialSummary]):
    """Ranked genes, their effects, and their clusters. Genes are named by id or by symbol.

    Attributes:
        arrays: What the tables are made from. `ids` and `symbols` list the tested genes in rank
            order and then the untested; the other arrays of genes cover the tested ones. The
            mixture's are absent if it was not fitted, and "q" is Dahl's name for `squared_effect`.
    """

    def __init__(
        self, summary: DifferentialSummary, dataset: Dataset | None, arrays: Arrays
    ) -> None:
        super().__init__(summary, dataset)
        self.arrays = arrays

    @cached_property
    def genes(self) -> pd.DataFrame:
        """One row per gene, in rank order: the columns of `DifferentialGene`."""
        arrays, effects, count = self.arrays, self.summary.effects, len(self.arrays["ids"])
        largest, estimate = largest_contrasts(arrays["estimate"], effects)
        at_largest = np.arange(len(largest)), largest

        def column(values: np.ndarray | None, fill: float = np.nan) -> np.ndarray:
            """The tested genes' values, if there are any, and `fill` for the rest."""
            whole = np.full(count, fill)
            if values is not None:
                whole[: len(values)] = values
            return whole

        def text(words: list[str | None], places: Ints | None) -> ExtensionArray:
            """Each gene's word by its place among them, or none for -1."""
            return pd.array(words, "str").take(column(places, -1), allow_fill=True)

        def own_text(name: str) -> ExtensionArray:
            filled = arrays.get(name, np.array([""])) != ""
            words = arrays[name][filled].tolist() if filled.any() else []
            return text(words, np.where(filled, filled.cumsum() - 1, -1))

        contrast = np.where(np.isnan(estimate), -1, largest)
        sides = [side for one in effects for side in (one.denominator, one.numerator)]
        fdr = column(arrays["fdr"], np.nan if self.verdict == "modules" else 1.0)
        return pd.DataFrame(
            {
                "gene": arrays["ids"],
                "rank": np.arange(1, count + 1),
                "fdr": fdr,
                "cluster": pd.array(column(arrays.get("cluster")), "Int64"),
                "symbol": own_text("symbols"),
                "called": fdr <= self.summary.parameters["fdr"],
                "probability": column(arrays["probability"]),
                "squared_effect": column(arrays.get("q")),
                "contrast": text([effect.name for effect in effects], contrast),
                "effect": column(estimate),
                "lower": column(arrays["lower"][at_largest]),
                "upper": column(arrays["upper"][at_largest]),
                **{score: column(arrays.get(score)) for score in SCORES},
                "higher": text(sides, np.where(contrast < 0, -1, 2 * contrast + (estimate > 0))),
                "lacks": own_text("lacks"),
            },
            copy=False,
        )

    @property
    def effect_label(self) -> str:
        """What to call an effect."""
        if all(effect.treatment is None for effect in self.summary.effects):
            return "log2 fold change per unit" if self.summary.log2 else "Slope of log expression"
        return "log2 fold change" if self.summary.log2 else "Difference in log expression"

    @cached_property
    def directions(self) -> pd.DataFrame:
        """For each tested `contrast`, the called genes that go `up` or `down` most in it."""
        called = self.genes[self.genes["called"]]
        table = self._effect_names.query("role == 'tested'")[["name", "numerator", "denominator"]]
        for name, chosen in (("up", called["effect"] > 0), ("down", called["effect"] < 0)):
            counts = called["contrast"][chosen].value_counts()
            table[name] = counts.reindex(table["name"], fill_value=0).to_numpy()
        return table.rename(columns={"name": "contrast"}).reset_index(drop=True)

    @cached_property
    def gene_sets(self) -> pd.DataFrame:
        """Each gene set in each tested contrast: `GeneSetTest`. Empty if no sets were given."""
        if "set_tests" not in self.arrays:
            return as_frame([], GeneSetTest)
        contrasts = [effect.name for effect in self.summary.effects if effect.role == "tested"]
        names, sizes = self.arrays["set_names"].tolist(), self.arrays["set_sizes"].tolist()
        return set_table(contrasts, names, sizes, self.arrays["set_tests"])

    @cached_property
    def legend(self) -> pd.DataFrame:
        """The `meaning` of each `column` of each `table` in the result's folder."""
        effect, genes = _meanings(EffectEstimate), _meanings(DifferentialGene)
        label = self.effect_label
        unit = label if self.summary.log2 else f"{label.lower()}, to the base of the data"
        tables = {
            "genes.tsv": genes | {"effect": f"That contrast's {unit}."},
            "effects.tsv": {"gene": genes["gene"], "effect": effect["name"], "role": effect["role"]}
            | {name: effect[name] for name in EFFECT_COLUMNS}
            | {"estimate": f"The {unit}; empty where the gene lacks the values for it."},
        }
        if self.clustered:
            mean = f"The mean {unit}, of its genes' posterior means."
            tables["clusters.tsv"] = _meanings(ClusterRow) | dict.fromkeys(
                self.cluster_effects.columns, mean
            )
        if "set_tests" in self.arrays:
            tables["gene_sets.tsv"] = _meanings(GeneSetTest)
        rows = [(table, *entry) for table, columns in tables.items() for entry in columns.items()]
        return pd.DataFrame(rows, columns=["table", "column", "meaning"])

    @property
    def clustered(self) -> bool:
        """Whether the mixture was fitted."""
        return self.summary.convergence is not None

    def chains(self) -> Convergence:
        """The summary's `convergence`, for all that needs the mixture."""
        if self.summary.convergence is None:
            raise UnknownName("This result has no clusters. Run the analysis again with them.")
        return self.summary.convergence

    @cached_property
    def _effect_names(self) -> pd.DataFrame:
        return pd.DataFrame([effect.model_dump() for effect in self.summary.effects])

    def _estimates(self, name: str) -> Floats:
        return self.arrays.get(name, np.broadcast_to(np.nan, self.arrays["estimate"].shape))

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
        values = {name: self._estimates(name)[row] if tested else np.nan for name in EFFECT_COLUMNS}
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
            | {name: self._estimates(name).ravel().astype(np.float32) for name in EFFECT_COLUMNS}
        )

    def co_clustering(self, gene: str) -> pd.DataFrame:
        """The other genes that ever share its cluster, likeliest first: `CoClustered`."""
        self.chains()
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
            squared_effect=("squared_effect", "mean"),
            top_gene=("gene", "first"),
        )

    @cached_property
    def cluster_effects(self) -> pd.DataFrame:
        """Clusters by `summary.effects`: the mean of the members' posterior means."""
        self.chains()
        pooled = pd.DataFrame(self.arrays["pooled"], columns=self._effect_names["name"].tolist())
        return pooled.groupby(self.arrays["cluster"]).mean().rename_axis("cluster")

    def cluster_genes(self, cluster: int) -> pd.DataFrame:
        """The rows of `genes` that are in one cluster."""
        self.chains()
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

        self.chains()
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
        convergence, traces = self.chains(), self.arrays["traces"]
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
