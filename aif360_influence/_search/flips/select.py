"""The entry point that the pruner and the sampler share."""

from __future__ import annotations

from statistics import fmean

from tqdm.auto import tqdm

from ..._utils.isolation import root_logger_untouched, single_blas_thread
from .greedy import remove_greedily
from .paper import debias_data
from .problem import Options, Problem
from .search import Round, Search, Selection

METHODS = {"greedy": remove_greedily, "paper": debias_data}


def select(problem: Problem, options: Options) -> Selection:
    bar = tqdm(desc="Choosing rows", unit=" trainings", disable=not options.verbose)

    def show(latest: Round) -> None:
        bar.set_postfix_str(
            f"removed {len(latest.removed) / len(problem):.1%}, flips: observed "
            f"{fmean(latest.observed.values()):.2%}, uniform {latest.uniform_rate:.2%}",
            refresh=False,
        )
        bar.update()

    with bar, root_logger_untouched(), single_blas_thread():
        return METHODS[options.method](Search(problem, options, show))
