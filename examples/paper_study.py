"""Run the study of the paper's section 4, and set its tables beside the printed ones.

    python examples/paper_study.py study-results --output study-tables

The whole grid takes days on two cores: narrow it with the options. A run that is stopped
resumes where it was. It needs the extra 'compare'.
"""

from __future__ import annotations

import argparse
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path

import joblib
import pandas as pd

from aif360_influence.datasets import EXPERIMENTS
from aif360_influence.study import StudyResults, load_study, run_study

PRINTED = pd.read_csv(Path(__file__).with_name("paper_tables.csv"), comment="#")
CHOICES = {
    "least_discrimination": "the least discriminating model",
    "highest_accuracy": "the most accurate model",
    "least_parity": "the model with the least parity difference",
}
# Our measure: its title, and the paper's column for it.
MEASURES = {
    "uniform": ("Discrimination, uniform pairs", "discrimination"),
    "observed": ("Discrimination, real test rows", None),
    "filtered_accuracy": ("Accuracy, filtered test set", "accuracy"),
    "accuracy": ("Accuracy, whole test set", None),
    "parity": ("Parity difference", "parity"),
}


def markdown(table: pd.DataFrame) -> str:
    rows = [["", *table.columns], ["---"] * (table.shape[1] + 1), *table.reset_index().to_numpy()]
    return "\n".join("| " + " | ".join(map(str, row)) + " |" for row in rows)


def by_technique(values: pd.Series) -> pd.DataFrame:
    """Percentages as text, with a row per experiment and a last row for their mean."""
    table = values.astype(float).unstack("technique").dropna(axis=1, how="all").rename(columns=str)
    table.loc["Mean"] = table.mean()
    return table.map(lambda value: f"{value:.1f}" if value >= 1 else f"{value:.2g}")


def sections(results: StudyResults, similarity: float) -> Iterator[str]:
    runs = results.runs.query("similarity == @similarity")
    cells = runs.groupby(["experiment", "technique"], observed=True)
    yield f"## λ = {similarity:g}: all settings"
    yield "Models trained:\n\n" + markdown(cells.size().unstack("technique"))
    shares = runs.groupby("experiment")[["filtered_out"]].mean()
    shares["removed"] = runs.query("technique == 'Our'").groupby("experiment")["removed"].mean()
    shares.columns = pd.Index(["Test rows filtered out", "Training rows that Our removed"])
    yield markdown((100 * shares).round(1).T)
    for measure, (title, _) in MEASURES.items():
        yield f"{title}, mean:\n\n" + markdown(by_technique(100 * cells[measure].mean()))
    for measure in ("uniform", "filtered_accuracy", "accuracy"):
        spread = cells[measure].quantile(0.75) - cells[measure].quantile(0.25)
        title = MEASURES[measure][0]
        yield f"{title}, interquartile range:\n\n" + markdown(by_technique(100 * spread).iloc[-1:])
        yield f"![{title}]({measure}-{similarity:g}.png)"

    for number, (choice, description) in enumerate(CHOICES.items(), start=6 if similarity else 3):
        yield f"## λ = {similarity:g}: {description} (Table {number})"
        ours = 100 * results.table(choice, similarity)
        printed = PRINTED.query("similarity == @similarity and choice == @choice")
        printed = printed.set_index(["experiment", "technique"]).reindex(ours.index)
        for measure, (title, column) in MEASURES.items():
            table = by_technique(ours[measure])
            if column and printed[column].notna().all():
                table += " (" + by_technique(printed[column]).replace(r"\.0$", "", regex=True) + ")"
            yield f"{title}:\n\n" + markdown(table)


def publish(results: StudyResults, output: Path | None) -> None:
    similarities = results.runs["similarity"].unique().tolist()
    parts = [part for similarity in similarities for part in sections(results, similarity)]
    note = "All figures are percentages. The paper's printed figure follows ours in brackets."
    page = "\n\n".join(["# The study's tables", note, *parts]) + "\n"
    if output is None:
        print(page)
        return
    output.mkdir(parents=True, exist_ok=True)
    (output / "tables.md").write_text(page, encoding="utf-8")
    for similarity in similarities:
        for measure in ("uniform", "filtered_accuracy", "accuracy"):
            results.plot(measure, similarity).savefig(
                output / f"{measure}-{similarity:g}.png", dpi=80
            )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, argument_default=argparse.SUPPRESS)
    add = parser.add_argument
    add("results_dir")
    add("--experiments", nargs="+", choices=EXPERIMENTS)
    add("--techniques", nargs="+")
    add("--similarities", nargs="+", type=float)
    for option in ("permutations", "architectures", "steps", "max-pairs", "lfr-rows", "seed"):
        add(f"--{option}", type=int, help="see aif360_influence.study.run_study")
    add("--authors", action="store_true", help="the set-up of the authors' code, without guards")
    add("--data-dir", help="a folder with the four datasets that are not bundled")
    add("--jobs", type=int, dest="n_jobs")
    add("--dask", metavar="ADDRESS", help="run on the Dask scheduler at this address")
    add("--no-run", action="store_true", help="only report what the folder holds")
    add("--output", type=Path, help="a folder for the tables and plots; otherwise they are printed")
    options = vars(parser.parse_args())
    output = options.pop("output", None)

    with ExitStack() as stack:
        if address := options.pop("dask", None):
            from distributed import Client

            stack.enter_context(Client(address))
            stack.enter_context(joblib.parallel_config("dask", n_jobs=-1))
        if not options.pop("no_run", False):
            run_study(**options, verbose=True)
    publish(load_study(options["results_dir"]), output)


if __name__ == "__main__":
    main()
