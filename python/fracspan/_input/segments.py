"""Discontinuous recordings: boundaries between segments, and gaps of a known length."""

import math
import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from fracspan._data.annotations import Annotation
from fracspan._data.chunks import get_chunk_length
from fracspan._input.source import ChunkReader
from fracspan._utils.typing import Float64Array

# The annotations by which MNE, EEGLAB and BrainVision mark a discontinuity.
BOUNDARY_PATTERN = r"((BAD|EDGE)[ _])?boundary$|New Segment/"


def is_boundary(text: str) -> bool:
    return bool(re.match(BOUNDARY_PATTERN, text))


def find_boundaries(annotations: Iterable[Annotation], rate: float) -> list[float]:
    """Return the time of the first sample after each annotated discontinuity."""
    # EEGLAB puts a boundary halfway between two samples, and the others on the later one.
    indices = {math.ceil(a.onset * rate - 0.25) for a in annotations if is_boundary(a.text)}
    return [index / rate for index in sorted(indices)]


def clear_boundary_durations(annotations: Iterable[Annotation]) -> list[Annotation]:
    """The duration of an EEGLAB boundary counts removed samples, so it covers none that remain."""
    return [a._replace(duration=0.0) if a.text == "boundary" else a for a in annotations]


class Segment(NamedTuple):
    """Consecutive stored samples, and the index at which they start on the recording's timeline."""

    start: int
    stored_start: int
    length: int


def make_segment_reader(read: ChunkReader, segments: Sequence[Segment]) -> ChunkReader:
    """Return a reader that puts sorted `segments` on their timeline, with NaN elsewhere."""
    starts = [segment.start for segment in segments]

    def iter_gap(channel_count: int, start: int, stop: int) -> Iterator[Float64Array]:
        chunk_length = get_chunk_length(channel_count)
        for offset in range(start, stop, chunk_length):
            yield np.full((channel_count, min(chunk_length, stop - offset)), np.nan)

    def read_segments(
        indices: Sequence[int], start: int, stop: int | None
    ) -> Iterator[Float64Array]:
        assert stop is not None
        for segment in segments[
            max(0, bisect_right(starts, start) - 1) : bisect_right(starts, stop)
        ]:
            first, last = max(start, segment.start), min(stop, segment.start + segment.length)
            if first < last:
                shift = segment.stored_start - segment.start
                yield from iter_gap(len(indices), start, first)
                yield from read(indices, first + shift, last + shift)
                start = last
        yield from iter_gap(len(indices), start, stop)

    return read_segments
