"""Text files and workbooks that list annotations."""

import re
from collections.abc import Sequence
from pathlib import Path

from fracspan._data.units import get_seconds_per_unit
from fracspan._input.tables.annotation_table import (
    AnnotationTable,
    build_annotation_table,
    may_be_onset,
    may_hold_times,
)
from fracspan._input.tables.table import Cell
from fracspan._utils.errors import FormatError
from fracspan.io._readers.text.blocks import TextFile
from fracspan.io._readers.text.cells import (
    MISSING_MARKERS,
    WHITESPACE,
    format_cell,
    is_blank,
    parse_number,
    resembles_number,
    resembles_timestamp,
    split_cells,
)
from fracspan.io._readers.text.dialect import confirm_decimal
from fracspan.io._readers.text.preamble import parse_preamble
from fracspan.io._readers.workbook import format_head, read_sheets

type _Rows = dict[int, Sequence[Cell]]  # By line number.


def _is_time_value(cell: str) -> bool:
    return resembles_number(cell) or resembles_timestamp(cell)


def _find_header(lines: Sequence[str], delimiters: str) -> tuple[int, str, list[str]]:
    """Return the index, delimiter and names of the last line above the rows that names an onset."""
    header = None
    for index, line in enumerate(lines[:100]):
        splits = {delimiter: split_cells(line.lstrip("# "), delimiter) for delimiter in delimiters}
        if header and len(header[2]) > 1 and any(map(_is_time_value, splits[header[1]])):
            break
        candidates = [
            delimiter
            for delimiter, names in splits.items()
            if any(map(may_be_onset, names)) and not any(map(_is_time_value, names))
        ]
        if candidates:
            delimiter = next((d for d in candidates if d in line), candidates[0])
            header = index, delimiter, splits[delimiter]
    if header is None:
        message = "has no line that names its columns, such as onset, duration and text"
        raise FormatError(message, "missing-onset-column")
    return header


def _split_row(line: str, delimiter: str, width: int, line_number: int) -> list[str]:
    cells = split_cells(line, delimiter)
    if any(cells[width:]) and delimiter != WHITESPACE:
        message = f"line {line_number} has {len(cells)} cells for {width} names"
        raise FormatError(message, "cell-count-mismatch")
    cells[width - 1 :] = [" ".join(cells[width - 1 :]).strip()]
    return cells + [""] * (width - len(cells))


def _apply_unit_row(names: list[str], rows: _Rows, line_number: int) -> list[str]:
    """If the row at `line_number` has no digit, remove it and append its time units to `names`."""
    if line_number not in rows or re.search(r"\d", "".join(map(format_cell, rows[line_number]))):
        return names
    units = [format_cell(cell).strip("()[]") for cell in rows.pop(line_number)]
    pairs = zip(names, units, strict=True)
    return [f"{name} ({unit})" if get_seconds_per_unit(unit) else name for name, unit in pairs]


def _build_table(
    names: list[str], rows: _Rows, preamble_lines: Sequence[str], delimiter: str
) -> AnnotationTable:
    names = _apply_unit_row(names, rows, len(preamble_lines) + 2)
    columns = [
        [c for c in cells if isinstance(c, str)] for cells in zip(*rows.values(), strict=True)
    ]
    text_columns = [
        index
        for index, cells in enumerate(columns)
        if not all(cell in MISSING_MARKERS or resembles_number(cell) for cell in cells)
    ]
    time_columns = [index for index, name in enumerate(names) if may_hold_times(name)]
    time_lines = [
        "\t".join(cell if isinstance(cell := row[index], str) else "" for index in time_columns)
        for row in rows.values()
    ]
    # A point that cannot separate thousands shows that any comma does.
    has_point = re.search(r"\.(\d\d?|\d{4,})(?![\d.,])", "\n".join(time_lines))
    decimal = "." if has_point else confirm_decimal(time_lines, "\t", ",") or "."
    table = build_annotation_table(
        names, rows, text_columns, lambda cell, number: parse_number(cell, decimal, number), "line"
    )
    # Onsets such as 22:30:00 may be times of day, which do not count from the declared start.
    if table.is_absolute or any(":" in line.partition("\t")[0] for line in time_lines):
        return table
    return table._replace(start_time=parse_preamble(preamble_lines, delimiter).start_time)


def read_text_annotations(path: Path, encoding: str | None) -> AnnotationTable:
    """Read a text table of onset, duration and text."""
    lines = list(TextFile(path, encoding).iter_lines())
    header_index, delimiter, names = _find_header(lines, "\t;,| ")
    rows: _Rows = {
        number: _split_row(line, delimiter, len(names), number)
        for number, line in enumerate(lines[header_index + 1 :], header_index + 2)
        if not is_blank(line) and not line.startswith("# ")
    }
    return _build_table(names, rows, lines[:header_index], delimiter)


def read_workbook_annotations(path: Path) -> AnnotationTable:
    """Read the first sheet of a workbook as a table of onset, duration and text."""
    sheet = next(iter(read_sheets(path).values()))
    head = format_head(sheet)
    header_index = _find_header(head, "\t")[0]
    rows: _Rows = {
        number: row
        for number, row in enumerate(sheet[header_index + 1 :], header_index + 2)
        if any(cell != "" for cell in row) and not format_cell(row[0]).startswith("# ")
    }
    names = list(map(format_cell, sheet[header_index]))
    return _build_table(names, rows, head[:header_index], "\t")
