"""The notes on label bias claim no more than the test shows."""

import pandas as pd
import pytest

from aif360_influence._search.labels.diagnosis import of_effects


@pytest.mark.parametrize(
    ("effect", "groups", "claimed"), [(0.022, 1, False), (0.028, 1, True), (0.028, 4, False)]
)
def test_the_opposite_needs_as_much_evidence_as_the_bias(effect, groups, claimed):
    interval = {"effect": effect, "effect_low": effect - 0.0196, "effect_high": effect + 0.0196}
    effects = pd.DataFrame([interval | {"p_value": 1, "evidence": False, "e_value": 1}] * groups)
    assert ("opposite" in " ".join(of_effects(effects, "'a'", False))) == claimed
