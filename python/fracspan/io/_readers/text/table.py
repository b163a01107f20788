"""Text tables whose columns are channels, read one block of lines at a time."""

import re
from collections.abc import Container, Generator, Iterable, Iterator, Sequence
from dataclasses import replace

import numpy as np

from fracspan._data.gaps import validate_gap_size
from fracspan._input.bad_spans import BadSpanPrefilter
from fracspan._input.options import ReadOptions
from fracspan._input.tables.table import CellBlock, ColumnKind, InputTable, StringArray
from fracspan._input.tables.timestamps import TimestampParser, is_iso_datetime
from fracspan._utils.errors import FormatError
from fracspan._utils.typing import IndexArray
from fracspan.io._readers.text.blocks import QUOTED_LINE_BREAK, TextFile, split_lines
from fracspan.io._readers.text.cells import WHITESPACE, is_blank, split_cells
from fracspan.io._readers.text.columns import (
    build_input_table,
    find_summary_key,
    infer_id_kind,
    list_empty_columns,
    list_first_cells,
    list_id_candidates,
    resolve_empty_columns,
    validate_last_row,
)
from fracspan.io._readers.text.layout import TableLayout
from fracspan.io._readers.text.parser import BlockParser

_MAX_BLANK_BLOCK_ROW_COUNT = 1 << 15


def find_trailing_blank_lines(block: str) -> int:
    """Return the offset at which the blank lines at the end of `block` begin."""
    end = len(block)
    while end:
        end = len(block[:end].rstrip("\n")) + 1 if block.endswith("\n\n", 0, end) else end
        if not is_blank(block[(start := block.rfind("\n", 0, end - 1) + 1) : end]):
            break
        end = start
    return end


def _iter_data_blocks(blocks: Iterable[str], skip_count: int) -> Generator[tuple[str, IndexArray]]:
    """Yield rows with their line numbers. Blank rows are gaps, except at the end of the file."""
    line_number, blank_count, row_count = 1, 0, 0
    for block in blocks:
        if skip_count:
            rest = block.split("\n", skip_count)[-1]
            line_number += skip_count + block.count(QUOTED_LINE_BREAK, 0, len(block) - len(rest))
            block, skip_count = rest, 0
        if end := find_trailing_blank_lines(block):
            for offset in range(0, blank_count, _MAX_BLANK_BLOCK_ROW_COUNT):
                count = min(_MAX_BLANK_BLOCK_ROW_COUNT, blank_count - offset)
                yield "\n" * count, line_number + offset + np.arange(count)
            line_number, blank_count, text = line_number + blank_count, 0, block[:end]
            numbers = line_number + np.arange(text.count("\n") + 1)
            if QUOTED_LINE_BREAK in text:
                numbers[1:] += np.cumsum(
                    [row.count(QUOTED_LINE_BREAK) for row in split_lines(text)]
                )
            yield text, numbers[:-1]
            line_number, row_count = int(numbers[-1]), row_count + len(numbers)
        blank_count += block.count("\n", end)
        validate_gap_size(blank_count, row_count, 16, f"the lines from {line_number} on are empty")


