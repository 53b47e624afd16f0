import pickle
import re

import numpy as np
import pandas as pd
import pytest
from helpers import run_python
from pages import FORMULA, MARKUP, in_a_browser, words, words_in_plots

from aif360_influence import audit, write_report


@pytest.fixture(scope="module")
def found():
    rng = np.random.default_rng(0)
    sex = rng.choice(["f", "m" * 400, None], 2000, p=[0.45, 0.45, 0.1])
    town = rng.choice([MARKUP, FORMULA, "Ayr"], 2000).astype(object)
    town[:2], sex[:2] = "Unst", "f"
    scores = rng.normal(size=2000) - (sex == "f")
    y, groups = scores + rng.normal(size=2000) > 0, pd.DataFrame({"sex": sex, "town": town})
    return audit(y=y, scores=scores, approval_rate=0.5, sensitive_features=groups, leave_out="Ayr")


def test_the_verdict_comes_first_and_every_group_has_its_own_figures(found, page_of):
    page = page_of(pickle.loads(pickle.dumps(found)))
    assert re.match(
        r"Audit of decisions .* settings Fail The widest", words(page.split("<main>")[1])
    )
    assert not re.search(r"\bmet\b", words(page))
    approvals = words(page, "approvals")
    for _, row in found.groups.query("rows >= 5").iterrows():
        rate = "{:.1%} {:.1%} to {:.1%}".format(*row.filter(regex="^approval_rate"))
        assert f"{row['rows']:,} rows {rate}" in approvals
    for heading in ("By sex ", "By town ", "By sex and town ", "(blank) blank", "Ayr left out"):
        assert heading in approvals
    women = found.groups.loc["sex", "sex: f"]
    assert "{:.2f} {:.2f} to {:.2f} <0.001".format(*women.filter(like="impact_ratio")) in approvals
    errors = "{:.1%} {:.1%} to {:.1%}".format(*women.filter(like="refused_when_favorable"))
    assert errors in words(page, "errors")
    plots = words_in_plots(page)
    for axis in ("Share of all rows approved", "Mean score in the band"):
        assert sum(axis in plot for plot in plots) == 3


def test_users_text_stays_text_and_two_people_cannot_be_found_by_their_town(found, page_of):
    page = page_of(found)
    assert "<script" not in page and "\x01" not in page
    assert any(r"$\oops{$ <b>" in plot for plot in words_in_plots(page))
    assert "Unst" not in " ".join([page, *words_in_plots(page)])
    assert "small group" in words(page, "approvals")
    assert "small group" not in words(page, "scores") + words(page, "errors")
    assert "town: Unst 2 rows" in words(page_of(found, cells=True), "approvals")


def test_in_a_browser(found, tmp_path):
    write_report(found, path := tmp_path / "audit.html", title=MARKUP)
    with in_a_browser(path) as page:
        assert page.locator("#verdict b").inner_text() == "Fail"
        assert page.locator("#approvals th[scope=row]").count() == len(found.groups)
        assert page.locator("img").count() == 9
        # The width of A4 paper within its margins.
        page.set_viewport_size({"width": 680, "height": 800})
        page.emulate_media(media="print")
        assert page.evaluate("document.documentElement.scrollWidth") <= 680


def test_decisions_alone_give_a_page_without_scores_or_errors(page_of):
    groups = np.arange(4000) % 2
    page = page_of(
        audit(decisions=np.arange(4000) % 4 < 2, sensitive_features=groups, tolerance=0.1)
    )
    assert words(page, "verdict").startswith("Pass The target is met.")
    assert 'id="scores"' not in page and 'id="errors"' not in page
    assert len(words_in_plots(page)) == 1


def test_guessed_groups_say_what_they_suppose_beside_the_usual_figure(page_of):
    rng = np.random.default_rng(0)
    chances = rng.random(2000)
    scores = rng.normal(size=2000) - (rng.random(2000) < chances)
    table = pd.DataFrame({"a": chances, "b": 1 - chances})
    guessed = audit(scores=scores, threshold=0, group_probabilities=table)
    page = page_of(guessed)
    assert guessed.cautions and all(each in words(page, "cautions") for each in guessed.cautions)
    assert f"{guessed.groups['usual_approval_rate'].iloc[0]:.1%}" in words(page, "approvals")


def test_what_needs_rows_is_refused(found, page_of):
    with pytest.raises(TypeError, match="An audit holds no rows"):
        page_of(found, stability=2)


def test_it_loads_neither_tensorflow_nor_aif360(tmp_path):
    code = """
import sys
from aif360_influence import audit, write_report
write_report(audit(scores=range(40), threshold=20, sensitive_features=["a", "b"] * 20), "a.html")
print(sorted({"tensorflow", "keras", "aif360", "sklearn"} & set(sys.modules)))
"""
    assert run_python("-c", code, cwd=tmp_path) == "[]\n"
