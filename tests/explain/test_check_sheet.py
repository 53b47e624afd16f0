"""The sheet of rows to check, and its way back."""

import numpy as np
import pandas as pd
import pytest
from planted import mend, planted

from aif360_influence import repair

pytestmark = pytest.mark.filterwarnings("ignore::aif360_influence.exceptions.RepairWarning")
DATA = planted("pocket", rows=3000)


@pytest.fixture(scope="module")
def unchecked():
    return mend(DATA)


def filled(result, path, count, edit=lambda sheet: sheet):
    """Draw a sheet, and write the true labels in it."""
    result.write_sheet(path, check=count)
    is_csv = path.suffix == ".csv"
    sheet = (pd.read_csv if is_csv else pd.read_excel)(path)
    sheet = edit(sheet.assign(**{"true label": DATA.truth[sheet["row"]]}))
    (sheet.to_csv if is_csv else sheet.to_excel)(path, index=False)
    return sheet


def test_drawn_rows_find_more_errors_and_stand_for_all(unchecked, tmp_path):
    sheet = filled(unchecked, tmp_path / "check.csv", 600)
    assert sheet["row"].nunique() == 600
    # A row's chance would give its recorded label away.
    assert not {"label", "chance"} & set(sheet)
    assert sheet["check"].str.split("-").str[1].is_unique
    assert DATA.wrong[sheet["row"]].mean() > 2 * DATA.wrong.mean()
    result = unchecked.review(sheet=tmp_path / "check.csv")
    assert np.array_equal(result.rows["label"][sheet["row"]], sheet["true label"])
    found = result.findings["errors"].loc[("group: b", "unfavourable")]
    true = DATA.wrong[DATA.low & (DATA.y == 0)].mean()
    assert found.rate_low < true < found.rate_high < found.wrong / found.checked
    accuracy = result.measures.loc["accuracy"]
    assert accuracy.after_low < result.model.score(DATA.X, DATA.truth) < accuracy.after_high
    with pytest.raises(ValueError, match="holds 600 answer"):
        unchecked.write_sheet(tmp_path / "check.csv", check=600)


def test_a_second_sheet_adds_to_one_that_was_half_filled(unchecked, tmp_path):
    def half(sheet):
        return sheet.assign(**{"true label": sheet["true label"][:200]}).sort_values("row")

    first = filled(unchecked, tmp_path / "first.xlsx", 400, half).dropna()
    once = unchecked.review(sheet=tmp_path / "first.xlsx")
    second = filled(once, tmp_path / "second.csv", 500)
    assert not set(first["row"]) & set(second["row"])
    twice = once.review(sheet=tmp_path / "second.csv")
    before, after = (each.findings["errors"].iloc[2] for each in (once, twice))
    assert twice.findings["errors"]["checked"].sum() == 700
    assert after.rate_low < DATA.wrong[DATA.low & (DATA.y == 0)].mean() < after.rate_high
    assert after.rate_high - after.rate_low < 0.7 * (before.rate_high - before.rate_low)
    with pytest.raises(ValueError, match="did not draw"):
        once.review(sheet=tmp_path / "first.xlsx")


@pytest.mark.parametrize(
    ("edit", "words"),
    [
        (
            lambda sheet: sheet.assign(**{"true label": "confirm"}),
            "'confirm', in row .* not a label",
        ),
        (lambda sheet: sheet.assign(**{"true label": ""}), "nothing under 'true label'"),
        (lambda sheet: sheet.head(12), "12 checked row.* too few"),
        (lambda sheet: pd.concat([sheet, sheet.head(1)]), "twice"),
        (lambda sheet: sheet.assign(check=sheet["check"].str.replace("c", "c1", n=1)), "not draw"),
        (lambda sheet: sheet.drop(columns="check"), "needs the columns"),
    ],
)
def test_a_spoilt_sheet_is_refused(unchecked, tmp_path, edit, words):
    filled(unchecked, tmp_path / "check.csv", 50, edit)
    with pytest.raises(ValueError, match=words):
        unchecked.review(sheet=tmp_path / "check.csv")


def test_what_can_be_drawn(unchecked, tmp_path):
    assert filled(unchecked, tmp_path / "all.csv", 3000)["row"].nunique() == 3000
    for count in (29, 3001):
        with pytest.raises(ValueError, match=f"check={count} is out of range"):
            unchecked.write_sheet(tmp_path / "check.csv", check=count)
    options = {"sensitive_features": DATA.group, "model": unchecked.model, "tolerance": 0.9}
    with pytest.raises(ValueError, match="target='label_bias'"):
        repair(DATA.X, DATA.y, **options).write_sheet(tmp_path / "check.csv", check=50)
