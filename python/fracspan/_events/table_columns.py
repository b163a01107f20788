"""Reads a scan or event table, which may have been filtered or read back from CSV."""

import math
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fracspan._utils.errors import UsageError
from fracspan._utils.spreadsheet import unescape_formula
from fracspan._utils.typing import IndexArray

# CSV readers convert these texts to a missing value.
_MISSING_VALUE_TEXTS = {"", "na", "n/a", "#n/a", "<na>", "nan", "none", "null"}


def get_column_names(table: Any) -> list[Any]:
    """Return the column names of a pandas, polars or Arrow table, or of a dictionary."""
    return list(getattr(table, "column_names", None) or getattr(table, "columns", table))


def require_columns(table: Any, names: Sequence[str], origin: str) -> list[NDArray[Any]]:
    """Return the columns `names`, which a table from the function `origin` has."""
    available_names = get_column_names(table)
    if missing_names := [name for name in names if name not in available_names]:
        message = f"the table must come from {origin}, but it has no column {missing_names[0]!r}"
        raise UsageError(message, "missing-column")
    return [np.asarray(table[name]) for name in names]


def get_time_unit(table: Any) -> str | None:
    """Return ``"seconds"`` or ``"samples"`` if a pandas table from `scan` still records it."""
    attributes = getattr(table, "attrs", None)
    return attributes.get("time_unit") if isinstance(attributes, dict) else None


def has_index_gaps(table: Any, rows: IndexArray) -> bool:
    """Return whether the integer index of a pandas table skips a number within `rows`."""
    index = np.asarray(getattr(table, "index", None))
    return index.dtype.kind == "i" and bool((np.diff(index[rows]) > 1).any())


def factorize(values: Any) -> tuple[list[Any], IndexArray]:
    """Return the distinct values in order of first occurrence, and each row's index into them."""
    indices: dict[Any, int] = {}
    items = values if isinstance(values, list) else values.tolist()
    # NaN differs from itself, so it is replaced by one object that a dictionary finds by identity.
    codes = [indices.setdefault(item if item == item else math.nan, len(indices)) for item in items]
    return list(indices), np.array(codes, np.intp)


def group_rows_by_source(table: Any, row_count: int) -> dict[str, IndexArray]:
    """Return the row indices of each source, in order of first occurrence."""
    if "source" not in get_column_names(table):
        return {"": np.arange(row_count)} if row_count else {}
    sources, codes = factorize(np.asarray(table["source"]))
    groups = np.split(np.argsort(codes, kind="stable"), np.cumsum(np.bincount(codes))[:-1])
    return {
        unescape_formula(str(source)): rows for source, rows in zip(sources, groups, strict=False)
    }


def _is_read_as(class_name: str, label: Any) -> bool:
    """Return whether a CSV reader would convert the text `class_name` to `label`."""
    if isinstance(label, str):
        return class_name == unescape_formula(label)
    if label is None or label != label:
        return class_name.casefold() in _MISSING_VALUE_TEXTS
    with suppress(ValueError):
        return bool(float(class_name) == label)
    return class_name.casefold() == str(label).casefold()


def restore_label(label: Any, class_names: Sequence[str]) -> Any:
    """Undo what a round trip through CSV did to `label`. Return None if it is not a class."""
    if not class_names:
        is_unknown = label is None or label != label or label == "unknown"
        return None if is_unknown else unescape_formula(label) if isinstance(label, str) else label
    if str(label) in class_names:
        return label
    matches = [name for name in class_names if _is_read_as(name, label)]
    if len(matches) > 1:
        raise UsageError(
            t"the label {label!r} may stand for any of the classes {matches}: read the column "
            t"'label' as text, or use a Parquet file",
            "ambiguous-label",
        )
    return matches[0] if matches else None
