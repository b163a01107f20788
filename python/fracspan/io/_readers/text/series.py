"""Tables with one series per row: channels in rows, or a labelled set in the UCR format."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import filterfalse, islice, pairwise

from fracspan._input.from_numpy import open_labelled_case
from fracspan._input.options import ReadOptions
from fracspan._input.source import Source
from fracspan._input.tables.table import Cell
from fracspan._utils.diagnostics import Diagnostic
from fracspan._utils.errors import FormatError
from fracspan._utils.spreadsheet import unescape_formula
from fracspan._utils.typing import Float64Array
from fracspan.io._readers.arrays.sources import open_variables
from fracspan.io._readers.arrays.variable import Variable
from fracspan.io._readers.text.cells import (
    MISSING_MARKERS,
    format_cell,
    is_blank,
    is_number,
    parse_numbers,
    resembles_number,
    split_cells,
)
from fracspan.io._readers.text.data_rows import is_sequence
from fracspan.io._readers.text.dialect import Dialect
from fracspan.io._readers.text.preamble import parse_preamble

_MIN_SERIES_LENGTH = 16  # A narrower table has its channels in columns.
_SAMPLE_ROW_COUNT = 400
_NON_LABEL = re.compile(r"|-?\d*[.,]\d.*")  # An empty cell or a fraction.
_MIN_ASPECT_RATIO = 4  # A table must be this many times wider than long to be transposed.


def _is_series(row: Sequence[Cell]) -> bool:
    first, *cells = map(format_cell, row[:_MIN_SERIES_LENGTH])
    values = [cell for cell in cells if cell not in MISSING_MARKERS]
    is_named = not resembles_number(first)
    if is_named and len(values) > 2 and (is_sequence(values, 0) or is_sequence(values, 1)):
        return False  # A header of column numbers.
    number_count = sum(map(resembles_number, values))
    return number_count > is_named and 2 * number_count >= len(values)


def _iter_series_rows(
    rows: Iterable[Sequence[Cell]], skip_count: int
) -> Iterator[tuple[int, Sequence[Cell]]]:
    """Yield each series with its line number, from the first row that is mostly numbers."""
    has_started = False
    for line_number, row in enumerate(rows, 1):
        length = next((n for n in range(len(row), 0, -1) if row[n - 1] != ""), 0)
        if line_number > skip_count and length and (has_started or _is_series(row[:length])):
            has_started = True
            yield line_number, row[:length]


def _parse_series(cells: Sequence[Cell], decimal: str | None, line_number: int) -> Float64Array:
    decimal = decimal or ("," if any(isinstance(c, str) and "," in c for c in cells) else ".")
    return parse_numbers(cells, decimal, line_number)


def _normalize_label(cell: str) -> str:
    """Write an integer in one way: older UCR files have class 1 as 1.0000000e+00."""
    number = cell.replace(",", ".").replace("−", "-")
    if is_number(number, ".") and not number.isdecimal() and float(number).is_integer():
        return str(int(float(number)))
    return unescape_formula(cell)


def _is_wrapping_counter(labels: Sequence[str]) -> bool:
    numbers = [int(label) for label in labels if label.isdecimal() and len(label) < 16]
    return sum(later == earlier + 1 for earlier, later in pairwise(numbers)) > 0.93 * len(labels)


def open_labelled_rows(
    rows: Iterable[Sequence[Cell]], decimal: str | None, options: ReadOptions
) -> list[Source]:
    """Return one case per row of a label and a series."""
    cases: list[Source] = []
    for line_number, row in _iter_series_rows(rows, options.header or 0):
        if row[0] == "" or len(row) < 2:
            message = f"line {line_number} must have a label and then a series"
            raise FormatError(message, "missing-label")
        values, label = _parse_series(row[1:], decimal, line_number), format_cell(row[0])
        cases.append(open_labelled_case(values[None], len(cases), _normalize_label(label)))
    if not cases:
        raise FormatError("holds no labelled series", "no-samples")
    return cases


def open_channel_rows(
    rows: Iterable[Sequence[Cell]], head: Sequence[str], dialect: Dialect, options: ReadOptions
) -> list[Source]:
    """Return the recording whose channels are `rows`. `head` has the first lines as text."""
    variables, first_line_number = [], 0
    for line_number, row in _iter_series_rows(rows, options.header or 0):
        first_line_number, cell = first_line_number or line_number, format_cell(row[0])
        is_named = cell not in MISSING_MARKERS and not resembles_number(cell)
        values = _parse_series(row[is_named:], dialect.decimal, line_number)
        variables.append(Variable.from_array(cell if is_named else "", values))
    if len({variable.shape for variable in variables}) > 1:
        message = "its lines differ in length; set `layout='labelled'` if each is a case"
        raise FormatError(message, "mixed-lengths")
    preamble = parse_preamble(head[: max(0, first_line_number - 1)], dialect.delimiter)
    message = "is wider than long, so each line is read as a channel (see `layout=`)"
    diagnostics = (
        () if options.layout or len(variables) == 1 else (Diagnostic("transposed", message),)
    )
    return [
        replace(
            source,
            start_time=preamble.start_time,
            metadata={**preamble.metadata, **source.metadata},
            implied_rate=source.implied_rate or preamble.rate,
            diagnostics=(*source.diagnostics, *preamble.diagnostics, *diagnostics),
        )
        for source in open_variables(variables, options, is_in_memory=True)
    ]


def _has_channel_columns(lines: Sequence[str], delimiter: str, width: int) -> bool:
    """Return whether a table begins with a header, or is long and has only integers."""
    first_row = split_cells(lines[0][:2000], delimiter)
    if sum(map(bool, first_row)) > width / 2 and not _is_series(first_row):
        return True
    text = "".join(lines)
    return len(lines) >= width and not any(mark in text for mark in set('.,"') - {delimiter})


def detect_orientation(head: Sequence[str], delimiter: str, stem: str, head_fraction: float) -> str:
    """Return the value of `layout=` for a file named `stem`, of which `head` is a fraction."""
    is_named_as_set = re.search(r"_(train|test)$", stem, re.I) is not None
    last_row = split_cells(next(line for line in reversed(head) if not is_blank(line)), delimiter)
    width = len(last_row)
    is_plainly_long = len(head) >= width and _NON_LABEL.fullmatch(_normalize_label(last_row[0]))
    if is_plainly_long or width < (8 if is_named_as_set else _MIN_SERIES_LENGTH):
        return "columns"
    lines = list(islice(filterfalse(is_blank, head), _SAMPLE_ROW_COUNT))
    if not is_named_as_set and _has_channel_columns(lines, delimiter, width):
        return "columns"
    row_count = sum(not is_blank(line) for line in head) / head_fraction
    rows = [split_cells(line[:2000], delimiter) for line in lines]
    series = [row for row in rows if _is_series(row)]
    above = lines[: len(rows) - len(series)]
    has_header = any(sum(map(bool, split_cells(line, delimiter))) > width / 2 for line in above)
    labels = [_normalize_label(row[0]) for row in series]
    has_classes = not any(map(_NON_LABEL.fullmatch, labels))
    if is_named_as_set and has_classes and (len(set(labels)) < len(labels) or not has_header):
        return "labelled"
    if has_header or not series:
        return "columns"
    cells = (cell for row in series for cell in row[1:_MIN_SERIES_LENGTH])
    is_categorical = has_classes and 1 < len(set(labels)) <= len(labels) / 2
    if (
        is_categorical
        and not _is_wrapping_counter(labels)
        and any(re.search(r"[.,]\d*[1-9]", cell) for cell in cells)
    ):
        if width > row_count:
            return "labelled"
        raise FormatError(
            "its first column may hold class labels: set `layout='labelled'` or `layout='columns'`",
            "ambiguous-layout",
        )
    has_row_names = not any(map(resembles_number, labels)) and len(set(labels)) == len(labels)
    if row_count < width < _MIN_ASPECT_RATIO * row_count and not has_row_names:
        raise FormatError(
            f"has {width} columns and about {row_count:.0f} lines, so either may be the channels: "
            "set `layout='columns'` or `layout='rows'`",
            "ambiguous-layout",
        )
    return "rows" if width > row_count else "columns"
