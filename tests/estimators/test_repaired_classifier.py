import warnings

import numpy as np
import pandas as pd
import pytest
import sklearn
from scipy.sparse import issparse
from scipy.special import expit
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, cross_validate
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import LinearSVC
from sklearn.utils.estimator_checks import check_estimator

from aif360_influence import RepairedClassifier, repair
from aif360_influence.exceptions import RepairWarning

rng = np.random.default_rng(0)
group = rng.integers(2, size=1500)
X = pd.DataFrame({"merit": rng.normal(size=1500), "area": group + rng.normal(0, 0.5, 1500)})
y = 1 * (rng.random(1500) < expit(2 * X["merit"] + 1.5 * (group - 0.5)))


def gap(model, rows=X, _=None):
    return np.ptp(pd.Series(model.predict(rows)).groupby(group[rows.index]).mean().to_numpy())


def classifier(**options):
    return RepairedClassifier(LogisticRegression(), seed=0, **options)


class WithGroups(RepairedClassifier):
    """scikit-learn's checks give no groups. These follow the first column, so there is a gap."""

    repairs = 0

    def fit(self, X, y):
        try:
            first = np.asarray(X.toarray() if issparse(X) else X, float)[:, 0]
            groups = first.argsort().argsort() >= len(first) / 2
        except (TypeError, ValueError, IndexError):
            groups = np.arange(len(np.asarray(X))) % 2
        super().fit(X, y, sensitive_features=groups)
        WithGroups.repairs += self.result_.rows["changed"].any()
        return self


def test_estimator_checks_pass_through_real_repairs():
    expected = {
        "check_classifiers_classes": "text labels need `favorable`",
        "check_complex_data": "refused in other words",
        "check_estimators_empty_data_messages": "refused in other words",
    }
    with warnings.catch_warnings(action="ignore"):
        # The checks ask for an accuracy that a whole repair of so wide a gap would cost.
        light = WithGroups(LogisticRegression(), max_changed=0.1, seed=0)
        check_estimator(light, expected_failed_checks=expected)
    assert WithGroups.repairs >= 5


@pytest.mark.parametrize("action", ["remove", "relabel", "reweight"])
def test_it_is_the_model_that_repair_gives(action):
    fitted = classifier(action=action).fit(X, y, sensitive_features=group)
    result = repair(X, y, sensitive_features=group, model=fitted.estimator, action=action, seed=0)
    pd.testing.assert_frame_equal(fitted.result_.rows, result.rows)
    np.testing.assert_array_equal(fitted.predict_proba(X), result.model.predict_proba(X))
    assert type(fitted.estimator_) is LogisticRegression and not hasattr(fitted.estimator, "coef_")
    assert list(fitted.feature_names_in_) == ["merit", "area"]
    assert gap(fitted) < gap(result.full_model) / 4


@pytest.mark.parametrize("routing", [False, True])
def test_cross_validation_repairs_each_training_fold(routing):
    with sklearn.config_context(enable_metadata_routing=routing):
        given = {"params": {"sensitive_features": group}, "return_estimator": True}
        runs = cross_validate(classifier(), X, y, cv=2, scoring=gap, error_score="raise", **given)
    assert [len(each.result_.rows) for each in runs["estimator"]] == [750, 750]
    assert runs["test_score"].mean() < gap(LogisticRegression().fit(X, y)) / 2


def test_a_grid_search_of_a_pipeline_routes_the_groups_and_the_editable_rows():
    grid = {
        "repairedclassifier__max_changed": [0, 0.3],
        "repairedclassifier__estimator__tol": [1e-3],
    }
    with sklearn.config_context(enable_metadata_routing=True):
        pipeline = make_pipeline(
            StandardScaler(), classifier(approval_rate=0.5).set_fit_request(editable=True)
        )
        search = GridSearchCV(pipeline, grid, cv=2, scoring=lambda *given: -gap(*given))
        with pytest.warns(RepairWarning):
            search.fit(X, y, sensitive_features=group, editable=group == 0)
    best = search.best_estimator_[-1]
    assert (best.max_changed, best.estimator_.estimator.tol) == (0.3, 1e-3)
    assert set(group[best.result_.rows["changed"]]) == {0}


def test_without_groups_it_refuses_to_fit():
    with pytest.raises(ValueError, match="sensitive_features"):
        classifier().fit(X, y)


def test_it_has_only_the_methods_of_its_estimator():
    model = RepairedClassifier(LinearSVC())
    assert hasattr(model, "decision_function") and not hasattr(model, "predict_proba")
