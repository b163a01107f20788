"""Tables with typed columns: data frames, Parquet files and arrays."""

from collections.abc import Callable, Container, Iterator, Sequence
from dataclasses import replace
from datetime import UTC, date, time, timedelta
from numbers import Number
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fracspan._data.arrays import to_numeric_array
from fracspan._input.tables.column_names import may_be_time
from fracspan._input.tables.table import (
    CellBlock,
    ColumnKind,
    InputColumn,
    InputTable,
    Role,
    StringArray,
)
from fracspan._input.tables.timestamps import is_timestamp
from fracspan._utils.typing import Float64Array

# Yields the columns with the given indices in batches of rows. Any columns give the same edges.
type BatchReader = Callable[[Sequence[int]], Iterator[list[NDArray[Any]]]]

_KINDS_BY_DTYPE = {"m": ColumnKind.SECONDS, **dict.fromkeys("iuf", ColumnKind.NUMBER)}


def _format_value(value: Any) -> str:
    if isinstance(value, bytes):
        return value.decode(errors="backslashreplace")
    if value is None or type(value).__name__ in ("NAType", "NaTType") or value != value:
        return ""
    return str(int(value) if isinstance(value, float) and value.is_integer() else value).strip()


def to_strings(values: NDArray[Any]) -> StringArray:
    """Format each value, with "" for a missing one and ``7`` for 7.0."""
    items = values.tolist()
    strings = {value: _format_value(value) for value in set(items)}
    return np.array([strings.get(value, "") for value in items], object)


def infer_column_type(name: str, head: NDArray[Any], *, is_utc: bool = False) -> InputColumn:
    """Describe a column from its first values. `is_utc` applies to datetime64 values."""
    if head.dtype.kind == "M":
        days = head[~np.isnat(head)][:1].astype("M8[D]").astype("M8[us]").tolist()
        origin = days[0].replace(tzinfo=UTC if is_utc else None) if days else None
        return InputColumn(name, ColumnKind.SECONDS, origin=origin)
    if head.dtype.kind not in "OUST":
        return InputColumn(name, _KINDS_BY_DTYPE.get(head.dtype.kind, ColumnKind.OTHER))
    sample = head[:: max(1, len(head) // 32)].tolist()
    if not all(np.ndim(value) == 0 and not isinstance(value, bool | dict) for value in sample):
        return InputColumn(name, ColumnKind.OTHER)
    sample = list(filter(_format_value, sample))
    if 2 * sum(isinstance(value, Number) for value in sample) > len(sample):
        return InputColumn(name, ColumnKind.NUMBER)
    timestamp_count = sum(
        isinstance(value, date | time | timedelta) or is_timestamp(_format_value(value))
        for value in sample
    )
    is_time = 2 * timestamp_count > len(sample)
    return InputColumn(name, ColumnKind.TIMESTAMP if is_time else ColumnKind.TEXT)


def to_floats(values: NDArray[Any], column: InputColumn) -> NDArray[Any]:
    """Return the numbers of a column, or its seconds from the column's origin."""
    if values.dtype.kind == "M":
        values = values - np.datetime64(column.origin.date() if column.origin else "1970-01-01")
    if values.dtype.kind == "m":
        return np.asarray(values / np.timedelta64(1, "s"))
    return to_numeric_array(values, f"column {column.name!r}")


def stack_columns(columns: Sequence[NDArray[Any]], row_count: int) -> Float64Array:
    """Return a float64 array of shape (columns, `row_count`), also for no columns."""
    values = np.empty((len(columns), row_count))
    for row, column in zip(values, columns, strict=True):
        row[:] = column
    return values


def build_typed_table(
    columns: Sequence[InputColumn],
    read_batches: BatchReader,
    get_head: Callable[[int], NDArray[Any]],
    length: int,
) -> InputTable:
    """Return a table of `length` rows. `get_head` returns the first values of a column."""

    def build_block(parts: list[Any], number_columns: Sequence[int], offset: int) -> CellBlock:
        row_count = len(parts[0] if parts else get_head(0))
        pairs = zip(parts, number_columns, strict=False)
        return CellBlock(
            stack_columns([to_floats(part, columns[index]) for part, index in pairs], row_count),
            [to_strings(part) for part in parts[len(number_columns) :]],
            np.arange(offset + 1, offset + row_count + 1),
        )

    def read_blocks(
        number_columns: Sequence[int],
        string_columns: Sequence[int],
        block_indices: Container[int] | None = None,
    ) -> Iterator[CellBlock]:
        offset = 0
        for index, parts in enumerate(read_batches([*number_columns, *string_columns])):
            if block_indices is None or index in block_indices:
                yield build_block(parts, number_columns, offset)
            offset += len(parts[0])

    def read_head(number_columns: Sequence[int], string_columns: Sequence[int]) -> CellBlock:
        parts = [get_head(index) for index in [*number_columns, *string_columns]]
        return build_block(parts, number_columns, 0)

    return InputTable(columns, read_blocks, read_head, length=length)


def mark_as_index(column: InputColumn) -> InputColumn:
    """Mark a level of a pandas index, which may be the time or an id but is never a signal."""
    if column.kind != ColumnKind.NUMBER:
        return column
    return replace(column, role=Role.TIME if may_be_time(column.name) else Role.INDEX)
