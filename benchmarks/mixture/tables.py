"""Printing the figures of repeated runs."""


def print_table(columns):
    """`columns` maps each heading to a frame of runs by figures. Prints means (standard errors)."""
    print("| |", " | ".join(columns), "|\n" + "|---" * (len(columns) + 1) + "|")
    for figure in dict.fromkeys(name for runs in columns.values() for name in runs):
        cells = [
            f"{runs[figure].mean():.3g} ({runs[figure].sem():.2g})" if figure in runs else ""
            for runs in columns.values()
        ]
        print(f"| {figure} |", " | ".join(cells), "|", flush=True)
