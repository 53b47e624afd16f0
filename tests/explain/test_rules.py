import re

import numpy as np
import pandas as pd
import pytest
from pockets import POCKETS, loans, pipeline
from sklearn.ensemble import HistGradientBoostingClassifier

from aif360_influence import repair
from aif360_influence._estimators.result import case_of
from aif360_influence._explain.binning import Binned
from aif360_influence._explain.scan import Concentration, Scan

pytestmark = pytest.mark.filterwarnings("ignore::aif360_influence.exceptions.InfluenceWarning")


def named(rule, X):
    return tuple(sorted(set(re.findall(r"\w+", rule)) & set(X)))


def meets(condition, column):
    """Read a condition as a person would."""
    name, verb, rest = condition.partition(" is ")
    if not verb:
        return column.to_frame().eval(condition)
    levels = rest.removeprefix("not ").split(" or ")
    words = column.map(lambda cell: f"{cell:g}" if isinstance(cell, float) else str(cell))
    found = words.mask(column.isna(), "blank").isin(levels)
    assert name == column.name
    return ~found if rest.startswith("not ") else found


def rows_of(rule, X):
    return np.all([meets(part, X[named(part, X)[0]]) for part in rule.split(" and ")], axis=0)


def mend(X, y, sex, target="label_bias", action="relabel", seed=0):
    options = {"target": target, "privileged": "male", "action": action, "seed": seed}
    return repair(X, y, sensitive_features=sex, model=pipeline(), allow_flips=True, **options)


@pytest.mark.parametrize(
    ("seed", "target", "action"),
    [(0, "label_bias", "relabel"), (1, "statistical_parity", "reweight")],
)
@pytest.mark.parametrize("pocket", POCKETS, ids="-".join)
def test_the_first_rule_names_a_planted_pocket(pocket, seed, target, action):
    X, y, sex, _ = loans(2500, seed, pocket, lead=0.5)
    first = mend(X.assign(sex=sex), y, sex, target, action, seed).rules(1).iloc[0]
    # A gap closes from either side, but only the women's labels are wrong.
    mirrored = "sex: male, granted: 1" if target == "statistical_parity" else None
    assert named(first["rule"], [*X, "sex"]) == pocket
    found, planted = rows_of(first["rule"], X), POCKETS[pocket](X)
    assert (found & planted).sum() > 0.75 * (found | planted).sum()
    assert first["mostly"] in {"sex: female, granted: 0", mirrored}
    assert first["pocket"]
    assert first["after"] < first["before"]


@pytest.mark.parametrize(("target", "seed"), [("statistical_parity", 3), ("flips", 1)])
def test_edits_that_chase_noise_get_no_rule(target, seed):
    X, y, sex, _ = loans(600, seed, lead=0.8 * (target == "flips"))
    trees = pipeline(HistGradientBoostingClassifier(max_iter=15))
    options = {"target": target, "action": "remove", "tolerance": 0, "seed": seed}
    result = repair(X.assign(sex=sex), y, sensitive_features="sex", model=trees, **options)
    assert result.rows["changed"].any()
    assert result.rules().empty


def test_a_flat_rate_of_denial_is_not_called_a_pocket():
    X, y, sex, _ = loans(6000)
    denied = (sex == "female") & (np.random.default_rng(1).random(len(y)) < 0.5)
    rules = mend(X, y.mask(denied, 0), sex).rules()
    assert "income >=" in rules["rule"][0]
    assert not rules["pocket"].any()


def test_clean_labels_get_no_rule():
    rules = mend(*loans(1500, lead=0.8)[:3]).rules()
    assert rules.empty
    assert {"rule", "rows", "share_of_edits", "effect"} <= set(rules)


