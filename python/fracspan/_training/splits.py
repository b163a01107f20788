"""Assigns cases to folds, so that a held-out case is independent of the training cases."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from fracspan._model.fitting.splits import assign_time_blocks, find_overlapping
from fracspan._training.cases import CaseSet, count_groups_by_class
from fracspan._training.metrics import SplitKind
from fracspan._utils.formatting import format_list
from fracspan._utils.typing import BoolArray, IndexArray


class Split(NamedTuple):
    """The fold of each case, and the classes for which a group was cut into time blocks."""

    folds: IndexArray
    kind: SplitKind
    blocked_classes: list[str]

    def describe(self, group_kind: str) -> str:
        clauses = [f"no {group_kind} is on both sides"] * (self.kind != "time-blocks")
        if self.blocked_classes:
            clauses.append(
                f"a class in one {group_kind} ({format_list(self.blocked_classes)}) is split into "
                f"time blocks that do not overlap, which overstates the accuracy on a new "
                f"{group_kind}"
            )
        return f"{self.folds.max() + 1} folds: {', except that '.join(clauses)}."


def _assign_group_folds(cases: CaseSet, max_fold_count: int, seed: int) -> IndexArray:
    """Assign whole groups to folds, with each class spread as evenly as possible."""
    from sklearn.model_selection import StratifiedGroupKFold

    fold_count = max(2, min(max_fold_count, int(count_groups_by_class(cases)[1].max())))
    class_indices = np.unique(cases.labels, return_inverse=True)[1]
    # A recording counts once for each of its classes, whatever its length.
    _, classes, groups = np.unique([cases.row_indices, class_indices, cases.groups], axis=1)
    # Repetition leaves the proportions unchanged, and avoids a warning about small classes.
    repeat_count = -(-fold_count // np.unique(classes, return_counts=True)[1].min())
    classes, groups = np.repeat([classes, groups], repeat_count, axis=1)
    folds_by_group = np.zeros(groups.max() + 1, np.intp)
    splitter = StratifiedGroupKFold(fold_count, shuffle=True, random_state=seed)
    for fold, (_, held_out) in enumerate(splitter.split(classes, classes, groups)):
        folds_by_group[groups[held_out]] = fold
    return np.unique(folds_by_group[cases.groups], return_inverse=True)[1]


def _find_blocked_classes(cases: CaseSet) -> list[object]:
    """Return the classes that lie in one group, in which they have several distinct cases."""
    classes, group_counts = count_groups_by_class(cases)
    positions = np.array([cases.batch.recording_indices, cases.batch.starts])
    return [
        label
        for label in classes[group_counts == 1]
        if np.ptp(positions[:, cases.labels == label], axis=1).any()
    ]


def assign_folds(cases: CaseSet, max_fold_count: int, seed: int) -> Split:
    """Hold out whole groups, except that a class's only group is cut into time blocks."""
    blocked_classes = _find_blocked_classes(cases)
    blocked_groups = np.unique(cases.groups[np.isin(cases.labels, np.array(blocked_classes))])
    whole = np.flatnonzero(~np.isin(cases.groups, blocked_groups))
    folds, block_count = np.zeros(len(cases), np.intp), max_fold_count
    if len(whole):
        folds[whole] = _assign_group_folds(cases.take(whole), max_fold_count, seed)
        block_count = int(folds.max()) + 1 if folds.any() else max_fold_count
    for group in blocked_groups:
        members = cases.take(indices := np.flatnonzero(cases.groups == group))
        folds[indices] = assign_time_blocks(
            members.batch.recording_indices, members.batch.starts, members.labels, block_count
        )
    kind: SplitKind = "groups-and-time-blocks" if len(whole) else "time-blocks"
    folds = np.unique(folds, return_inverse=True)[1]
    return Split(folds, kind if blocked_classes else "groups", list(map(str, blocked_classes)))


def iter_folds(cases: CaseSet, folds: IndexArray) -> Iterator[tuple[IndexArray, IndexArray]]:
    """Yield the training and held-out indices. No training window overlaps a held-out one."""
    batch = cases.batch
    for fold in np.unique(folds):
        is_held_out: BoolArray = folds == fold
        overlaps = find_overlapping(
            batch.recording_indices, batch.starts, batch.lengths, is_held_out
        )
        yield np.flatnonzero(~is_held_out & ~overlaps), np.flatnonzero(is_held_out)
