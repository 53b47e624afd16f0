import json
import pickle
import pickletools

import numpy as np
import pandas as pd
import pytest
from helpers import TESTS, as_dataset, biased_dataset, run_python

from aif360_influence import InfluencePruner

FIXTURES = TESTS / "fixtures"


def test_a_new_process_chooses_the_same_rows_and_a_pickle_predicts_the_same(fitted, tmp_path):
    (tmp_path / "pruner.pkl").write_bytes(pickle.dumps(fitted))
    code = f"""
import json, pickle, helpers, aif360_influence
data = helpers.biased_dataset()
loaded = pickle.load(open({str(tmp_path / "pruner.pkl")!r}, "rb"))
again = aif360_influence.InfluencePruner(seed=0).fit(data)
print(json.dumps([loaded.predict(data).scores.tolist(), again.kept_indices_.tolist()]))
"""
    scores, kept = json.loads(run_python("-c", code))
    assert scores == fitted.predict(biased_dataset()).scores.tolist()
    assert kept == fitted.kept_indices_.tolist()


def test_a_pickle_names_only_public_classes_and_arrays(fitted):
    listing = pickletools.genops(pickle.dumps(fitted, protocol=3))
    modules = {argument.split()[0] for code, argument, _ in listing if code.name == "GLOBAL"}
    assert {name for name in modules if not name.startswith("numpy")} == {"aif360_influence"}


def test_an_unfitted_pruner_pickles_and_a_later_format_is_refused(fitted):
    assert pickle.loads(pickle.dumps(InfluencePruner(max_removed=0.1))).max_removed == 0.1
    with pytest.raises(ValueError, match=r"format 99.*Upgrade"):
        InfluencePruner().__setstate__(fitted.__getstate__() | {"format": 99})


@pytest.mark.parametrize("name", ["mlp", "keras"])
def test_a_pruner_stored_in_format_1_still_opens_whole(name):
    """Never regenerate these files: they stand for what users have saved."""
    pruner = pickle.loads((FIXTURES / f"pruner-format-1-{name}.pkl").read_bytes())
    stored = pd.read_csv(
        FIXTURES / "pruner-format-1.csv", converters=dict.fromkeys(range(7), float)
    )
    dataset, kept = as_dataset(stored.iloc[:, :7]), stored[f"{name}_kept"]
    np.testing.assert_allclose(
        pruner.predict(dataset).scores[:, 0], stored[f"{name}_score"], atol=1e-5
    )
    assert pruner.transform(dataset).instance_names == list(map(str, np.flatnonzero(kept)))
    assert len(pruner.removed_rows()) == pruner.removal_summary()["removed"].sum() == (~kept).sum()
    assert pruner.history_.query("chosen")["removed_rows"].item() == (~kept).sum()
    assert len(pruner.scores_) == len(pruner.full_model_.predict(dataset.features)) == len(kept)
    assert pruner.seed == 0 and pruner.stop_reason_
