"""Each sampler's distance from the enumerated posterior of six genes."""

import numpy as np

from cams_core.mixture.mass import MASS_RATE
from cams_core.mixture.settings import MixtureSettings
from tests.core.mixture.exact import SAMPLERS, Problem


def main(draws: int = 200_000) -> None:
    problems = {
        "BEMMA": Problem(6, MixtureSettings()),
        "BEMMA, default prior on the mass": Problem(6, MixtureSettings(), mass_rate=MASS_RATE),
        "BEMMA, no point mass": Problem(6, MixtureSettings(point_mass=False)),
        "BEMMA, missing values": Problem(6, MixtureSettings(), missing=True),
        "BEMMA, shared noise": Problem(6, MixtureSettings(), correlation=0.3),
        "SIMTAC": Problem(6, MixtureSettings(model="simtac")),
    }
    print("| Total variation |", " | ".join(SAMPLERS), "| independent draws |")
    print("|---" * (len(SAMPLERS) + 2) + "|")
    for name, problem in problems.items():
        distances = [problem.errors(moves, draws)[0] for moves in SAMPLERS.values()]
        independent = np.random.default_rng(0).multinomial(draws, problem.posterior) / draws
        distances.append(np.abs(independent - problem.posterior).sum() / 2)
        print(
            f"| {name} |", " | ".join(f"{distance:.4f}" for distance in distances), "|", flush=True
        )


if __name__ == "__main__":
    main()
