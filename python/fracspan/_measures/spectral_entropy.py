"""The entropy of a series' spectrum."""

from typing import Any

from numpy.typing import ArrayLike

from fracspan._measures._kernel import apply_measure
from fracspan._measures._registry import register_feature


@register_feature
def spectral_entropy(
    x: ArrayLike,
    normalize: bool = False,
    *,
    segment: int | None = None,
    base: float | None = None,
    axis: int | None = None,
    workers: int | None = None,
) -> Any:
    """Measure how evenly a series' power is spread over frequency (Inouye et al. 1991).

    It is the entropy of the one-sided periodogram of the centred series, in O(n log n) for any n:
    ``scipy.stats.entropy(scipy.signal.periodogram(x)[1])``, or with ``base=2``,
    ``antropy.spectral_entropy(x, sf=1, method="fft")``.

    Parameters
    ----------
    x : array_like, shape (..., n)
        A series, a batch, or a list of series of different lengths.
    normalize : bool
        Divide by ``ln(n // 2 + 1)``, with `segment` instead of n if it is given.
    segment : int, optional
        Use the Welch power of `band_power` with segments of this length, which has less variance
        and is comparable between lengths: ``antropy.spectral_entropy(x, 1, "welch", segment)`` in
        bits.
    base : float, optional
        The base of the logarithm: 2 gives bits. By default the result is in nats.
    axis : int, optional
        The time axis. By default the last axis, or the rows of a data frame.
    workers : int, optional
        The number of threads. By default a large batch uses all free cores.

    Returns
    -------
    float or ndarray, shape (...)
        NaN, with an `UndefinedWarning`, for a constant series.

    Examples
    --------
    >>> import numpy as np
    >>> t = 2 * np.pi * np.arange(100) / 100
    >>> print(spectral_entropy(np.sin(3 * t) + np.sin(7 * t), base=2).round(6))
    1.0
    """
    return apply_measure(
        "spectral_entropy", x, axis, workers, normalize=normalize, segment=segment, base=base
    )
