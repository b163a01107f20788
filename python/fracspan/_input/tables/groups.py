"""Grouping of a table's rows by the values of key columns, in bounded memory."""

from collections.abc import Container, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from fracspan._input.tables.table import (
    HEAD_ROW_COUNT,
    CellBlock,
    ColumnKind,
    InputTable,
    StringArray,
    concatenate_blocks,
    strip_zero_fraction,
)
from fracspan._utils.errors import FormatError
from fracspan._utils.typing import IndexArray

type GroupKey = tuple[str, ...]

# Small groups are loaded together, up to this many cells. A larger group is read in blocks.
BATCH_CELL_COUNT = 1 << 22
_MAX_CACHED_BATCHES = 4
_MAX_STRAY_ROW_COUNT = 3


class RowGroup(NamedTuple):
    table: InputTable
    row_count: int


@dataclass
class _GroupIndex:
    """Where the rows of one key are."""

    number: int
    row_count: int = 0
    block_indices: set[int] = field(default_factory=set)


def _find_key_runs(columns: Sequence[StringArray]) -> tuple[list[GroupKey], IndexArray]:
    """Return the key and the length of each run of rows with equal keys."""
    is_change = np.any([cells[1:] != cells[:-1] for cells in columns], axis=0)
    starts = np.flatnonzero(np.r_[len(columns[0]) > 0, is_change])
    parts = (map(strip_zero_fraction, cells[starts].tolist()) for cells in columns)
    return list(zip(*parts, strict=True)), np.diff(np.r_[starts, len(columns[0])])


class _GroupedTable:
    def __init__(self, table: InputTable, key_columns: Sequence[int]) -> None:
        self._table, self._key_columns = table, key_columns
        self._batch_cache: dict[object, tuple[CellBlock, IndexArray]] = {}
        self.value_columns = [
            index for index in table.find_columns(ColumnKind.NUMBER) if index not in key_columns
        ]
        self.groups: dict[GroupKey, _GroupIndex] = {}
        blocks_with_empty_keys = set()
        for block_index, block in enumerate(table.read_blocks([], key_columns)):
            for key, length in zip(*_find_key_runs(block.strings), strict=True):
                if not all(key):
                    blocks_with_empty_keys.add(block_index)
                    continue
                if (group := self.groups.get(key)) is None:
                    group = self.groups[key] = _GroupIndex(len(self.groups))
                group.row_count += int(length)
                group.block_indices.add(block_index)
        if blocks_with_empty_keys:
            self._validate_empty_keys(blocks_with_empty_keys)

    def _validate_empty_keys(self, block_indices: set[int]) -> None:
        table = self._table
        for block in table.read_blocks(self.value_columns, self._key_columns, block_indices):
            has_values = ~np.isnan(block.numbers).all(axis=0)
            for column, cells in zip(self._key_columns, block.strings, strict=True):
                for row_number in block.row_numbers[(cells == "") & has_values][:1]:
                    raise FormatError(
                        t"{table.row_noun} {row_number} has values but no "
                        t"{table.columns[column].name}: fill it in, or set `id='none'`",
                        "missing-id",
                    )

    def _iter_rows(
        self, batch: range, numbers: Sequence[int], strings: Sequence[int], block_indices: set[int]
    ) -> Iterator[tuple[CellBlock, IndexArray]]:
        """Yield the rows of the groups in `batch`, with the group number of each row."""
        string_columns = [*strings, *self._key_columns]
        for block in self._table.read_blocks(numbers, string_columns, block_indices):
            keys, lengths = _find_key_runs(block.strings[len(strings) :])
            run_groups = [group.number if (group := self.groups.get(key)) else -1 for key in keys]
            row_groups = np.repeat(np.array(run_groups, np.intp), lengths)
            block = block._replace(strings=block.strings[: len(strings)])
            is_inside = (row_groups >= batch.start) & (row_groups < batch.stop)
            yield block if is_inside.all() else block.select_rows(is_inside), row_groups[is_inside]

    def _load_batch(
        self, batch: range, numbers: Sequence[int], strings: Sequence[int]
    ) -> tuple[CellBlock, IndexArray]:
        """Return the rows of `batch` sorted by group, and the offset of each group."""
        # Not `lru_cache`, which cannot be pickled for a cluster.
        cache_key = batch, tuple(numbers), tuple(strings)
        if (result := self._batch_cache.pop(cache_key, None)) is None:
            groups = list(self.groups.values())[batch.start : batch.stop]
            indices = set[int]().union(*(group.block_indices for group in groups))
            blocks, row_groups = zip(
                *self._iter_rows(batch, numbers, strings, indices), strict=True
            )
            order = np.argsort(np.concatenate(row_groups), kind="stable")
            offsets = np.cumsum([0, *(group.row_count for group in groups)])
            result = concatenate_blocks(blocks).select_rows(order), offsets
        self._batch_cache[cache_key] = result
        for stale_key in list(self._batch_cache)[:-_MAX_CACHED_BATCHES]:
            self._batch_cache.pop(stale_key, None)
        return result

    def build_table(self, group: _GroupIndex, batch: range) -> InputTable:
        """Return the table of `group`, which is loaded with its batch unless it is alone there."""

        def iter_blocks(numbers: Sequence[int], strings: Sequence[int]) -> Iterator[CellBlock]:
            if len(batch) == 1:
                for block, _ in self._iter_rows(batch, numbers, strings, group.block_indices):
                    yield block
            else:
                block, offsets = self._load_batch(batch, numbers, strings)
                position = group.number - batch.start
                yield block.select_rows(slice(offsets[position], offsets[position + 1]))

        def read_blocks(
            numbers: Sequence[int], strings: Sequence[int], indices: Container[int] | None = None
        ) -> Iterator[CellBlock]:
            blocks = enumerate(iter_blocks(numbers, strings))
            return (block for index, block in blocks if indices is None or index in indices)

        def read_head(numbers: Sequence[int], strings: Sequence[int]) -> CellBlock:
            blocks: list[CellBlock] = []
            for block in iter_blocks(numbers, strings):
                blocks.append(block)
                if sum(len(block.row_numbers) for block in blocks) >= HEAD_ROW_COUNT:
                    break
            return concatenate_blocks(blocks)

        return replace(
            self._table,
            read_blocks=read_blocks,
            read_head=read_head,
            length=group.row_count if len(batch) > 1 and self._table.length else None,
            read_slices=None,
            read_warnings=list(self._table.read_warnings),
            sibling_count=self._table.sibling_count * len(self.groups),
        )


