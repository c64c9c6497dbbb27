"""A default search in one public cohort, validated in another.

python -m benchmarks.prognosis.replication
"""

import cams
from tests.public import dataset

LYMPHOMA = {"outcome": "status", "time": "survtime"}
BREAST = {"outcome": "class", "event": "DM"}
PAIRS = [
    ("dlbcl_lenz_chop", LYMPHOMA, "dlbcl_lenz_rchop", LYMPHOMA),
    (
        "lung_michigan",
        {"outcome": "death", "time": "TIME..months."},
        "lung_harvard",
        {"outcome": "dead", "time": "surv.time"},
    ),
    ("breast_vantveer", BREAST, "breast_vantveer_validation", BREAST),
]


def shown(figure):
    return f"{figure.value:.2f} ({figure.low:.2f} to {figure.high:.2f})" if figure else "none"


def main():
    print("| Cohorts | Search | Model | Honest | Paper's | Members | In them | Outside | Verdict |")
    for first, outcome, second, new_outcome in PAIRS:
        result = cams.find_subtypes(dataset(first), cohort_model="lasso", **outcome)
        honest = result.follow_up.honest
        models = {1: honest.subtype, "cohort": honest.whole_cohort_everyone}
        for subtype, figure in models.items():
            new = cams.validate(result, dataset(second), subtype=subtype, **new_outcome)
            cells = [
                f"{first} to {second}",
                f"{result.verdict} (p = {result.p_any:.2g})",
                f"{'top subtype' if subtype == 1 else 'everyone'}, {len(result.patients(subtype))}",
                shown(figure),
                f"{result.prognosis(subtype).same_data.value:.2f}",
                f"{new.subtype.members} of {len(new.patients)}",
                shown(new.prognosis.inside),
                shown(new.prognosis.outside),
                new.verdict,
            ]
            print(f"| {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
