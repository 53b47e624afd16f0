"""For disparate impact, a ratio that is given in place of the tolerance is refused."""

import shlex

import numpy as np
import pytest
from helpers import MEN, TESTS, WOMEN, biased_dataset
from pockets import loans, pipeline

from aif360_influence import InfluenceRepairer, RepairedClassifier, audit, repair
from aif360_influence._cli.main import main

X, Y, SEX, _ = loans(1000, lead=0.8)
RATIO = {"target": "disparate_impact"}
REFUSAL = r"tolerance of 0\.8 would accept a ratio as low as 0\.2.*four-fifths rule is .* 0\.2\."


def audit_of_ratio(**options):
    """Of decisions whose ratio is 0.63."""
    group = np.repeat(["a", "b"], 500)
    approved = np.tile(np.arange(500), 2) < np.where(group == "a", 400, 252)
    return audit(X, Y, sensitive_features=group, decisions=approved, **options)


def test_only_a_ratio_has_the_bound():
    assert audit_of_ratio(**RATIO).distance == pytest.approx(0.37)
    assert not audit_of_ratio(**RATIO, tolerance=0.2).passed
    assert audit_of_ratio(**RATIO, tolerance=0.49).passed
    assert audit_of_ratio(target="statistical_parity", tolerance=0.8).passed
    with pytest.raises(ValueError, match=r"tolerance of 0\.5 "):
        audit_of_ratio(**RATIO, tolerance=0.5)


@pytest.mark.parametrize(
    "face",
    [
        audit_of_ratio,
        lambda **options: repair(X, Y, sensitive_features=SEX, model=pipeline(), **options),
        lambda **options: RepairedClassifier(pipeline(), **options).fit(
            X, Y, sensitive_features=SEX
        ),
        lambda **options: InfluenceRepairer(WOMEN, MEN, **options).fit(biased_dataset()),
    ],
)
def test_every_face_refuses(face):
    with pytest.raises(ValueError, match=REFUSAL):
        face(**RATIO, tolerance=0.8)


@pytest.mark.filterwarnings("ignore::aif360_influence.exceptions.InfluenceWarning")
def test_a_point_of_the_trade_off_refuses():
    result = repair(X, Y, sensitive_features=SEX, model=pipeline(), **RATIO, seed=0)
    with pytest.raises(ValueError, match=REFUSAL):
        result.at(tolerance=0.8)


@pytest.mark.parametrize("command", ["audit", "repair"])
def test_the_command_refuses(command, capsys):
    options = "--label deny --favorable no --protected sex --ignore id --model logistic"
    options += " --target disparate_impact --tolerance 0.8"
    assert main([command, str(TESTS.parent / "docs" / "loans.csv"), *shlex.split(options)]) == 2
    assert "tolerance of 0.8 would accept a ratio as low as 0.2" in capsys.readouterr().err
