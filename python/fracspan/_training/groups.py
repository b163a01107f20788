"""Assigns each recording to a group: the recordings that are not independent of it."""

from collections.abc import Sequence
from typing import Any, Literal

from fracspan._data.dataset import Dataset, get_subject, is_missing_value
from fracspan._training.copies import merge_linked
from fracspan._utils.errors import UsageError

type GroupKind = Literal["group", "subject", "file", "recording"]


def list_subjects(dataset: Dataset) -> set[str | None]:
    return {get_subject(row.recording) for row in dataset}


def infer_groups(dataset: Dataset) -> tuple[list[str], GroupKind]:
    """Return each row's subject if the subjects differ, or else its file."""
    has_subjects = len(list_subjects(dataset)) > 1
    is_sole_input = len({row.input_name for row in dataset}) == 1
    groups, kinds = [], set[GroupKind]()
    for row in dataset:
        if has_subjects and (subject := get_subject(row.recording)) is not None:
            groups.append(subject)
            kinds.add("subject")
        elif row.is_in_labelled_set or (is_sole_input and row.kind != "epoch"):
            groups.append(row.source)
        else:
            groups.append(row.input_name)
            kinds.add("recording" if row.kind == "whole" else "file")
    return groups, "subject" if "subject" in kinds else "file" if "file" in kinds else "recording"


def validate_group_values(dataset: Dataset, values: Sequence[Any]) -> list[str]:
    for row, value in zip(dataset, values, strict=True):
        if is_missing_value(value):
            raise UsageError(t"`group=` gives no value for {row.source}", "missing-group")
    return [str(value) for value in values]


def merge_copy_groups(dataset: Dataset) -> Dataset:
    """Merge the groups that contain copies of one recording. The first one's name remains."""
    first_indices: dict[tuple[str, str | int], int] = {}
    links = [
        (index, first_indices.setdefault(key, index))
        for index, row in enumerate(dataset)
        for key in (("group", row.group), ("copy", row.original_index))
    ]
    return dataset.with_columns(
        group=[dataset[index].group for index in merge_linked(len(dataset), links)]
    )
