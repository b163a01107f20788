"""The nine band-pass filters on which a window's texture is measured."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from fracspan._core import native
from fracspan._utils.typing import Float32Array, Float64Array, IndexArray

_PAST_TAP_COUNT: int = native.ANOMALY_LAYOUT["past_tap_count"]
_TAP_COUNT: int = native.ANOMALY_LAYOUT["tap_count"]
_MAX_ROW_COUNT = 8192
_MIN_BAND_AMPLITUDE = 5e-5  # Above the rounding error of a standardized float32 series.


def _center_taps(taps: Float64Array) -> Float64Array:
    start = _PAST_TAP_COUNT - len(taps) // 2
    return np.pad(taps, (start, _TAP_COUNT - start - len(taps)))


# Second differences of block means, and then first differences.
_FIXED_TAPS = np.column_stack(
    [_center_taps(np.repeat([1.0, -2, 1], lag) / lag) for lag in (1, 2, 4, 8, 16)]
    + [_center_taps(np.r_[-1.0, np.zeros(lag - 1), 1]) for lag in (1, 4, 16)]
)


def find_complete_windows(series: Float32Array | Float64Array, length: int) -> IndexArray:
    """Return the start of each window of `length` values without NaN."""
    gap_counts = np.r_[0, np.isnan(series).cumsum()]
    return np.flatnonzero(gap_counts[length:] == gap_counts[:-length])


def _sample_windows(series: Float32Array, length: int) -> Float64Array:
    starts = find_complete_windows(series, length)
    if not len(starts):
        return np.zeros((1, length))
    rows = sliding_window_view(series, length)[starts[:: 1 + len(starts) // _MAX_ROW_COUNT]]
    return rows.astype(np.float64)


def _fit_residual_taps(series: Float32Array) -> Float64Array:
    """Return the taps of the residual of a robust autoregression whose coefficients sum to 1."""
    order = int(np.clip(np.isfinite(series).sum() // 25, 1, _PAST_TAP_COUNT))
    rows = _sample_windows(series, order + 1)
    rows -= rows[:, :-1].mean(axis=1, keepdims=True)
    predictors, target, weights = rows[:, :-1], rows[:, -1], np.ones(len(rows))
    for _ in range(3):
        weighted = predictors.T * weights
        gram = weighted @ predictors
        ridge = (1e-5 * gram.diagonal().mean() + 1e-9) * np.eye(order)
        coefficients = np.linalg.solve(gram + ridge, weighted @ target)
        errors = np.abs(target - predictors @ coefficients)
        weights = np.maximum(errors / (3 * errors.mean() + 1e-12), 1) ** -2
    taps = np.r_[(coefficients.sum() - 1) / order - coefficients, 1]
    return np.pad(taps, (_PAST_TAP_COUNT - order, _TAP_COUNT - _PAST_TAP_COUNT - 1))


def fit_band_taps(series: Float32Array) -> Float32Array:
    """Return taps of shape (taps, bands), scaled so that each band's mean absolute value is 1."""
    taps = np.column_stack([_FIXED_TAPS, _fit_residual_taps(series)])
    amplitudes = np.abs(_sample_windows(series, _TAP_COUNT) @ taps).mean(axis=0)
    scaled: Float32Array = (taps / (amplitudes + _MIN_BAND_AMPLITUDE)).astype(np.float32)
    return scaled
