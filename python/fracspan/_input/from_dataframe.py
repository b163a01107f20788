"""pandas, polars, Arrow and Dask tables, read by the rules of a table in a file.

None of these libraries is imported: only the methods of the table are called.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fracspan._data.arrays import get_column_labels, get_library, materialize_frame
from fracspan._data.chunks import CHUNK_VALUE_COUNT
from fracspan._input.options import ReadOptions
from fracspan._input.source import Source, make_slice_reader
from fracspan._input.tables.annotation_table import AnnotationTable, build_annotation_table
from fracspan._input.tables.column_names import may_be_id
from fracspan._input.tables.column_roles import NO_COLUMN
from fracspan._input.tables.column_values import is_id
from fracspan._input.tables.sources import open_table
from fracspan._input.tables.table import HEAD_ROW_COUNT, Cell, ColumnKind, InputColumn, InputTable
from fracspan._input.tables.typed import (
    build_typed_table,
    infer_column_type,
    mark_as_index,
    stack_columns,
    to_floats,
    to_strings,
)
from fracspan._utils.errors import FormatError, wrap_read_errors
from fracspan._utils.typing import Float64Array


def has_time_zone(dtype: Any) -> bool:
    """Return whether a pandas, polars or Arrow type holds timestamps with a time zone."""
    dtype = getattr(dtype, "pyarrow_dtype", dtype)
    return bool(getattr(dtype, "tz", None) or getattr(dtype, "time_zone", None))


def convert_arrow_column(column: Any) -> NDArray[Any]:
    """Convert an Arrow column to NumPy. A null becomes NaN, NaT or None."""
    if str(column.type).startswith("dictionary"):  # `to_numpy` would turn a null into a value.
        column = column.cast(column.type.value_type)
    if str(column.type).startswith(("decimal", "null")):
        column = column.cast("float64")
    values: NDArray[Any] = column.to_numpy(zero_copy_only=False)
    return values


class _FrameColumns:
    """The columns of a data frame, after the named or temporal levels of a pandas index."""

    def __init__(self, frame: Any) -> None:
        self._frame = frame = materialize_frame(frame)
        self._library, self._index_levels = get_library(frame), []
        self._arrays: dict[int, NDArray[Any]] = {}
        self.row_count = len(frame)
        labels = get_column_labels(frame)
        if self._library == "pandas":
            levels = map(frame.index.get_level_values, range(frame.index.nlevels))
            self._index_levels = [i for i in levels if i.name is not None or i.dtype.kind in "Mm"]
            if labels and isinstance(labels[0], tuple):
                labels = ["_".join(filter(None, map(str, label))) for label in labels]
            elif labels == list(range(len(labels))):
                labels = [""] * len(labels)
        self.names = [str(level.name or "index") for level in self._index_levels]
        self.names += map(str, labels)

    def _get_series(self, index: int) -> Any:
        if index < len(self._index_levels):
            return self._index_levels[index]
        if self._library == "pandas":
            return self._frame.iloc[:, index - len(self._index_levels)]
        return self._frame.column(index) if self._library == "pyarrow" else self._frame[:, index]

    def get_values(self, index: int) -> NDArray[Any]:
        if index not in self._arrays:
            series = self._get_series(index)
            if self._library == "pyarrow":
                self._arrays[index] = convert_arrow_column(series)
            elif self._library == "pandas" and not isinstance(series.dtype, np.dtype):
                dtype = {"M": "M8[ns]", "m": "m8[ns]"}.get(series.dtype.kind)
                self._arrays[index] = np.asarray(series.to_numpy(dtype))
            else:
                self._arrays[index] = series.to_numpy()
        return self._arrays[index]

    def get_head(self, index: int) -> NDArray[Any]:
        return self.get_values(index)[:HEAD_ROW_COUNT]

    def describe_column(self, index: int) -> InputColumn:
        is_utc = False
        if self.get_values(index).dtype.kind == "M":
            series = self._get_series(index)
            is_utc = has_time_zone(series.type if self._library == "pyarrow" else series.dtype)
        column = infer_column_type(self.names[index], self.get_head(index), is_utc=is_utc)
        return mark_as_index(column) if index < len(self._index_levels) else column

    def build_table(self) -> InputTable:
        columns = [self.describe_column(index) for index in range(len(self.names))]
        batch_size = max(1, CHUNK_VALUE_COUNT // len(columns))

        def read_batches(indices: Sequence[int]) -> Iterator[list[NDArray[Any]]]:
            for start in range(0, self.row_count, batch_size):
                yield [self.get_values(index)[start : start + batch_size] for index in indices]

        def read_slice(indices: Sequence[int], start: int, stop: int) -> Float64Array:
            parts = [to_floats(self.get_values(i)[start:stop], columns[i]) for i in indices]
            return stack_columns(parts, stop - start)

        table = build_typed_table(columns, read_batches, self.get_head, self.row_count)
        return replace(table, read_slices=make_slice_reader(read_slice, len(columns)))


def open_data_frame(frame: Any, options: ReadOptions) -> list[Source]:
    """Return the recordings of a data frame: one, or one per id."""
    columns = _FrameColumns(frame)
    if not columns.row_count or not columns.names:
        raise FormatError("holds no samples", "no-samples")
    return open_table(columns.build_table(), options)


def has_id_column(frame: Any, id: str | None = None) -> bool:
    """Return whether `frame` stacks recordings under an id, rather than having one case per row."""
    if id is not None:
        return id.casefold() != NO_COLUMN
    columns = _FrameColumns(frame)
    for index, name in enumerate(columns.names):
        if may_be_id(name):
            column, head = columns.describe_column(index), columns.get_head(index)
            if column.kind == ColumnKind.TEXT and is_id(name, to_strings(head)):
                return True
            if column.kind == ColumnKind.NUMBER and is_id(name, to_floats(head, column)):
                return True
    return False


def _list_cells(values: NDArray[Any], column: InputColumn) -> list[Cell]:
    if values.dtype.kind == "M":
        zone = "Z" if column.origin and column.origin.tzinfo else ""
        return ["" if np.isnat(value) else f"{value}{zone}" for value in values]
    if values.dtype.kind in "mf":
        return list(map(float, to_floats(values, column)))
    return [""] * len(values) if column.kind == ColumnKind.OTHER else list(to_strings(values))


def _parse_number(cell: str, row_number: int) -> float:
    try:
        return math.nan if cell.lower() in ("", "n/a") else float(cell)
    except ValueError:
        message = t"row {row_number}: {cell[:40]!r} is not a number"
        raise FormatError(message, "invalid-number") from None


def read_data_frame_annotations(frame: Any) -> AnnotationTable:
    """Read a data frame of onset, duration and text."""
    columns = _FrameColumns(frame)
    described = [columns.describe_column(index) for index in range(len(columns.names))]
    cells = [_list_cells(columns.get_values(i), column) for i, column in enumerate(described)]
    rows = {
        number: row
        for number, row in enumerate(zip(*cells, strict=True), 1)
        if any(cell != "" and cell == cell for cell in row)
    }
    text_columns = [i for i, column in enumerate(described) if column.kind == ColumnKind.TEXT]
    with wrap_read_errors("the table of annotations"):
        return build_annotation_table(columns.names, rows, text_columns, _parse_number, "row")
