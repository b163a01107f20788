"""The interface of an input table, independent of its storage."""

import re
from collections.abc import Container, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from enum import StrEnum
from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from fracspan._input.bad_spans import BadSpanPrefilter
from fracspan._input.source import ChunkReader
from fracspan._utils.diagnostics import Diagnostic
from fracspan._utils.typing import Float64Array, IndexArray

type StringArray = NDArray[np.object_]
type Cell = str | float  # A string of a text file, or a typed value of a workbook or data frame.

HEAD_ROW_COUNT = 1 << 14  # Column roles are inferred from this many rows.


class ColumnKind(StrEnum):
    """The data type of a column."""

    NUMBER = "numbers"
    SECONDS = "seconds"  # Typed dates or durations, read as seconds from the column's origin.
    TIMESTAMP = "timestamps"  # Dates or times of day, read as strings.
    TEXT = "text"
    EMPTY = "empty"
    OTHER = "not numbers"


class Role(StrEnum):
    """The reason why a column is not a signal, as diagnostics print it."""

    TIME = "time"
    INDEX = "an index"
    COUNTER = "a counter"
    ID = "an id"
    CHANNEL = "the channel"
    ANNOTATIONS = "annotations"
    RPM = "rpm"


@dataclass(frozen=True)
class InputColumn:
    """A column. `role` is set if the format itself declares that it is not a signal."""

    name: str
    kind: ColumnKind = ColumnKind.NUMBER
    unit: str | None = None
    role: str | None = None
    origin: datetime | None = None

    @property
    def heading(self) -> str:
        """The name with its unit, such as ``time (ms)``."""
        return f"{self.name} ({self.unit})" if self.name and self.unit else self.name


class CellBlock(NamedTuple):
    """Consecutive rows of some columns."""

    numbers: Float64Array  # Shape (columns, rows).
    strings: Sequence[StringArray]  # An empty cell is "".
    row_numbers: IndexArray  # Line or row numbers, for messages.
    comments: StringArray | None = None  # The text of rows that have text in place of numbers.

    def select_rows(self, rows: Any) -> CellBlock:
        return CellBlock(
            self.numbers[:, rows],
            [cells[rows] for cells in self.strings],
            self.row_numbers[rows],
            None if self.comments is None else self.comments[rows],
        )


def concatenate_blocks(blocks: Sequence[CellBlock]) -> CellBlock:
    """Concatenate the rows of blocks that have the same columns."""
    if len(blocks) == 1:
        return blocks[0]
    comments = None
    if any(block.comments is not None for block in blocks):
        comments = np.concatenate(
            [
                np.full(len(block.row_numbers), "", object)
                if block.comments is None
                else block.comments
                for block in blocks
            ]
        )
    columns = zip(*(block.strings for block in blocks), strict=True)
    return CellBlock(
        np.hstack([block.numbers for block in blocks]),
        [np.concatenate(parts) for parts in columns],
        np.concatenate([block.row_numbers for block in blocks]),
        comments,
    )


def strip_zero_fraction(text: str) -> str:
    """Return ``7`` for ``7.0``, and any other string unchanged."""
    return re.sub(r"^(-?\d+)[.,]0+$", r"\1", text) if text.endswith("0") else text


class BlockReader(Protocol):
    def __call__(
        self,
        number_columns: Sequence[int],
        string_columns: Sequence[int],
        block_indices: Container[int] | None = None,
        /,
    ) -> Iterator[CellBlock]:
        """Yield all blocks, or those in `block_indices`. Any columns give the same block edges."""


class HeadReader(Protocol):
    def __call__(
        self, number_columns: Sequence[int], string_columns: Sequence[int], /
    ) -> CellBlock:
        """Return the first block, with NaN for a cell that is not a number."""


@dataclass(frozen=True)
class InputTable:
    """Columns, and the functions that read them."""

    columns: Sequence[InputColumn]
    read_blocks: BlockReader
    read_head: HeadReader
    row_noun: str = "row"  # What messages call a row, such as "line".
    length: int | None = None  # Set if one column can be read without parsing the others.
    read_slices: ChunkReader | None = None  # Set if the table is seekable.
    rate: float | None = None  # Declared in the preamble.
    start_time: datetime | None = None
    metadata: Mapping[str, Any] = field(default_factory=dict)
    diagnostics: tuple[Diagnostic, ...] = ()
    read_warnings: list[Diagnostic] = field(default_factory=list)  # Appended while reading.
    # Whether an unnamed time column with steps below 1 is in seconds.
    infers_seconds: bool = True
    sibling_count: int = 1  # The number of tables that share the gap limit of one file.
    bad_span_prefilter: BadSpanPrefilter | None = None

    def find_columns(self, *kinds: ColumnKind) -> list[int]:
        """Return the indices of the columns of these kinds."""
        return [index for index, column in enumerate(self.columns) if column.kind in kinds]

    def get_column_name(self, index: int) -> str:
        return self.columns[index].name or f"column {index + 1}"

    def read_column_head(self, index: int) -> NDArray[Any]:
        """Return the first values of a column, as numbers or else as strings."""
        if self.columns[index].kind in (ColumnKind.NUMBER, ColumnKind.SECONDS):
            return self.read_head([index], []).numbers[0, :HEAD_ROW_COUNT]
        return self.read_head([], [index]).strings[0][:HEAD_ROW_COUNT]

    def read_distinct_strings(self, index: int) -> set[str]:
        """Return the distinct cells of a whole column."""
        cells = {cell for block in self.read_blocks([], [index]) for cell in block.strings[0]}
        return set(map(strip_zero_fraction, cells))
