"""What a result says after a review, and what a picked point does."""

import pandas as pd
import pytest
from pockets import loans, pipeline

from aif360_influence import Repair, repair, write_report
from aif360_influence.exceptions import RepairWarning

pytestmark = pytest.mark.filterwarnings("ignore::aif360_influence.exceptions.InfluenceWarning")
X, Y, SEX, _ = loans(1200, pocket=("debt", "tenure"), lead=0.5)


def run(target, **options):
    usual = {"model": pipeline(), "action": "relabel", "privileged": "male", "seed": 0}
    return repair(X.assign(sex=SEX), Y, sensitive_features="sex", target=target, **usual | options)


@pytest.fixture(scope="module", params=["statistical_parity", "flips", "label_bias"])
def result(request):
    return run(request.param)


@pytest.fixture(scope="module")
def labels():
    return run("label_bias")


def test_before_is_without_the_confirmed_edits(result, tmp_path):
    again = result.review(confirm=result.rows["changed"])
    columns = ["changed", "distance", "accuracy", "selection_rate"]
    for table in (Repair.trade_off, lambda each: each.history):
        assert table(again)[columns].iloc[0].equals(table(result)[columns].iloc[0])
    assert not again.at(0).rows["changed"].any()
    assert "nothing was changed" not in repr(again)
    write_report(again, tmp_path / "report.html")
    assert "no nearer" not in (tmp_path / "report.html").read_text("utf-8")


def test_a_picked_point_is_rerun_and_reviewed_at_its_own_size(result, tmp_path):
    sizes = result.trade_off()["changed"]
    halfway = sizes.index[sizes <= result.rows["changed"].mean() / 2][-1]
    result.at(int(halfway)).save(tmp_path / "point.pkl")
    point = Repair.load(tmp_path / "point.pkl")
    changed = point.rows["changed"]
    assert 3 < changed.sum() < 0.7 * result.rows["changed"].sum()
    assert point.stability(2).sum() == pytest.approx(changed.sum(), rel=0.3)
    assert point.review(confirm=changed).rows["changed"].equals(changed)
    reject = changed & (changed.cumsum() <= 3)
    again = point.review(reject=reject).rows["changed"]
    assert again.sum() == pytest.approx(changed.sum(), rel=0.3)
    assert not again[reject].any()
    assert not result.at(0).stability(1).any()


def test_a_picked_tolerance_holds_after_a_review():
    point = run("statistical_parity").at(tolerance=0.15)
    again = point.review(reject=point.rows["changed"] & (X["age"] < 40))
    assert (again.tolerance, again.reached) == (0.15, True)
    assert again.measures.loc["statistical_parity", "after"] <= 0.15


def test_label_bias_has_no_tolerance_to_pick_by(labels):
    with pytest.raises(ValueError, match="has no tolerance"):
        labels.at(tolerance=0.9)


def test_rejected_labels_are_settled_and_no_miss(labels):
    changed, young = labels.rows["changed"], X["age"] < 45
    again = labels.review(reject=young).review()
    assert again.rows["changed"].equals(changed & ~young)
    assert (again.stop_reason, again.reached) == ("mended", True)
    nothing = again.review(reject=changed)
    assert (nothing.stop_reason, nothing.reached) == ("all_rejected", True)
    assert not run("label_bias", editable=~young).review(reject=X["age"] > 70).reached


def test_confirming_an_unchanged_row_is_warned_of(labels):
    with pytest.warns(RepairWarning, match=f"^{(~labels.rows['changed']).sum():,} confirmed row"):
        assert labels.review(confirm=X["age"] > 0).rows.equals(labels.rows)


@pytest.mark.parametrize("suffix", ["csv", "xlsx"])
def test_only_a_sheet_without_verdicts_is_replaced(labels, tmp_path, suffix):
    path = tmp_path / f"edits.{suffix}"
    with pytest.warns(RepairWarning, match="no edit to review"):
        labels.at(0).write_sheet(path)
    assert labels.review(sheet=path).rows.equals(labels.rows)
    labels.write_sheet(path)
    labels.write_sheet(path)
    sheet = (pd.read_csv if suffix == "csv" else pd.read_excel)(path).assign(verdict="reject")
    for filled, words in (
        (sheet, f"holds {len(sheet)} answer"),
        (sheet.rename(columns={"verdict": "ruling"}), "may hold verdicts"),
    ):
        (filled.to_csv if suffix == "csv" else filled.to_excel)(path, index=False)
        content = path.read_bytes()
        with pytest.raises(ValueError, match=words):
            labels.write_sheet(path)
        assert path.read_bytes() == content
