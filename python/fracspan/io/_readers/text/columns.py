"""From a layout and rows of cells to the columns of an `InputTable`, for text and workbooks."""

import re
from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from datetime import datetime
from itertools import islice

import numpy as np

from fracspan._input.options import ReadOptions
from fracspan._input.tables.column_names import get_role_by_name, may_be_id, split_words
from fracspan._input.tables.table import (
    BlockReader,
    Cell,
    CellBlock,
    ColumnKind,
    HeadReader,
    InputColumn,
    InputTable,
    Role,
    StringArray,
)
from fracspan._utils.diagnostics import Diagnostic
from fracspan._utils.errors import FormatError
from fracspan._utils.typing import Float64Array, IndexArray
from fracspan.io._readers.text.cells import (
    MISSING_MARKERS,
    format_cell,
    is_grouped_number,
    is_number,
    parse_number,
    parse_numbers,
    resembles_number,
    resembles_timestamp,
    strip_cell,
)
from fracspan.io._readers.text.layout import TableLayout

_COMMENT_WORDS = {"elements", "remark", "remarks", "message", "flag", "flags", "tag", "info"}
_SUMMARY_KEY = re.compile(r"((grand )?totals?|sum|summe|gesamt|mean|average|avg):?", re.I)
_EMPTY_STRINGS = MISSING_MARKERS - {"None", "none", "NONE", "missing", "MISSING"}


def list_first_cells(rows: Iterable[Sequence[Cell]], index: int, row_count: int) -> list[str]:
    """Return the cells that are present in one column of the first `row_count` rows."""
    cells = (format_cell(row[index]) for row in islice(rows, row_count) if index < len(row))
    return [cell for cell in cells if cell not in MISSING_MARKERS]


def list_empty_columns(layout: TableLayout, kinds: Sequence[ColumnKind]) -> list[int]:
    indices = (index for index, kind in enumerate(kinds) if kind == ColumnKind.EMPTY)
    return [index for index in indices if index not in layout.setting_columns]


def resolve_empty_columns(layout: TableLayout, rows: Iterable[Sequence[Cell]]) -> list[ColumnKind]:
    """Return the kinds after searching `rows` for the columns that seemed empty."""
    kinds, max_width = list(layout.kinds), 0
    unresolved = list_empty_columns(layout, kinds)
    for row in rows if unresolved else ():
        max_width = max(max_width, len(row))
        for index in [i for i in unresolved if i < len(row) and row[i] not in MISSING_MARKERS]:
            cell = format_cell(row[index])
            is_numeric = any(is_number(cell, d) or is_grouped_number(cell, d) for d in ".,")
            kinds[index] = ColumnKind.NUMBER if is_numeric else ColumnKind.TEXT
            unresolved.remove(index)
        if not unresolved:
            break
    for name in (layout.names[index] for index in unresolved if index >= max_width):
        if name and not get_role_by_name(name) and _COMMENT_WORDS.isdisjoint(split_words(name)):
            raise FormatError(
                t"its header has more names than any row has cells, so {name[:40]!r} or another "
                t"is one too many: correct it, or set `header=0` to read without names",
                "too-many-names",
            )
    return kinds


def list_id_candidates(layout: TableLayout, options: ReadOptions) -> list[int]:
    """Return the numeric columns that are text if they have an id such as ``7b``."""
    return [
        index
        for index, (name, kind) in enumerate(zip(layout.names, layout.kinds, strict=True))
        if kind == ColumnKind.NUMBER and (may_be_id(name) or name == options.id)
    ]


def infer_id_kind(rows: Iterable[Sequence[Cell]], index: int) -> ColumnKind:
    cells = list_first_cells(rows, index, 4096)
    are_numbers = all(is_number(cell.replace(",", "."), ".") for cell in cells)
    return ColumnKind.NUMBER if are_numbers else ColumnKind.TEXT


def find_summary_key(row: Sequence[Cell]) -> str | None:
    """Return the first cell of `row` that is not empty, if it is a word such as ``Total``."""
    key = format_cell(next((cell for cell in row if cell != ""), ""))
    return key if _SUMMARY_KEY.fullmatch(key) else None


