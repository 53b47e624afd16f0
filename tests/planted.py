"""Made-up tables whose wrong labels are known."""

from types import SimpleNamespace

import numpy as np
import pandas as pd
from scipy.special import expit
from sklearn.linear_model import LogisticRegression

from aif360_influence import repair


def planted(bias="flat", rows=1500, seed=0):
    """Group b has less income, which counts, and ``district`` tells of the group."""
    rng = np.random.default_rng(seed)
    low = rng.random(rows) < 0.45
    X = pd.DataFrame(rng.normal(size=(rows, 4)), columns=["income", "debt", "age", "district"])
    X["income"] -= 0.7 * low
    X["district"] += low
    logits = (1.5 * X["income"] - X["debt"] + 0.7).to_numpy()
    chance = expit(logits)
    rates = {
        "none": 0.0,
        "flat": 0.4,
        "bar": 1 - expit(logits - 1.5) / chance,
        "pocket": 0.8 * (X["age"] > 0.3).to_numpy(),
    }
    rate, deserving = low * rates[bias], rng.random(rows) < chance
    wrong = deserving & (rng.random(rows) < rate)
    y = (deserving & ~wrong).astype(int)
    posterior = (y == 0) * rate * chance / (1 - chance + rate * chance)
    group = np.where(low, "b", "a")
    known = {"wrong": wrong, "posterior": posterior, "truth": 1 * deserving}
    return SimpleNamespace(X=X, y=y, group=group, low=low, **known)


def mend(data, **options):
    usual = {"sensitive_features": data.group, "privileged": "a", "action": "relabel", "seed": 0}
    return repair(
        data.X, data.y, model=LogisticRegression(), target="label_bias", **usual | options
    )
