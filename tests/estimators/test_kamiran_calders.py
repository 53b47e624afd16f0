import numpy as np
import pytest
from helpers import MEN, WOMEN, as_dataset, assert_same_rows, biased_dataset, biased_frame

from aif360_influence import Massaging, PreferentialSampling


def cell(dataset, sex, label):
    return (dataset.features[:, 0] == sex) & (dataset.labels.ravel() == label)


def gap(dataset):
    men, favorable = dataset.features[:, 0] == 1, dataset.labels.ravel() == dataset.favorable_label
    return favorable[men].mean() - favorable[~men].mean()


@pytest.mark.parametrize("groups", [(WOMEN, MEN), (MEN, WOMEN)])
def test_massaging_flips_just_enough_borderline_labels(groups):
    frame = biased_frame().assign(granted=lambda f: 2 - f["granted"])
    data = as_dataset(frame, favorable_label=1, unfavorable_label=2)
    massaging = Massaging(*groups)
    massaged = massaging.fit_transform(data)
    flipped, scores = (massaged.labels != data.labels).ravel(), massaging.scores_
    up, down = cell(data, 0, 2), cell(data, 1, 1)
    assert (flipped & up).sum() == (flipped & down).sum() == flipped.sum() / 2 > 0
    assert scores[up & flipped].min() >= scores[up & ~flipped].max()
    assert scores[down & flipped].max() <= scores[down & ~flipped].min()
    men = frame["sex"].sum()
    assert -(1 / men + 1 / (400 - men)) < gap(massaged) <= 0


def test_preferential_sampling_reaches_independence_from_the_boundary(biased):
    sampling = PreferentialSampling(WOMEN, MEN)
    sampled = sampling.fit_transform(biased)
    for sex, label in np.ndindex(2, 2):
        expected = (biased.features[:, 0] == sex).sum() * (biased.labels == label).mean()
        assert cell(sampled, sex, label).sum() == pytest.approx(expected, abs=0.5)
        rows = cell(biased, sex, label)
        distance, changed = (2 * label - 1) * sampling.scores_[rows], sampling.copies_[rows] != 1
        assert distance[changed].max() <= distance[~changed].min()
    assert_same_rows(biased, biased_dataset())


@pytest.mark.parametrize("transformer", [Massaging, PreferentialSampling])
def test_only_the_training_set_is_altered(biased, transformer):
    test = biased_dataset(seed=1)
    with pytest.raises(ValueError, match="Call fit"):
        transformer().transform(test)
    with pytest.warns(UserWarning, match="unchanged"):
        assert_same_rows(transformer().fit(biased).transform(test), test)


def test_an_empty_cell_cannot_be_sampled():
    with pytest.raises(ValueError, match="unprivileged group has no favourable row"):
        PreferentialSampling().fit(as_dataset(biased_frame().query("sex == 1 or granted == 0")))


def test_preferential_sampling_equalises_weighted_base_rates(biased):
    biased.instance_weights[(biased.features[:, 0] == 1) & (biased.labels[:, 0] == 1)] = 4
    sampled = PreferentialSampling().fit_transform(biased)
    men, labels = sampled.features[:, 0] == 1, sampled.labels[:, 0]
    rates = [np.average(labels[g], weights=sampled.instance_weights[g]) for g in (men, ~men)]
    assert rates[0] == pytest.approx(rates[1], abs=0.01)