def test_a_rules_figures_can_be_reproduced():
    X, y, sex, _ = loans(1500, lead=0.8)
    result = repair(X, y, sensitive_features=sex, model=pipeline(), action="relabel", seed=0)
    rules, rows = result.rules(), result.rows
    assert len(rules) > 1
    for rule in rules.itertuples():
        inside, decisions = rows_of(rule.rule, X), pd.Series(0, X.index)
        assert rule.positions.tolist() == np.flatnonzero(inside).tolist()
        assert rule.share_of_edits == rows["changed"][inside].sum() / rows["changed"].sum()
        labels = y.mask(inside, rows["label"])
        for _, fold in case_of(result).task.splits:
            model = pipeline().fit(X.drop(X.index[fold]), labels.drop(X.index[fold]))
            decisions.iloc[fold] = model.predict(X.iloc[fold])
        assert rule.after == pytest.approx(np.ptp(decisions.groupby(sex).mean()))
        assert rule.effect == pytest.approx(1 - rule.after / rule.before)
    assert np.bincount(np.concatenate(rules["positions"])).max() == 1
    with pytest.raises(ValueError, match="max_rules=0"):
        result.rules(0)


def test_a_flips_rules_figures_are_those_of_a_model_on_all_rows():
    X, y, sex, _ = loans(1500, pocket=("debt", "tenure"))
    X = X.assign(sex=sex)
    twins = X.assign(sex=X["sex"].map({"male": "female", "female": "male"}))

    def flips(labels):
        model = pipeline().fit(X, labels)
        return np.mean(model.predict(X) != model.predict(twins))

    options = {"sensitive_features": "sex", "target": "flips", "action": "relabel", "seed": 0}
    result = repair(X, y, model=pipeline(), **options)
    first = result.rules().iloc[0]
    assert first["before"] == pytest.approx(flips(y))
    edited = y.mask(rows_of(first["rule"], X), result.rows["label"])
    assert first["after"] == pytest.approx(flips(edited))


RNG = np.random.default_rng(0)
COLUMNS = {
    "blanks": np.where(RNG.random(300) < 0.2, np.nan, RNG.normal(size=300)),
    "tiny": RNG.normal(size=300) * 1e-7,
    "spike": np.where(RNG.random(300) < 0.7, 0, RNG.exponential(1e9, 300)),
    "count": pd.array(RNG.choice([0, 1, 2, 5, None], 300), "Int64"),
    "flag": RNG.random(300) < 0.5,
    "text": pd.Categorical(RNG.choice(["a", "b", "c", None], 300)),
    "code": [f"c{k}" for k in RNG.integers(90, size=300)],
    "empty": np.full(300, np.nan),
}


@pytest.mark.parametrize("name", COLUMNS)
def test_a_condition_holds_where_its_words_say(name):
    column = pd.Series(COLUMNS[name], name=name)
    binned = Binned.of(column)
    codes = binned.codes(column)
    for k in np.unique(np.linspace(0, len(binned.conditions[1]) - 1, 15).astype(int)):
        expected = meets(binned.words(k), column).fillna(False)
        assert binned.conditions[0][k][codes].tolist() == expected.tolist(), binned.words(k)


def describe(X, edited):
    columns = [Binned.of(X[name]) for name in X]
    codes = [each.codes(X[name]) for each, name in zip(columns, X, strict=True)]
    signal = Concentration.of(np.asarray(edited, float), np.zeros(len(X), int), np.ones(len(X)))
    return [
        " and ".join(columns[k].words(c) for k, c in sorted(rule.items()))
        for rule in Scan(columns, codes).rules(signal)
    ]


def test_rules_are_no_longer_than_they_need_be():
    X = loans()[0]
    assert describe(X, X["job"] == "cook") == ["job is cook"]
    assert describe(X, X["tenure"].between(10, 19)) == ["10 <= tenure < 20"]
    assert describe(X, pd.Series(1.0, X.index)) == []


def test_two_pockets_get_a_rule_each():
    X = loans()[0]
    second = (X["branch"] == "A") & (X["job"] == "cook")
    found = describe(X, POCKETS["branch", "tenure"](X) | second)
    assert found == ["branch is C and tenure < 15", "branch is A and job is cook"]


def test_a_rule_too_broad_to_state_does_not_hide_a_narrow_one():
    X = loans()[0]
    edits = (X["job"] != "cook") * (1 + (X["branch"] == "A") / 2)
    assert describe(X, edits)[0] == "branch is A and job is not cook"
