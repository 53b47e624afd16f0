"""The notes on label bias explain figures that seem to disagree."""

import numpy as np
import pytest

from aif360_influence._search.labels.audit import Finding
from aif360_influence._search.labels.sides import Sides
from aif360_influence._search.labels.wording import verdicts

SIDES = Sides(np.array([]), np.array([]), np.array([]), False, "'a'")


def note(*, groups=1, **found):
    return next(verdicts({f"b{k}": Finding(**found) for k in range(groups)}, SIDES))


@pytest.mark.parametrize(
    ("errors", "groups", "claimed"), [(2.2, 1, False), (2.8, 1, True), (2.8, 4, False)]
)
def test_the_opposite_needs_as_much_evidence_as_the_bias(errors, groups, claimed):
    said = note(groups=groups, rows=500, shortfall=-errors / 100, shortfall_error=0.01, p_value=1)
    assert ("opposite" in said) == claimed


@pytest.mark.parametrize(("wrong", "explained"), [(27, True), (45, False), (80, True)])
def test_a_count_far_from_what_the_effect_implies_is_explained(wrong, explained):
    found = {"rows": 266, "shortfall": 0.186, "shortfall_error": 0.04, "p_value": 0.0001}
    said = note(**found, wrong=wrong, wrong_interval=(5, 90))
    assert ("alone would imply 49" in said) == explained
    assert ("towards zero" in said) == (wrong == 27)
