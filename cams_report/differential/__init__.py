"""The figures, the pages and the report of BEMMA and SIMTAC."""

from cams_report.differential.assembly import figures, gene_figures, gene_page, page, write_report

__all__ = ["figures", "gene_figures", "gene_page", "page", "write_report"]