def _split_into_batches(groups: Sequence[_GroupIndex], column_count: int) -> list[range]:
    starts, cell_count = list[int](), 0
    for group in groups:
        cell_count += group.row_count * column_count
        if not starts or cell_count > BATCH_CELL_COUNT:
            starts.append(group.number)
            cell_count = group.row_count * column_count
    return [range(start, stop) for start, stop in pairwise([*starts, len(groups)])]


def _is_stray(key: GroupKey, group: RowGroup, value_columns: Sequence[int]) -> bool:
    """Return whether `key` is a comment or a stray word, which looks like an id without values."""
    if group.row_count > _MAX_STRAY_ROW_COUNT and not key[0].startswith("#"):
        return False
    return bool(np.isnan(group.table.read_head(value_columns, []).numbers).all())


def group_rows(table: InputTable, key_columns: Sequence[int]) -> dict[GroupKey, RowGroup]:
    """Return the rows of each key, in order of first appearance.

    A row without a key is rejected if it has values. Other stray rows are dropped.
    """
    grouped = _GroupedTable(table, key_columns)
    keys, indices = list(grouped.groups), list(grouped.groups.values())
    groups = {}
    for batch in _split_into_batches(indices, len(table.columns)):
        for number in batch:
            part = table if len(keys) == 1 else grouped.build_table(indices[number], batch)
            group = RowGroup(part, indices[number].row_count)
            if not _is_stray(keys[number], group, grouped.value_columns):
                groups[keys[number]] = group
    if not groups:
        raise FormatError("holds no samples", "no-samples")
    return groups
