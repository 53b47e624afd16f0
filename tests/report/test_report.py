import base64
import html
import re
import shutil
from xml.etree import ElementTree

import numpy as np
import pytest
from helpers import as_dataset, biased_dataset, biased_frame, loans_table
from matplotlib.figure import Figure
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

pytestmark = pytest.mark.filterwarnings("ignore::aif360_influence.exceptions.InfluenceWarning")
MARKUP = "<script>document.title='ran'</script>"
FORMULA = "$\\oops{$ <b>\x01"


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


@pytest.fixture
def page_of(tmp_path):
    def written(*source, **options):
        write_report(*source, tmp_path / "report.html", **options)
        return (tmp_path / "report.html").read_text(encoding="utf-8")

    return written


def words(page, section=None):
    """The text of the page, or of the element with this id."""
    if section:
        page = re.search(rf'<(\w+)[^>]* id="{section}".*?>(.*?)</\1>', page, re.DOTALL)[2]
    return " ".join(html.unescape(re.sub(r"<[^>]+>", " ", page)).split())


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
    assert [source[:5] for source in sources] == ["data:"] * 4
    picture = ElementTree.fromstring(base64.b64decode(sources[0].split(",")[1]))
    assert r"$\oops{$ <b>" in "".join(picture.itertext())
    assert len(removed_ids) and all(name in page for name in removed_ids)
    for statement in ("not a proven unfair decision", "Proxies are not covered"):
        assert statement in page


@pytest.mark.parametrize("width", [1200, 375])
def test_in_a_browser(report, width):
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if not chromium:
        pytest.skip("Chromium is not installed")
    from playwright.sync_api import sync_playwright

    path, removed_ids = report
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium)
        page, problems = browser.new_page(viewport={"width": width, "height": 800}), []
        page.on("console", lambda message: problems.append(message.text))
        page.goto(path.as_uri())
        assert page.title() == MARKUP and not problems
        assert page.evaluate("document.documentElement.scrollWidth") <= width
        assert page.evaluate("[...document.images].map(i => i.naturalWidth > 0)") == [True] * 4
        assert page.locator("#changed tbody tr").count() == len(removed_ids)
        assert page.locator("#measures td").count() == 16
        browser.close()


def test_the_figures_and_their_intervals_are_the_results_own(parity, page_of):
    page = page_of(parity)
    pattern = "{:.1%} {:.1%} to {:.1%} {:.1%} {:.1%} to {:.1%}"
    for name in ("statistical_parity", "equal_opportunity", "accuracy"):
        assert pattern.format(*parity.measures.loc[name]) in words(page, "measures")
    for group, row in parity.groups.iterrows():
        rates = pattern.format(*parity.group_measures.loc[group, "true_positive_rate"])
        assert f"True positive rate {rates}" in words(page, "groups")
        assert f"{group} {row['rows']} {row['gained']:.1%} {row['lost']:.1%}" in words(page)
    assert all(rule in words(page, "edits") for rule in parity.rules()["rule"])
    assert parity.record["sha256"] in page and parity.record["date"] in page
    assert words(page, "measures").startswith("Before and after rehearsal")
    assert words(page, "edits").startswith("What was changed delivered edits")


def test_stability_and_one_person_are_shown_on_request(parity, page_of):
    person = with_proxy().drop(columns=["granted", "sex"]).iloc[[0]]
    page, shares = page_of(parity, stability=1, person=person), parity.stability(1)
    again = (shares[parity.rows["changed"]] == 1).sum()
    assert f"every rerun {again} " in words(page, "stability")
    assert f"{parity.explain(person).decisions['chance_after'].item():.1%}" in words(page, "person")


def test_a_wide_gap_is_not_hidden_under_a_headline_about_flips(page_of):
    result = repaired(with_proxy(), blind=False, target="flips", action="relabel")
    page, gap = page_of(result), result.measures.loc["statistical_parity", "after"]
    assert words(page, "headline").startswith("Repair for flips:")
    assert f"still differ between the groups, by {100 * gap:.1f} points" in words(page, "cautions")


def test_a_long_list_of_rows_is_cut_short_in_print(parity, page_of):
    page, changed = page_of(parity), parity.rows["changed"].sum()
    assert page.count('<tr class="screen-only">') == changed - 200 > 0
    assert "On paper the list ends after 200 rows" in words(page, "rows")


def test_a_missed_target_leads_the_page(page_of):
    result = repaired(with_proxy(), target="equalized_odds", action="remove", max_changed=0.005)
    assert words(page_of(result), "status") == "Target missed"


def test_probabilities_stand_beside_their_supposition(page_of):
    result = repaired(target="label_bias", action="relabel")
    page = page_of(result)
    assert result.notes[0] in words(page, "cautions") and result.notes[0] in words(page, "rows")
    assert f"{result.rows['score'].max():.1%}" in words(page, "rows")
    assert "tolerance" not in words(page)


@pytest.mark.parametrize(("reference", "trusted"), [("privileged", 1), ("unprivileged", 0)])
def test_label_bias_leads_with_its_own_figures_and_names_who_is_trusted(
    page_of, reference, trusted
):
    result = repaired(target="label_bias", action="relabel", reference=reference)
    page, found = page_of(result), result.findings["effects"].iloc[0]
    before, after = result.measures.loc["selection_rate", ["before", "after"]]
    top = words(page[page.index('id="leading"') : page.index('id="cautions"')]).replace("−", "-")
    for text in top, repr(result):
        assert f"{100 * found.effect:+.1f} points" in text and f"about {found.wrong:,.0f}" in text
        assert f"like rows in 'sex: {trusted}'" in text
        assert re.search(rf"pproval rate (went from )?{before:.1%} (to|→) {after:.1%}", text)
        assert "gap" not in text and "ccuracy" not in text
    assert "further apart" not in page
    assert "reference" not in words(page[page.index("<main>") : page.index('id="record"')])


def test_a_model_that_decides_alike_for_everyone_is_not_passed_off_as_fair(page_of):
    page = page_of(repaired(model=DummyClassifier(), action="remove"))
    assert "do not show that the data is fair" in words(page, "cautions")


def test_a_group_of_one_row_gets_a_report_that_claims_no_gap(page_of):
    dataset = as_dataset(biased_frame(60).assign(sex=1.0 * (np.arange(60) > 0)))
    page = page_of(InfluencePruner(seed=0).fit(dataset), dataset)
    assert "Widest gap in approval rates n/a too few rows to measure" in words(page)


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


def test_plots_show_a_repairs_figures(parity):
    curve = plot_trade_off(parity, Figure().add_subplot()).lines[0]
    np.testing.assert_array_equal(curve.get_xydata(), parity.trade_off()[["distance", "accuracy"]])
    widths = [bar.get_width() for bar in plot_removed(parity, Figure().add_subplot()).patches]
    changes = parity.changes
    np.testing.assert_allclose(widths, changes["weight_after"] / changes["weight_before"] - 1)
