"""Detection of the delimiter and the decimal separator of a text table from its first lines."""

import re
from collections.abc import Sequence
from itertools import chain, islice
from typing import NamedTuple

from fracspan._input.options import ReadOptions
from fracspan._input.tables.timestamps import is_timestamp
from fracspan._utils.errors import FormatError
from fracspan.io._readers.text.cells import (
    MISSING_MARKERS,
    WHITESPACE,
    has_group_separator,
    is_blank,
    is_grouped_number,
    is_number,
    resembles_timestamp,
    split_cells,
)
from fracspan.io._readers.text.lines import LazyLines

_DELIMITERS = ("\t", ";", "|", ",", WHITESPACE)
_SINGLE_COLUMN_DELIMITER = ";"  # Splits nothing, so that a cell may hold spaces or commas.


class Dialect(NamedTuple):
    delimiter: str
    decimal: str | None  # None while only integers have been seen.


def sample_data_lines(lines: Sequence[str], count: int) -> list[str]:
    """Return about `count` lines of the second half, which is below any preamble."""
    second_half = lines[len(lines) // 2 :]
    stride = max(1, len(second_half) // count)
    sample = [line for line in second_half[::-stride] if not is_blank(line)]
    return sample or [line for line in lines if not is_blank(line)][-count:]


def _score_cell(cell: str, decimal: str) -> float:
    if is_number(cell, decimal):
        return 1.0
    if is_grouped_number(cell, decimal):
        return 0.9
    if not resembles_timestamp(cell) or re.search(r"[\t;|]|,(?! \d{4})", cell):
        return 0.0
    # A date with spaces must outscore its fields as separate numbers.
    return 0.9 if cell.count(" ") > 1 and is_timestamp(cell) else 0.5


def _score_dialect(lines: Sequence[str], delimiter: str, decimal: str) -> float:
    """Return the weighted fraction of the cells that are numbers or timestamps."""
    rows = (split_cells(line, delimiter)[:16] for line in lines)
    cells = [cell for row in rows for cell in row if cell not in MISSING_MARKERS]
    return sum(_score_cell(cell, decimal) for cell in cells) / max(1, len(cells))


def _build_grouping_error(separator: str) -> FormatError:
    name, other = ("points", ",") if separator == "." else ("commas", ".")
    return FormatError(
        t"its {name} may separate decimals or thousands: "
        t"set `decimal={separator!r}` for decimals, or `decimal={other!r}` for thousands",
        "ambiguous-decimal",
    )


def _is_decimal_comma(lines: LazyLines, sample: Sequence[str]) -> bool:
    """Return whether lines such as ``1,5`` are one column of fractions, not two of integers."""
    pairs = [line.strip() for line in sample if re.search(r"[\d.],[-\d]", line)]
    if not pairs or not all(is_number(line, ",") for line in pairs):
        return False
    start = next((index for index, line in enumerate(lines) if is_number(line.strip(), ",")), 0)
    above = next((line for line in reversed(lines[:start]) if not is_blank(line)), "")
    if len(split_cells(above, ",")) == 2 and ", " not in above:
        return False
    if re.search(r",-|\.\d|,\n|\n,", lines[len(lines) // 2 :].text):
        return False
    cells = [cell for cell in map(str.strip, lines[start:]) if is_number(cell, ",")]
    has_integers = any("," not in cell for cell in cells)
    if has_integers and all(re.fullmatch(r"-?[1-9]\d{0,2},\d{3}|-?\d{1,3}", c) for c in cells):
        raise _build_grouping_error(",")
    heading = above.strip() if above == lines[start - 1] else ""
    if len(names := split_cells(heading, ",")) == 2 and all(" " not in name for name in names):
        return False
    if has_integers or any(re.search(r",0\d|^-0,|[eE]", cell) for cell in cells):
        return True
    # One word names one column; several words may be a title above two columns.
    if re.fullmatch(r"[^\s,]+( ?[(\[].*[)\]])?", heading):
        return True
    raise FormatError(
        t"a line such as {(cells or ['1,5'])[0]!r} may be one number or two: "
        t"set `decimal=','` or `delimiter=','`",
        "ambiguous-delimiter",
    )


def confirm_decimal(lines: Sequence[str], delimiter: str, candidate: str) -> str | None:
    """Return the decimal separator, or None if no number contains `candidate`.

    Reject a `candidate` that may separate thousands instead, as in 1,025 beside 998.
    """
    other = "," if candidate == "." else "."
    grouped_columns, integer_columns = set(), set()
    candidate_lines = islice((line for line in lines if candidate in line), 500)
    for line in chain(candidate_lines, lines[:: max(1, len(lines) // 500)]):
        for column, cell in enumerate(split_cells(line, delimiter)):
            if candidate not in cell:
                if re.fullmatch(r"[-−]?[1-9]\d\d?\d?", cell):
                    integer_columns.add(column)
            elif is_grouped_number(cell, other) and other not in cell:
                grouped_columns.add(column)
            elif is_number(cell, candidate) or is_grouped_number(cell, candidate):
                return candidate
    if delimiter == "," and grouped_columns & integer_columns:
        return "."
    if grouped_columns & integer_columns or (grouped_columns and delimiter == candidate):
        raise _build_grouping_error(candidate)
    return candidate if grouped_columns else None


def detect_decimal(text: str, delimiter: str) -> str | None:
    """Return the decimal separator of a block, or None if it has only integers."""
    results = (confirm_decimal(text.split("\n"), delimiter, c) for c in ",." if c in text)
    return next(filter(None, results), None)


def _detect_grouped_column(
    lines: LazyLines, sample: Sequence[str], decimals: Sequence[str]
) -> str | None:
    """Return the decimal separator if the table is one column of cells such as ``1,234.5``."""
    for decimal in decimals:
        if all(
            is_number(line.strip(), decimal) or is_grouped_number(line.strip(), decimal)
            for line in sample
        ) and has_group_separator(lines[:2000].text, decimal):
            cells = [line.strip() for line in lines[:2000]]
            grouped = [cell for cell in cells if is_grouped_number(cell, decimal)]
            is_unambiguous = len(decimals) == 1 or all(decimal in cell for cell in grouped)
            has_one_name = re.fullmatch(r"[^\W\d][^\s,]*( ?[(\[].*[)\]])?", cells[0])
            is_one_column = has_one_name or any(is_number(cell, decimal) for cell in cells[1:])
            if grouped and ((is_unambiguous and is_one_column) or not grouped[0].isascii()):
                return decimal
    return None


def detect_dialect(lines: LazyLines, options: ReadOptions) -> Dialect:
    """Return the dialect under which most cells are numbers, unless `options` declare it."""
    declaration = re.fullmatch(r'"?sep=(.)"?', lines[0], re.I)
    declared = options.delimiter or (declaration[1] if declaration else None)
    sample = [line[:1000] for line in sample_data_lines(lines, 8)]
    if not sample:
        raise FormatError("is empty", "empty-file")
    sample = [line for line in sample if re.search(r"\d", line)] or sample
    text = "\n".join(sample)
    delimiters = [declared] if declared else [d for d in _DELIMITERS if d in text + WHITESPACE]
    decimals = [options.decimal] if options.decimal else [".", ","] if "," in text else ["."]
    if not declared and (decimal := _detect_grouped_column(lines, sample, decimals)):
        return Dialect(_SINGLE_COLUMN_DELIMITER, decimal)
    candidates = [
        (delimiter, decimal)
        for delimiter in delimiters
        for decimal in decimals
        if delimiter != decimal or '"' in text
    ]
    if not candidates:
        message = t"its first line declares {declared!r} as the delimiter, not as `decimal=`"
        raise FormatError(message, "conflicting-delimiter")
    scores = {}
    for candidate in candidates:
        scores[candidate] = _score_dialect(sample, *candidate)
        if scores[candidate] == 1:
            break
    delimiter, decimal = max(scores, key=scores.__getitem__)
    is_standard = (delimiter, decimal) == (",", ".")
    has_alternative = is_standard and (WHITESPACE, ",") in candidates
    if has_alternative and _is_decimal_comma(lines, sample):
        return Dialect(_SINGLE_COLUMN_DELIMITER, ",")
    if delimiter == WHITESPACE and not declared and all(len(line.split()) == 1 for line in sample):
        delimiter = _SINGLE_COLUMN_DELIMITER
    if options.decimal or is_standard:
        return Dialect(delimiter, decimal)
    if decimal not in lines.text:
        return Dialect(delimiter, None)
    return Dialect(delimiter, confirm_decimal(lines, delimiter, decimal))
