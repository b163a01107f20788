"""Line drawing whose cost does not depend on the series length."""

from collections.abc import Sequence
from math import ceil
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from fracspan._utils.typing import Float64Array, NumericArray
from fracspan.plot._style import COLORS, escape_label, set_named_ticks

# The approximate width of a figure in pixels.
_MAX_BLOCK_COUNT = 2000


def get_block_starts(length: int) -> NumericArray:
    """Return the start indices that split `length` values into at most one block per pixel."""
    return np.arange(0, length, ceil(length / _MAX_BLOCK_COUNT))


def replace_infinite_with_nan(values: NumericArray) -> Float64Array:
    return np.where(np.isfinite(values), values, np.nan).astype(np.float64, copy=False)


def decimate_min_max(values: NumericArray) -> tuple[NumericArray, Float64Array]:
    """Return the indices and values to draw: all, or each block's minimum and maximum."""
    finite = replace_infinite_with_nan(values)
    if len(finite) <= 2 * _MAX_BLOCK_COUNT:
        return np.arange(len(finite)), finite
    starts = get_block_starts(len(finite))
    extremes = [np.fmin.reduceat(finite, starts), np.fmax.reduceat(finite, starts)]
    return starts.repeat(2), np.column_stack(extremes).ravel()


def draw_line(ax: Axes, times: NumericArray, values: Float64Array, **style: Any) -> None:
    """Draw a line with breaks at NaN, and a dot for a point that has no neighbour to join."""
    gaps = np.pad(np.isnan(values), 1, constant_values=True)
    is_isolated = ~gaps[1:-1] & gaps[:-2] & gaps[2:]
    ax.plot(times, values, marker="." if is_isolated.any() else "", markevery=is_isolated, **style)


def _scale_to_lane(values: Float64Array) -> Float64Array:
    """Scale a channel into -0.48 to 0.48. Halved first, so that a huge range cannot overflow."""
    low, high = np.fmin.reduce(values) / 2, np.fmax.reduce(values) / 2
    fitted: Float64Array = (
        0.96 * ((values / 2 - low) / (high - low) - 0.5) if high > low else values * 0
    )
    return fitted


def draw_channels(
    ax: Axes,
    signal: NumericArray,
    rate: float,
    names: Sequence[str] | None,
    units: Sequence[str | None] | None = None,
) -> None:
    """Draw one channel in its own unit, or several in lanes that state their peak-to-peak range."""
    units, ranges = units or [None] * len(signal), []
    for lane, (channel, unit) in enumerate(zip(signal, units, strict=True)):
        indices, values = decimate_min_max(channel)
        heights = values if len(signal) == 1 else lane - _scale_to_lane(values)
        draw_line(ax, indices / rate, heights, color=COLORS[0], linewidth=0.5)
        peak_to_peak = float(np.fmax.reduce(values)) - float(np.fmin.reduce(values))
        ranges.append(f"{float(f'{peak_to_peak:.3g}'):g} {unit or ''}".strip())
    if len(signal) == 1:
        label = "Signal" if names is None else escape_label(names[0])
        ax.set_ylabel(f"{label} ({escape_label(units[0])})" if units[0] else label)
        return
    set_named_ticks(ax.yaxis, names or [str(lane + 1) for lane in range(len(signal))], max_count=32)
    ax.set(ylabel="Channel\n(scaled separately)", ylim=(len(signal) - 0.4, -0.6))
    range_axis = ax.secondary_yaxis("right", ylabel="Peak to peak").yaxis
    set_named_ticks(range_axis, ranges, max_count=32)


def get_signal_height(channel_count: int) -> float:
    """Return the height in inches of the axes for `draw_channels`."""
    return min(1.9 + 0.1 * channel_count, 5)
