"""Made-up loans, with bias planted in a pocket that two columns define."""

import numpy as np
import pandas as pd
from scipy.special import expit
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

POCKETS = {
    ("branch", "tenure"): lambda X: (X["branch"] == "C") & (X["tenure"] < 15),
    ("age", "job"): lambda X: X["age"].between(30, 50) & X["job"].isin(["cook", "nurse"]),
    ("debt", "tenure"): lambda X: (X["debt"] > 480) & (X["tenure"] >= 20),
}


def loans(rows=3000, seed=0, pocket=None, lead=0.0):
    """X, y, sex, and the rows wrongly denied. Men earn ``lead`` standard deviations more."""
    rng = np.random.default_rng(seed)
    male = rng.random(rows) < 0.5
    income, debt = rng.normal(size=rows) + lead * (male - 0.5), rng.normal(size=rows)
    X = pd.DataFrame(
        {
            "income": (50 + 12 * income).round(1),
            "debt": (500 + 100 * debt).round(),
            "age": rng.integers(18, 75, rows),
            "branch": rng.choice(list("ABC"), rows),
            "job": rng.choice(["clerk", "cook", "driver", "nurse"], rows),
            "tenure": rng.integers(0, 36, rows),
        },
        index=[f"L-{k:04}" for k in range(rows)],
    )
    deserving = rng.random(rows) < expit(0.8 + 1.5 * income - 0.5 * debt)
    inside = POCKETS[pocket](X).to_numpy() if pocket else False
    wronged = deserving & ~male & inside & (rng.random(rows) < 0.85)
    sex = pd.Series(np.where(male, "male", "female"), X.index, name="sex")
    return X, pd.Series((deserving & ~wronged) * 1, X.index, name="granted"), sex, wronged


def pipeline(classifier=None):
    text = OneHotEncoder(sparse_output=False), make_column_selector(dtype_exclude="number")
    columns = make_column_transformer(text, remainder=StandardScaler())
    return make_pipeline(columns, LogisticRegression() if classifier is None else classifier)
