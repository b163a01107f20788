"""The layout of a text table: its first data row, and each column's name, unit and kind."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from statistics import median_high

from fracspan._input.tables.column_names import get_role_by_name, may_be_time
from fracspan._input.tables.table import ColumnKind
from fracspan._utils.diagnostics import Diagnostic
from fracspan._utils.errors import FormatError
from fracspan.io._readers.text.cells import (
    MISSING_MARKERS,
    is_blank,
    resembles_number,
    resembles_timestamp,
    split_cells,
)
from fracspan.io._readers.text.data_rows import (
    describe_metadata_row,
    find_first_data_row,
    has_column_numbers,
    is_sequence,
)
from fracspan.io._readers.text.dialect import Dialect, sample_data_lines
from fracspan.io._readers.text.header import (
    Row,
    align_names,
    count_filled_columns,
    is_ordered_column,
    select_header_rows,
    split_header_cells,
    validate_header_row,
)
from fracspan.io._readers.text.preamble import (
    PreambleMetadata,
    parse_numeric_preamble,
    parse_preamble,
)

_MAX_HEADER_ROW_COUNT = 32
_SAMPLE_ROW_COUNT = 64


@dataclass(frozen=True)
class TableLayout:
    """How a table is written. The lists have one item per column."""

    dialect: Dialect
    first_row_index: int
    names: list[str]
    units: list[str]
    kinds: list[ColumnKind]
    preamble: PreambleMetadata
    setting_columns: frozenset[int] = frozenset()  # Keys and values beside the data.


def _infer_kind(cells: Sequence[str]) -> ColumnKind:
    values = [cell for cell in cells if cell not in MISSING_MARKERS]
    if not values:
        return ColumnKind.EMPTY
    if 2 * sum(map(resembles_number, values)) >= len(values):
        return ColumnKind.NUMBER
    is_time = 2 * sum(map(resembles_timestamp, values)) >= len(values)
    return ColumnKind.TIMESTAMP if is_time else ColumnKind.TEXT


def _find_data_start(
    lines: Sequence[str], dialect: Dialect, kinds: Sequence[ColumnKind], header: int | None
) -> int:
    delimiter = dialect.delimiter
    if header:  # A row of units may follow the names.
        rows = [split_cells(line, delimiter) for line in lines[header - 1 : header + 1]]
        return header + bool(select_header_rows(rows, kinds)[1])
    start = find_first_data_row(lines, delimiter, kinds)
    above = split_cells(lines[start - 1], delimiter) if start else []
    if header == 0 or sum(map(bool, above)) >= kinds.count(ColumnKind.NUMBER):
        return start
    rows = [split_cells(line, delimiter) for line in lines[start : start + 16]]
    return start + has_column_numbers(rows, dialect.decimal or ".", start + 1)


def _pop_header_settings(rows: list[Row], column_count: int) -> list[str]:
    """Remove the keys and values that the last two header rows have right of the data."""
    if len(rows) < 2:
        return []
    pairs = zip(rows[-2][column_count:], rows[-1][column_count:], strict=False)
    settings = [f"{key}: {value}" for key, value in pairs if key and resembles_number(value)]
    if settings:
        rows[-2:] = [row[:column_count] for row in rows[-2:]]
    return settings


def _find_setting_columns(first_row: Row, kinds: Sequence[ColumnKind]) -> list[range]:
    """Find columns of keys, values and units that fill only the first rows, beside the data."""
    is_empty = [*(kind == ColumnKind.EMPTY for kind in kinds), False, False]
    spans: list[range] = []
    for index, (key, value) in enumerate(pairwise(first_row[: len(kinds)])):
        is_key = key not in MISSING_MARKERS and not resembles_number(key)
        if is_key and value and is_empty[index] and is_empty[index + 1]:
            spans.append(range(index, index + 2 + is_empty[index + 2]))
    return spans


def _assign_units(
    units: Sequence[str], names: Row, kinds: Sequence[ColumnKind], first_is_ordered: bool
) -> Row:
    """Return each column's unit, from one unit for all signals, or one per signal or column."""
    if len(units) == len(kinds) > 1:
        return list(units)
    numeric = [index for index, kind in enumerate(kinds) if kind == ColumnKind.NUMBER]
    time_name = names[0] if may_be_time(names[0]) else None  # It may recur for each channel.
    signals = [i for i in numeric if not get_role_by_name(names[i]) and names[i] != time_name]
    if first_is_ordered and len(signals) > 1 and signals[0] == numeric[0] and not names[numeric[0]]:
        del signals[0]
    units = list(units) * (len(signals) if len(units) == 1 else 1)
    units_by_index = dict(zip(signals, units, strict=True)) if len(units) == len(signals) else {}
    return [units_by_index.get(index, "") for index in range(len(kinds))]


def _validate_comma_count(names: Row, body: Sequence[Row], width: int, line_number: int) -> None:
    if width == 2 * len(names) > 2 and all(c.lstrip("-").isdecimal() for row in body for c in row):
        raise FormatError(
            f"line {line_number} names half its columns, as if commas also separated decimals: "
            "save it with another delimiter",
            "ambiguous-delimiter",
        )


def _find_declared_names(
    preamble: PreambleMetadata, rows: Sequence[Row], kinds: Sequence[ColumnKind]
) -> Row:
    """Return the list in the preamble that names all columns, or all after an ordered one."""
    column_count = count_filled_columns(kinds)
    lists_by_length = {len(names): names for names in reversed(preamble.name_lists)}
    if column_count - 1 in lists_by_length and is_ordered_column([r[0] for r in rows], kinds[0]):
        lists_by_length.setdefault(column_count, ["", *lists_by_length[column_count - 1]])
    return lists_by_length.get(column_count, [])


