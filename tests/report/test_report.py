import pickle
import re

import numpy as np
import pandas as pd
import pytest
from helpers import as_dataset, biased_dataset, biased_frame, loans_table
from matplotlib.figure import Figure
from pages import FORMULA, MARKUP, in_a_browser, words, words_in_plots
from sklearn.dummy import DummyClassifier
from sklearn.linear_model import LogisticRegression

from aif360_influence import (
    InfluencePruner,
    RepairedClassifier,
    from_dataframe,
    plot_removed,
    plot_search,
    plot_trade_off,
    repair,
    write_report,
)
from aif360_influence._explain.binning import Binned

pytestmark = pytest.mark.filterwarnings("ignore::aif360_influence.exceptions.InfluenceWarning")


def repaired(frame=None, *, blind=True, **options):
    frame = biased_frame(800, bias=2.5) if frame is None else frame
    X = frame.drop(columns=["granted", "sex"] if blind else "granted")
    groups = frame["sex"] if blind else "sex"
    options = {"model": LogisticRegression(), "seed": 0, "privileged": 1} | options
    return repair(X, frame["granted"], sensitive_features=groups, **options)


def with_proxy():
    """Income differs by sex, so there is a gap without any flip."""
    frame = biased_frame(800, bias=2.5)
    return frame.assign(income=frame["income"] + frame["sex"])


@pytest.fixture(scope="module")
def parity():
    return repaired(with_proxy())


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    table = loans_table(400).replace({"cook": MARKUP, "female": FORMULA, "male": "m" * 400})
    table = table.rename(columns={"debt": "{{ 7 * 7 }}<img src=x>"})
    roles = {"label": "deny", "favorable": "no", "protected": "sex", "privileged": "m" * 400}
    dataset = from_dataframe(table, ignore="id", **roles)
    pruner, path = InfluencePruner(seed=0).fit(dataset), tmp_path_factory.mktemp("r") / "r.html"
    write_report(pruner, dataset, path, title=MARKUP, table=table)
    return path, table["id"][pruner.removed_indices_]


def test_it_is_self_contained_and_users_text_stays_text(report):
    path, removed_ids = report
    page = path.read_text(encoding="utf-8")
    assert "<script" not in page and "{{ 7 * 7 }}&lt;img src=x&gt;" in page
    sources = re.findall(r'<\w+ [^>]*(?:src|href)="([^"#][^"]*)"', page)
    assert {source[:5] for source in sources} == {"data:"}
    assert any(r"$\oops{$ <b>" in plot for plot in words_in_plots(page))
    assert len(removed_ids) and all(name in page for name in removed_ids)
    for statement in ("not a proven unfair decision", "Proxies are not covered"):
        assert statement in page


def test_in_a_browser(report):
    path, removed_ids = report
    with in_a_browser(path) as page:
        assert page.locator("#changed tbody tr").count() == len(removed_ids)
        assert page.locator("#measures td").count() == 16


def test_it_holds_no_ones_cells_unless_asked(page_of):
    frame = with_proxy().round(6).set_axis([f"ID-{k}" for k in range(800)])
    result = repaired(frame, blind=False, action="relabel")
    person, changed = frame.drop(columns="granted").iloc[[0]], frame[result.rows["changed"]]
    page, asked = page_of(result, person=person), page_of(result, cells=True)
    cells = [*changed.index, *changed["income"].map("{:.12g}".format)]
    assert all(cell in asked for cell in cells)
    assert "ID-" not in page and not any(cell in page for cell in cells)
    numbers = re.search(r"nobody's cells\. (.*)", words(page, "numbers"))[1].split(", ")
    assert set(map(int, numbers)) <= set(np.flatnonzero(result.rows["changed"]) + 1)
    assert len(numbers) == min(len(changed), 200) > 0
    assert "Flips: decisions that turn on the group" in words(page, "measures")


def test_a_group_of_a_few_people_is_measured_but_not_named(page_of):
    frame = with_proxy()
    sex = frame["sex"].map({0: "female", 1: "male"}).mask(frame.index < 3, "femal")
    result = repaired(frame.assign(sex=sex), privileged="male", action="relabel")
    page = page_of(result)
    assert not re.search(r"femal\b", " ".join([page, *words_in_plots(page)]))
    assert "small group 1 3 " in words(page, "groups") and "sex: female" in words(page, "groups")
    assert "sex: femal 3 " in words(page_of(result, cells=True), "groups")


