"""Recordings with a metadata row each, and batches of their cases that are read on demand."""

from collections.abc import Callable, Hashable, Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import pairwise
from pathlib import Path
from typing import Any, Literal, Self, override

import numpy as np

from fracspan._data.batch import Batch
from fracspan._data.recording import Recording
from fracspan._data.windows import iter_batches_at, read_case
from fracspan._utils.typing import IndexArray, NumericArray

_BLOCK_VALUE_COUNT = 1 << 22

# A recording is a whole input, an epoch of a longer recording, a case of an array, or the part of
# an input that an id names.
type RecordingKind = Literal["whole", "epoch", "case", "id"]


@dataclass(frozen=True, eq=False)
class DatasetRow:
    """A recording and what is known about it. BIDS entities are in `recording.metadata`."""

    recording: Recording
    source: str  # Its name in result tables.
    input_name: str
    path: Path
    depth: int  # The number of directories between the searched one and the file.
    kind: RecordingKind
    label: Any = None
    group: str = ""
    # Whether it is a case of a labelled set, which is independent and keeps its length.
    is_in_labelled_set: bool = False
    original_index: int = 0  # Copies of a recording share it.
    has_gaps: bool = False

    @property
    def length(self) -> int:
        """The sample count, which is known once the recording has been loaded."""
        return self.recording.length or 0

    @property
    def max_segment_length(self) -> int:
        return int(np.diff([0, *self.recording.boundaries, self.length]).max())


class Dataset(tuple[DatasetRow, ...]):
    """Rows in the order of their inputs."""

    __slots__ = ()

    def with_columns(self, **columns: Iterable[Any]) -> Self:
        """Return a copy in which each keyword gives one field's value for every row."""
        return type(self)(
            replace(row, **dict(zip(columns, values, strict=True)))
            for row, *values in zip(self, *columns.values(), strict=True)
        )


def get_subject(recording: Recording) -> str | None:
    subject = recording.metadata.get("subject")
    return None if is_missing_value(subject) else str(subject)


def is_missing_value(value: Any) -> bool:
    """Return whether a label or metadata value is None, an empty string, NaN or ``pandas.NA``."""
    if isinstance(value, str):
        return not value
    return value is None or type(value).__name__ == "NAType" or bool(value != value)


def encode_groups(groups: Iterable[Hashable]) -> IndexArray:
    """Number the distinct values from 0, in the order of their first occurrence."""
    codes: dict[Hashable, int] = {}
    return np.array([codes.setdefault(group, len(codes)) for group in groups], np.intp)


@dataclass(frozen=True, eq=False)
class CaseIndex:
    """Locates cases in recordings. It stands in for their samples in a `LazyBatch`."""

    get_recording: Callable[[int], Recording]
    keys: IndexArray  # Each case's argument of `get_recording`.
    lengths: IndexArray

    def __len__(self) -> int:
        return len(self.keys)


@dataclass(frozen=True, eq=False)
class LazyBatch(Batch):
    """A batch that holds no samples: `select` reads the cases that it returns.

    Copies of a recording share a value in `recording_indices`, so their windows count as
    overlapping. `cases.keys` tells them apart.
    """

    cases: CaseIndex  # type: ignore[assignment]
    transform: Callable[[Batch], Batch] | None = None  # Applies to the cases after each read.

    @property
    @override
    def lengths(self) -> IndexArray:
        return self.cases.lengths

    def take(self, indices: slice | IndexArray) -> Self:
        """Return some of the cases without reading them."""
        cases = self.cases
        return replace(
            self,
            cases=replace(cases, keys=cases.keys[indices], lengths=cases.lengths[indices]),
            recording_indices=self.recording_indices[indices],
            starts=self.starts[indices],
        )

    @override
    def select(self, selection: slice | IndexArray) -> Batch:  # type: ignore[override]
        subset = self.take(selection)
        keys, starts, lengths = subset.cases.keys, subset.starts, subset.lengths
        # Each run of adjacent or overlapping windows is read once, and its cases are views.
        steps = np.diff(starts)
        is_new_run = (np.diff(keys) != 0) | (steps < 0) | (steps > lengths[1:])
        edges = [0, *(np.flatnonzero(is_new_run) + 1).tolist(), len(subset)] if len(subset) else []
        cases: list[NumericArray] = []
        for first, stop in pairwise(edges):
            recording, length = self.cases.get_recording(keys[first]), int(lengths[first])
            if length == recording.length:
                cases += [read_case(recording)] * (stop - first)
            else:
                for part in iter_batches_at(recording, starts[first:stop], length):
                    cases.extend(part.cases)
        batch = Batch(cases, self.schema, subset.recording_indices, subset.starts)
        return batch if self.transform is None else self.transform(batch)

    def iter_blocks(self) -> Iterator[Batch]:
        """Read all cases in order, in blocks of bounded size and at least one case."""
        block_indices = np.cumsum(self.lengths * len(self.schema)) // _BLOCK_VALUE_COUNT
        edges = [*np.flatnonzero(np.diff(block_indices, prepend=-1)).tolist(), len(self)]
        return (self.select(slice(*edge_pair)) for edge_pair in pairwise(edges))
