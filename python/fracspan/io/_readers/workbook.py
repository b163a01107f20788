"""Workbooks, through python-calamine. Numeric cells are used as stored, and are never parsed."""

import re
import zipfile
from collections.abc import Container, Iterator, Sequence
from dataclasses import replace
from datetime import date, datetime, time, timedelta
from pathlib import Path
from typing import Any, cast
from unicodedata import normalize

import numpy as np

from fracspan._input.options import ReadOptions
from fracspan._input.source import Source
from fracspan._input.tables.sources import open_table
from fracspan._input.tables.table import Cell, CellBlock, InputTable
from fracspan._utils.dependencies import require_extra
from fracspan._utils.diagnostics import Diagnostic
from fracspan._utils.errors import FormatError, OutputFileAsInputError
from fracspan._utils.formatting import format_list
from fracspan._utils.typing import Float64Array
from fracspan.io._readers.text import columns
from fracspan.io._readers.text.cells import format_cell
from fracspan.io._readers.text.dialect import Dialect, detect_decimal
from fracspan.io._readers.text.layout import TableLayout, infer_layout
from fracspan.io._readers.text.series import (
    detect_orientation,
    open_channel_rows,
    open_labelled_rows,
)

type Sheet = list[list[Cell]]

_HEAD_CELL_COUNT = 1 << 14
_MIN_TABLE_ROW_COUNT = 32  # A shorter sheet beside one ten times as long holds no signal.
_SMALL_SHEET_BYTES = 1 << 20
_MAX_SMALL_SHEET_CELL_COUNT = 1 << 23
_NUMBER_TYPES = {float, int}


def _validate_sheet_extents(path: Path) -> None:
    """Reject a small sheet whose cells are far apart: calamine allocates all cells between."""
    with zipfile.ZipFile(path) as archive:
        for entry in archive.infolist():
            if "worksheets/" not in entry.filename or entry.file_size >= _SMALL_SHEET_BYTES:
                continue
            cells = re.findall(rb' r="([A-Z]{1,3})(\d+)"', archive.read(entry)) or [(b"", b"0")]
            letters, row_numbers = map(set, zip(*cells, strict=True))
            last = max(letters, key=lambda name: (len(name), name))
            width = sum((letter - 64) * 26**power for power, letter in enumerate(reversed(last)))
            if width * (height := max(map(int, row_numbers))) > _MAX_SMALL_SHEET_CELL_COUNT:
                message = f"has a few cells that extend to {last.decode()}{height}: clear them"
                raise FormatError(message, "sheet-size-limit")


def _to_elapsed_time(value: date) -> timedelta:
    """Undo the conversion of a time past 24 hours to a date after the workbook's epoch."""
    moment = value if isinstance(value, datetime) else datetime.combine(value, time())
    if moment.year >= 1904:
        return moment - datetime(1904, 1, 1)
    if moment >= datetime(1900, 2, 28):  # Days 59 and 60 both become this date.
        message = "has times of over 58 days that are formatted as dates: format them as [h]:mm:ss"
        raise FormatError(message, "ambiguous-date")
    return moment - datetime(1899, 12, 31)


def _normalize_column(values: Sequence[Any]) -> Sequence[Cell]:
    """Keep the numbers, and write dates and times in ISO 8601 for the one timestamp parser."""
    last_year = max((value.year for value in values if isinstance(value, date)), default=0)
    has_times = any(isinstance(value, time) for value in values)
    is_elapsed = last_year <= (1904 if has_times else 1900)

    def convert(value: Any) -> Cell:
        if isinstance(value, date) and is_elapsed:
            value = _to_elapsed_time(value)
        if isinstance(value, timedelta) and value >= timedelta():
            return f"{value.days} days {timedelta(0, value.seconds, value.microseconds)}"
        if type(value) in _NUMBER_TYPES:
            return cast(float, value)
        return normalize("NFC", " ".join(str(value).split()))

    return list(map(convert, values))


def _normalize_sheet(rows: list[list[Any]]) -> Sheet:
    mixed = [row for row in rows if not _NUMBER_TYPES.issuperset(map(type, row))]
    for index, values in enumerate(zip(*mixed, strict=True)):
        if not _NUMBER_TYPES.issuperset(map(type, values)):
            for row, cell in zip(mixed, _normalize_column(values), strict=True):
                row[index] = cell
    while rows and all(cell == "" for cell in rows[-1]):
        rows.pop()
    return rows


def read_sheets(path: Path) -> dict[str, Sheet]:
    """Load the visible sheets that are not empty. A row's index is its number minus 1."""
    with require_extra("formats"):
        from python_calamine import CalamineWorkbook, SheetVisibleEnum

    if zipfile.is_zipfile(path):
        _validate_sheet_extents(path)
    sheets = {}
    with CalamineWorkbook.from_path(path) as workbook:
        for metadata in workbook.sheets_metadata:
            if metadata.visible == SheetVisibleEnum.Visible:
                sheet = workbook.get_sheet_by_name(metadata.name, load_merged_cells=False)
                if sheet.start is not None and (rows := _normalize_sheet(sheet.to_python())):
                    empty_row: list[Cell] = [""] * sheet.width
                    sheets[metadata.name] = [empty_row] * sheet.start[0] + rows
    if not sheets:
        raise FormatError("is empty", "empty-file")
    return sheets


