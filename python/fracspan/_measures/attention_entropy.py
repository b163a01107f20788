"""Attention entropy."""

from typing import Any

from numpy.typing import ArrayLike

from fracspan._measures._kernel import apply_measure
from fracspan._measures._registry import register_feature


@register_feature
def attention_entropy(
    x: ArrayLike, *, base: float | None = None, axis: int | None = None, workers: int | None = None
) -> Any:
    """Measure the entropy of the intervals between local extrema (Yang et al. 2020).

    The result is the mean of four entropies: those of the intervals from each maximum and each
    minimum to the next maximum and to the next minimum. A plateau counts once, at its middle.
    Slight noise adds extrema, and the intervals are in samples, so compare series at one sampling
    rate.

    The same value comes from ``neurokit2.entropy_attention(x)[0]``.

    Parameters
    ----------
    x : array_like, shape (..., n)
        n is at least 6.
    base : float, optional
        The base of the logarithm: 2 gives bits. By default the result is in nats.
    axis : int, optional
        The time axis. By default the last axis, or the rows of a data frame.
    workers : int, optional
        The number of threads. By default a large batch uses all free cores.

    Returns
    -------
    float or ndarray, shape (...)
        0 for a constant series. NaN, with an `UndefinedWarning`, for another series with fewer than
        four extrema.

    Examples
    --------
    >>> import numpy as np
    >>> noise = np.random.default_rng(0).standard_normal(5000)
    >>> attention_entropy([noise, np.sin(np.pi * np.arange(5000) / 10)]).round(1)
    array([1.1, 0. ])
    """
    return apply_measure("attention_entropy", x, axis, workers, base=base)
