import numpy as np
import pytest

from aif360_influence._types import Splits

SUBJECTS = np.repeat(np.arange(60), np.arange(60) % 4 + 1)
ROWS = np.arange(len(SUBJECTS))


def test_folds_keep_subjects_whole_and_share_out_each_stratum():
    strata = SUBJECTS // 6
    splits = Splits.stratified(strata, SUBJECTS, 3, np.random.default_rng(0))
    assert splits.tested.tolist() == ROWS.tolist()
    for train, test in splits:
        assert not set(SUBJECTS[train]) & set(SUBJECTS[test])
        assert np.bincount(np.unique(SUBJECTS[test]) // 6).tolist() == [2] * 10
    assert splits.pool([test for _, test in splits]).tolist() == ROWS.tolist()


def test_a_subject_on_both_sides_of_a_given_split_leaves_the_training_rows():
    ((train, test),) = Splits.given([(ROWS[:98], ROWS[98:])], len(ROWS), SUBJECTS)
    assert (train.tolist(), test.tolist()) == (list(range(96)), ROWS[98:].tolist())


@pytest.mark.parametrize(
    ("pairs", "message"),
    [
        ([(ROWS[::2], ROWS[1::2])], "GroupKFold"),
        ([(ROWS[:100], ROWS[100:])] * 2, "none twice"),
        ([], "0 splits"),
    ],
)
def test_splits_that_cannot_measure_are_refused(pairs, message):
    with pytest.raises(ValueError, match=message):
        Splits.given(pairs, len(ROWS), SUBJECTS)