def format_head(rows: Sheet) -> list[str]:
    """Return the first rows as tab-separated lines, in which the header rules find the layout."""
    first = next(index for index, row in enumerate(rows) if any(cell != "" for cell in row))
    count = first + max(256, _HEAD_CELL_COUNT // len(rows[0]))

    def quote(cell: str) -> str:
        return f'"{cell.replace('"', '""')}"' if '"' in cell else cell

    return ["\t".join(quote(format_cell(cell)) for cell in row) for row in rows[:count]]


class _SheetTable:
    """The rows below the header of a sheet, as one block."""

    def __init__(self, sheet: Sheet, layout: TableLayout, options: ReadOptions) -> None:
        self._rows = rows = sheet[layout.first_row_index :]
        if not rows:
            raise FormatError("holds no rows of numbers", "no-numeric-rows")
        self._row_numbers = np.arange(len(rows)) + layout.first_row_index + 1
        kinds = columns.resolve_empty_columns(layout, rows)
        for index in columns.list_id_candidates(layout, options):
            kinds[index] = columns.infer_id_kind(rows, index)
        self._layout = replace(layout, kinds=kinds)
        key = columns.find_summary_key(rows[-1])
        key = key if key and sum(key in row for row in rows) == 1 else None
        columns.validate_last_row(rows[-1], kinds[0], self._row_numbers[-1], key)

        self._comments = np.full(len(rows), "", object)
        for index, row in enumerate(rows):
            if isinstance(row[0], str) and (comment := columns.get_comment_text(row, kinds)):
                self._comments[index], rows[index] = comment, [""] * len(row)
        columns.move_event_texts(rows, kinds, self._comments)
        self._columns: list[Sequence[Cell]] = list(zip(*rows, strict=True))
        self._numbers: dict[int, tuple[Float64Array, dict[int, FormatError]]] = {}
        self._decimal = options.decimal

    def _convert_numbers(self, index: int) -> tuple[Float64Array, dict[int, FormatError]]:
        if index not in self._numbers:
            cells, errors = self._columns[index], dict[int, FormatError]()
            if _NUMBER_TYPES.issuperset(map(type, cells)):
                values = np.array(cells, np.float64)
            else:  # Only numbers that are stored as text have a decimal separator.
                text = "\n".join(cell for cell in cells if isinstance(cell, str))
                decimal = self._decimal or detect_decimal(text, "\t") or "."
                values = columns.convert_numbers(cells, decimal, self._row_numbers, errors)
            self._numbers[index] = values, errors
        return self._numbers[index]

    def _read_head(self, numbers: Sequence[int], strings: Sequence[int]) -> CellBlock:
        return CellBlock(
            np.reshape([self._convert_numbers(i)[0] for i in numbers], (-1, len(self._rows))),
            [columns.convert_strings(map(format_cell, self._columns[i])) for i in strings],
            self._row_numbers,
            self._comments if self._comments.any() else None,
        )

    def _read_blocks(
        self, numbers: Sequence[int], strings: Sequence[int], indices: Container[int] | None = None
    ) -> Iterator[CellBlock]:
        errors = {row: e for i in numbers for row, e in self._convert_numbers(i)[1].items()}
        if errors:
            raise errors[min(errors)]
        if indices is None or 0 in indices:
            yield self._read_head(numbers, strings)

    def build(self) -> InputTable:
        width, warnings = len(self._layout.kinds), []
        if len(self._columns) > width:
            has_extra = [any(cell != "" for cell in row[width:]) for row in self._rows]
            warnings = list(map(columns.describe_unnamed_cells, self._row_numbers[has_extra][:1]))
        return columns.build_input_table(
            self._layout,
            self._rows,
            self._read_blocks,
            self._read_head,
            origins={},
            read_warnings=warnings,
        )


def _open_sheet(sheet: Sheet, stem: str, sheet_count: int, options: ReadOptions) -> list[Source]:
    head = format_head(sheet)
    if OutputFileAsInputError.has_columns(head[0].split("\t", 2)):
        raise OutputFileAsInputError
    orientation = options.layout or detect_orientation(head, "\t", stem, len(head) / len(sheet))
    if orientation == "labelled":
        return open_labelled_rows(sheet, options.decimal, options)
    if orientation == "rows":
        return open_channel_rows(sheet, head, Dialect("\t", options.decimal), options)
    layout = infer_layout(head, Dialect("\t", "."), options.header)
    table = _SheetTable(sheet, layout, options).build()
    return open_table(replace(table, sibling_count=sheet_count), options)


def open_workbook(path: Path, options: ReadOptions) -> list[Source]:
    """Open each sheet that holds a table of numbers."""
    sheets = read_sheets(path)
    numeric = {
        name: rows
        for name, rows in sheets.items()
        if any(type(cell) in _NUMBER_TYPES for row in rows[-64:] for cell in row)
    } or sheets
    min_row_count = min(_MIN_TABLE_ROW_COUNT, max(map(len, numeric.values())) / 10)
    tables = {name: rows for name, rows in numeric.items() if len(rows) >= min_row_count}
    diagnostics = []
    if skipped := [name for name in sheets if name not in tables]:
        message = t"skipped the sheets {format_list(skipped)}, which hold no table of signals"
        diagnostics.append(Diagnostic("skipped-sheets", message))
    sources: list[Source] = []
    for name, rows in tables.items():
        try:
            sheet_sources = _open_sheet(rows, path.stem, len(tables), options)
        except FormatError as error:
            if len(sheets) == 1:
                raise
            raise FormatError(t"sheet {name}: {error}", error.code) from error
        for source in sheet_sources:
            if len(tables) > 1:
                part = source.id or ("" if source.case is None else str(source.case))
                source = replace(source, id=f"{name}/{part}".rstrip("/"), case=len(sources))
            combined = (*source.diagnostics, *diagnostics)
            sources.append(replace(source, diagnostics=combined, is_in_memory=True))
    return sources
