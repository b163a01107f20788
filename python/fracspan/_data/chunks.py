"""Streams of (channels, samples) chunks."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from fracspan._utils.typing import NumericArray

CHUNK_VALUE_COUNT = 1 << 20  # 8 MB as float64.
TILE_LENGTH = 1 << 10  # Fill values are detected within runs of this many samples.


def get_chunk_length(channel_count: int) -> int:
    """Return the number of samples per chunk: a multiple of `TILE_LENGTH` where possible."""
    length = max(1, CHUNK_VALUE_COUNT // max(1, channel_count))
    return length // TILE_LENGTH * TILE_LENGTH or length


def slice_chunks(
    chunks: Iterable[NumericArray], start: int, stop: int | None
) -> Iterator[NumericArray]:
    """Yield the samples from `start` to `stop` of a stream, and read no chunk after those."""
    offset = 0
    for chunk in chunks:
        part = chunk[:, max(0, start - offset) : None if stop is None else stop - offset]
        if part.size:
            yield part
        offset += chunk.shape[1]
        if stop is not None and offset >= stop:
            return


def split_chunks(chunks: Iterable[NumericArray]) -> Iterator[NumericArray]:
    """Yield float64 chunks of a bounded size."""
    for chunk in chunks:
        length = chunk.shape[1]
        step = get_chunk_length(len(chunk)) if chunk.size > CHUNK_VALUE_COUNT else max(length, 1)
        for start in range(0, length, step):
            yield chunk[:, start : start + step].astype(np.float64, copy=False)


def tag_segments(
    chunks: Iterable[NumericArray], boundaries: Sequence[int]
) -> Iterator[tuple[int, NumericArray]]:
    """Cut a stream at sorted sample indices, and yield each chunk with its segment's index."""
    offset = segment_index = 0
    for chunk in chunks:
        stop = offset + chunk.shape[1]
        while segment_index < len(boundaries) and boundaries[segment_index] < stop:
            if head_length := boundaries[segment_index] - offset:
                yield segment_index, chunk[:, :head_length]
            chunk, offset = chunk[:, head_length:], offset + head_length
            segment_index += 1
        yield segment_index, chunk
        offset = stop


def zip_channel_streams(streams: Sequence[Iterator[NumericArray]]) -> Iterator[NumericArray]:
    """Stack the channels of streams that share a rate, until the shortest stream ends."""
    pending = [next(stream, None) for stream in streams]
    while len(chunks := [chunk for chunk in pending if chunk is not None]) == len(streams):
        length = min(chunk.shape[1] for chunk in chunks)
        yield np.vstack([chunk[:, :length] for chunk in chunks])
        pending = [
            chunk[:, length:] if chunk.shape[1] > length else next(stream, None)
            for chunk, stream in zip(chunks, streams, strict=True)
        ]
