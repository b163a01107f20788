import numpy as np
from numpy.testing import assert_array_equal

from fracspan._model.fitting.splits import assign_time_blocks, build_split, find_overlapping


def split_recordings(recording_indices, labels, step=10):
    """Each recording is a group, with windows of 10 samples."""
    starts = np.arange(len(labels)) * step
    lengths = np.full(len(labels), 10)
    return build_split(recording_indices, labels, recording_indices, starts, lengths)


def test_find_overlapping_matches_pairwise_comparison():
    rng = np.random.default_rng(0)
    recordings, starts, lengths = rng.integers((0, 0, 1), (3, 200, 30), (80, 3)).T
    is_held_out = rng.random(80) < 0.1
    starts_earlier = starts[:, None] < starts + lengths
    overlaps = starts_earlier & starts_earlier.T & (recordings[:, None] == recordings)
    expected = overlaps[is_held_out].any(axis=0)
    assert_array_equal(find_overlapping(recordings, starts, lengths, is_held_out), expected)


def test_time_blocks_are_contiguous_within_each_label():
    labels = np.repeat([0, 1, 0], [4, 3, 2])
    blocks = assign_time_blocks(np.zeros(9, int), np.arange(9), labels, 3)
    assert blocks.tolist() == [0, 0, 1, 1, 0, 1, 2, 2, 2]


def test_time_blocks_keep_recordings_whole_if_there_are_enough():
    recordings = np.repeat([0, 1, 2], [4, 1, 1])
    assert assign_time_blocks(recordings, np.arange(6), None, 3).tolist() == recordings.tolist()


def test_independent_cases_give_leave_one_out():
    assert split_recordings(np.arange(7), np.array([0, 0, 0, 1, 1, 1, 2])).is_leave_one_out


def test_groups_of_one_class_are_paired_across_classes():
    groups = np.arange(24) // 4
    split = split_recordings(groups, groups % 2)
    folds = [set(groups[fold.validation_indices].tolist()) for fold in split.iter_folds()]
    assert sorted(group for fold in folds for group in fold) == list(range(6))
    assert [sorted(group % 2 for group in fold) for fold in folds] == [[0, 1]] * 3


def test_only_sole_group_of_class_is_cut_into_time_blocks():
    groups, labels = np.repeat([0, 1, 2], 20), np.repeat([0, 1, 1], 20)
    split = split_recordings(groups, labels, step=5)
    assert [len(set(split.fold_indices[groups == group])) for group in range(3)] == [5, 1, 1]
    (fold,) = (fold for fold in split.iter_folds() if 4 in fold.validation_indices)
    assert np.flatnonzero(fold.is_excluded[:20]).tolist() == [3, 4, 5, 6, 7, 8]
