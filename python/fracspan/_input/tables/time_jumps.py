"""Validation of a time column over a whole table: a jump is a gap, a rate change is an error."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

import numpy as np

from fracspan._input.tables.rows import SampleBlock
from fracspan._input.tables.sampling import STEP_TOLERANCE, SamplingEstimate
from fracspan._utils.errors import FormatError
from fracspan._utils.typing import Float64Array, IndexArray

IGNORE_TIME_HINT = t"`time='none'` reads the rows as evenly spaced"

_MAX_CONSECUTIVE_JUMPS = 12  # This many are a lower rate.
_LONG_LAG = 16  # The windows over which a small rate change accumulates.


class TimeJumps(NamedTuple):
    """The rows that follow lost samples, and the number of samples lost before each."""

    rows: IndexArray
    lost_counts: Float64Array


NO_JUMPS = TimeJumps(np.empty(0, np.intp), np.empty(0))


def _find_change_point(steps: Float64Array) -> int:
    """Return the index at which the mean of `steps` changes most."""
    counts = np.arange(1, len(steps))
    sums = np.cumsum(steps - steps.mean())[:-1]
    return int(np.argmax(np.abs(sums) / np.sqrt(counts * counts[::-1]))) + 1


def _has_rate_change(residuals: Float64Array, sampling: SamplingEstimate) -> bool:
    """Return whether the minimum residual of each window leaves its line."""
    window = sampling.window
    if len(residuals) < 2 * window:
        return False
    minima = np.minimum.reduceat(residuals, np.arange(0, len(residuals) - window + 1, window))
    minima[1:-1] = np.minimum(minima[1:-1], minima[2:])
    minima[0] = min(minima[0], residuals[window : 2 * window].min() + window / 2)
    max_relative_change = max(0.01, 8 * sampling.drift)
    for lag in {1, min(_LONG_LAG, len(minima) - 1)}:
        tolerance = max(0.6, 6 * sampling.jitter, max_relative_change * lag * window)
        if (np.abs(minima[lag:] - minima[:-lag]) > tolerance).any():
            return True
    return False


def find_time_jumps(
    times: Float64Array,
    row_numbers: IndexArray,
    sampling: SamplingEstimate | None,
    format_location: Callable[[int], str],
    *,
    is_last: bool,
) -> TimeJumps:
    """Return the jumps in `times`. `is_last` means that no rows follow."""
    steps = np.diff(times)
    if sampling and np.abs(steps - sampling.step).max(initial=0) < STEP_TOLERANCE * sampling.step:
        return NO_JUMPS
    min_step = -sampling.max_backward_steps * sampling.step if sampling else 0
    if (is_decrease := steps < min_step).any():
        location = format_location(row_numbers[np.argmax(is_decrease) + 1])
        raise FormatError(
            t"{location} decreases. Sort the rows, or set `id=` to the column that separates "
            t"recordings; {IGNORE_TIME_HINT}",
            "decreasing-time",
        )
    if sampling is None:
        return NO_JUMPS
    rows, lost_counts = sampling.find_jumps(times)
    residuals = sampling.compute_residuals(times, rows, lost_counts)
    lag = _MAX_CONSECUTIVE_JUMPS - 1
    is_slower = (rows[lag:] - rows[:-lag] == lag).any()
    complete_residuals = residuals if is_last else residuals[: -2 * sampling.window]
    if not (is_slower or _has_rate_change(complete_residuals, sampling)):
        return TimeJumps(rows, np.round(lost_counts))
    if 0 < np.count_nonzero(steps == 0) <= len(steps) / 50 and sampling.packet_size == 1:
        location = format_location(row_numbers[np.argmax(steps == 0) + 1])
        message = t"{location} repeats. Remove that row; {IGNORE_TIME_HINT}"
        raise FormatError(message, "repeated-time")
    is_isolated = ~np.isin(rows - 1, rows) & ~np.isin(rows + 1, rows)
    steps[rows[is_isolated] - 1] = sampling.step
    location = format_location(row_numbers[_find_change_point(steps) + 1])
    message = t"{location} changes its rate. Split the file there; {IGNORE_TIME_HINT}"
    raise FormatError(message, "rate-change")


def iter_time_jumps(
    blocks: Iterable[SampleBlock],
    sampling: SamplingEstimate | None,
    format_location: Callable[[int], str],
) -> Iterator[tuple[SampleBlock, TimeJumps]]:
    """Yield each block with its jumps, which are found with the rows before and after it."""
    window = sampling.window if sampling else 1
    lookahead, lookbehind = 4 * window, (_LONG_LAG + 2) * window
    previous_times, previous_numbers = np.empty(0), np.empty(0, np.intp)
    pending: deque[SampleBlock] = deque()
    following_count = 0  # The pending rows after the first pending block.

    def pop_block(is_exhausted: bool) -> tuple[SampleBlock, TimeJumps]:
        nonlocal previous_times, previous_numbers, following_count
        start = len(previous_times)
        stop = start + len(pending[0].times)
        end = stop + lookahead
        times = np.concatenate([previous_times, *(b.times[:end] for b in pending)])[:end]
        numbers = np.concatenate([previous_numbers, *(b.row_numbers[:end] for b in pending)])[:end]
        is_last = is_exhausted and following_count <= lookahead
        jumps = find_time_jumps(times, numbers, sampling, format_location, is_last=is_last)
        retained = slice(max(0, stop - lookbehind), stop)
        previous_times, previous_numbers = times[retained], numbers[retained]
        block = pending.popleft()
        following_count -= len(pending[0].times) if pending else 0
        is_inside = (jumps.rows >= start) & (jumps.rows < stop)
        return block, TimeJumps(jumps.rows[is_inside] - start, jumps.lost_counts[is_inside])

    for block in blocks:
        following_count += len(block.times) if pending else 0
        pending.append(block)
        while following_count >= lookahead:
            yield pop_block(is_exhausted=False)
    while pending:
        yield pop_block(is_exhausted=True)
