"""The rows of names and units above a table, and the columns that they belong to."""

import re
from collections.abc import Sequence
from itertools import pairwise

from fracspan._data.units import (
    get_seconds_per_unit,
    is_convertible_unit,
    looks_like_unit,
    normalize_unit,
)
from fracspan._input.tables.column_names import get_role_by_name, may_be_time
from fracspan._input.tables.table import ColumnKind, Role
from fracspan._utils.errors import FormatError
from fracspan._utils.formatting import format_count
from fracspan.io._readers.text.cells import (
    MISSING_MARKERS,
    WHITESPACE,
    is_number,
    resembles_timestamp,
    split_cells,
)

type Row = list[str]

_NO_UNIT = re.compile(r"-+|units?:?|sequence", re.I)
_UNIT_ROW_CELL = re.compile(r"[(\[][^=]*[)\]]|[-/dmy ]*h+:m+:s+[.\w]*|mm:ss[.\w]*", re.I)


def split_header_cells(line: str, delimiter: str, column_count: int) -> Row:
    """Split a line above the data. If whitespace is the delimiter, a name may also contain it."""
    line = re.sub(r"^[#%] +|^#(?=[^\W\d])", "", line)  # NumPy writes the header as a comment.
    cells = [re.sub(r"^'(.*)'$", r"\1", cell) for cell in split_cells(line, delimiter)]
    if delimiter == WHITESPACE and len(cells) > column_count:
        splits = (re.split(pattern, line.strip()) for pattern in (r"\s{2,}|\t", r"\s+(?![\s(\[])"))
        return next((cells for cells in splits if len(cells) == column_count), [])
    return [line.strip().strip('"')] if column_count == 1 and any(cells[1:]) else cells


def _is_unit_row(row: Row, names: Row) -> bool:
    pairs = zip(names, row, strict=False)
    # Campbell Scientific loggers write "TS" as the unit of a timestamp.
    if any((get_seconds_per_unit(c) or c == "TS") and may_be_time(name) for name, c in pairs):
        return True
    cells = [cell for cell in row if normalize_unit(cell) and not _NO_UNIT.fullmatch(cell)]
    unit_count = sum(bool(is_convertible_unit(c) or get_seconds_per_unit(c)) for c in cells)
    return 2 * unit_count > len(cells) or all(
        looks_like_unit(cell) or _UNIT_ROW_CELL.fullmatch(cell) for cell in cells
    )


def _is_setting_row(row: Row) -> bool:
    """Return whether `row` is a key with a value for each channel, such as ``Gain,2,5``."""
    values = [cell.replace(",", ".") for cell in row[1:] if cell]
    has_numbers = bool(values) and all(is_number(value, ".") for value in values)
    return has_numbers or row[0].endswith((":", "="))


def select_header_rows(rows: Sequence[Row], kinds: Sequence[ColumnKind]) -> tuple[int | None, Row]:
    """Return the index of the row of names, and the units. Other rows are titles or settings."""
    column_count = sum(kind != ColumnKind.EMPTY for kind in kinds)
    candidates = [
        index
        for index, row in enumerate(rows)
        if 2 * len(row) > column_count and len(row) >= min(column_count, 2)
        if any(row) and sum(map(bool, row)) > column_count / 2 - 1
    ]
    if not candidates:
        return None, []
    unit_indices = [
        index
        for index in range(candidates[0] + 1, len(rows))
        if any(rows[index]) and len(rows[index]) >= min(len(rows[candidates[0]]), len(kinds)) - 1
        if _is_unit_row(rows[index], rows[index - 1])
    ]
    candidates = [index for index in candidates if index not in unit_indices]
    last_setting = max((i for i in candidates[:-1] if _is_setting_row(rows[i])), default=-1)
    if rows[candidates[-1]][0].endswith("="):
        return None, []
    # The last row with a distinct cell per column, since a row of groups repeats them.
    names_index = max(
        (index for index in reversed(candidates) if index > last_setting),
        key=lambda index: (
            min(len(set(rows[index]) - {""}), column_count),
            get_role_by_name(rows[index][0]) == Role.TIME,
        ),
    )
    units = rows[unit_indices[-1]] if unit_indices and unit_indices[-1] > last_setting else []
    units = [re.sub(r"^[(\[]-*(.*)[)\]]$", r"\1", unit) for unit in units]
    return names_index, ["" if _NO_UNIT.fullmatch(unit) else unit for unit in units]


