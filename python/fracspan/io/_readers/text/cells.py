"""Splitting of lines into cells, and classification and parsing of one cell."""

import csv
import re
from collections.abc import Sequence
from contextlib import suppress

import numpy as np

from fracspan._input.tables.table import Cell
from fracspan._input.tables.timestamps import is_timestamp
from fracspan._utils.errors import FormatError
from fracspan._utils.typing import Float64Array
from fracspan.io._readers.text.blocks import QUOTED_LINE_BREAK

WHITESPACE = " "  # The delimiter that stands for any run of whitespace.

MISSING_MARKERS = frozenset(
    spelling
    for marker in (
        *("", "?", "-", "--", "NaN", "-NaN", "NA", "N/A", "<NA>", "null", "None", "missing"),
        *("#N/A", "#DIV/0!", "#VALUE!", "#NUM!", "#REF!", "#NAME?", "#NULL!", "#NV"),
    )
    for spelling in (marker, marker.lower(), marker.upper())
)

_NUMBER_PATTERNS = {
    ".": re.compile(r"[-+−]?((\d++\.?\d*|\.\d+)(e[-+−]?\d+)?|inf|infinity)", re.I),
    ",": re.compile(r"[-+−]?(\d+(,\d+)?(e[-+−]?\d+)?|inf|infinity)", re.I),
}
_GROUP_SEPARATORS = "'’ \xa0\u202f\u2009"
_GROUPED_PATTERNS = {
    decimal: re.compile(
        rf"[-+−]?[1-9]\d{{0,2}}([{other}{_GROUP_SEPARATORS}])\d{{3}}(\1\d{{3}})*([{decimal}]\d+)?"
    )
    for decimal, other in (".,", ",.")
}
_TIMESTAMP_PREFIX = re.compile(r"\d{1,4}([-/.])\w{1,3}\1\d{1,4}([ T].*)?|(\d+ days? )?\d+:\d\d.*")
_NUMBER_PREFIX = re.compile(r"[-+−(\[$€£<>~' ]*[.,]?\d(?![^=]*=)")  # "1=rest" is a legend.


def strip_cell(cell: str) -> str:
    """Strip a cell, and replace its line breaks and no-break spaces with spaces."""
    return cell.rstrip("\0").strip().replace(QUOTED_LINE_BREAK, " ").replace("\xa0", " ")


def format_cell(cell: Cell) -> str:
    """Return a cell as a string, with ``7`` for 7.0."""
    return cell if isinstance(cell, str) else str(cell).removesuffix(".0")


def split_cells(line: str, delimiter: str) -> list[str]:
    """Split a line into cells, without their quotes and outer spaces."""
    if '"' not in line:
        cells = line.split(None if delimiter == WHITESPACE else delimiter)
        return list(map(str.strip if line.isprintable() else strip_cell, cells))
    line = line.strip().replace("\t", " ") if delimiter == WHITESPACE else line
    try:
        cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))
    except csv.Error:
        message = f"has a cell of over {csv.field_size_limit():,} characters"
        raise FormatError(message, "cell-length-limit") from None
    return list(map(strip_cell, cells))


def is_blank(line: str) -> bool:
    """Return whether a line has only delimiters, or is a Markdown code fence."""
    return not line.strip(' \t\n,;|"\xa0').strip() or line.startswith("```")


def is_number(cell: str, decimal: str) -> bool:
    """Return whether `cell` is a plain number with this `decimal` separator."""
    return _NUMBER_PATTERNS[decimal].fullmatch(cell) is not None


def has_group_separator(text: str, decimal: str) -> bool:
    """Return whether `text` has any character that can separate thousands."""
    return any(character in text for character in ".,".replace(decimal, "") + _GROUP_SEPARATORS)


def is_grouped_number(cell: str, decimal: str) -> bool:
    """Return whether `cell` is a number with thousands separators, such as ``1,234.5``."""
    return _GROUPED_PATTERNS[decimal].fullmatch(cell) is not None


def resembles_timestamp(cell: str) -> bool:
    """Return whether `cell` is a date or time, valid or not."""
    if _TIMESTAMP_PREFIX.fullmatch(cell) and not is_grouped_number(cell, ","):
        return True
    return is_timestamp(cell)


def resembles_number(cell: str) -> bool:
    """Return whether `cell` is a number, valid or not, such as ``(1,234.5)`` or ``3 mV``."""
    if is_number(cell, "."):
        return True
    return _NUMBER_PREFIX.match(cell) is not None and not resembles_timestamp(cell)


def parse_number(cell: Cell, decimal: str, line_number: int) -> float:
    """Convert a cell. A missing-value marker gives NaN."""
    if not isinstance(cell, str):
        return cell
    if (cell := cell.strip()) in MISSING_MARKERS:
        return np.nan
    if is_number(cell, decimal):
        return float(cell.replace(",", ".").replace("−", "-"))
    if match := _GROUPED_PATTERNS[decimal].fullmatch(cell):
        return parse_number(cell.replace(match[1], ""), decimal, line_number)
    message = t"line {line_number}: {cell[:40]!r} is not a plain number"
    if re.search(r"\d[.,]\d", cell):
        message += t" with a decimal {'point' if decimal == '.' else 'comma'} (see `decimal=`)"
    raise FormatError(message, "invalid-number")


def parse_numbers(cells: Sequence[Cell], decimal: str, line_number: int) -> Float64Array:
    """Convert cells, and report an invalid one at `line_number`."""
    # NumPy is faster, but accepts "1_0" and knows no missing-value marker except NaN.
    if decimal == "." and "_" not in "".join([cell for cell in cells if isinstance(cell, str)]):
        with suppress(ValueError):
            return np.array(cells, np.float64)
    return np.array([parse_number(cell, decimal, line_number) for cell in cells], np.float64)
