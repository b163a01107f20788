"""A table of named, typed columns that is produced one block of rows at a time."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

# Maps a name to a column: a list of strings, a 1-D array, or a 2-D array of several float columns.
type ResultBlock = dict[str, Any]


def count_rows(block: ResultBlock) -> int:
    return len(next(iter(block.values())))


def is_matrix(column: Any) -> bool:
    return not isinstance(column, list) and column.ndim == 2


def slice_block(block: ResultBlock, rows: slice) -> ResultBlock:
    return {name: column[rows] for name, column in block.items()}


def take_rows(column: Any, indices: Any) -> Any:
    """Return the rows of `column` at an array of `indices`."""
    if not isinstance(column, list):
        return column[indices]
    return [column[index] for index in indices.tolist()]


def concatenate_blocks(blocks: Sequence[ResultBlock]) -> ResultBlock:
    if len(blocks) == 1:
        return blocks[0]
    return {
        name: list(chain.from_iterable(block[name] for block in blocks))
        if isinstance(column, list)
        else np.concatenate([block[name] for block in blocks])
        for name, column in blocks[0].items()
    }


class ResultTable(NamedTuple):
    """At least one block, which may be empty. All blocks have the same keys and types."""

    blocks: Iterable[ResultBlock]
    matrix_names: Mapping[str, Sequence[str]] = {}  # The column names of each 2-D array, by key.
    metadata: Mapping[str, Any] = {}
    time_zone: str | None = None  # Of its datetime columns.

    def get_column_names(self, block: ResultBlock) -> list[str]:
        return [name for key in block for name in self.matrix_names.get(key, [key])]

    def iter_row_groups(self, value_count: int) -> Iterator[ResultBlock]:
        """Yield blocks of about `value_count` values, so a file does not depend on the sharding."""
        pending: list[ResultBlock] = []
        row_count = group_length = 0
        has_yielded = False
        for block in self.blocks:
            group_length = group_length or max(1, value_count // len(self.get_column_names(block)))
            pending.append(block)
            row_count += count_rows(block)
            if row_count >= group_length:
                merged, stop = concatenate_blocks(pending), row_count - row_count % group_length
                for start in range(0, stop, group_length):
                    yield slice_block(merged, slice(start, start + group_length))
                pending = [slice_block(merged, slice(stop, None))]
                row_count, has_yielded = row_count - stop, True
        if row_count or not has_yielded:
            yield concatenate_blocks(pending)

    def to_pandas(self) -> Any:
        import pandas

        parts = []
        for name, column in concatenate_blocks(list(self.blocks)).items():
            if isinstance(column, list):
                parts.append(pandas.Series(column, name=name, dtype=str))
            elif is_matrix(column):
                values, names = np.require(column, requirements="W"), list(self.matrix_names[name])
                parts.append(pandas.DataFrame(values, columns=names, copy=False))
            else:
                series = pandas.Series(column, name=name)
                is_datetime = column.dtype.kind == "M"
                parts.append(series.dt.tz_localize(self.time_zone) if is_datetime else series)
        frame = pandas.concat(parts, axis=1)
        frame.attrs.update(self.metadata)
        return frame
