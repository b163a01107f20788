"""Keeps the training data out of the score of `test=`."""

import numpy as np

from fracspan._data.dataset import Dataset
from fracspan._training.cases import CaseSet
from fracspan._training.groups import list_subjects
from fracspan._training.study import Study
from fracspan._utils.errors import UsageError
from fracspan._utils.formatting import format_count, format_list


def validate_disjoint_groups(study: Study, training: Dataset, test: Dataset) -> None:
    """Reject a group on both sides. One subject's sessions may be on both."""
    if study.options.has_explicit_groups:
        if shared := {row.group for row in training} & {row.group for row in test}:
            message = t"the group {min(shared)!r} is among both the inputs and `test=`"
            raise UsageError(message, "test-overlap")
    elif study.options.group is None:
        subjects = list_subjects(training)
        shared = set(filter(None, subjects & list_subjects(test)))
        if shared and len(subjects) > 1:
            raise UsageError(
                t"the subject {min(shared)!r} is among both the inputs and `test=`. To score "
                t"known subjects, set `group=` to what differs, such as the session, or to 'none'",
                "test-overlap",
            )


def exclude_training_copies(study: Study, training: Dataset, test: Dataset) -> Dataset:
    """Return `test` without the copies of training recordings. A labelled set keeps them."""
    originals = {row.original_index for row in training}
    copies = [row for row in test if row.original_index in originals]
    if kept_count := sum(row.is_in_labelled_set for row in copies):
        count = format_count(kept_count, "training case")
        study.warn("test-copies", f"`test=` is a labelled set, so it keeps its copies of {count}")
    excluded = [row for row in copies if not row.is_in_labelled_set]
    if not excluded:
        return test
    if len(excluded) == len(test):
        raise UsageError("every recording of `test=` copies a training recording", "test-overlap")
    study.warn(
        "test-copies",
        t"excluded {format_count(len(excluded), 'recording')} of `test=` that the training data "
        t"contains: {format_list([row.source for row in excluded], 3)}",
    )
    for row in excluded:
        study.record_exclusion(row.source, "test-copies", "copies a training recording", None)
    excluded_rows = set(excluded)
    return Dataset(row for row in test if row not in excluded_rows)


def validate_test_classes(study: Study, training: CaseSet, test: CaseSet) -> None:
    classes = np.unique(test.labels).tolist()
    known = set(np.unique(training.labels).tolist())
    new_classes = [str(label) for label in classes if label not in known]
    if new_classes and len(new_classes) == len(classes):
        raise UsageError(
            t"no class of `test=` ({format_list(new_classes)}) is in the training data: "
            t"put its files in directories named for their classes, or use `predict=`",
            "unknown-test-class",
        )
    if new_classes:
        message = t"`test=` has classes that the training data lacks: {format_list(new_classes)}"
        study.warn("unknown-test-class", message)
