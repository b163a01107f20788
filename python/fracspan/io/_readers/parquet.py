"""Parquet tables, with one channel per column."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from numpy.typing import NDArray

from fracspan._data.chunks import get_chunk_length
from fracspan._input.bad_spans import BadSpanPrefilter
from fracspan._input.from_dataframe import convert_arrow_column, has_time_zone
from fracspan._input.options import ReadOptions
from fracspan._input.source import Source
from fracspan._input.tables.sources import open_table
from fracspan._input.tables.table import HEAD_ROW_COUNT, ColumnKind
from fracspan._input.tables.typed import build_typed_table, infer_column_type, mark_as_index
from fracspan._utils.dependencies import require_extra
from fracspan._utils.errors import FormatError, OutputFileAsInputError

_SIGNATURE = b"PAR1"


@contextmanager
def _open_file(path: Path, **options: Any) -> Iterator[Any]:
    with require_extra("io"):
        import pyarrow.parquet

    # The defaults read whole row groups ahead, and verify no checksum.
    options |= {"pre_buffer": False, "buffer_size": 1 << 16, "page_checksum_verification": True}
    try:
        with pyarrow.parquet.ParquetFile(path, **options) as file:
            yield file
    except (OSError, UnicodeError, pyarrow.ArrowInvalid) as error:
        if isinstance(error, OSError) and error.errno:
            raise
        raise FormatError(t"is truncated or damaged: {error}", "corrupted") from error


def _validate_footer(path: Path) -> None:
    with path.open("rb") as file:
        file.seek(-len(_SIGNATURE), os.SEEK_END)
        if file.read() != _SIGNATURE:
            message = "is truncated or still being written: it lacks the Parquet footer"
            raise FormatError(message, "truncated")


def _iter_batches(path: Path, names: Sequence[str], size: int) -> Iterator[list[NDArray[Any]]]:
    with _open_file(path) as file:
        for batch in file.iter_batches(size, columns=list(set(names)), use_threads=False):
            yield [convert_arrow_column(batch.column(name)) for name in names]


def _iter_distinct_texts(path: Path, names: Sequence[str], size: int) -> Iterator[str]:
    with _open_file(path, read_dictionary=names) as file:
        for batch in file.iter_batches(size, columns=names, use_threads=False):
            yield from (str(column.unique().to_pylist()) for column in batch.columns)


def _get_unit(field: Any) -> str | None:
    metadata: dict[bytes, bytes] = field.metadata or {}
    return (metadata.get(b"unit") or metadata.get(b"units") or b"").decode() or None


def open_parquet(path: Path, options: ReadOptions) -> list[Source]:
    """Open a Parquet file. A null is a gap."""
    _validate_footer(path)
    with _open_file(path) as file:
        schema, row_count = file.schema_arrow, file.metadata.num_rows
    names = schema.names
    if OutputFileAsInputError.has_columns(names):
        raise OutputFileAsInputError
    if row_count == 0:
        raise FormatError("holds no samples", "no-samples")
    if len(set(names)) < len(names):
        raise FormatError("has two columns with the same name", "duplicate-column")

    batch_size = max(64, get_chunk_length(len(names)))
    head = next(_iter_batches(path, names, min(batch_size, HEAD_ROW_COUNT)))
    index_names = (schema.pandas_metadata or {}).get("index_columns", [])
    columns = []
    for field, values in zip(schema, head, strict=True):
        column = infer_column_type(field.name, values, is_utc=has_time_zone(field.type))
        column = replace(column, unit=_get_unit(field))
        columns.append(mark_as_index(column) if field.name in index_names else column)

    def read_batches(indices: Sequence[int]) -> Iterator[list[NDArray[Any]]]:
        if len(head[0]) == row_count:
            return iter([[head[index] for index in indices]])
        return _iter_batches(path, [names[index] for index in indices], batch_size)

    table = build_typed_table(columns, read_batches, head.__getitem__, row_count)
    text_names = [names[index] for index in table.find_columns(ColumnKind.TEXT)]
    prefilter = BadSpanPrefilter(partial(_iter_distinct_texts, path, text_names, batch_size))
    return open_table(replace(table, bad_span_prefilter=prefilter), options)
