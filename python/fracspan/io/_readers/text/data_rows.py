"""Detection of the first data row of a text table."""

import re
from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from fracspan._input.tables.column_names import may_be_time
from fracspan._input.tables.numeric_dates import find_unix_unit
from fracspan._input.tables.table import ColumnKind
from fracspan._utils.errors import FormatError
from fracspan.io._readers.text.cells import (
    MISSING_MARKERS,
    is_blank,
    is_number,
    parse_number,
    resembles_number,
    resembles_timestamp,
    split_cells,
)
from fracspan.io._readers.text.header import Row
from fracspan.io._readers.text.preamble import parse_rates

_NAME_WITH_DIGITS = re.compile(r"\d+[-_ ]?(?![eE][-+\d])[^\W\d]")  # Such as "1st" or "50Hz".
_MIN_SAMPLE_COUNT = 16
_MIN_DATA_RUN = 5  # This many data rows are not part of a preamble.


def is_sequence(cells: Sequence[str], start: int) -> bool:
    """Return whether `cells` are the consecutive integers from `start`."""
    return list(cells) == [str(start + offset) for offset in range(len(cells))]


def _is_data_row(row: Row, kinds: Sequence[ColumnKind]) -> bool:
    row = [*row, *[""] * (len(kinds) - len(row))]
    if row[0] not in MISSING_MARKERS and not is_number(row[0], "."):
        is_setting = row[0].endswith((":", "=")) or parse_rates(row[0], "\t")
        if is_setting or (kinds[0] == ColumnKind.TIMESTAMP and not resembles_timestamp(row[0])):
            return False
    elif kinds[0] == ColumnKind.TIMESTAMP and row[0] not in MISSING_MARKERS:
        return False
    cells = [cell for cell, kind in zip(row, kinds, strict=False) if kind == ColumnKind.NUMBER]
    values = [cell for cell in cells if cell not in MISSING_MARKERS]
    if not values:
        return resembles_timestamp(row[0]) or any(cell.strip("-") for cell in cells)
    # "1.5 mV" counts as data, so that it is rejected later with its line.
    return all(
        is_number(cell, ".") or (resembles_number(cell) and not _NAME_WITH_DIGITS.match(cell))
        for cell in values
    )


def find_first_data_row(lines: Sequence[str], delimiter: str, kinds: Sequence[ColumnKind]) -> int:
    """Return the index of the first line of numbers that is not part of a preamble."""
    first_index, run_length, is_detached = None, 0, False
    for index, line in enumerate(lines):
        if is_blank(line):
            is_detached = True
            continue
        row = split_cells(line, delimiter)
        cell_count = sum(map(bool, row))
        if _is_data_row(row, kinds):
            first_index = index if first_index is None else first_index
            # Text in a first column that is otherwise empty may be the key of a setting.
            run_length += kinds[0] != ColumnKind.EMPTY or row[0] in MISSING_MARKERS
            is_detached = index == 0 and cell_count == 1
            if run_length >= _MIN_DATA_RUN:
                break
        elif run_length == 0 or (
            is_detached and cell_count > 1 and not any(map(resembles_number, row))
        ):
            # Names follow a single number, or a few rows and a blank line: those were a title.
            first_index, run_length = None, 0
        else:
            break
    if first_index is None:
        raise FormatError(
            t"holds no rows of plain numbers, but lines such as {lines[-1].strip()[:40]!r}",
            "no-numeric-rows",
        )
    return first_index


def has_column_numbers(rows: Sequence[Row], decimal: str, line_number: int) -> bool:
    """Return whether the first row is the ``0,1,2`` that pandas writes for unnamed columns."""
    first_row, others = rows[0], [row for row in rows[1:] if row]
    has_index = first_row[0] == ""
    are_fractions = all(decimal in c or c in MISSING_MARKERS for row in others for c in row)
    if others and are_fractions and len(first_row) > 1 and is_sequence(first_row, 1):
        return True
    if not others or not is_sequence(first_row[has_index:], 0):
        return False
    if has_index:
        return len(first_row) > 1
    if len(first_row) == 2 and are_fractions and all(is_number(r[0], decimal) for r in others):
        times = [0.0, *(parse_number(row[0], decimal, line_number) for row in others)]
        steps = [later - earlier for earlier, later in pairwise(times)]
        return len(steps) < 2 or not 0 < max(steps) < 1.5 * min(steps)
    if are_fractions and len(first_row) > 1:
        return True
    if are_fractions or len(first_row) > 2:
        raise FormatError(
            f"line {line_number} may be data or column numbers: "
            f"set `header=0` if it is data, or `header={line_number}`",
            "ambiguous-header",
        )
    return False


def describe_metadata_row(
    rows: Sequence[Row],
    names: Row,
    kinds: Sequence[ColumnKind],
    min_row_count: int,
    *,
    has_declared_rate: bool,
) -> str | None:
    """Return what the first of `rows` holds if it cannot be a sample.

    The table has at least `min_row_count` further rows.
    """
    if len(rows) < 3:
        return None
    first_row, next_row = ([cell.replace(",", ".") for cell in row] for row in rows[:2])

    def is_zero(cell: str) -> bool:
        return re.fullmatch(r"-?0+\.?0*(e[-+]?0+)?", cell, re.I) is not None

    def is_unix_time(cell: str) -> bool:
        is_valid = is_number(cell, ".") and cell.isascii()
        return is_valid and find_unix_unit(np.array([float(cell)])) is not None

    if all(map(is_zero, filter(None, first_row))) and any(
        cell and (kind == ColumnKind.TIMESTAMP or is_unix_time(next_cell))
        for cell, next_cell, kind in zip(first_row, next_row, kinds, strict=False)
    ):
        return "zeros in place of a time and samples"
    counts = list(filter(None, first_row[1:]))
    precedes_time_zero = may_be_time(names[0]) and not first_row[0] and is_zero(next_row[0])
    precedes_fractions = (
        has_declared_rate
        and any(names)
        and all(any("." in cell or "," in cell for cell in row) for row in rows[1:])
    )
    are_counts = counts and all(c.isdecimal() and len(c) < 16 for c in counts)
    if (precedes_time_zero or (precedes_fractions and first_row[0] in counts)) and are_counts:
        return (
            "sample counts"
            if max(map(int, counts)) >= max(min_row_count, _MIN_SAMPLE_COUNT)
            else None
        )
    return None
