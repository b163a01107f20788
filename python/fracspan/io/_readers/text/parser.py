"""Parsing of a block of rows: by Arrow, then by Arrow after normalization, then cell by cell."""

import re
from collections.abc import Sequence
from contextlib import suppress
from datetime import UTC
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fracspan._input.tables.table import Cell, CellBlock, ColumnKind, StringArray
from fracspan._input.tables.timestamps import TimestampParser
from fracspan._utils.dependencies import require_extra
from fracspan._utils.diagnostics import Diagnostic
from fracspan._utils.errors import FormatError
from fracspan._utils.typing import Float64Array, IndexArray
from fracspan.io._readers.text.blocks import split_lines
from fracspan.io._readers.text.cells import (
    MISSING_MARKERS,
    WHITESPACE,
    is_blank,
    resembles_number,
    split_cells,
)
from fracspan.io._readers.text.columns import (
    convert_numbers,
    convert_strings,
    describe_unnamed_cells,
    get_comment_text,
    list_empty_columns,
    move_event_texts,
)
from fracspan.io._readers.text.dialect import detect_decimal
from fracspan.io._readers.text.layout import TableLayout

_NORMALIZED_DELIMITER = "\x1f"
_MIN_WIDER_RUN = 4  # This many consecutive rows with an extra cell are not an accident.
_GROUPED_NUMBER = re.compile(r"(^|,)-?\d{1,3},\d{3}([.,]|$)")
_ARROW_BLOCK_BYTES = 1 << 19  # Fits the L2 cache.

type _ParsedColumns = tuple[Float64Array, list[StringArray]]


def _view_arrow_values(array: Any, dtype: Any) -> NDArray[Any]:
    """Return the values of an Arrow array. Its own `to_numpy` would import pandas."""
    return np.frombuffer(array.buffers()[1], dtype, len(array))


def _copy_arrow_column(column: Any, output: Float64Array, origin_seconds: int | None) -> None:
    """Copy floats, or nanosecond timestamps as seconds from `origin_seconds`. A null is NaN."""
    offset = 0
    for array in column.chunks:
        part = output[offset : (offset := offset + len(array))]
        if origin_seconds is None:
            part[:] = _view_arrow_values(array, np.float64)
        else:
            part[:] = (_view_arrow_values(array, np.int64) - origin_seconds * 10**9) / 1e9
        if array.null_count:
            validity = np.frombuffer(array.buffers()[0], np.uint8)
            part[np.unpackbits(validity, None, len(array), "little") == 0] = np.nan


def _convert_arrow_strings(column: Any) -> StringArray:
    encoded = column.combine_chunks().dictionary_encode()
    strings = convert_strings(encoded.dictionary.to_pylist())
    return np.asarray(strings[_view_arrow_values(encoded.indices, np.int32)])


