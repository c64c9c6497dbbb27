"""The result of a differential expression analysis: how it is drawn, worded, saved and opened."""

from pathlib import Path
from typing import Self

import pandas as pd

from cams.differential import pages
from cams.differential.documents import DifferentialSummary
from cams.differential.tables import DifferentialTables
from cams.jobs.arrays import load_arrays, save_arrays
from cams.jobs.manifest import ResultManifest
from cams.jobs.result import Result, inputs_account
from cams.report.figure import Figures
from cams.tables import write_table

_ARRAYS = "data/mixture.npz"


class DifferentialResult(DifferentialTables):
    """Ranked genes, their effects, and their clusters. Genes are named by id or by symbol.

    Attributes:
        summary: The verdict, the hypothesis, the counts, the checks and the parameters.
    """

    document = DifferentialSummary
    files = (
        *Result.files,
        *("genes.tsv", "effects.tsv", "clusters.tsv", "gene_sets.tsv", "legend.tsv", _ARRAYS),
    )
    parts = ("gene",)

    @property
    def title(self) -> str:
        return "Gene modules" if self.verdict == "modules" else "Differential expression"

    def figures(self, gene: str | None = None) -> Figures:
        """The figures of the whole analysis, or of one gene."""
        return pages.figures(self) if gene is None else pages.gene_figures(self, gene)

    def page(self, gene: str | None = None, *, app: bool = False) -> str:
        return pages.page(self, app) if gene is None else pages.gene_page(self, gene, app)

    def preview(self) -> pd.DataFrame:
        """The called genes, or a subtype's modules."""
        if self.verdict == "modules":
            return self.clusters[["cluster", "size", "top_gene"]]
        columns = ["gene", "symbol", "fdr", "contrast", "effect", "lower", "upper", "higher"]
        columns += ["cluster"] * self.clustered
        return self.genes.loc[self.genes["called"], columns]

    def account(self) -> list[str]:
        return [*inputs_account(self.summary.reading), *self.summary.notes, "", self.sentence, ""]

    def _write(self, folder: Path, summary: DifferentialSummary) -> None:
        super()._write(folder, summary)
        write_table(self.genes, folder / "genes.tsv")
        write_table(self.all_effects(), folder / "effects.tsv")
        if self.clustered:
            effects = self.cluster_effects.reset_index(drop=True)
            write_table(pd.concat([self.clusters, effects], axis=1), folder / "clusters.tsv")
        if "set_tests" in self.arrays:
            write_table(self.gene_sets, folder / "gene_sets.tsv")
        write_table(self.legend, folder / "legend.tsv")
        (folder / "data").mkdir()
        save_arrays(folder / _ARRAYS, self.arrays)

    @classmethod
    def _read(cls, folder: Path, manifest: ResultManifest, dataset_folder: Path) -> Self:
        return cls(cls.document.read(folder / "result.json"), None, load_arrays(folder / _ARRAYS))
