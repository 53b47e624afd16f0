"""``audit`` of a file of scores or decisions, with no model."""

import json
import shlex
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from helpers import run_python

from aif360_influence import audit
from aif360_influence._cli.main import main
from aif360_influence._cli.options import OPTIONS

CUT = "--scores score --approve '>=35'"


def candidates(rows=1200):
    rng = np.random.default_rng(0)
    white = rng.beta(0.4, 0.4, rows).round(2)
    race = np.where(rng.random(rows) < white, "white", "black")
    score = (rng.normal(34, 8, rows) + 5 * (race == "white")).round(1)
    sex = rng.choice(["female", "male"], rows)
    columns = {"sex": sex, "race": race, "white": white, "black": (1 - white).round(2)}
    return pd.DataFrame({"id": np.arange(rows), **columns, "score": score})


TABLE = candidates()
HIRED = TABLE["score"] >= 35
RATES = HIRED.groupby(TABLE["race"]).mean()
GAP = RATES["white"] - RATES["black"]


@pytest.fixture
def audited(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)

    def run(options, table=TABLE, status=0, **layout):
        table.to_csv("in.csv", index=False, **layout)
        assert main(shlex.split(f"audit in.csv {options} --json")) == status
        out, error = capsys.readouterr()
        return error if status == 2 else json.loads(out)

    return run


def rate(found, group):
    return found["groups"][group]["selection_rate"]["value"]


@pytest.mark.parametrize(
    ("sign", "cut"),
    [
        (1, "--approve '>=35'"),
        (1, "--approve '>34.9'"),
        (1, "--approve 35..100"),
        (-1, "--approve '<=-35'"),
        (1, f"--approval-rate {HIRED.mean()}"),
        (-1, f"--approval-rate {HIRED.mean()} --lower-is-better"),
    ],
)
def test_scores_are_cut_whichever_end_is_good(audited, sign, cut):
    table = TABLE.assign(score=sign * TABLE["score"])
    found = audited(f"--scores score {cut} --protected race", table)
    assert [rate(found, f"race: {name}") for name in RATES.index] == pytest.approx(list(RATES))
    assert found["record"]["settings"]["higher_is_better"] == (sign == 1)


def test_a_range_of_rates_is_the_librarys(audited):
    found = audited("--scores score --approval-rate 0.2..0.8 --protected race")
    roles = {"scores": TABLE["score"], "sensitive_features": TABLE["race"]}
    assert found["distance"] == pytest.approx(audit(approval_rate=(0.2, 0.8), **roles).distance)


def test_a_rule_is_written_as_the_file_writes_numbers(audited):
    options = "--scores score --approve '>34,95' --protected race --sep ';' --decimal ,"
    assert audited(options, sep=";", decimal=",")["distance"] == pytest.approx(GAP)


def test_a_point_that_may_group_thousands_is_not_guessed(audited):
    table = TABLE.assign(score=[f"{30 * score:,.0f}".replace(",", ".") for score in TABLE["score"]])
    options = "--scores score --approve '>=1050' --protected race"
    assert "--thousands ." in audited(options, table, status=2)
    assert audited(f"{options} --thousands .", table)["distance"] == pytest.approx(GAP)


def test_the_report_opens_with_the_verdict_and_names_the_file(audited):
    audited(f"{CUT} --protected race --report page.html")
    page = Path("page.html").read_text("utf-8")
    assert "in.csv" in page and page.index("Fail") < page.index(f"{RATES['black']:.1%}")


def test_decisions_are_spelt_as_the_file_spells_them(audited):
    table = TABLE.assign(made=np.where(HIRED, np.where(TABLE.index % 2, "Hired", "Y"), "declined"))
    found = audited("--decisions made --approve hired --approve Y --protected race", table)
    assert found["distance"] == pytest.approx(GAP)
    assert "--approve" in audited("--decisions made --protected race", table, status=2)


def test_blank_scores_are_counted_and_stated(audited):
    table = TABLE.assign(score=TABLE["score"].astype(object))
    table.loc[:9, "score"] = [None] * 6 + ["NA"] * 3 + ["?"]
    found = audited(f"{CUT} --protected race", table)
    assert found["record"]["skipped_rows"] == 10
    assert "Rows with a blank score took no part: 10." in found["cautions"]


def test_a_refused_group_called_na_fails_unless_it_is_left_out(audited):
    region = np.where(TABLE.index % 3, np.where(TABLE.index % 2, "EU", "APAC"), "NA")
    table = TABLE.assign(region=region, score=TABLE["score"].where(region != "NA", 0))
    options = f"{CUT} --protected region --tolerance 0.2"
    assert rate(audited(options, table, status=3), "region: NA") == 0
    for naming in ("NA", "Region=NA"):
        assert audited(f"{options} --leave-out {naming}", table)["left_out"] == ["region: NA"]


