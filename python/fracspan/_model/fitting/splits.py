"""Folds for held-out estimates: whole groups, or time blocks without overlapping windows."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from fracspan._utils.typing import BoolArray, IndexArray

_TIME_BLOCK_COUNT = 5


def _encode(values: NDArray[Any]) -> IndexArray:
    """Number the distinct values from 0 in ascending order."""
    return np.unique(values, return_inverse=True)[1]


def _list_members(codes: IndexArray) -> list[IndexArray]:
    """Return the indices that have each code."""
    return np.split(np.argsort(codes, kind="stable"), np.bincount(codes).cumsum()[:-1])


def assign_time_blocks(
    recording_indices: IndexArray,
    starts: IndexArray,
    labels: NDArray[Any] | None,
    block_count: int,
) -> IndexArray:
    """Return each case's block. The cases of each label are cut into contiguous blocks.

    A label that has at least `block_count` recordings is cut between recordings.
    """
    blocks = np.empty(len(starts), np.intp)
    times = recording_indices * (starts.max() + 1) + starts
    for indices in _list_members(_encode(np.zeros(len(starts)) if labels is None else labels)):
        ranks = _encode(recording_indices[indices])
        if ranks.max() + 1 < block_count:
            ranks = _encode(times[indices])
        blocks[indices] = ranks * block_count // (ranks.max() + 1)
    return blocks


class Intervals(NamedTuple):
    """The sample ranges of cases, on one axis on which different recordings never overlap."""

    starts: IndexArray
    stops: IndexArray

    @classmethod
    def from_cases(
        cls, recording_indices: IndexArray, starts: IndexArray, lengths: IndexArray
    ) -> Self:
        shifted_starts = _encode(recording_indices) * (starts + lengths).max() + starts
        return cls(shifted_starts, shifted_starts + lengths)

    def select(self, indices: IndexArray | BoolArray) -> Self:
        return type(self)(self.starts[indices], self.stops[indices])

    def find_overlapping(self, selection: IndexArray | BoolArray) -> BoolArray:
        """Return which cases share a sample with a selected case, including those cases."""
        starts, stops = np.sort(self.starts[selection]), np.sort(self.stops[selection])
        return np.searchsorted(starts, self.stops) > np.searchsorted(stops, self.starts, "right")

    def select_disjoint(self) -> IndexArray:
        """Return the ascending indices of a largest set of cases that do not overlap."""
        indices, next_start = [], 0
        starts, stops = self.starts.tolist(), self.stops.tolist()
        for index in np.argsort(self.stops, kind="stable").tolist():
            if starts[index] >= next_start:
                indices.append(index)
                next_start = stops[index]
        return np.sort(indices)


def find_overlapping(
    recording_indices: IndexArray, starts: IndexArray, lengths: IndexArray, held_out: BoolArray
) -> BoolArray:
    """Return which cases share a sample with a `held_out` case, including those cases."""
    return Intervals.from_cases(recording_indices, starts, lengths).find_overlapping(held_out)


class Fold(NamedTuple):
    validation_indices: IndexArray
    is_excluded: BoolArray  # From training: the validation cases and those that overlap them.


@dataclass(frozen=True, eq=False)
class Split:
    """An assignment of cases to folds."""

    fold_indices: IndexArray  # Numbered from 0 without a gap.
    intervals: Intervals

    @property
    def is_leave_one_out(self) -> bool:
        case_count = len(self.fold_indices)
        has_singletons = self.fold_indices.max() + 1 == case_count
        return bool(has_singletons) and len(self.intervals.select_disjoint()) == case_count

    def select(self, indices: IndexArray) -> Self:
        return type(self)(_encode(self.fold_indices[indices]), self.intervals.select(indices))

    def with_folds(self, fold_indices: IndexArray) -> Self:
        return replace(self, fold_indices=_encode(fold_indices))

    def merge_folds(self, max_fold_count: int) -> Self:
        """Return at most `max_fold_count` folds of similar size, each a union of these folds."""
        sizes = np.bincount(self.fold_indices)
        ranks = np.argsort(np.argsort(-sizes, kind="stable"))
        return self.with_folds((ranks % max_fold_count)[self.fold_indices])

    def iter_folds(self) -> Iterator[Fold]:
        for indices in _list_members(self.fold_indices):
            yield Fold(indices, self.intervals.find_overlapping(indices))


def _stratify_groups(groups: IndexArray, labels: IndexArray) -> IndexArray:
    """Merge groups of one class each into folds that span the classes.

    Holding out one such group alone would shift the intercept against its class.
    """
    members = _list_members(groups)
    group_labels = np.array(
        [
            labels[indices[0]] if len(indices) > 1 and not np.ptp(labels[indices]) else -1
            for indices in members
        ]
    )
    if group_labels.max() < 0:
        return groups
    group_counts = np.bincount(group_labels[group_labels >= 0])
    fold_count = max(int(group_counts.max()), 2)
    folds = fold_count + np.arange(len(members))
    for label in np.flatnonzero(group_counts):
        count = group_counts[label]
        folds[group_labels == label] = (np.arange(count) * fold_count // count + label) % fold_count
    return _encode(folds[groups])


def build_split(
    groups: IndexArray,
    labels: IndexArray,
    recording_indices: IndexArray,
    starts: IndexArray,
    lengths: IndexArray,
    max_group_fraction: float = 1,
) -> Split:
    """Return folds of whole groups. `labels` are class indices, or zeros without classes.

    A group that has at least `max_group_fraction` of a class's cases is cut into time blocks.
    """
    groups = _encode(groups)
    is_cut = np.zeros(len(groups), bool)
    for indices in _list_members(labels):
        sizes = np.bincount(groups[indices])
        if sizes.max() >= max_group_fraction * len(indices):
            is_cut |= groups == sizes.argmax()
    units = groups * _TIME_BLOCK_COUNT
    if is_cut.any():
        keys = groups[is_cut] * (labels.max() + 1) + labels[is_cut]
        units[is_cut] += assign_time_blocks(
            recording_indices[is_cut], starts[is_cut], keys, _TIME_BLOCK_COUNT
        )
    folds = _stratify_groups(_encode(units), labels)
    return Split(folds, Intervals.from_cases(recording_indices, starts, lengths))