def validate_last_row(
    row: Sequence[Cell], first_kind: ColumnKind, line_number: int, summary_key: str | None
) -> None:
    """Reject a row such as ``Total,7,9``, whose text may be in a column that is never parsed."""
    cell = format_cell(row[0]) if row else ""
    is_text = cell not in MISSING_MARKERS and not cell.startswith("#")
    is_text = is_text and not (resembles_number(cell) or resembles_timestamp(cell))
    if summary_key or (is_text and first_kind in (ColumnKind.NUMBER, ColumnKind.TIMESTAMP)):
        raise FormatError(
            t"line {line_number} begins with {(summary_key or cell)[:40]!r}, "
            t"so it is not a sample: remove it",
            "summary-row",
        )


def get_comment_text(row: Sequence[Cell], kinds: Sequence[ColumnKind]) -> str | None:
    """Return the text of a row that begins with ``#``, unless the first column holds text."""
    cell = format_cell(row[0])
    if not cell.startswith("#") or cell in MISSING_MARKERS or kinds[0] == ColumnKind.TEXT:
        return None
    return ", ".join(filter(None, map(format_cell, row))).strip("# ") or "#"


def move_event_texts(
    rows: Sequence[list[Cell]], kinds: Sequence[ColumnKind], comments: StringArray
) -> None:
    """Move to `comments` the text of each row that has a time, then text, and nothing else."""
    if sum(kind != ColumnKind.TEXT for kind in kinds) < 3 or kinds[1] != ColumnKind.NUMBER:
        return
    for index, row in enumerate(rows):
        if isinstance(text := row[1], str) and (text := text.strip()) not in MISSING_MARKERS:
            is_alone = all(cell == "" for cell in row[2:]) and re.search(r"\d", str(row[0]))
            if is_alone and not resembles_number(text):
                comments[index], row[1] = text, ""


def convert_strings(cells: Iterable[str]) -> StringArray:
    """Strip the cells of a text column, with "" for a missing-value marker."""
    return np.array(["" if c in _EMPTY_STRINGS else c for c in map(strip_cell, cells)], object)


def convert_numbers(
    cells: Sequence[Cell], decimal: str, row_numbers: IndexArray, errors: dict[int, FormatError]
) -> Float64Array:
    """Convert a column. An invalid cell becomes NaN, and the first is added to `errors` by row."""
    try:
        return parse_numbers(cells, decimal, 0)
    except FormatError:
        values, has_error = np.full(len(cells), np.nan), False
    for row, cell in enumerate(cells):
        try:
            values[row] = parse_number(cell, decimal, row_numbers[row])
        except FormatError as error:
            if not has_error:
                errors.setdefault(row, error)
            has_error = True
    return values


def describe_unnamed_cells(line_number: int) -> Diagnostic:
    message = f"excluded the cells from line {line_number} on that have no name in the header"
    return Diagnostic("excluded-signal", f"{message}; add the name to read them")


def _has_unnamed_index(layout: TableLayout, rows: Iterable[Sequence[Cell]]) -> bool:
    """Detect the index of pandas or R, which sorting or filtering may have left uneven."""
    if layout.names[0] or layout.kinds[0] != ColumnKind.NUMBER or not all(layout.names[1:] or [""]):
        return False
    return all(re.fullmatch(r"-?\d+", cell) for cell in list_first_cells(rows, 0, 64))


def build_input_table(
    layout: TableLayout,
    rows: Iterable[Sequence[Cell]],
    read_blocks: BlockReader,
    read_head: HeadReader,
    *,
    origins: Mapping[int, datetime | None],
    read_warnings: list[Diagnostic],
) -> InputTable:
    """Return the table without its unnamed empty columns. The readers index all columns."""
    names, kinds, preamble = layout.names, layout.kinds, layout.preamble
    used = [index for index, name in enumerate(names) if name or kinds[index] != ColumnKind.EMPTY]
    first_role = Role.INDEX if _has_unnamed_index(layout, rows) else None
    columns = [
        InputColumn(
            names[i], kinds[i], layout.units[i] or None, None if i else first_role, origins.get(i)
        )
        for i in used
    ]

    def read_used_blocks(
        numbers: Sequence[int], strings: Sequence[int], indices: Container[int] | None = None
    ) -> Iterator[CellBlock]:
        return read_blocks([used[i] for i in numbers], [used[i] for i in strings], indices)

    def read_used_head(numbers: Sequence[int], strings: Sequence[int]) -> CellBlock:
        return read_head([used[i] for i in numbers], [used[i] for i in strings])

    return InputTable(
        columns,
        read_used_blocks,
        read_used_head,
        "line",
        rate=preamble.rate,
        start_time=preamble.start_time,
        diagnostics=preamble.diagnostics,
        read_warnings=read_warnings,
        metadata=preamble.metadata,
    )