def test_a_rule_names_no_value_that_a_few_people_hold():
    towns = pd.Series(["Ayr"] * 20 + ["Unst"], name="town")
    pay = pd.Series([1000] * 20 + [73_519] + [90_000] * 20, name="pay")
    for column, rare in (towns, "Unst"), (pay, "73519"), (towns[-1:], "Unst"):
        binned = Binned.of(column, least=10)
        usable = [k for k, holds in enumerate(binned.conditions[0]) if holds.any()]
        assert not any(rare in binned.words(k) for k in usable)


def test_the_figures_and_their_intervals_are_the_results_own(parity, page_of):
    page = page_of(parity, thorough=True)
    pattern = "{:.1%} {:.1%} to {:.1%} {:.1%} {:.1%} to {:.1%}"
    for name in ("statistical_parity", "equal_opportunity", "accuracy"):
        assert pattern.format(*parity.measures.loc[name]) in words(page, "measures")
    for group, row in parity.groups.iterrows():
        rates = pattern.format(*parity.group_measures.loc[group, "true_positive_rate"])
        assert f"True positive rate {rates}" in words(page, "groups")
        assert f"{group} {row['rows']} {row['gained']:.1%} {row['lost']:.1%}" in words(page)
    assert all(rule in words(page, "edits") for rule in parity.rules()["rule"])
    assert parity.record["sha256"] in page and parity.record["date"] in page
    assert words(page, "measures").startswith("Before and after, on held-out rows cross-validated")
    assert words(page, "edits").startswith("What was changed delivered edits")


def test_by_default_it_trains_nothing_and_shows_auc_against_the_ratio(page_of, monkeypatch):
    result = repaired(with_proxy(), action="relabel", approval_rate=0.5)
    with monkeypatch.context() as patch:
        patch.setattr(LogisticRegression, "fit", lambda *_, **__: pytest.fail("it trained"))
        quick = page_of(result)
    thorough, points = page_of(result, thorough=True), result.trade_off()
    rows = [f"{point.ratio:.2f} {point.auc:.3f}" for point in points.itertuples()]
    assert len(rows) > 3 and all(row in words(thorough, "trade-off") for row in rows)
    assert rows[0] in words(quick, "trade-off") and rows[-1] in words(quick, "trade-off")
    plots = words_in_plots(quick)
    assert any("Least ratio of approval rates" in plot and "AUC" in plot for plot in plots)
    assert any("Share of all rows approved" in plot and "before" in plot for plot in plots)


def test_stability_and_one_person_are_shown_on_request(parity, page_of):
    person = with_proxy().drop(columns=["granted", "sex"]).iloc[[0]]
    page, shares = page_of(parity, stability=1, person=person), parity.stability(1)
    again = (shares[parity.rows["changed"]] == 1).sum()
    assert f"every rerun {again} " in words(page, "stability")
    assert f"{parity.explain(person).decisions['chance_after'].item():.1%}" in words(page, "person")


def test_a_wide_gap_is_not_hidden_under_a_headline_about_flips(page_of):
    result = repaired(with_proxy(), blind=False, target="flips", action="relabel")
    page, gap = page_of(result), result.measures.loc["statistical_parity", "after"]
    assert words(page, "headline").startswith("What was done. Repair for flips:")
    assert f"still differ between the groups, by {100 * gap:.1f} points" in words(page, "cautions")


def test_a_long_list_of_rows_is_cut_short_in_print(parity, page_of):
    page, changed = page_of(parity, cells=True), parity.rows["changed"].sum()
    assert page.count('<tr class="screen-only">') == changed - 200 > 0
    assert "On paper the list ends after 200 rows" in words(page, "rows")


def test_the_verdict_opens_the_page_and_only_a_pass_says_met(page_of):
    unsure = repaired(with_proxy()[:200], action="relabel", tolerance=0.15)
    failed = repaired(with_proxy(), action="remove", max_changed=0.005)
    passed = repaired(with_proxy(), action="relabel", tolerance=0.9)
    for result, verdict in (failed, "fail"), (unsure, "inconclusive"), (passed, "pass"):
        page = words(page_of(result).partition("</h1>")[2])
        assert f"input and settings {verdict.capitalize()} The " in page[:80]
        assert bool(re.search(r"\bmet\b", page)) == (verdict == "pass")


def test_a_validation_gives_the_leading_verdict_and_its_own_figures(page_of):
    result = repaired(with_proxy(), action="relabel", tolerance=0.9)
    later = biased_frame(3000, seed=1).assign(income=lambda f: f["income"] + 12 * f["sex"] - 6)
    checked = result.validate(
        later.iloc[:, 1:-1], later["granted"], sensitive_features=later["sex"]
    )
    page = page_of(result)
    assert words(page, "verdict").startswith("Fail") and checked.verdict == "fail"
    assert words(page, "verdict-held-out").startswith("Pass")
    gap = checked.measures.loc["statistical_parity", "after"]
    assert f"{gap:.1%}" in words(page, "validation-1")


