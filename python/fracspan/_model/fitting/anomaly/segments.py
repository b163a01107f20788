"""Healthy segments of recordings, and the single series per channel that a fit reads."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from fracspan._core import native
from fracspan._data.recording import ArraySampleReader, Recording
from fracspan._preprocessing.preprocessor import Preprocessor
from fracspan._utils.typing import Float64Array, IndexArray

_FOLD_COUNT = 5
_MAX_GROUP_FRACTION = 0.8  # Without a larger group, too few samples would remain to fit to.
_MAX_VALUE_COUNT = 1 << 24
_SAMPLE_COUNT_RANGE = 1 << 16, 1 << 20  # Bounds on the samples per channel that a fit reads.
_EXCERPT_COUNT = 32


class Segment(NamedTuple):
    """Contiguous healthy samples of a seekable recording, before preprocessing."""

    recording: Recording
    source: str
    start: int
    stop: int
    group: int

    @property
    def length(self) -> int:
        return self.stop - self.start


class Timeline(NamedTuple):
    """Preprocessed segments, each followed by one NaN so that no window crosses to the next."""

    samples: Float64Array  # Shape (channels, time).
    segments: list[Segment]
    segment_offsets: IndexArray
    fold_edges: IndexArray

    def locate(self, index: int) -> tuple[str, int]:
        """Return the source and the sample index within it."""
        segment_index = np.searchsorted(self.segment_offsets, index, "right") - 1
        segment = self.segments[segment_index]
        return segment.source, segment.start + index - int(self.segment_offsets[segment_index])


def split_recording(
    recording: Recording, source: str, group: int, excluded_spans: Sequence[tuple[int, int]] = ()
) -> Iterator[Segment]:
    """Yield the segments between the boundaries of `recording` and outside `excluded_spans`."""
    length, start = recording.length or 0, 0
    cuts = [*excluded_spans, *((index, index) for index in (*recording.boundaries, length))]
    for cut_start, cut_stop in sorted(cuts):
        if start < (stop := min(cut_start, length)):
            yield Segment(recording, source, start, stop, group)
        start = max(start, cut_stop)


def _split_segment(segment: Segment, max_length: int) -> Iterator[Segment]:
    edges = np.linspace(segment.start, segment.stop, -(-segment.length // max_length) + 1)
    for start, stop in pairwise(map(int, edges)):
        yield segment._replace(start=start, stop=stop)


def _select_excerpts(
    segments: Sequence[Segment], channel_count: int, warm_up_length: int
) -> list[Segment]:
    """Return evenly spaced excerpts if the segments have more samples than a fit reads."""
    max_sample_count = int(np.clip(_MAX_VALUE_COUNT // channel_count, *_SAMPLE_COUNT_RANGE))
    total = sum(segment.length for segment in segments)
    if total <= max_sample_count:
        return list(segments)
    max_length = max(max_sample_count // _EXCERPT_COUNT, 4 * warm_up_length)
    excerpts = [part for segment in segments for part in _split_segment(segment, max_length)]
    count = max(len(excerpts) * max_sample_count // total, 2)
    return [
        excerpts[index] for index in np.unique(np.linspace(0, len(excerpts) - 1, count, dtype=int))
    ]


def _assign_folds(segments: Sequence[Segment]) -> dict[int, int] | None:
    """Return the fold of each group, or None if time blocks must serve as folds."""
    group_lengths: Counter[int] = Counter()
    for segment in segments:
        group_lengths[segment.group] += segment.length
    if max(group_lengths.values()) > _MAX_GROUP_FRACTION * group_lengths.total():
        return None
    # Consecutive groups share a fold, because recordings that are close in time are similar.
    lengths = np.array(list(group_lengths.values()))
    folds = np.arange(len(lengths))
    if len(lengths) > _FOLD_COUNT:
        folds = (lengths.cumsum() - lengths // 2 - 1) * _FOLD_COUNT // lengths.sum()
    return dict(zip(group_lengths, folds.tolist(), strict=True))


def _read_segment(segment: Segment, preprocessor: Preprocessor) -> Float64Array:
    reader = ArraySampleReader(segment.recording.read(segment.start, segment.stop))
    excerpt = segment.recording.derive(reader, length=segment.length, boundaries=())
    return preprocessor.apply(excerpt).read()


def build_timeline(
    segments: Sequence[Segment],
    preprocessor: Preprocessor,
    max_gap_lengths: Sequence[int],
    warm_up_length: int,
) -> Timeline:
    """Condition the samples as a stream does, and order them so that each fold is contiguous."""
    channel_count = len(max_gap_lengths)
    excerpts = _select_excerpts(segments, channel_count, warm_up_length)
    if folds := _assign_folds(excerpts):
        excerpts.sort(key=lambda segment: folds[segment.group])
    offsets = np.cumsum([0, *(segment.length + 1 for segment in excerpts)])
    samples = np.full((channel_count, offsets[-1]), np.nan)
    limits = preprocessor.peak_to_peak_limits or (np.inf,) * channel_count
    for segment, offset in zip(excerpts, offsets, strict=False):
        for channel, row in enumerate(_read_segment(segment, preprocessor)[:channel_count]):
            samples[channel, offset : offset + segment.length] = native.condition_samples(
                row, max_gap_lengths[channel], warm_up_length, limits[channel]
            )
    if folds:
        segment_folds = [folds[segment.group] for segment in excerpts]
        fold_edges = offsets[np.flatnonzero(np.diff(segment_folds, prepend=-1, append=-1))]
    else:
        counts = np.isfinite(samples).any(axis=0).cumsum()
        inner_edges = np.searchsorted(counts, counts[-1] * np.arange(1, _FOLD_COUNT) / _FOLD_COUNT)
        fold_edges = np.r_[0, inner_edges, offsets[-1]]
    return Timeline(samples, excerpts, offsets, fold_edges)
