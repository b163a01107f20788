"""Sets of time intervals, with operations that take O(n log n) time."""

from typing import NamedTuple, Self

import numpy as np

from fracspan._utils.errors import UsageError
from fracspan._utils.typing import Float64Array, IndexArray

_MAX_PART_COUNT = 1 << 24


class Spans(NamedTuple):
    """Half-open intervals in order of onset, which may overlap."""

    onsets: Float64Array
    ends: Float64Array

    def merge(self, min_gap: float = 0) -> tuple[Self, IndexArray]:
        """Merge spans that are less than `min_gap` apart. Also return each one's first member."""
        ends = np.maximum.accumulate(self.ends)
        is_first = np.ones(len(ends), bool)
        is_first[1:] = self.onsets[1:] - ends[:-1] >= min_gap
        merged = type(self)(self.onsets[is_first], ends[np.roll(is_first, -1)])
        return merged, np.flatnonzero(is_first)

    def split(self, max_duration: float) -> tuple[Self, IndexArray]:
        """Cut spans into parts of at most `max_duration`. Also return each part's span index."""
        counts = np.maximum(np.ceil((self.ends - self.onsets) / max_duration - 1e-9), 1)
        if counts.sum() > max(_MAX_PART_COUNT, len(counts)):
            message = f"`max_duration={max_duration:g}` gives over {_MAX_PART_COUNT:,} detections"
            raise UsageError(message, "too-many-detections")
        if counts.sum() == len(counts):
            return self, np.arange(len(counts))
        indices = np.repeat(np.arange(len(counts)), counts.astype(np.intp))
        part_numbers = np.arange(len(indices)) - (np.cumsum(counts) - counts)[indices]
        onsets = self.onsets[indices] + part_numbers * max_duration
        ends = np.minimum(onsets + max_duration, self.ends[indices])
        order = np.argsort(onsets, kind="stable")
        return type(self)(onsets[order], ends[order]), indices[order]

    def find_first_overlaps(self, queries: Self) -> IndexArray:
        """Return for each query the index of the first span that overlaps it, or -1."""
        first = np.searchsorted(np.maximum.accumulate(self.ends), queries.onsets, "right")
        return np.where(first < np.searchsorted(self.onsets, queries.ends), first, -1)

    def compute_covered_time(self) -> float:
        union, _ = self.merge()
        return float((union.ends - union.onsets).sum())

    def concatenate(self, other: Self) -> Self:
        onsets, ends = np.hstack([self, other])
        order = np.argsort(onsets, kind="stable")
        return type(self)(onsets[order], ends[order])