@pytest.mark.parametrize(
    ("options", "arguments"),
    [
        (
            "--protected race --protected sex --combine each",
            {"sensitive_features": TABLE[["race", "sex"]], "combine": "each"},
        ),
        (
            "--group-probabilities white,black --privileged white",
            {"group_probabilities": TABLE[["white", "black"]], "privileged": "white"},
        ),
        (
            "--protected known --group-probabilities estimate",
            {"sensitive_features": TABLE["race"][TABLE.index % 3 > 0].reindex(TABLE.index)}
            | {"group_probabilities": "estimate"},
        ),
        (
            "--protected race --subject person",
            {"sensitive_features": TABLE["race"], "subjects": TABLE["score"] // 2},
        ),
    ],
)
def test_groups_and_subjects_are_the_librarys(audited, options, arguments):
    table = TABLE.assign(known=TABLE["race"].where(TABLE.index % 3 > 0), person=TABLE["score"] // 2)
    found = audited(f"{CUT} {options}", table)["measures"]["statistical_parity"]
    expected = audit(scores=TABLE["score"], threshold=35, seed=0, **arguments).measures
    assert found == pytest.approx(expected.loc["statistical_parity"].to_dict())


def test_accurate_decisions_draw_no_advice_about_a_model(tmp_path, capsys):
    table = TABLE.assign(made=HIRED, good=HIRED, race=TABLE["race"].mask(TABLE.index < 50))
    table.to_csv(path := tmp_path / "in.csv", index=False)
    options = "--decisions made --label good --favorable true --protected race -q"
    assert main(["audit", str(path), *options.split()]) == 0
    out, error = capsys.readouterr()
    assert error == "" and "train" not in out and "100.0%" in out


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--scores score", "one of --approve"),
        ("--scores score --approve 35", "Give a threshold"),
        ("--scores score --approve '>=0.35'", "which run from"),
        ("--scores sex --approve '>=35'", "--decisions instead"),
        ("--scores score --approval-rate 70", "--approval-rate 70.0 is out of range"),
        ("--scores score --approval-rate 0.9..0.1", "is reversed"),
        (f"{CUT} --target equal_opportunity", "--label"),
        (f"{CUT} --model trees", "Give one of --model"),
        (f"{CUT} --leave-out asian", "--leave-out names 'asian'"),
        ("--model trees", "Add --label"),
        (f"{CUT} --sheet 2024", "--sheet has no meaning for 'in.csv'"),
        (f"{CUT} --fitted-favorable 1", "--fitted-favorable is for --fitted"),
        (f"{CUT} --lower-is-better", "Leave out --lower-is-better"),
    ],
)
def test_a_mistake_names_its_remedy(audited, options, message):
    assert message in audited(f"{options} --protected race", status=2)


def test_one_command_prints_propublicas_error_rates(data_dir, capsys):
    options = "--scores decile_score --approve <5 --label two_year_recid --favorable 0"
    path = Path(data_dir, "compas-scores-two-years.csv")
    assert main(["audit", str(path), *options.split(), "--protected", "race"]) == 0
    errors = capsys.readouterr().out.split("refused despite a favourable label")[1]
    for race, figures in ("African-American", "44.85% 27.99%"), ("Caucasian", "23.45% 47.72%"):
        words = next(line for line in errors.splitlines() if race in line).split()
        assert [word for word in words if word in figures.split()] == figures.split()


def test_a_row_of_totals_and_a_stray_full_stop_change_nothing(audited):
    table = TABLE.assign(race=TABLE["race"] + np.where(TABLE.index % 50, "", "."))
    table.loc[len(table), ["race", "score"]] = "Summe", TABLE["score"].sum().round(1)
    options = "--scores score --approval-rate 0.5 --protected race"
    found, clean = audited(options, table), audited(options)
    assert all(found[part] == clean[part] for part in ("groups", "measures", "cautions"))


def test_a_long_decimal_that_equals_the_threshold_is_approved(audited):
    cut = 0.1 + 0.2
    table = pd.DataFrame({"race": ["a", "b"] * 4000, "score": [cut, 0.9, 0.1, 0.1] * 2000})
    assert audited(f"--scores score --approve '>={cut!r}' --protected race", table)["distance"] == 0


def test_every_option_that_takes_one_value_is_refused_twice(capsys):
    for option in OPTIONS:
        if "action" not in option.details:
            given = [option.flag, next(iter(option.details.get("choices", "1")))]
            with pytest.raises(SystemExit, match="2"):
                main([option.commands[0], "in.csv", *given, *given])
            assert "is given twice" in capsys.readouterr().err, option.flag


def test_scores_need_no_library_of_models(tmp_path):
    TABLE.to_csv(tmp_path / "in.csv", index=False)
    arguments = shlex.split(f"audit in.csv {CUT} --protected race")
    code = (
        f"import sys; from aif360_influence._cli.main import main; print(main({arguments}), "
        "{'tensorflow', 'keras', 'aif360', 'sklearn', 'scipy.stats'} & set(sys.modules))"
    )
    assert run_python("-c", code, cwd=tmp_path).endswith("0 set()\n")


@pytest.mark.parametrize("name", ["c{}", "district {}"])
def test_groups_with_a_number_in_their_names_are_no_amounts(name, audited):
    table = TABLE.assign(area=np.resize(["a", "b", *map(name.format, range(40))], len(TABLE)))
    assert len(audited(f"{CUT} --protected area", table)["groups"]) == 42


def test_a_control_with_many_fractions_is_refused_as_in_python(tmp_path, capsys):
    TABLE.to_csv(path := tmp_path / "in.csv", index=False)
    arguments = ["audit", str(path), *shlex.split(f"{CUT} --protected sex --control white")]
    assert main(arguments) == 2 and "Give a column of bands" in capsys.readouterr().err
    assert main([*arguments, "--categorical", "white"]) == 0


def test_favorable_beside_decisions_points_to_approve(audited):
    table = TABLE.assign(hired=np.where(HIRED, "yes", "no"))
    assert "--approve" in audited("--decisions hired --favorable yes --protected race", table, 2)
