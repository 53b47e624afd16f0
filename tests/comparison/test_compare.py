import logging
import random
import sys
import tempfile

import numpy as np
import pandas as pd
import pytest
from helpers import as_dataset, biased_dataset, biased_frame
from matplotlib.figure import Figure
from scipy import stats
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeClassifier

from aif360_influence import Comparison, Technique, compare

LINEAR = LogisticRegression()
COLUMNS = [
    *("technique", "split", "observed", "uniform", "accuracy", "balanced_accuracy"),
    *("selection_rate", "statistical_parity_difference", "disparate_impact"),
    *("equal_opportunity_difference", "average_odds_difference"),
    *("removed", "seconds", "collapsed", "error"),
    *("parity_gap", "impact_shortfall", "opportunity_gap", "odds_gap", "changed", "needs_group"),
]


class Custom(Technique):
    def __init__(self, name, fit):
        self.name, self.function = name, fit

    def fit(self, trial):
        return self.function(trial)


def figures(result):
    return result.runs.drop(columns="seconds")


def test_all_techniques_run_twice_on_any_coding_and_leave_nothing_behind(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    monkeypatch.setenv("PATH", "/nowhere")
    plain = biased_dataset(300)
    frame = biased_frame(300).assign(granted=lambda f: 2 - f["granted"], sex=lambda f: f["sex"] + 4)
    odd = as_dataset(frame, favorable_label=1, unfavorable_label=2)
    odd.features = 4 * odd.features
    state = np.random.get_state()[1].tolist(), random.getstate(), list(logging.root.handlers)

    model = make_pipeline(StandardScaler(), LINEAR)
    first, second = (
        compare(data, techniques="all", model=model, splits=1, seed=0) for data in (plain, odd)
    )

    runs = first.runs.set_index("technique")
    assert list(first.runs) == COLUMNS and len(runs) == 17
    assert runs["error"].isna().all()
    pd.testing.assert_frame_equal(figures(first), figures(second), atol=0.02)
    assert (runs.loc[~runs["collapsed"], "accuracy"] > 0.55).all()
    assert runs.loc["random_removal", "removed"] == runs.loc["greedy", "removed"] > 0
    assert runs.loc["greedy", "uniform"] < runs.loc["random_removal", "uniform"] / 5
    blind = ["drop_protected", "exponentiated_gradient", "grid_search", "meta_fair"]
    assert runs.index[~runs["needs_group"]].tolist() == [*blind, "greedy_drop_protected"]
    assert not runs.loc[~runs["needs_group"], "uniform"].any()
    assert state == (np.random.get_state()[1].tolist(), random.getstate(), logging.root.handlers)
    assert not [path for path in tmp_path.iterdir() if path.is_file()]


def test_a_crash_and_a_collapse_are_recorded_and_the_rest_finish(biased, monkeypatch):
    monkeypatch.setitem(sys.modules, "fairlearn", None)
    monkeypatch.delitem(sys.modules, "aif360_influence._comparison.fairlearn_techniques", False)
    always = Custom("_always $1$", lambda trial: lambda X: np.ones(len(X)))
    techniques = [Custom("crash", lambda trial: 1 / 0), always, "grid_search", "full"]
    with pytest.warns(UserWarning, match="failed on 2 split"):
        result = compare(biased, techniques=techniques, model=LINEAR, splits=2, seed=0)
    crash, constant, missing, full = (row for _, row in result.runs[::2].iterrows())
    assert crash["error"].startswith("ZeroDivisionError") and np.isnan(crash["accuracy"])
    assert constant["collapsed"] and constant["balanced_accuracy"] == 0.5
    assert "fairlearn" in missing["error"] and "the extra named 'compare'" in missing["error"]
    assert not full["collapsed"] and full["accuracy"] > 0.7
    legend = result.plot(ax=Figure().add_subplot()).get_legend()
    assert [text.get_text() for text in legend.texts] == [r"_always \$1\$ (collapsed)", "full"]


def test_every_technique_gets_the_same_rows_model_and_pairs_whatever_the_others_do(biased):
    def vandal(trial):
        trial.train.features[:] = 0
        return lambda X: X[:, 0]

    same = Custom("same", lambda trial: trial.fit_model(trial.train))
    techniques = [Custom("vandal", vandal), same, "full"]
    with pytest.warns(UserWarning, match="vandal failed"):
        result = compare(biased, techniques=techniques, model=DecisionTreeClassifier(), splits=2)
    runs = figures(result).set_index("technique")
    assert runs.loc["full", "error"].isna().all()
    pd.testing.assert_frame_equal(
        runs.loc["same"].set_index("split"), runs.loc["full"].set_index("split")
    )


def test_test_rows_never_reach_a_technique(biased):
    seen = []

    def memorise(trial):
        seen.extend(trial.train.features[:, 1])
        return lambda X: np.isin(X[:, 1], seen)

    runs = compare(biased, techniques=[Custom("memory", memorise)], splits=1).runs
    assert len(seen) == 320 and runs["selection_rate"].item() == 0


def test_summary_widens_the_interval_for_overlapping_splits():
    runs = pd.DataFrame({"technique": "a", "accuracy": [0.7, 0.8, 0.75], "collapsed": False})
    summary = Comparison(runs.reindex(columns=COLUMNS), test_size=0.2).summary().loc["a"]
    half = stats.t.ppf(0.975, 2) * 0.05 * np.sqrt(1 / 3 + 1 / 4)
    assert summary[["accuracy_low", "accuracy", "accuracy_high"]].tolist() == pytest.approx(
        [0.75 - half, 0.75, 0.75 + half]
    )


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"techniques": ["ful"]}, "'ful' is not known.*'full'"),
        ({"techniques": ["full", "full"]}, "each once"),
        ({"splits": 0}, "splits=0"),
        ({"test_size": 20}, "test_size=20"),
        ({"target": "parity"}, "target='parity'.*'statistical_parity'"),
        ({"blind": "no"}, "blind='no'"),
        ({"approval_rate": 70}, "approval_rate=70"),
        ({"approval_rate": 0.7, "target": "flips"}, "approval_rate is for.*not 'flips'"),
    ],
)
def test_mistakes_are_named(biased, options, message):
    with pytest.raises(ValueError, match=message):
        compare(biased, **options)


def test_a_technique_that_exits_on_some_splits_is_reported_with_their_count(biased):
    outcomes = iter([lambda trial: sys.exit(), lambda trial: trial.fit_model(trial.train)])
    with pytest.warns(UserWarning, match="SystemExit"):
        result = compare(biased, techniques=[Custom("own", lambda t: next(outcomes)(t))], splits=2)
    assert "own failed on 1 of 2 split(s)" in repr(result)
