"""Estimation of the sampling interval from timestamps that are rounded, late, batched or lost."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from fracspan._utils.typing import Float64Array, IndexArray

STEP_TOLERANCE = 0.002  # Steps whose relative difference is smaller are equal.


@dataclass(frozen=True)
class SamplingEstimate:
    """The regularity of a time column. Only `step` is in the column's own unit."""

    step: float
    jitter: float = 0.0  # The standard deviation of the times about a line, in steps.
    drift: float = 0.0  # The typical relative change of the step from one window to the next.
    window: int = 16  # The row count over which jitter and packets average out.
    relative_tolerance: float = 1e-7  # The uncertainty of `step`.
    packet_size: float = 1.0  # The rows that are timestamped together.
    max_backward_steps: float = 0.0  # How far jitter may make the time decrease.
    min_jump_steps: float = 1.5  # A shorter interval between two rows is never a jump.

    def compute_rate(self, unit: float) -> float:
        """Return the rate in Hz with the fewest digits, in itself or its step, that fits."""
        step = self.step * unit
        for digit_count in range(1, 10):
            rates = _round_digits(1 / step, digit_count + 1), 1 / _round_digits(step, digit_count)
            for rate in rates:
                if abs(rate * step - 1) <= self.relative_tolerance:
                    roundings = (_round_digits(rate, 1), _round_digits(rate, 12), rate)
                    return next(value for value in roundings if abs(value / rate - 1) < 1e-15)
        return 1 / step

    def find_jumps(self, times: Float64Array) -> tuple[IndexArray, Float64Array]:
        """Return the rows that follow lost samples, and the number lost before each.

        A timestamp that is only late is not a jump, because later ones return to the line.
        """
        rows = np.flatnonzero(np.diff(times) >= self.min_jump_steps * self.step) + 1
        if not rows.size:
            return rows, np.empty(0)
        residuals, span = self.compute_residuals(times), 2 * self.window
        padded = np.r_[residuals, np.full(span, np.inf)]
        following = np.lib.stride_tricks.sliding_window_view(padded, span)
        batches = np.array_split(rows, 1 + len(rows) * span // (1 << 20))
        minima = np.concatenate([following[batch].min(axis=1) for batch in batches])
        rows = rows[minima - residuals[rows - 1] >= 0.5]
        # The means on either side, up to the next jump, are more precise than two timestamps.
        sums = np.r_[0, np.cumsum(residuals)]
        while True:
            starts = np.maximum(rows - span, np.r_[0, rows][:-1])
            stops = np.minimum(rows + span, np.r_[rows, len(times)][1:])
            means_after = (sums[stops] - sums[rows]) / (stops - rows)
            lost_counts = means_after - (sums[rows] - sums[starts]) / (rows - starts)
            if (is_jump := lost_counts > max(0.5, 2.5 * self.jitter)).all():
                return rows, lost_counts
            rows = rows[is_jump]

    def compute_residuals(
        self, times: Float64Array, jump_rows: ArrayLike = (), lost_counts: ArrayLike = ()
    ) -> Float64Array:
        """Return the steps by which each time is later than its row and the jumps predict."""
        steps = np.ones(len(times))
        steps[np.asarray(jump_rows, np.intp)] += np.asarray(lost_counts, np.float64)
        residuals: Float64Array = (times - times[0]) / self.step - np.cumsum(steps)
        return residuals


class _InitialEstimate(NamedTuple):
    step: float
    packet_size: float
    regular_steps: Float64Array  # With the obvious jumps replaced by `step`.
    min_jump_steps: float = 1.5


def _round_digits(value: float, digit_count: int) -> float:
    return float(f"{value:.{digit_count}g}")


def _compute_upper_median(values: Float64Array) -> float:
    return float(np.partition(values, len(values) // 2)[len(values) // 2])


def _find_rounding_period(multiples: Float64Array) -> tuple[float, bool] | None:
    """Return the rows between recurring steps of 0 or 2 times the median, and if that varies.

    Rounding causes them: a rate of 900 Hz in milliseconds, or an interval of 1.05 s in seconds.
    """
    if np.mean(np.abs(multiples - multiples.round()) < STEP_TOLERANCE) <= 0.9:
        return None
    for multiple in (0, 2):
        rows = np.flatnonzero(np.abs(multiples - multiple) < STEP_TOLERANCE)
        if len(spacings := np.diff(rows).astype(np.float64)) < 4:
            continue
        period, mean = _compute_upper_median(spacings), spacings.mean()
        if np.mean(np.abs(spacings - period) <= 1 + (period > 10)) >= 0.9:
            return period, False
        # Rows that are lost at random have geometric spacings, of variance mean * (mean - 1).
        if len(spacings) >= 8 and spacings.var() < 0.16 * mean * (mean - 1):
            return period, True
    return None


def _estimate_initial_step(times: Float64Array, steps: Float64Array) -> _InitialEstimate | None:
    median = _compute_upper_median(steps)
    # Rows that arrive in small packets may have timestamps that are almost equal.
    pause_count = np.count_nonzero(steps > 10 * median)
    has_packets = pause_count > max(8, len(steps) / 64) and steps.mean() > 10 * median
    if median > 0 and not has_packets:
        period, is_irregular = _find_rounding_period(steps / median) or (None, False)
        if period or np.mean(steps <= (0.5 + STEP_TOLERANCE) * median) < 0.01:
            is_regular = (steps >= 0) & (steps < (2.5 if period else 1.5) * median)
            step = float(steps[is_regular].mean())
            min_jump_steps = 2.5 * median / step if is_irregular and step > median else 1.5
            regular_steps = np.where(is_regular, steps, step)
            return _InitialEstimate(step, period or 1.0, regular_steps, min_jump_steps)
    packet_starts = np.flatnonzero(steps > 10 * median * has_packets) + 1
    if len(packet_starts) < 4:
        return None
    lag = max(1, len(packet_starts) // 8)
    later, earlier = packet_starts[lag:], packet_starts[:-lag]
    step = _compute_upper_median((times[later] - times[earlier]) / (later - earlier))
    if step <= 0:
        return None
    pauses = steps[steps > 1.9 * step] / step
    packet_size = _compute_upper_median(pauses) if len(pauses) > 2 else 1.0
    packet_size = packet_size if packet_size * len(pauses) > 0.3 * len(steps) else 1.0
    is_jump = np.abs(steps) > 8 * packet_size * step
    return _InitialEstimate(step, packet_size, np.where(is_jump, step, steps))


def _fit_lines(values: Float64Array) -> tuple[Float64Array, Float64Array]:
    """Fit a line to each row of `values`, and return the slopes and the residuals."""
    positions = np.arange(values.shape[1]) - (values.shape[1] - 1) / 2
    centered = values - values.mean(axis=1, keepdims=True)
    slopes = centered @ positions / (positions @ positions)
    return slopes, centered - np.outer(slopes, positions)


def _refine_step(times: Float64Array, sampling: SamplingEstimate) -> tuple[float, float]:
    """Fit one step to the segments between jumps, and return it with its relative tolerance."""
    rows, jump_rows = np.arange(len(times)), sampling.find_jumps(times)[0]
    segments = np.searchsorted(jump_rows, rows, side="right")
    steps, threshold = np.diff(times), 0.25 * sampling.step
    if np.mean(np.abs(steps) <= threshold) > 0.4:  # Only a packet's first row has its own time.
        is_used = np.r_[False, steps > threshold]
        is_used[jump_rows] = False
        rows, times, segments = rows[is_used], times[is_used], segments[is_used]
    counts = np.maximum(np.bincount(segments), 1)
    x, y = (v - (np.bincount(segments, v) / counts)[segments] for v in (rows, times - times[:1]))
    if not x @ y > 0:
        return np.nan, np.nan
    step = float(x @ y / (x @ x))
    return step, max(4 * float(np.std(y / step - x)) / float(np.ptp(x)), 1e-7)


def estimate_sampling(times: Float64Array) -> SamplingEstimate | None:
    """Estimate the sampling of finite `times`. Return None if they are uneven, like heartbeats."""
    steps = np.diff(times)
    if len(steps) < 2:
        return None
    window = min(max(len(times) // 8, 8), 32)
    mean_step = float(times[-1] - times[0]) / len(steps)
    if mean_step > 0 and (spread := float(np.ptp(steps)) / mean_step) < STEP_TOLERANCE:
        tolerance = max(2 * spread / len(steps), 1e-7)
        return SamplingEstimate(mean_step, window=window, relative_tolerance=tolerance)
    if (initial := _estimate_initial_step(times, steps)) is None:
        return None
    step, packet_size, regular_steps, min_jump_steps = initial
    window = min(max(window, round(2 * packet_size)), len(times))
    positions = np.r_[0, np.cumsum(regular_steps / step)]
    slopes, residuals = _fit_lines(positions[: len(times) // window * window].reshape(-1, window))
    jitter = _compute_upper_median(residuals.std(axis=1))
    drift = _compute_upper_median(np.abs(np.diff(slopes))) if len(slopes) > 3 else 0.0
    if np.abs(_fit_lines(positions[None])[1]).max() > 0.5 * packet_size:
        is_drifting = drift > 0.01 and drift * window > 2.5 * jitter
        if is_drifting or (len(slopes) <= 3 and packet_size == 1 and jitter > 0.3):
            return None
    is_disordered = np.count_nonzero(steps < 0) >= max(4, len(steps) / 200)
    max_backward_steps = min(6 * jitter, 4 * packet_size) if is_disordered else 0.0
    sampling = SamplingEstimate(
        step, jitter, drift, window, 0.0, packet_size, max_backward_steps, min_jump_steps
    )
    for _ in range(2):
        step, tolerance = _refine_step(times, sampling)
        if not 0.5 < step / sampling.step < 2:  # The time decreases, which is rejected later.
            step, tolerance = sampling.step, STEP_TOLERANCE
        sampling = replace(sampling, step=step, relative_tolerance=tolerance)
    return sampling
