"""Rows that another version or instruction set stored in a resume file.

Defaults and readers may have changed since, so a batch of such rows is reused only if this build
reproduces its first, middle and last case.
"""

from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any

import numpy as np

from fracspan._data.batch import Batch
from fracspan._jobs.result_table import (
    ResultBlock,
    concatenate_blocks,
    count_rows,
    slice_block,
    take_rows,
)


def _is_float(column: Any) -> bool:
    return not isinstance(column, list) and column.dtype.kind == "f"


def _is_equal(stored: Any, computed: Any, tolerance: float) -> bool:
    if _is_float(stored) and _is_float(computed) and stored.shape == computed.shape:
        return np.allclose(stored, computed, rtol=tolerance, atol=0)
    return np.array_equal(stored, computed)


class CachedRows:
    """The stored rows of one shard, which are consumed in order."""

    def __init__(self, blocks: Sequence[ResultBlock]) -> None:
        self._rows: ResultBlock = {}
        self._offset = 0
        with suppress(ValueError, IndexError):  # The blocks differ in width, or there are none.
            self._rows = concatenate_blocks(blocks)

    def take(
        self, batch: Batch, compute_block: Callable[[Batch], ResultBlock], tolerance: float
    ) -> ResultBlock | None:
        """Return the stored rows of `batch`, or None if they must be computed again."""
        if not self._rows:
            return None
        probe_indices = np.unique([0, (len(batch) - 1) // 2, len(batch) - 1])
        probe = compute_block(batch.select(probe_indices))
        rows_per_case = count_rows(probe) // len(probe_indices)
        start, self._offset = self._offset, self._offset + len(batch) * rows_per_case
        block = slice_block(self._rows, slice(start, self._offset))
        if not np.array_equal(block["start"], np.repeat(batch.starts, rows_per_case)):
            return None
        block["recording_index"] = np.repeat(batch.recording_indices, rows_per_case)
        block["stop"] = np.repeat(batch.starts + batch.lengths, rows_per_case)
        probe_rows = (probe_indices[:, None] * rows_per_case + np.arange(rows_per_case)).ravel()
        is_reusable = (
            probe.keys() <= block.keys()
            and all(
                _is_equal(take_rows(block[name], probe_rows), column, tolerance)
                for name, column in probe.items()
            )
            # Gaps are where versions differ most, and three cases would not reveal that.
            and not any(np.isnan(column).any() for column in block.values() if _is_float(column))
            and all(np.isfinite(case).all() for case in batch.cases)
        )
        return {name: block[name] for name in probe} if is_reusable else None
