"""Insertion of gaps, which are runs of NaN, and the limit on their total size."""

from collections.abc import Iterator

import numpy as np

from fracspan._data.chunks import CHUNK_VALUE_COUNT
from fracspan._utils.diagnostics import Message
from fracspan._utils.errors import FormatError
from fracspan._utils.typing import Float64Array, IndexArray

_ALWAYS_ALLOWED_VALUE_COUNT = 1 << 26
_MAX_GAP_RATIO = 200


def validate_gap_size(
    missing_count: float, present_count: int, channel_count: int, cause: Message
) -> None:
    """Reject gaps so long that a small file would fill the memory with NaN."""
    limit = max(_ALWAYS_ALLOWED_VALUE_COUNT / channel_count, _MAX_GAP_RATIO * present_count)
    if not missing_count <= limit:
        raise FormatError(
            t"has gaps of {missing_count:.3g} samples beside {present_count:,} real ones: {cause}",
            "gap-limit",
        )


def insert_gaps(
    values: Float64Array, indices: IndexArray, gap_lengths: IndexArray
) -> Iterator[Float64Array]:
    """Insert `gap_lengths` NaN before the samples at `indices`, in chunks of a bounded size."""
    if not indices.size:
        yield values
        return
    steps = np.ones(values.shape[1], np.intp)
    steps[indices] += gap_lengths
    positions = np.cumsum(steps) - 1
    chunk_length = max(1, CHUNK_VALUE_COUNT // len(values))
    for offset in range(0, positions[-1] + 1, chunk_length):
        chunk = np.full((len(values), min(chunk_length, positions[-1] + 1 - offset)), np.nan)
        start, stop = np.searchsorted(positions, [offset, offset + chunk_length])
        chunk[:, positions[start:stop] - offset] = values[:, start:stop]
        yield chunk
