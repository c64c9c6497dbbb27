"""What the page of a differential expression analysis opens with."""

from cams.differential.tables import DifferentialTables
from cams.report.answers import GENES, NAMED, SIZE, SURE, Answers, joined
from cams.search.programs.sentences import spelled
from cams.tables import records
from cams.wording import counted


def answers(result: DifferentialTables) -> Answers:
    summary, genes = result.summary, result.genes
    best = records(genes[genes["called"] & genes["effect"].notna()][: 2 * NAMED])
    if not best:
        return {}
    sides: dict[str, list[str]] = {}
    for gene in best:
        trend = f"{'rising' if gene['effect'] > 0 else 'falling'} with {gene['contrast']}"
        side = f"higher in {gene['higher']}" if gene["higher"] else trend
        sides.setdefault(side, []).append(gene["symbol"] or gene["gene"])
    lists = "; ".join(f"{joined(dict.fromkeys(names))}, {side}" for side, names in sides.items())
    first, rate = best[0], summary.parameters["fdr"]
    size = (
        f"For {first['symbol'] or first['gene']}, the {result.effect_label.lower()} in "
        f"{first['contrast']} is {spelled(first['effect'], first['lower'], first['upper'])}"
    )
    if summary.log2 and first["higher"] and abs(first["effect"]) < 20:
        size += f": {2 ** abs(first['effect']):,.1f} times as high in {first['higher']}"
    noise = summary.shared_noise
    too_small = summary.evidence == "mixture" and noise and not noise.accounted_for
    return {
        GENES: f"The best-ranked are {lists}.",
        SIZE: f"{size}.",
        SURE: f"Of the {counted(summary.counts.called, 'gene')}, {rate * 100:g}% or fewer are "
        "expected to be false finds"
        + (", but see the note on shared noise." if too_small else "."),
    }