def _pad_row(row: Row, width: int) -> Row:
    return [*row, *[""] * width][:width]


def _read_header(
    lines: Sequence[str], layout: TableLayout, body: Sequence[Row], header: int | None
) -> TableLayout:
    """Complete `layout` from the lines above its first row. `body` is a sample of data rows."""
    (delimiter, decimal), start, kinds = layout.dialect, layout.first_row_index, layout.kinds
    preamble = parse_preamble(lines[:start], delimiter)
    top = 0 if header is None else header - 1 if header else start
    indices = [
        index
        for index in range(top, start)
        if not is_blank(lines[index]) and (header or index not in preamble.line_indices)
        if not lines[index].lower().lstrip('"').startswith("sep=")
    ][-_MAX_HEADER_ROW_COUNT:]
    rows = [split_header_cells(lines[index], delimiter, len(kinds)) for index in indices]
    settings = _pop_header_settings(rows, count_filled_columns(kinds))
    if header is None and indices[-1:] == [start - 1] and not lines[start - 1].startswith("#"):
        validate_header_row(rows[-1], kinds, decimal or ".", start)
        if delimiter == ",":
            _validate_comma_count(rows[-1], body, len(kinds), start)
    names_index, units = select_header_rows(rows, kinds)
    if names_index is not None:
        # Rows of empty cells below the header are gaps, but empty lines there are spacing.
        below = range(max([indices[-1], *preamble.line_indices]) + 1, start)
        start = next((index for index in below if lines[index].strip()), start)
    while start < len(lines) - 1 and not lines[start].strip():
        start += 1
    data_lines = [line for line in lines[start : start + _SAMPLE_ROW_COUNT] if not is_blank(line)]
    names = [] if names_index is None else rows[names_index]
    needs_rows = preamble.name_lists or preamble.units or ColumnKind.EMPTY in kinds
    needs_rows = needs_rows or 0 < len(names) < len(kinds)
    data_rows = [split_cells(line, delimiter) for line in data_lines[: None if needs_rows else 3]]

    is_comment = names_index is None or lines[indices[names_index]].startswith(("#", "%"))
    has_index = names[:1] == [""] and len(names) > 1
    if (
        is_comment
        and (declared := _find_declared_names(preamble, data_rows, kinds))
        and header != 0
    ):
        names = declared
    elif is_sequence(names[has_index:], 0):
        names = ["index"] * has_index  # The column numbers of pandas are not names.
    elif names_index is not None:
        is_quoted = bool(data_lines) and data_lines[0].startswith('"')
        line_number = indices[names_index] + 1
        offset, kinds = align_names(names, data_rows, kinds, line_number, is_quoted=is_quoted)
        names, units = [""] * offset + names, [""] * offset + units
    width = max(len(kinds), *(count for count, name in enumerate(["", *names]) if name), 0)
    names, kinds = _pad_row(names, width), kinds + [ColumnKind.EMPTY] * (width - len(kinds))

    spans = _find_setting_columns(data_rows[0], kinds) if data_rows and not any(names) else []
    settings += [delimiter.join(row[s.start : s.stop]) for s in spans for row in data_rows]
    if settings:
        preamble = parse_preamble([*lines[: layout.first_row_index], *settings], delimiter)
    if preamble.units and not any(units):
        first = kinds.index(ColumnKind.NUMBER) if ColumnKind.NUMBER in kinds else 0
        cells = [row[first] for row in data_rows if first < len(row)]
        units = _assign_units(preamble.units, names, kinds, is_ordered_column(cells, kinds[first]))
    min_row_count, has_rate = len(lines) - start - 1, preamble.rate is not None
    if content := describe_metadata_row(
        data_rows, names, kinds, min_row_count, has_declared_rate=has_rate
    ):
        start = lines.index(data_lines[0], start) + 1
        diagnostic = Diagnostic("metadata-row", f"skipped line {start} ({content})", "info")
        preamble = replace(preamble, diagnostics=(*preamble.diagnostics, diagnostic))
    setting_columns = frozenset(index for span in spans for index in span)
    units = _pad_row(units, width)
    return TableLayout(layout.dialect, start, names, units, kinds, preamble, setting_columns)


def infer_layout(lines: Sequence[str], dialect: Dialect, header: int | None) -> TableLayout:
    """Infer the layout from the first `lines`. `header` is the option of that name."""
    if header is not None and header >= len(lines):
        raise FormatError(f"has no data below line {header}, which `header=` names", "no-samples")
    sample = sample_data_lines(lines[header or 0 :], 12)
    body = [split_cells(line, dialect.delimiter) for line in sample if not line.startswith("# ")]
    width = median_high(map(len, body)) if body else 0
    kinds = [_infer_kind([row[i] for row in body if i < len(row)]) for i in range(width)]
    if ColumnKind.NUMBER not in kinds:
        raise FormatError("holds no rows of numbers", "no-numeric-rows")
    layout = TableLayout(dialect, 2, [""] * width, [""] * width, kinds, PreambleMetadata())
    if header is None and (preamble := parse_numeric_preamble(lines, dialect.delimiter)):
        return replace(layout, preamble=preamble)
    start = _find_data_start(lines, dialect, kinds, header)
    return _read_header(lines, replace(layout, first_row_index=start), body, header)
