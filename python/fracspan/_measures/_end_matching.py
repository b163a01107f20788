"""Trimming that makes a series continuous when it is extended periodically.

Fourier surrogates spread the jump from the last sample to the first over the whole series. That
makes them rougher than a smooth original, so the test would reject a true null hypothesis.
"""

from math import prod, sqrt

import numpy as np

from fracspan._utils.typing import NumericArray

_MAX_TRIMMED_FRACTION = 0.05
_MAX_TRIMMED_COUNT = 512  # The search is quadratic in this count.


def _get_finite_rows(case: NumericArray) -> NumericArray:
    """Return the series of `case` that have no gap, and therefore have surrogates."""
    rows = case.reshape(prod(case.shape[:-1]), case.shape[-1])
    return rows.compress(np.isfinite(rows).all(axis=1), axis=0)


def trim_to_matching_ends(case: NumericArray) -> NumericArray:
    """Return the segment of `case` whose ends match best in value and slope in all series."""
    length = case.shape[-1]
    count = min(int(_MAX_TRIMMED_FRACTION * length), _MAX_TRIMMED_COUNT)
    rows = _get_finite_rows(case)
    if count < 2 or not rows.size:
        return case
    ends = np.stack([rows[:, :count], rows[:, -count:]]).astype(np.float64) / 2  # No overflow.
    ends -= ends[:1, :, :1]
    mean_steps = abs(np.diff(ends)).mean(axis=(0, 2), keepdims=True)
    ends /= np.where(mean_steps > 0, mean_steps, np.inf)
    # In a periodic extension, the first samples of the segment replace the two that follow it.
    heads, tails = np.concatenate([ends[..., :-1], np.diff(ends)], axis=1)
    mismatches = (heads**2).sum(axis=0)[:, None] + (tails**2).sum(axis=0) - 2 * heads.T @ tails
    start, stop = np.unravel_index(mismatches.argmin(), mismatches.shape)
    return case[..., start : length - count + stop]


def has_end_jump(case: NumericArray) -> bool:
    """Return whether the jump from the last sample to the first invalidates Fourier surrogates.

    The jump adds its square to the surrogates' sum of squared steps, whose sampling error is about
    sqrt(n) mean squared steps. Jumps of up to three typical steps occur within any series.
    """
    rows = _get_finite_rows(case).astype(np.float64) / 2
    rows = rows[(rows != rows[:, :1]).any(axis=1)]
    if not rows.size:
        return False
    rms_steps = np.hypot.reduce(np.diff(rows), axis=1) / sqrt(rows.shape[1] - 1)
    jumps = (rows[:, 0] - rows[:, -1]) / rms_steps
    return bool(np.mean(jumps**2) > max(9, sqrt(rows.shape[1])))