def validate_header_row(
    row: Row, kinds: Sequence[ColumnKind], decimal: str, line_number: int
) -> None:
    """Reject what may be a first data row with an invalid cell, which must not become a header."""
    values, words = list[str](), list[str]()
    for cell, kind in zip(row, kinds, strict=False):
        if cell and kind in (ColumnKind.NUMBER, ColumnKind.TIMESTAMP):
            is_value = (
                is_number(cell, decimal) if kind == ColumnKind.NUMBER else resembles_timestamp(cell)
            )
            (values if is_value else words).append(cell)
    if not (values and words) or row[0].endswith("="):
        return
    # Numbers, such as wavelengths, may name columns beside a name such as "time".
    names_only_time = kinds[0] == ColumnKind.TIMESTAMP and words == row[:1]
    is_plausible = all(get_role_by_name(word) or may_be_time(word) for word in words) or (
        names_only_time and all(map(str.isdecimal, values))
    )
    if not (is_plausible and all(re.match(r"[^\W\d]", word) for word in words)):
        raise FormatError(
            t"line {line_number} has {words[0][:40]!r} among numbers: "
            t"correct it, or set `header={line_number}` if it names the columns",
            "ambiguous-header",
        )


def is_ordered_column(cells: Sequence[str], kind: ColumnKind) -> bool:
    """Return whether the cells are timestamps, or numbers that increase."""
    numbers = [cell.replace(",", ".").replace("−", "-") for cell in cells]
    if len(set(numbers)) <= 2 or not all(is_number(number, ".") for number in numbers):
        return kind == ColumnKind.TIMESTAMP
    return all(earlier <= later for earlier, later in pairwise(map(float, numbers)))


def count_filled_columns(kinds: Sequence[ColumnKind]) -> int:
    """Return the number of columns up to the last that is not empty."""
    return max(count for count, kind in enumerate(kinds, 1) if kind != ColumnKind.EMPTY)


def align_names(
    names: Row, rows: Sequence[Row], kinds: list[ColumnKind], line_number: int, *, is_quoted: bool
) -> tuple[int, list[ColumnKind]]:
    """Return the number of unnamed columns before the first name, and the kinds to read.

    `rows` are the first data rows, and `is_quoted` says whether they begin with a quote.
    """
    column_count, name_count = count_filled_columns(kinds), len(names)
    if column_count <= name_count:
        return 0, kinds
    if rows and all(len(row) == name_count for row in rows[:2]):
        return 0, kinds[:name_count]  # Later rows gain a cell at the end.
    first_cells = [row[0] for row in rows]
    is_ordered = is_ordered_column(first_cells, kinds[0])
    if is_ordered and (may_be_time(names[0]) or get_role_by_name(names[0])):
        extras = {cell for row in rows for cell in row[name_count:]} - MISSING_MARKERS
        if ColumnKind.NUMBER not in kinds[name_count:] or len(extras) <= len(rows) / 8:
            return 0, kinds[:name_count]  # The unnamed cells are markers.
    elif column_count == name_count + 1:
        # R writes no name above its column of row names.
        has_row_numbers = all(row[0].isdecimal() and not row[-1].isdecimal() for row in rows)
        has_row_names = has_row_numbers or kinds[0] == ColumnKind.TEXT or is_quoted
        if is_ordered or (has_row_names and len(set(first_cells)) == len(first_cells)):
            return 1, kinds
    raise FormatError(
        f"line {line_number} has {format_count(name_count, 'name')} for {column_count} columns: "
        "complete the header, or set `header=0` to read without names",
        "too-few-names",
    )
