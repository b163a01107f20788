"""Finds the few spans of a training channel that would otherwise hide real faults."""

import numpy as np

from fracspan._model.fitting.anomaly.scales import LEVEL, WINDOW_LENGTHS
from fracspan._model.fitting.anomaly.tracks import fit_track
from fracspan._model.thresholds import find_outliers
from fracspan._utils.typing import BoolArray, Float64Array, IndexArray

_SCALE = 2  # Short windows locate a glitch, and also cover a long disturbance.
_SPAN_COUNT = 100
# To the 90th percentile. A smaller brief peak is often a rare healthy event, which would recur.
_MIN_PEAK_RATIO = 3.0


def find_unusual_samples(samples: Float64Array, fold_edges: IndexArray, seed: int) -> BoolArray:
    """Return which samples lie in a span whose held-out distance is an outlier among all spans."""
    is_unusual = np.zeros(len(samples), bool)
    _, value_counts = np.unique(samples[np.isfinite(samples)], return_counts=True)
    if 2 * value_counts.max() > value_counts.sum():
        return is_unusual  # The rare events of a mostly constant channel are its signal.
    fit = fit_track(
        samples, 1, [_SCALE], fold_edges, seed, max_window_count=len(samples)
    ).scales.get(_SCALE)
    if fit is None:
        return is_unusual
    window_length = WINDOW_LENGTHS[_SCALE]
    distances = np.nan_to_num(fit.held_out_distances[:, :LEVEL])
    means, _ = fit.compute_calibration()
    scores = (distances / np.maximum(means[:LEVEL], 1e-3)).sum(axis=1)
    span_starts = np.arange(0, len(scores), max(len(scores) // _SPAN_COUNT, window_length // 2))
    span_stops = np.r_[span_starts[1:], len(scores)]
    span_peaks = np.maximum.reduceat(scores, span_starts)
    span_means = np.add.reduceat(scores, span_starts) / (span_stops - span_starts)
    is_glitch = span_peaks > _MIN_PEAK_RATIO * np.quantile(span_peaks, 0.9, method="lower")
    is_outlier = (is_glitch & find_outliers(span_peaks)) | find_outliers(span_means)
    for span in np.flatnonzero(is_outlier).tolist():
        # The neighbors hold the rest of a disturbance, which alone may be too short to stand out.
        first = fit.held_out_starts[span_starts[max(span - 1, 0)]]
        last = fit.held_out_starts[span_stops[min(span + 1, len(span_stops) - 1)] - 1]
        is_unusual[first : last + window_length] = True
    return is_unusual
