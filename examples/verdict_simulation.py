"""How often verdicts are wrong and intervals miss, on tables drawn from known populations.

python examples/verdict_simulation.py
"""

from __future__ import annotations

import argparse
import warnings
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.special import expit, logit, ndtr, ndtri

from aif360_influence import audit
from aif360_influence.exceptions import InfluenceWarning

SIZES = (200, 2000, 20_000)
# The cut-offs at which a range of approval rates is held.
RANGE = np.linspace(0.1, 0.9, 9)


class Population(NamedTuple):
    """Each group's share of the people, and its true approval rate."""

    shares: tuple[float, ...]
    rates: tuple[float, ...]
    target: str = "statistical_parity"
    tolerance: float = 0.05
    # What complicates the table: "repeats", "weights", "range", "guessed" or "overconfident".
    twist: str = ""


HALVES, WITH_SMALL = (0.5, 0.5), (0.45, 0.45, 0.07, 0.02, 0.01)
MANY = (0.3, 0.3, *[0.02] * 20)
# A verdict is most often wrong where the true gap is just beside the tolerance.
POPULATIONS = {
    "no gap": Population(HALVES, (0.5, 0.5)),
    "just within": Population(HALVES, (0.5, 0.451)),
    "just over": Population(HALVES, (0.5, 0.449)),
    "ratio just within": Population((0.8, 0.2), (0.5, 0.401), "disparate_impact", 0.2),
    "ratio just over": Population((0.8, 0.2), (0.5, 0.399), "disparate_impact", 0.2),
    "odds just over": Population(HALVES, (0.5, 0.449), "equalized_odds"),
    "small groups, just within": Population(WITH_SMALL, (0.5, 0.5, 0.451, 0.451, 0.451)),
    "a small group over": Population(WITH_SMALL, (0.5, 0.5, 0.5, 0.5, 0.4)),
    "22 groups, rare approvals": Population(MANY, (0.06, 0.06, *[0.011, 0.06] * 10)),
    "repeated people, just within": Population(HALVES, (0.5, 0.451), twist="repeats"),
    "repeated people, just over": Population(HALVES, (0.5, 0.449), twist="repeats"),
    "weights, just over": Population(HALVES, (0.5, 0.449), twist="weights"),
    "nine cut-offs, just within": Population(HALVES, (0.5, 0.451), twist="range"),
    "nine cut-offs, just over": Population(HALVES, (0.5, 0.448), twist="range"),
    "guessed, just within": Population((0.7, 0.3), (0.5, 0.451), twist="guessed"),
    "guessed, just over": Population((0.7, 0.3), (0.5, 0.449), twist="guessed"),
    "guessed too surely, over": Population((0.7, 0.3), (0.5, 0.3), twist="overconfident"),
}
CLEAR = Population(HALVES, (0.55, 0.45))


def true_distance(population: Population) -> float:
    rates = np.array(population.rates)
    if population.twist == "range":
        cuts = np.linspace(-3, 3, 6001)
        at_cuts = ndtr(ndtri(rates)[:, None] - cuts)
        places = np.abs(population.shares @ at_cuts - RANGE[:, None]).argmin(axis=1)
        return float(np.ptp(at_cuts[:, places], axis=0).max())
    return float(np.ptp(rates) / (rates.max() if population.target == "disparate_impact" else 1))


def draw(population: Population, rows: int, rng: np.random.Generator) -> dict[str, Any]:
    """The arguments of an audit. A score is a normal number, and is approved from zero up."""
    twist, shares = population.twist, population.shares
    people = np.arange(rows) // (5 if twist == "repeats" else 1)
    group = rng.choice(len(shares), people[-1] + 1, p=shares)[people]
    signal = 0.96 * rng.normal(size=people[-1] + 1)[people] + 0.28 * rng.normal(size=rows)
    scores = ndtri(population.rates)[group] + signal
    given: dict[str, Any] = {"decisions": scores >= 0, "sensitive_features": group.astype(str)}
    if population.target == "equalized_odds":
        given["y"] = rng.random(rows) < 0.7
    if twist == "repeats":
        given["subjects"] = people
    elif twist == "weights":
        given["sample_weight"] = rng.lognormal(size=rows)
    elif twist == "range":
        given |= {"decisions": None, "scores": scores, "approval_rate": (RANGE[0], RANGE[-1])}
    elif twist:
        # A noisy sign of the group, such as a surname, and the log-odds that follow from it.
        odds = logit(shares[1]) + 2 * (2 * group - 1 + rng.normal(size=rows))
        chance = expit(odds * (1.5 if twist == "overconfident" else 1))
        table = pd.DataFrame({"first": 1 - chance, "second": chance})
        given |= {"sensitive_features": None, "group_probabilities": table}
    return given | {"target": population.target, "tolerance": population.tolerance}


def simulate(population: Population, rows: int, draws: int) -> dict[str, float]:
    """In percent of the draws."""
    rng, truth, found = np.random.default_rng(rows), true_distance(population), []
    for _ in range(draws):
        result = audit(**draw(population, rows, rng))
        _, low, high = result.measures.loc[population.target]
        measure = 1 - truth if population.target == "disparate_impact" else truth
        found.append(
            {
                "false pass": result.passed and truth > population.tolerance,
                "false failure": result.verdict == "fail" and truth <= population.tolerance,
                "covered": low <= measure <= high,
                **{each: result.verdict == each for each in ("pass", "fail", "inconclusive")},
            }
        )
    return dict(100 * pd.DataFrame(found).mean())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--draws", type=int, default=200)
    parser.add_argument("--sizes", type=int, nargs="+", default=SIZES)
    given = parser.parse_args()
    warnings.simplefilter("ignore", InfluenceWarning)
    cases = {(name, rows): each for name, each in POPULATIONS.items() for rows in given.sizes}
    found = {key: simulate(each, key[1], given.draws) for key, each in cases.items()}
    table = pd.DataFrame.from_dict(found, orient="index")
    print(table.round(1).to_string(), end="\n\n")
    print(table.iloc[:, :3].agg(["mean", "min", "max"]).round(1).to_string(), end="\n\n")
    clear = simulate(CLEAR, 4000, given.draws)["fail"]
    print(f"A gap of 10 points on 2,000 rows a group fails in {clear:.1f}% of the draws.")


if __name__ == "__main__":
    main()
