"""Writes a `ResultTable` as CSV, TSV or Parquet."""

import csv
import io
import json
import re
import sys
from collections.abc import Callable
from functools import lru_cache
from itertools import chain
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from fracspan._core import native
from fracspan._jobs.backup import back_up_if_edited, mark_as_unedited
from fracspan._jobs.output import PARQUET_SUFFIXES, get_delimiter
from fracspan._jobs.result_table import ResultBlock, ResultTable, is_matrix
from fracspan._utils.atomic_write import open_atomic
from fracspan._utils.diagnostics import Diagnostic
from fracspan._utils.formatting import escape_control_characters, escape_surrogates
from fracspan._utils.reporter import Reporter
from fracspan._utils.spreadsheet import escape_formula

_PARQUET_GROUP_VALUE_COUNT = 1 << 19
_TEXT_GROUP_VALUE_COUNT = 1 << 16


@lru_cache(maxsize=1 << 12)
def _encode_cell(text: str, delimiter: str) -> bytes:
    if not text:
        return b""
    # A spreadsheet may also split at a semicolon or a tab, and evaluate what follows.
    quoting: Any = csv.QUOTE_ALL if re.search(r"[;\t\r\n]", text) else csv.QUOTE_MINIMAL
    line = io.StringIO()
    writer = csv.writer(line, delimiter=delimiter, quoting=quoting, lineterminator="")
    writer.writerow([escape_formula(text)])
    return line.getvalue().encode(errors="backslashreplace")


def _encode_terminal_cell(text: str, delimiter: str) -> bytes:
    return _encode_cell(escape_control_characters(text), delimiter)


def _write_text(
    file: BinaryIO,
    table: ResultTable,
    delimiter: str,
    encode_cell: Callable[[str, str], bytes] = _encode_cell,
) -> None:
    def encode_column(column: Any) -> list[bytes]:
        if isinstance(column, list):
            return [encode_cell(text, delimiter) for text in column]
        if column.dtype.kind == "f" and len(column):
            return native.format_rows(column.reshape(len(column), -1), delimiter)
        if column.dtype.kind == "M":
            column = np.datetime_as_string(column, timezone="UTC" if table.time_zone else "naive")
        if column.dtype.kind in "biuf":
            return [str(value).encode() for value in column.tolist()]
        return encode_column(list(map(str, column.tolist())))

    separator = delimiter.encode()
    for index, block in enumerate(table.iter_row_groups(_TEXT_GROUP_VALUE_COUNT)):
        if index == 0:
            file.write(separator.join(encode_column(table.get_column_names(block))) + b"\n")
        rows = zip(*map(encode_column, block.values()), strict=True)
        file.write(b"\n".join([*map(separator.join, rows), b""]))


def _write_parquet(file: BinaryIO, table: ResultTable) -> None:
    import pyarrow
    import pyarrow.parquet

    metadata = {
        f"fracspan.{key}": value if isinstance(value, str) else json.dumps(value)
        for key, value in table.metadata.items()
    }

    def convert_column(column: Any) -> Any:
        if isinstance(column, list):
            return pyarrow.array(list(map(escape_surrogates, column)), pyarrow.string())
        timestamp = pyarrow.timestamp("us", table.time_zone) if column.dtype.kind == "M" else None
        return pyarrow.array(column, timestamp)

    def convert_block(block: ResultBlock) -> Any:
        columns = (column.T if is_matrix(column) else [column] for column in block.values())
        arrays = list(map(convert_column, chain.from_iterable(columns)))
        names = list(map(escape_surrogates, table.get_column_names(block)))
        return pyarrow.table(arrays, names, metadata=metadata)

    row_groups = map(convert_block, table.iter_row_groups(_PARQUET_GROUP_VALUE_COUNT))
    first_group = next(row_groups)
    with pyarrow.parquet.ParquetWriter(file, first_group.schema) as writer:
        for row_group in chain([first_group], row_groups):
            writer.write_table(row_group)


def write_table(
    path: Path | None, table: ResultTable, overwrite: bool = False, reporter: Reporter | None = None
) -> None:
    """Write `table` to `path` atomically, or as CSV to standard output if `path` is None.

    Unless `overwrite` is true, an existing table that may have been edited is backed up.
    """
    if path is None:
        sys.stdout.flush()
        encode_cell = _encode_terminal_cell if sys.stdout.isatty() else _encode_cell
        _write_text(sys.stdout.buffer, table, ",", encode_cell)
        return
    with open_atomic(path) as file:
        if path.suffix.lower() in PARQUET_SUFFIXES:
            _write_parquet(file, table)
        else:
            _write_text(file, table, get_delimiter(path))
        file.flush()
        backup_path = None if overwrite else back_up_if_edited(path, Path(file.name))
    mark_as_unedited(path)
    if backup_path:
        message = t"{path.name} may have been edited, so it was kept as {backup_path.name}"
        (reporter or Reporter()).warn(Diagnostic("output-backup", message))
