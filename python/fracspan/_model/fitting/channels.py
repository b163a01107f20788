"""Fits the conditioning of cases: each channel's offset and scale, and the limits of usability."""

from collections.abc import Iterable
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from fracspan._core import native
from fracspan._data.batch import Batch
from fracspan._model.predictor import Fields, Task
from fracspan._utils.typing import BoolArray, Float64Array, IndexArray

_MAX_RANGE_RATIO = 100  # To the extreme ranges in training. A larger ratio suggests a wrong unit.
_MIN_LENGTH_FRACTION = 0.9  # Of a training length that does not vary.
# Interpolation smooths a series, which changes the prediction unless training had as many gaps.
# An unusable channel is an alarm in novelty, so its limit is where interpolation starts to alarm.
_MISSING_FRACTION_MARGIN, _NOVELTY_MISSING_FRACTION_MARGIN = 0.03, 0.05
_MISSING_FRACTION_QUANTILE = 0.95


class ChannelStatistics(NamedTuple):
    """Each field has one row per case and one column per channel."""

    lengths: Float64Array
    finite_counts: Float64Array
    means: Float64Array
    half_ranges: Float64Array

    @classmethod
    def from_batches(
        cls, batches: Iterable[Batch], parameters: native.ModelParameters, thread_count: int
    ) -> Self:
        parts = [
            native.compute_channel_statistics(parameters, batch.cases, thread_count)
            for batch in batches
        ]
        return cls(*(np.concatenate([part[name] for part in parts]) for name in cls._fields))

    def select(self, indices: IndexArray | BoolArray) -> Self:
        return type(self)(*(values[indices] for values in self))

    @property
    def missing_fractions(self) -> Float64Array:
        return 1 - self.finite_counts / np.maximum(self.lengths, 1)


def _compute_lower_median(values: NDArray[Any]) -> Any:
    return np.sort(values)[(len(values) - 1) // 2].item()


def fit_missing_fraction_limits(statistics: ChannelStatistics, task: Task) -> Float64Array:
    """Return the fraction of each channel's samples that a usable case may lack."""
    typical_fractions = np.array(
        [
            np.quantile(fractions[fractions < 1], _MISSING_FRACTION_QUANTILE, method="higher")
            if fractions.min() < 1
            else 0.0
            for fractions in statistics.missing_fractions.T
        ]
    )
    margin = _NOVELTY_MISSING_FRACTION_MARGIN if task == "novelty" else _MISSING_FRACTION_MARGIN
    margin = max(margin, 1.5 / max(np.median(statistics.lengths[:, 0]), 1))  # At least one sample.
    limits: Float64Array = np.minimum(1.5 * typical_fractions + margin, 1)
    return limits


def _fit_channel(
    finite_counts: Float64Array, means: Float64Array, half_ranges: Float64Array, amplitude: bool
) -> dict[str, float]:
    is_present = finite_counts > 0
    if not is_present.any():  # No case can reach this count, so the channel is never usable.
        finite_counts, means, half_ranges = np.array([2.0**64]), np.zeros(1), np.zeros(1)
    else:
        finite_counts, means = finite_counts[is_present], means[is_present]
        half_ranges = half_ranges[is_present]
    limits = np.finfo(float)
    # Constant series can still differ in level.
    scales = 2 * np.minimum(half_ranges, limits.max / 2) if half_ranges.any() else np.abs(means)
    smallest, largest = float(half_ranges.min()), float(half_ranges.max())
    min_half_range = max(smallest / _MAX_RANGE_RATIO if amplitude else 0, float(limits.tiny))
    return {
        "channel_offsets": (means * (finite_counts / finite_counts.sum())).sum(),
        "channel_scales": _compute_lower_median(scales[scales > 0]) if scales.any() else 1,
        "min_half_ranges": min_half_range if smallest > limits.tiny else 0,
        "max_half_ranges": largest * _MAX_RANGE_RATIO if amplitude else np.inf,
        "min_finite_counts": finite_counts.min() // 4,
    }


def fit_channels(statistics: ChannelStatistics, amplitude: bool) -> Fields:
    """Return the fields that have one value per channel, except `max_missing_fractions`."""
    columns = (statistics.finite_counts.T, statistics.means.T, statistics.half_ranges.T)
    channels = [_fit_channel(*values, amplitude) for values in zip(*columns, strict=True)]
    return {name: np.array([channel[name] for channel in channels], float) for name in channels[0]}


def fit_lengths(statistics: ChannelStatistics) -> Fields:
    """Return the length fields. The more the lengths vary, the shorter a usable case may be."""
    lengths = statistics.lengths[:, 0].astype(np.intp)
    min_length, max_length = int(lengths.min()), int(lengths.max())
    fraction = np.clip(min_length / max_length, 0.25, _MIN_LENGTH_FRACTION)
    return {
        "window_length": _compute_lower_median(lengths),
        "min_length": min_length,
        "max_length": max_length,
        "min_usable_length": int(np.ceil(fraction * min_length)),
        "max_usable_length": max_length,
    }
