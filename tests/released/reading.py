"""What a user can get from a result, as plain JSON values. Only public interfaces are used.

`make.py` records these readings with the release, and the tests take them again.
"""

import html
import io
import json
import math
import re
from zipfile import ZipFile

import numpy as np
import pandas as pd
from pydantic import BaseModel

import cams


def plain(value):
    """Documents become dicts, and frames lists of rows, as a list of documents does."""
    if hasattr(value, "verdict") and hasattr(value, "summary"):
        value = value.summary
    if isinstance(value, BaseModel):
        return plain(value.model_dump(mode="json"))
    if isinstance(value, pd.DataFrame):
        labelled = any(value.index.names) and not set(value.index.names) & set(value.columns)
        return plain((value.reset_index() if labelled else value).to_dict("records"))
    if isinstance(value, pd.Series | pd.Index | np.ndarray | np.generic):
        return plain(value.tolist())
    if isinstance(value, dict):
        return {str(name): plain(entry) for name, entry in value.items()}
    if isinstance(value, list | tuple):
        return [plain(entry) for entry in value]
    if value is pd.NA or (isinstance(value, float) and math.isnan(value)):
        return None
    return value


def mask(members):
    """Who is a member, from an array, a series or a frame with one column of booleans."""
    if isinstance(members, pd.DataFrame):
        members = members.select_dtypes(bool).squeeze("columns")
    return plain(members)


def table(text):
    return plain(pd.read_csv(io.StringIO(text), sep="\t").to_dict("list"))


def figure_data(text):
    """A figure's numbers and ids, row by row, without its headings and labels."""

    def cells(line):
        for cell in line.split("\t"):
            try:
                yield plain(float(cell))
            except ValueError:
                yield from re.findall(r"\S*\d\S*", cell)

    return [list(cells(line)) for line in text.splitlines()[1:]]


def page(text):
    """The numbers and ids in a page's table cells and facts, and its figures' data."""
    figures = {}
    pattern = r'<figure[^>]* data-name="([^"]+)".*?<script type="application/json">(.*?)</script>'
    for name, content in re.findall(pattern, text, re.S):
        figures.setdefault(name, []).append(figure_data(json.loads(content)["table"]))
    text = re.sub(r"<(script|style)\b.*?</\1>", "", text, flags=re.S)
    rows = []
    for cells, fact in re.findall(r'(<td\b.*?)</tr>|<dd class="value">(.*?)</dd>', text, re.S):
        words = html.unescape(re.sub(r"<[^>]*>", " ", cells or fact))
        if numbers := re.findall(r"[-\u2212]?[\w.]*\d(?:[\w.-]*\w)?", words):
            rows.append(numbers)
    return {"page rows": rows, "figures": figures}


_READERS = {"tsv": table, "json": lambda text: plain(json.loads(text)), "html": page}


def _files(contents):
    """`data` and `dataset` are the stored format, which is free to change."""
    return {
        name: _READERS[suffix](content.decode())
        for name, content in contents.items()
        if (suffix := name.rpartition(".")[2]) in _READERS
        and not name.startswith(("data/", "dataset/"))
    }


def files(folder):
    """The tables, documents and report in a result folder."""
    paths = sorted(path for path in folder.rglob("*") if path.is_file())
    return _files({path.relative_to(folder).as_posix(): path.read_bytes() for path in paths})


def _figures(result, **which):
    return {
        name: figure_data(figure.table.to_csv(sep="\t", index=False))
        for name, figure in cams.figures(result, **which).items()
    }


def _report(result, scratch):
    cams.write_report(result, scratch / "report.html")
    return page((scratch / "report.html").read_text(encoding="utf-8"))


def _search(result):
    found = {
        name: getattr(result, name)
        for name in ("verdict", "summary", "subtypes", "families", "follow_up")
    }
    ids = list(result.subtypes["subtype_id"])
    for one in [*ids, "cohort"]:
        found[one] = {
            "members": mask(result.members(one)),
            "genes": result.gene_table(one),
            "outcome genes": result.outcome_genes(one),
        }
    for one in ids:
        found[one] |= {
            "subtype": result.subtype(one),
            "clinical": result.clinical_associations(one),
            "enrichment": result.enrichment(one),
        }
    # The first subtype's prognosis is stored with a follow-up; the cohort's is computed now.
    for one in ids[0], "cohort":
        found[one] |= {"prognosis": result.prognosis(one), "model": result.model(one)}
    found[ids[0]] |= {
        "family": result.family(ids[0]),
        "standard": result.gene_table(ids[0], "standard"),
        "svd": result.gene_table(ids[0], "svd"),
        "figures": _figures(result, subtype=ids[0]),
    }
    return found


def _differential(result):
    names = "verdict", "summary", "genes", "clusters", "cluster_effects", "traces"
    best = result.genes["gene"].iloc[0]
    return {name: getattr(result, name) for name in names} | {
        "effects": result.effects(best),
        "co-clustering": result.co_clustering(best),
        "least squares": result.clustering("least_squares"),
        "gene figures": _figures(result, gene=best),
    }


def opened(folder, scratch):
    """What the library gives for a result folder. Reports are written anew, in `scratch`."""
    found = {"figures": _figures(folder)}
    if folder.name in ("de", "modules"):
        result = cams.load_differential(folder)
        found |= _differential(result) | {"report": _report(result, scratch)}
    elif "prognosis" not in folder.name and folder.name != "validation":
        result = cams.load_result(folder)
        found |= _search(result) | {"report": _report(result, scratch)}
    return plain(found)


def new_patients(root):
    return [
        pd.read_csv(root / "inputs" / f"new_{name}.tsv", sep="\t", index_col=0)
        for name in ("expression", "clinical")
    ]


def predictions(source, root):
    """What a model or a search says of the new patients."""
    expression, clinical = new_patients(root)
    return plain(
        {
            "batch": cams.predict(source, expression),
            "one patient": cams.predict(source, expression.iloc[:, 0]),
            "validation": cams.validate(source, expression, clinical=clinical),
        }
    )


def answer(http, route):
    """The status and content of a GET route under /v1."""
    response = http.get(f"/v1{route}")
    media_type = response.headers["content-type"].partition(";")[0]
    if media_type.endswith("json"):
        content = response.json()
        if re.fullmatch(r"/jobs/\w+/files", route):
            content = {item["name"]: item for item in content["items"]}
    elif media_type == "text/html":
        content = page(response.text)
    elif media_type == "text/tab-separated-values":
        content = (figure_data if "/figures/" in route else table)(response.text)
    elif media_type == "text/event-stream":
        content = json.loads(re.findall(r"^data:(.*)", response.text, re.M)[-1])
    elif media_type == "application/zip":
        with ZipFile(io.BytesIO(response.content)) as archive:
            content = _files({name: archive.read(name) for name in archive.namelist()})
    else:
        content = bool(response.content)
    return {"status": response.status_code, "type": media_type, "content": plain(content)}
