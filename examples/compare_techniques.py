"""Compare the techniques on one of the paper's experiments. It needs the extra 'compare'.

python examples/compare_techniques.py D3 --plot german.png
python examples/compare_techniques.py D1 --blind --trees --approval-rate 0.3
"""

from __future__ import annotations

import argparse

from lightgbm import LGBMClassifier

from aif360_influence import compare
from aif360_influence.datasets import EXPERIMENTS, load_experiment


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("experiment", nargs="?", choices=EXPERIMENTS, default="D3")
    parser.add_argument("--techniques", nargs="+", default=["all"])
    parser.add_argument("--splits", type=int, default=5)
    parser.add_argument("--blind", action="store_true", help="hide the group from the model")
    parser.add_argument("--target", help="what to aim at, such as equal_opportunity")
    parser.add_argument("--approval-rate", type=float, help="the share that all must approve")
    parser.add_argument("--trees", action="store_true", help="LightGBM, not the network")
    parser.add_argument("--results-dir", help="keep finished results here, and resume from them")
    parser.add_argument("--jobs", type=int, dest="n_jobs")
    parser.add_argument("--plot", help="a file for unfairness against accuracy")
    options = vars(parser.parse_args())
    dataset, plot = load_experiment(options.pop("experiment")), options.pop("plot")
    model = LGBMClassifier(n_jobs=1, verbose=-1) if options.pop("trees") else None

    result = compare(dataset, model=model, seed=0, verbose=True, **options)
    print(result)
    if plot:
        result.plot().figure.savefig(plot, dpi=110)


if __name__ == "__main__":
    main()
