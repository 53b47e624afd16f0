"""How often a verdict within strata is wrong, on tables drawn from known populations.

python examples/strata_simulation.py
"""

from __future__ import annotations

import argparse
import itertools
from typing import NamedTuple

import numpy as np
import pandas as pd

from aif360_influence import audit

STRATA, SIZES = (2, 20, 500), (2000, 20_000)


class Population(NamedTuple):
    """The second group is behind by ``gap`` in every stratum, in points or as a ratio's shortfall.

    The strata's own approval rates run from ``lowest`` to ``highest``.
    """

    gap: float
    tolerance: float = 0.05
    target: str = "statistical_parity"
    lowest: float = 0.2
    highest: float = 0.8


# A verdict is most often wrong where the true gap is just beside the tolerance.
POPULATIONS = {
    "no gap": Population(0.0),
    "just within": Population(0.049),
    "just over": Population(0.051),
    "ratio just within": Population(0.199, 0.2, "disparate_impact"),
    "ratio just over": Population(0.201, 0.2, "disparate_impact"),
    "rare, just within": Population(0.0199, 0.02, lowest=0.025, highest=0.06),
    "rare, just over": Population(0.0201, 0.02, lowest=0.025, highest=0.06),
}


def draw(population: Population, strata: int, rows: int, rng: np.random.Generator) -> pd.DataFrame:
    """A table of counts. The second group gathers in the strata that approve fewest, so that the
    pooled gap is far wider than the true one."""
    sizes, second = np.linspace(1, 3, strata), np.linspace(0.75, 0.15, strata)
    rates = np.linspace(population.lowest, population.highest, strata)
    is_ratio = population.target == "disparate_impact"
    rates = np.array([rates, rates - population.gap * (rates if is_ratio else 1)])
    shares = np.array([1 - second, second]) * sizes / sizes.sum()
    counts = rng.multinomial(rows, np.ravel([shares * (1 - rates), shares * rates]))
    cells = itertools.product([0, 1], ["a", "b"], [f"job {k}" for k in range(strata)])
    return pd.DataFrame(cells, columns=["hired", "group", "job"]).assign(people=counts)


def simulate(population: Population, strata: int, rows: int, draws: int) -> dict[str, float]:
    """In percent of the draws."""
    rng, found = np.random.default_rng([strata, rows]), []
    is_over = population.gap > population.tolerance
    for _ in range(draws):
        table = draw(population, strata, rows, rng)
        result = audit(
            decisions=table["hired"],
            sensitive_features=table["group"],
            control_features=table["job"],
            counts=table["people"],
            target=population.target,
            tolerance=population.tolerance,
        )
        low, high = result.to_dict()["interval"]
        found.append(
            {
                "false pass": result.passed and is_over,
                "false failure": result.verdict == "fail" and not is_over,
                "covered": low <= population.gap <= high,
                "pass": result.passed,
            }
        )
    return dict(100 * pd.DataFrame(found).mean())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--draws", type=int, default=200)
    draws = parser.parse_args().draws
    cases = itertools.product(POPULATIONS, STRATA, SIZES)
    found = {case: simulate(POPULATIONS[case[0]], *case[1:], draws) for case in cases}
    table = pd.DataFrame.from_dict(found, orient="index").rename_axis(["", "strata", "rows"])
    print(table.round(1).to_string(), end="\n\n")
    by_strata = table.iloc[:, :3].groupby("strata").agg(["mean", "min", "max"])
    print(by_strata.round(1).to_string())


if __name__ == "__main__":
    main()