def test_guessed_groups_are_given_for_nobody(page_of):
    frame = with_proxy()
    chances = pd.DataFrame({"m": 0.1 + 0.8 * frame["sex"], "f": 0.9 - 0.8 * frame["sex"]})
    options = {"group_probabilities": chances, "model": LogisticRegression(), "seed": 0}
    page = page_of(repair(frame.iloc[:, 1:-1], frame["granted"], **options), cells=True)
    assert set(re.findall(r'</td><td class="ours short">([a-z][^<]*)<', page)) == {"no group"}
    assert "Nothing checks that" in words(page, "cautions")


@pytest.mark.parametrize("reference", ["privileged", "unprivileged"])
def test_label_bias_gives_its_own_figures_beside_their_supposition(page_of, reference):
    result = repaired(target="label_bias", action="relabel", reference=reference)
    page, found = page_of(result, cells=True), result.findings["effects"].iloc[0]
    assert f"{100 * found.effect:+.1f} points" in words(page, "headline")
    assert f"{found.wrong:,.0f} {found.wrong_low:,.0f} to" in words(page, "labels")
    assert result.notes[0] in words(page[: page.index('id="labels"')])
    assert "supposing the trusted group's labels are right" in words(page, "rows")
    assert f"{result.rows['score'].max():.1%}" in words(page, "rows")
    assert "tolerance" not in words(page) and "further apart" not in page


def test_checked_labels_give_each_groups_share_of_wrong_ones(page_of):
    frame = with_proxy()
    truth = frame["granted"].mask((frame["sex"] == 0) & (frame["income"] > 0), 1.0)
    result = repaired(
        frame, target="label_bias", privileged=None, checked=truth[:300].reindex(frame.index)
    )
    page = page_of(result)
    for _, row in result.findings["errors"].iterrows():
        assert "{:.0f} {:.0f} {:.1%} {:.1%} to {:.1%}".format(*row["checked":]) in words(
            page, "checked"
        )
    assert "against the true labels" in words(page)


def test_a_model_that_decides_alike_for_everyone_is_not_passed_off_as_fair(page_of):
    page = page_of(repaired(model=DummyClassifier(), action="remove"))
    assert "Every row gets the same decision" in words(page, "cautions")


def test_each_protected_attribute_gets_its_own_flips(page_of):
    frame = biased_frame(600, bias=2).assign(town=np.arange(600) % 2.0)
    page = page_of(InfluencePruner(seed=0).fit(as_dataset(frame, ("town", "sex"))))
    before = dict(re.findall(r"Real rows, by “(\w+)” ([\d.]+)%", words(page, "search")))
    assert float(before["sex"]) > 20 > 8 > float(before["town"])
    assert "columns are shown" not in page


def test_what_is_not_the_fitted_result_is_refused(fitted, biased, parity, page_of):
    with pytest.raises(ValueError, match="Give the whole training set"):
        page_of(fitted, fitted.transform(biased_dataset()))
    shuffled = biased_frame().sort_values("income").reset_index(drop=True)
    with pytest.raises(ValueError, match="column 'granted' disagrees"):
        page_of(fitted, biased, table=shuffled)
    with pytest.raises(ValueError, match="not fitted"):
        page_of(RepairedClassifier(LogisticRegression()))
    with pytest.raises(TypeError, match="needs a path"):
        write_report(parity)


def test_plots_show_the_pruners_figures(fitted):
    curve = plot_search(fitted, Figure().add_subplot()).lines[0]
    np.testing.assert_array_equal(curve.get_xydata(), fitted.history_[["removed", "observed"]])
    bars = plot_removed(fitted).patches
    assert sorted(bar.get_width() for bar in bars) == sorted(fitted.removal_summary()["share"])
    assert len(plot_removed(pickle.loads(pickle.dumps(fitted))).patches) == len(bars)


def test_plots_show_a_repairs_figures(parity):
    curve = plot_trade_off(parity, Figure().add_subplot()).lines[0]
    np.testing.assert_array_equal(curve.get_xydata(), parity.trade_off()[["distance", "accuracy"]])
    widths = [bar.get_width() for bar in plot_removed(parity, Figure().add_subplot()).patches]
    changes = parity.changes
    np.testing.assert_allclose(widths, changes["weight_after"] / changes["weight_before"] - 1)
