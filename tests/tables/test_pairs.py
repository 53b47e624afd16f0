import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from aif360_influence._tables.categories import Category
from aif360_influence._tables.pairs import ObservedPool, UniformPool, flip_rate
from aif360_influence._tables.space import FeatureSpace


def space_of(table, protected=0):
    X = table.to_numpy(float)
    attribute = Category.of_column("g", protected, np.unique(X[:, protected]))
    return X, FeatureSpace.learn(X, list(table)).protecting([attribute])


def all_pairs(pool):
    parts = list(pool.pairs(pool.space.protected[0]))
    return np.vstack([p.first for p in parts]), np.vstack([p.second for p in parts])


@settings(derandomize=True, max_examples=40, deadline=None, database=None)
@given(
    seed=st.integers(0, 1000),
    groups=st.integers(2, 12),
    similarity=st.sampled_from([0.0, 0.1, 1.0]),
    form=st.sampled_from(["named", "dropped", "unnamed"]),
    scale=st.floats(1e-3, 1e6),
    shift=st.floats(-100, 100),
)
def test_generated_individuals_are_valid(seed, groups, similarity, form, scale, shift):
    rng, rows = np.random.default_rng(seed), 150
    plain = pd.DataFrame({"g": np.arange(rows) % groups, "x": rng.normal(size=rows), "same": 3.0})
    plain["grade"] = rng.choice([1, 2, 7], rows)
    dummies = pd.get_dummies(
        pd.DataFrame({"job": rng.choice(list("abcd"), rows)}),
        prefix_sep="_" if form == "unnamed" else "=",
        drop_first=form == "dropped",
    )
    X, space = space_of(plain.join(dummies).astype(float) * scale + shift)
    for pool in (
        UniformPool(space, similarity, seed, 300),
        ObservedPool(space, similarity, seed, X, np.ones(rows)),
    ):
        first, second = all_pairs(pool)
        for people in (first, second):
            assert X[:, 1].min() <= people[:, 1].min() <= people[:, 1].max() <= X[:, 1].max()
            assert all(np.isin(people[:, k], X[:, k]).all() for k in (0, 2, 3))
            assert set(map(tuple, people[:, 4:])) == set(map(tuple, X[:, 4:]))
        assert (first[:, 0] != second[:, 0]).all()
        assert (first[:, 2:] == second[:, 2:]).all()
        reach = np.abs(first[:, 1] - second[:, 1]).max() / np.ptp(X[:, 1])
        assert similarity / 2 <= reach <= similarity + 1e-9


def test_a_name_with_an_equals_sign_is_not_enough_to_make_a_block():
    age = np.random.default_rng(0).integers(18, 80, 100)
    table = pd.DataFrame({"g": np.arange(100) % 2, "age>=25": age >= 25, "age>=60": age >= 60})
    assert all(len(category.columns) == 1 for category in space_of(table)[1].categories)


@pytest.mark.parametrize(("similarity", "pairs"), [(0.0, 700), (0.1, 1400)])
def test_pool_size_doubles_with_similarity_and_pools_repeat(similarity, pairs):
    _, space = space_of(pd.DataFrame({"g": [0, 1] * 10, "x": range(20)}))
    pool = UniformPool(space, similarity, 0, 700)
    assert len(all_pairs(pool)[0]) == pairs
    np.testing.assert_array_equal(all_pairs(pool), all_pairs(pool))


def test_flip_rate_is_the_area_between_two_thresholds():
    _, space = space_of(pd.DataFrame({"g": [0, 1] * 50, "x": np.linspace(0, 1, 100)}))
    pool = UniformPool(space, 0, 0, 600_000)
    rate = flip_rate(lambda X, _: X[:, 1] > 0.7 - 0.3 * X[:, 0], pool, space.protected[0])
    assert rate == pytest.approx(0.3, abs=0.003)
