"""The figures, the pages and the report of a subtype search."""

from cams_report.search.assembly import (
    enrichment_page,
    figures,
    page,
    prognosis_page,
    subtype_figures,
    subtype_page,
    write_report,
)

__all__ = [
    "enrichment_page",
    "figures",
    "page",
    "prognosis_page",
    "subtype_figures",
    "subtype_page",
    "write_report",
]