class _TextTable:
    def __init__(self, file: TextFile, layout: TableLayout, options: ReadOptions) -> None:
        self._file, self._layout, self._delimiter = file, layout, layout.dialect.delimiter
        blocks = _iter_data_blocks([file.first_block], layout.first_row_index)
        self._head_text, self._head_numbers = next(blocks, ("", np.arange(0)))
        if not self._head_text:
            raise FormatError("holds no rows of numbers", "no-numeric-rows")
        kinds = resolve_empty_columns(layout, self._iter_wide_rows())
        for index in list_id_candidates(layout, options):
            kinds[index] = infer_id_kind(self._iter_head_rows(), index)
        self._date_parsers = {}  # Arrow converts ISO 8601 as it does numbers.
        for index in [index for index, kind in enumerate(kinds) if kind == ColumnKind.TIMESTAMP]:
            cells = np.array(list_first_cells(self._iter_head_rows(), index, 8), object)
            if (
                len(cells)
                and is_iso_datetime(cells[0])
                and (parser := TimestampParser(cells)).origin
            ):
                kinds[index], self._date_parsers[index] = ColumnKind.SECONDS, parser
        self._resolved_layout = replace(layout, kinds=kinds)
        self._parser = BlockParser(self._resolved_layout, self._date_parsers)
        numeric = [i for i, k in enumerate(kinds) if k in (ColumnKind.NUMBER, ColumnKind.SECONDS)]
        self._head, self._head_error = self._parse_head(numeric, [])
        self._head_positions = {index: position for position, index in enumerate(numeric)}
        self._head_strings: dict[int, StringArray] = {}

    def _iter_blocks(self) -> Iterator[tuple[str, IndexArray]]:
        return _iter_data_blocks(self._file.iter_blocks(), self._layout.first_row_index)

    def _iter_head_rows(self) -> Iterator[list[str]]:
        for match in re.finditer("(.*)\n", self._head_text):
            yield split_cells(match[1], self._delimiter)

    def _iter_wide_rows(self) -> Iterator[list[str]]:
        """Yield the rows that reach an empty column: of the whole file if that has a name."""
        indices = list_empty_columns(self._layout, self._layout.kinds)
        texts: Iterable[str] = [self._head_text]
        if any(self._layout.names[index] for index in indices):
            texts = (text for text, _ in self._iter_blocks())
        for line in (line for text in texts for line in split_lines(text)):
            if line.count(self._delimiter) >= indices[0] or self._delimiter == WHITESPACE:
                yield split_cells(line, self._delimiter)

    def _parse_head(
        self, numbers: Sequence[int], strings: Sequence[int]
    ) -> tuple[CellBlock, FormatError | None]:
        return self._parser.parse(self._head_text, self._head_numbers, numbers, strings)

    def _read_head(self, numbers: Sequence[int], strings: Sequence[int]) -> CellBlock:
        for index in set(strings) - self._head_strings.keys():
            self._head_strings[index] = self._parse_head([], [index])[0].strings[0]
        return self._head._replace(
            numbers=self._head.numbers[[self._head_positions[index] for index in numbers]],
            strings=[self._head_strings[index] for index in strings],
        )

    def _validate_last_row(self, text: str, line_number: int) -> None:
        row = split_cells(text[text.rfind("\n", 0, -1) + 1 : -1], self._delimiter)
        key = find_summary_key(row)
        key = key if key and text.count(key) == 1 else None
        validate_last_row(row, self._layout.kinds[0], line_number, key)

    def _read_blocks(
        self, numbers: Sequence[int], strings: Sequence[int], indices: Container[int] | None = None
    ) -> Iterator[CellBlock]:
        is_head_cached = not self._head_error and self._head_positions.keys() >= set(numbers)
        blocks = self._iter_blocks()
        for index, (text, row_numbers) in enumerate(blocks):
            if indices is not None and index not in indices:
                continue
            self._validate_last_row(text, row_numbers[-1])
            if index == 0 and is_head_cached:
                yield self._read_head(numbers, strings)
                continue
            block, error = self._parser.parse(text, row_numbers, numbers, strings)
            if error:
                raise error
            yield block

    def build(self) -> InputTable:
        return build_input_table(
            self._resolved_layout,
            self._iter_head_rows(),
            self._read_blocks,
            self._read_head,
            origins={index: parser.origin for index, parser in self._date_parsers.items()},
            read_warnings=self._parser.read_warnings,
        )


def build_text_table(file: TextFile, layout: TableLayout, options: ReadOptions) -> InputTable:
    """Parse the first block of `file`, and return a table that parses the others on demand."""
    table = _TextTable(file, layout, options).build()
    return replace(table, bad_span_prefilter=BadSpanPrefilter(file.iter_blocks))
