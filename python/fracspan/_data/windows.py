"""The only windowing code in Python: from a recording to batches of cases."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from fracspan._data.batch import Batch
from fracspan._data.recording import Recording
from fracspan._utils.diagnostics import Diagnostic
from fracspan._utils.typing import BoolArray, IndexArray, NumericArray


def count_windows(sample_count: int, window_length: int, step: int) -> int:
    return max(0, (sample_count - window_length) // step + 1)


def view_windows(samples: NumericArray, window_length: int, step: int) -> NumericArray:
    """Return a read-only view of shape (windows, ..., window_length)."""
    return np.moveaxis(sliding_window_view(samples, window_length, axis=-1)[..., ::step, :], -2, 0)


def is_within_segment(
    boundaries: Sequence[int], starts: IndexArray, window_length: int
) -> BoolArray:
    """Return for each window whether it spans none of the `boundaries`."""
    segments = np.searchsorted(boundaries, [starts, starts + window_length - 1], "right")
    is_within: BoolArray = segments[0] == segments[1]
    return is_within


def iter_chunk_windows(
    chunks: Iterable[NumericArray], window_length: int, step: int
) -> Iterator[tuple[int, NumericArray]]:
    """Yield (windows, channels, window_length) arrays, each with the start of its first window.

    Only the windows that cross from one chunk to the next are copied.
    """
    next_start = chunk_stop = 0
    pending: list[NumericArray] = []  # The samples from `next_start` that precede this chunk.
    for chunk in chunks:
        chunk_start, chunk_stop = chunk_stop, chunk_stop + chunk.shape[1]
        if pending and chunk_stop - next_start >= window_length:
            seam = np.hstack([*pending, chunk[:, : window_length - 1]])
            windows = view_windows(seam, window_length, step)
            yield next_start, windows
            remainder = seam[:, len(windows) * step : chunk_start - next_start]
            pending = [remainder] if remainder.size else []
            next_start += len(windows) * step
        if not pending and chunk_stop - next_start >= window_length:
            windows = view_windows(chunk[:, next_start - chunk_start :], window_length, step)
            yield next_start, windows
            next_start += len(windows) * step
        if chunk_stop > next_start:
            pending.append(chunk[:, max(next_start - chunk_start, 0) :].copy())


def iter_window_batches(
    recording: Recording,
    window_length: int,
    step: int,
    start: int = 0,
    stop: int | None = None,
    recording_index: int = 0,
) -> Iterator[Batch]:
    """Yield the windows between the samples `start` and `stop` that span no segment boundary."""
    if recording.length is not None and recording.length < window_length:
        return
    schema, boundaries = recording.schema, recording.boundaries
    chunks = recording.iter_chunks(start, stop)
    for offset, windows in iter_chunk_windows(chunks, window_length, step):
        starts = start + offset + step * np.arange(len(windows))
        batch = Batch(windows, schema, np.full(len(windows), recording_index), starts)
        if not boundaries:
            yield batch
            continue
        is_whole = is_within_segment(boundaries, starts, window_length)
        edges = np.flatnonzero(is_whole[1:] != is_whole[:-1]) + 1
        for first, last in pairwise([0, *edges, len(windows)]):
            if is_whole[first]:
                yield batch.select(slice(first, last))


def iter_batches_at(
    recording: Recording, starts: IndexArray, window_length: int, recording_index: int = 0
) -> Iterator[Batch]:
    """Yield the windows at sorted `starts` as views, in one pass. Incomplete ones are omitted."""
    if not len(starts):
        return
    schema, offset = recording.schema, int(starts[0])
    pending: list[NumericArray] = []  # Consecutive chunks, from the sample `offset`.
    for chunk in recording.iter_chunks(offset, int(starts[-1]) + window_length):
        pending.append(chunk)
        stop = offset + sum(part.shape[1] for part in pending)
        if count := int(np.searchsorted(starts, stop - window_length, "right")):
            buffer = np.hstack(pending) if len(pending) > 1 else chunk
            cases = [buffer[:, start:][:, :window_length] for start in starts[:count] - offset]
            yield Batch(cases, schema, np.full(count, recording_index), starts[:count])
            pending, starts = [buffer], starts[count:]
        if len(pending) == 1 and len(starts):
            skipped_count = min(int(starts[0]), stop) - offset
            pending = [pending[0][:, skipped_count:]] if starts[0] < stop else []
            offset += skipped_count


def read_case(recording: Recording) -> NumericArray:
    """Return a whole recording as one case, in which each segment boundary is a missing sample."""
    samples = recording.to_array()
    if not recording.boundaries:
        return samples
    message = "consists of discontinuous segments, so it has gaps as one case: set `window=`"
    recording.add_diagnostic(Diagnostic("case-spans-boundary", message))
    samples = samples.astype(np.float64)
    samples[:, [index for index in recording.boundaries if index < samples.shape[1]]] = np.nan
    return samples


def read_case_batch(recordings: Sequence[Recording]) -> Batch:
    """Return one case for each of some recordings that share a schema."""
    return Batch.from_cases(list(map(read_case, recordings)), recordings[0].schema)
