"""Alarm thresholds from the anomaly scores of held-out healthy cases."""

from typing import Any

import numpy as np

from fracspan._utils.errors import UsageError
from fracspan._utils.typing import BoolArray, Float64Array
from fracspan._utils.validation import validate_float

DEFAULT_FALSE_ALARM_RATE = 0.01

_MIN_THRESHOLD = 1e-6  # Even copies of one case differ by rounding.
_MIN_OUTLIER_SAMPLE_SIZE = 10
_TAIL_FRACTION = 0.1  # Only this fraction of the scores can be outliers.
_FALSE_OUTLIER_PROBABILITY = 0.02
_MIN_OUTLIER_RATIO = 1.25


def validate_false_alarm_rate(value: Any) -> float:
    rate = validate_float("`false_alarms=`", value)
    if not 0 < rate <= 0.5:
        raise UsageError(f"`false_alarms=` must be above 0 and at most 0.5, not {rate}")
    return rate


def compute_threshold(scores: Float64Array, false_alarm_rate: float) -> float:
    """Return the level that a new score exceeds with probability `false_alarm_rate`."""
    descending = np.sort(scores)[::-1]
    exceedance_count = false_alarm_rate * (len(scores) + 1)
    if exceedance_count >= 1:
        level = np.interp(exceedance_count, np.arange(1, len(scores) + 1), descending)
    else:  # The quantile lies above the maximum, so an exponential tail is extrapolated.
        tail_count = min(max(len(scores) // 4, 3), len(scores) - 1)
        tail_scale = descending[:tail_count].mean() - descending[tail_count]
        level = descending[0] - tail_scale * np.log(exceedance_count)
    return max(float(level), _MIN_THRESHOLD)


def find_outliers(scores: Float64Array) -> BoolArray:
    """Return which scores are too high even for a power-law tail fitted to the others.

    The tail passes through the median and the 90th percentile, which the outliers cannot move.
    """
    if len(scores) < _MIN_OUTLIER_SAMPLE_SIZE:
        return np.zeros(len(scores), bool)
    logs = np.log(np.maximum(scores, _MIN_THRESHOLD))
    median, tail_start = np.quantile(logs, [0.5, 1 - _TAIL_FRACTION], method="lower")
    tail_scale = (tail_start - median) / np.log(0.5 / _TAIL_FRACTION)
    margin = tail_scale * np.log(_TAIL_FRACTION * len(scores) / _FALSE_OUTLIER_PROBABILITY)
    is_outlier: BoolArray = logs > tail_start + max(margin, np.log(_MIN_OUTLIER_RATIO))
    return is_outlier
