"""Spectral kurtosis in octave bands."""

from typing import Any

from numpy.typing import ArrayLike

from fracspan._measures._kernel import apply_measure
from fracspan._measures._registry import register_feature


@register_feature
def spectral_kurtosis(
    x: ArrayLike, octaves: int = 4, *, axis: int | None = None, workers: int | None = None
) -> Any:
    """Measure how impulsive a series is in each octave band.

    With c a band's complex envelope, the value is ``mean(abs(c)**4) / mean(abs(c)**2)**2 - 2``:
    0 for Gaussian noise, -1 for a tone, and large where impacts excite a resonance.

    Parameters
    ----------
    x : array_like, shape (..., n)
        With at least ``16 * 2**octaves`` samples.
    octaves : int
        The number of bands. The first reaches from a quarter to half of the sampling rate, and
        each further one is an octave lower.
    axis : int, optional
        The time axis. By default the last axis, or the rows of a data frame.
    workers : int, optional
        The number of threads. By default a large batch uses all free cores.

    Returns
    -------
    ndarray, shape (..., octaves)
        NaN, with an `UndefinedWarning`, for a constant series.

    Examples
    --------
    >>> import numpy as np
    >>> print(spectral_kurtosis(np.sin(2.0 * np.arange(4096)), octaves=1).round(2))
    [-1.]
    """
    return apply_measure("spectral_kurtosis", x, axis, workers, octaves=octaves)
