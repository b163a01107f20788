"""The rules of `label=` and `group=`, which give each recording a value."""

import os
import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from fracspan._data.dataset import Dataset, DatasetRow
from fracspan._training.metadata_tables import parse_table_reference, read_file_values
from fracspan._utils.errors import OptionTypeError, UsageError
from fracspan._utils.formatting import format_count, format_list

_METADATA_ALIASES = {"sub": "subject", "participant_id": "subject", "ses": "session"}


def is_keyword(rule: Any, keyword: str) -> bool:
    """Compare a rule, which may be an array, with a string."""
    return isinstance(rule, str) and rule == keyword


def is_rule(value: Any) -> bool:
    return isinstance(value, str | os.PathLike)


def get_directory_name(row: DatasetRow, level: int = 1) -> str:
    """Return the name of the file's directory, or with `level=2` of that directory's parent."""
    path = Path(os.path.normpath(row.path))
    return (path.parent if level == 1 else path.parent.parent).name


def list_metadata_keys(dataset: Dataset) -> list[str]:
    return list(dict.fromkeys(key for row in dataset for key in row.recording.metadata))


def _find_metadata_key(rule: str, dataset: Dataset) -> str | None:
    keys = list_metadata_keys(dataset)
    candidates = (key for key in keys if key.casefold() == rule.casefold())
    alias = _METADATA_ALIASES.get(rule.casefold())
    return rule if rule in keys else next(candidates, alias if alias in keys else None)


def _search_paths(rule: str, keyword: str, dataset: Dataset) -> list[str]:
    try:
        pattern = re.compile(rule)
    except re.error as error:
        message = t"`{keyword}=` {rule!r} is not a regular expression: {error}"
        raise UsageError(message, "invalid-pattern") from error
    values = []
    for row in dataset:
        match = pattern.search(Path(row.input_name).as_posix())
        if match is None or not (value := match[min(1, pattern.groups)]):
            keys = format_list(list_metadata_keys(dataset))
            raise UsageError(
                t"`{keyword}=` {rule!r} does not match {row.input_name}"
                t"{keys and f', and is not among the metadata columns {keys}'}",
                "unmatched-pattern",
            )
        values.append(value)
    return values


def apply_rule(rule: str | os.PathLike[str], keyword: str, dataset: Dataset) -> list[Any]:
    """Return a value for each row. It is None where a metadata column has none."""
    rule = os.fspath(rule)
    if rule == "folder":
        return [get_directory_name(row) for row in dataset]
    if key := _find_metadata_key(rule, dataset):
        return [row.recording.metadata.get(key) for row in dataset]
    if table := parse_table_reference(rule):
        values = read_file_values(table, keyword, {row.input_name: row.path for row in dataset})
        return [values[row.input_name] for row in dataset]
    return _search_paths(rule, keyword, dataset)


def _to_scalar(value: Any) -> Any:
    """Unwrap an item of a column vector, and join a tuple such as (site, subject)."""
    if not isinstance(value, tuple | list | np.ndarray):
        return value
    items = np.ravel(value) if isinstance(value, np.ndarray) else value
    return items[0] if len(items) == 1 else "/".join(map(str, items))


def distribute_values(
    rule: Any, keyword: str, row_indices: Sequence[Sequence[int | None]]
) -> list[Any]:
    """Return a value for each row, from a sequence that has one per recording or one per input.

    `row_indices` lists the rows of each input, where None stands for a recording that failed.
    """
    if isinstance(rule, Mapping | set | bytes) or not isinstance(rule, Iterable):
        raise OptionTypeError(t"`{keyword}=` must be a string or a sequence, not {rule!r}")
    values = list(map(_to_scalar, rule))
    all_indices = [index for indices in row_indices for index in indices]
    if len(values) != len(all_indices) and len(values) == len(row_indices):
        values = [value for value, rows in zip(values, row_indices, strict=True) for _ in rows]
    if len(values) != len(all_indices):
        hint = ": a 2-D array is one recording, so pass a list of its rows"
        raise UsageError(
            f"`{keyword}=` has {format_count(len(values), 'value')} for "
            f"{format_count(len(all_indices), 'recording')}{hint * (len(all_indices) == 1)}",
            "value-count",
        )
    return [value for value, index in zip(values, all_indices, strict=True) if index is not None]


def get_default_labels(dataset: Dataset, level: int) -> list[Any]:
    """Return each case's own label, or else the name of its directory at `level`."""
    if all(row.recording.label is None and not get_directory_name(row) for row in dataset):
        raise UsageError("the inputs have no labels or directories: set `label=`", "missing-label")
    for row in dataset:
        # class/patient/file and patient/class/file cannot be told apart.
        if row.recording.label is None and row.depth > 1 and level == 1:
            keys = format_list([key for key in list_metadata_keys(dataset) if key != "subject"])
            raise UsageError(
                t"{row.input_name} is in nested directories, so its class is ambiguous: use "
                t"`label='folder'` for the innermost, `group='folder'` for the one above it, or "
                t"`label=` with a pattern{keys and f' or one of the metadata columns {keys}'}",
                "nested-directories",
            )
    return [
        get_directory_name(row, level) if row.recording.label is None else row.recording.label
        for row in dataset
    ]
