import base64
import re
import shutil

import numpy as np
import pytest
from helpers import as_dataset, biased_dataset, biased_frame, loans_table
from matplotlib.figure import Figure

from aif360_influence import (
    InfluencePruner,
    from_dataframe,
    plot_removed,
    plot_search,
    write_report,
)
from aif360_influence._report import held_out

pytestmark = pytest.mark.filterwarnings("ignore:The cell")
MARKUP = "<script>document.title='ran'</script>"
FORMULA = r"$\oops{$ <b>"


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    table = loans_table(400).replace({"cook": MARKUP, "female": FORMULA})
    table = table.rename(columns={"debt": "{{ 7 * 7 }}<img src=x>"})
    roles = {"label": "deny", "favorable": "no", "protected": "sex", "privileged": "male"}
    dataset = from_dataframe(table, ignore="id", **roles)
    pruner, path = (
        InfluencePruner(seed=0).fit(dataset),
        tmp_path_factory.mktemp("r") / "report.html",
    )
    write_report(pruner, dataset, path, title=MARKUP, table=table)
    return path, table["id"][pruner.removed_indices_]


def test_it_is_self_contained_and_users_text_stays_text(report):
    path, removed_ids = report
    page = path.read_text(encoding="utf-8")
    assert "<script" not in page and "{{ 7 * 7 }}&lt;img src=x&gt;" in page
    sources = re.findall(r'(?:src|href)="([^"]*)"', page)
    assert [source[:5] for source in sources] == ["data:", "data:"]
    assert r"$\oops{$ &lt;b&gt;" in base64.b64decode(sources[0].split(",")[1]).decode()
    assert all(name in page for name in removed_ids)
    for statement in ("not a proven unfair decision", "Proxies are not covered", "at random"):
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
        assert page.evaluate("[...document.images].map(i => i.naturalWidth > 0)") == [True, True]
        assert page.locator("#removed tbody tr").count() == len(removed_ids)
        assert page.locator("#measures td").count() == 20
        browser.close()


def test_held_out_rows_play_no_part_in_the_second_fit(fitted, biased, monkeypatch):
    trials, tests, measure = [], [], held_out.measure

    def spy(classifier, trial, test, *rest):
        trials.append(trial), tests.append(test)
        return measure(classifier, trial, test, *rest)

    monkeypatch.setattr(held_out, "measure", spy)
    check = held_out.held_out(fitted, biased)
    assert (check.train_rows, check.test_rows) == (320, 80)
    assert not np.isin(tests[0].features[:, 1], trials[0].train.features[:, 1]).any()
    assert check.measures["after"]["uniform:sex"].high < check.measures["random"]["uniform:sex"].low
    assert all(e.low <= e.value <= e.high for row in check.measures.values() for e in row.values())


def test_a_group_too_small_to_split_gets_a_report_that_says_so(tmp_path):
    dataset = as_dataset(biased_frame(60).assign(sex=1.0 * (np.arange(60) > 0)))
    write_report(InfluencePruner(seed=0).fit(dataset), dataset, tmp_path / "report.html")
    assert "could not be measured" in (tmp_path / "report.html").read_text(encoding="utf-8")


def test_other_rows_than_the_fitted_ones_are_refused(fitted, tmp_path):
    with pytest.raises(ValueError, match="Give the dataset that went into fit"):
        write_report(fitted, fitted.transform(biased_dataset()), tmp_path / "report.html")


def test_plots_show_the_pruners_figures(fitted):
    curve = plot_search(fitted, Figure().add_subplot()).lines[0]
    np.testing.assert_array_equal(curve.get_xydata(), fitted.history_[["removed", "observed"]])
    bars = plot_removed(fitted).patches
    assert sorted(bar.get_width() for bar in bars) == sorted(fitted.removal_summary()["share"])


def page_for(dataset, folder):
    write_report(InfluencePruner(seed=0).fit(dataset), dataset, folder / "report.html")
    return (folder / "report.html").read_text(encoding="utf-8")


def test_each_protected_attribute_gets_its_own_figures_and_cells(tmp_path):
    frame = biased_frame(600, bias=2).assign(town=np.arange(600) % 2.0)
    page = page_for(as_dataset(frame, ("town", "sex")), tmp_path)
    before = dict(re.findall(r"Treated differently by “(\w+)”<strong>([\d.]+)%", page))
    assert float(before["sex"]) > 20 > 8 > float(before["town"])
    assert re.search(r'<tr class="heavy">\s*<td>sex: ', page)


def test_a_model_that_decides_alike_for_everyone_is_not_passed_off_as_fair(tmp_path):
    frame = biased_frame().assign(granted=1.0 * (np.arange(400) % 12 > 0))
    assert "do not show that the data is fair" in page_for(as_dataset(frame), tmp_path)


def test_a_table_whose_index_names_other_rows_is_refused(fitted, biased, tmp_path):
    shuffled = biased_frame().sort_values("income").reset_index(drop=True)
    with pytest.raises(ValueError, match="column 'granted' disagrees"):
        write_report(fitted, biased, tmp_path / "report.html", table=shuffled)