class BlockParser:
    """Parses the rows of one table. The columns in `date_parsers` are read as seconds."""

    def __init__(self, layout: TableLayout, date_parsers: dict[int, TimestampParser]) -> None:
        self._delimiter, self._decimal = layout.dialect
        self._kinds, self._width, self._date_parsers = layout.kinds, len(layout.kinds), date_parsers
        # Unnamed columns that are empty in the first block, and are therefore not read.
        self._unread = [i for i in list_empty_columns(layout, self._kinds) if not layout.names[i]]
        # Arrow takes a tenth longer with all markers, so they are added once a block needs them.
        self._null_values = frozenset([""])
        self.read_warnings: list[Diagnostic] = []

    def _parse_with_arrow(
        self, text: str, delimiter: str, count: int, numbers: Sequence[int], strings: Sequence[int]
    ) -> _ParsedColumns:
        """Parse `count` rows, or raise `ValueError`."""
        with require_extra("io"):
            import pyarrow as pa
            from pyarrow import csv

        if not set(numbers).isdisjoint(strings):
            raise ValueError("Arrow gives a column one type")
        types = {str(index): pa.null() for index in self._unread if not self.read_warnings}
        types |= {str(i): pa.float64() for i in numbers} | {str(i): pa.string() for i in strings}
        origins = {}
        for index in self._date_parsers.keys() & numbers:
            if origin := self._date_parsers[index].origin:
                types[str(index)] = pa.timestamp("ns", origin.tzinfo and "UTC")
                origins[index] = round(origin.replace(tzinfo=origin.tzinfo or UTC).timestamp())
        data = text.encode()
        table = csv.read_csv(
            pa.BufferReader(data),
            csv.ReadOptions(
                use_threads=False,
                block_size=max(_ARROW_BLOCK_BYTES, 256 * len(data) // count),
                column_names=list(map(str, range(self._width))),
            ),
            csv.ParseOptions(
                delimiter=delimiter,
                quote_char=delimiter != _NORMALIZED_DELIMITER and '"',
                ignore_empty_lines=False,
            ),
            csv.ConvertOptions(
                column_types=types,
                include_columns=list(types),
                null_values=list(self._null_values),
                decimal_point=self._decimal or ".",
                check_utf8=False,
            ),
        )
        if table.num_rows != count:
            raise ValueError("an unbalanced quote joins lines")
        buffer = pa.allocate_buffer(8 * len(numbers) * count)  # Fewer page faults than NumPy's.
        values = np.frombuffer(buffer, np.float64).reshape(-1, count)
        for output, index in zip(values, numbers, strict=True):
            _copy_arrow_column(table.column(str(index)), output, origins.get(index))
        return values, [_convert_arrow_strings(table.column(str(index))) for index in strings]

    def _split_irregular_row(self, line: str, line_number: int) -> tuple[list[str], str]:
        """Return the cells and the comment of a row that may have too few or too many cells."""
        delimiter, width = self._delimiter, self._width
        if is_blank(line):
            return [], ""
        cells = split_cells(line, delimiter)
        if get_comment_text(cells, self._kinds):
            return [], line.strip(f"# {delimiter}") or "#"
        if line.count('"') % 2 and re.search(rf'(^|{re.escape(delimiter)})"[^"]*$', line):
            message = f"line {line_number} has a quoted cell that does not end"
            raise FormatError(message, "unterminated-quote")
        extras = list(filter(None, cells[width:]))
        has_text = not (set(extras) <= MISSING_MARKERS or any(map(resembles_number, extras)))
        if has_text and delimiter != WHITESPACE and ColumnKind.TEXT not in self._kinds[:-1]:
            return cells[:width], " ".join(extras)
        # Whitespace cannot show which cell is the empty one.
        if delimiter == WHITESPACE and ColumnKind.NUMBER in self._kinds[len(cells) :]:
            raise self._build_width_error(line, line_number)
        return cells if extras else cells[:width], ""

    def _build_width_error(self, line: str, line_number: int) -> FormatError:
        count = len(split_cells(line, self._delimiter))
        message = f"line {line_number} has {count} cells, but the table has {self._width} columns"
        return FormatError(message, "cell-count-mismatch")

    def _validate_wider_rows(
        self, lines: Sequence[str], wider: list[int], row_numbers: IndexArray
    ) -> None:
        """Accept extra cells at the end of consecutive rows, but not of isolated ones."""
        first_rows = wider[:_MIN_WIDER_RUN]
        is_run = first_rows == list(range(wider[0], wider[0] + _MIN_WIDER_RUN))
        is_grouped = self._delimiter == "," and all(_GROUPED_NUMBER.search(lines[i]) for i in wider)
        if is_grouped or not is_run or self._delimiter == WHITESPACE:
            raise self._build_width_error(lines[wider[0]], row_numbers[wider[0]])
        self.read_warnings.append(describe_unnamed_cells(row_numbers[wider[0]]))

    def _normalize_rows(
        self, text: str, row_numbers: IndexArray, comments: StringArray
    ) -> list[str]:
        """Return the rows with one cell per column and without quotes, and fill `comments`."""
        delimiter, width = self._delimiter, self._width
        lines, rows, wider = split_lines(text.replace(_NORMALIZED_DELIMITER, " ")), [], []
        for index, line in enumerate(lines):
            cells = line.split(None if delimiter == WHITESPACE else delimiter)
            is_short = len(cells) < width and (delimiter == WHITESPACE or len(cells) == 1)
            if is_short or len(cells) > width or '"' in line or line.startswith(("#", "```")):
                cells, comments[index] = self._split_irregular_row(line, row_numbers[index])
                wider += [index] * (len(cells) > width)
            padding = _NORMALIZED_DELIMITER * (width - max(1, len(cells)))
            rows.append(_NORMALIZED_DELIMITER.join(cells[:width]) + padding)
        if wider and not self.read_warnings:
            self._validate_wider_rows(lines, wider, row_numbers)
        return rows

    def _convert_column(
        self,
        index: int,
        cells: Sequence[Any],
        row_numbers: IndexArray,
        errors: dict[int, FormatError],
    ) -> Float64Array:
        if index not in self._date_parsers:
            return convert_numbers(cells, self._decimal or ".", row_numbers, errors)
        values = self._date_parsers[index].parse(strings := convert_strings(cells))
        for row in np.flatnonzero(np.isnan(values) & (strings != ""))[:1].tolist():
            message = t"line {row_numbers[row]}: {strings[row][:40]!r} is not a date or time"
            errors.setdefault(row, FormatError(message, "invalid-timestamp"))
        return values

    def parse(
        self, text: str, row_numbers: IndexArray, numbers: Sequence[int], strings: Sequence[int]
    ) -> tuple[CellBlock, FormatError | None]:
        """Parse some columns, and return the error of the first invalid cell, which is NaN."""
        self._decimal = self._decimal or detect_decimal(text, self._delimiter)
        text, count = text.replace("−", "-"), len(row_numbers)
        has_comments = "#" in text and (text[0] == "#" or "\n#" in text)
        is_padded = self._delimiter == WHITESPACE and (
            text[0] == " " or any(spaces in text for spaces in ("  ", "\t", " \n", "\n "))
        )
        if not (has_comments or is_padded):
            with suppress(ValueError):
                parsed = self._parse_with_arrow(text, self._delimiter, count, numbers, strings)
                return CellBlock(*parsed, row_numbers), None
        if self._null_values != MISSING_MARKERS:
            self._null_values = MISSING_MARKERS
            return self.parse(text, row_numbers, numbers, strings)
        comments, errors = np.full(count, "", object), dict[int, FormatError]()
        lines = self._normalize_rows(text, row_numbers, comments)
        try:
            text = "\n".join([*lines, ""])
            parsed = self._parse_with_arrow(text, _NORMALIZED_DELIMITER, count, numbers, strings)
        except ValueError:
            rows = [list[Cell](line.split(_NORMALIZED_DELIMITER)) for line in lines]
            move_event_texts(rows, self._kinds, comments)
            columns: list[Any] = list(zip(*rows, strict=True))
            for index in self._unread if not self.read_warnings else ():
                for row_number in row_numbers[convert_strings(columns[index]) != ""][:1]:
                    self.read_warnings.append(describe_unnamed_cells(row_number))
            values = [self._convert_column(i, columns[i], row_numbers, errors) for i in numbers]
            parsed = np.reshape(values, (-1, count)), [convert_strings(columns[i]) for i in strings]
        block = CellBlock(*parsed, row_numbers, comments if comments.any() else None)
        return block, errors[min(errors)] if errors else None
