"""Bubble entropy."""

from typing import Any

from numpy.typing import ArrayLike

from fracspan._measures._kernel import apply_measure
from fracspan._measures._registry import register_feature


@register_feature
def bubble_entropy(
    x: ArrayLike,
    m: int = 10,
    delay: int = 1,
    *,
    axis: int | None = None,
    workers: int | None = None,
) -> Any:
    """Measure how the diversity of inversion counts grows with the window (Manis et al. 2017).

    A window's inversion count is the number of pairs whose earlier value is strictly greater. With
    p the frequencies of those counts in all windows of k values, ``H(k) = -ln(sum(p**2))``. The
    result is ``(H(m + 1) - H(m)) / ln((m + 1) / (m - 1))``.

    The same value comes from ``EntropyHub.BubbEn(x, m, delay)[0][-1]``.

    Parameters
    ----------
    x : array_like, shape (..., n)
        n is at least ``m * delay + 1``.
    m : int
        The number of values in a window, from 2 to 1024. The divisor shrinks as `m` grows, so the
        result is noisy for a large `m`.
    delay : int
        The distance in samples between the values of a window.
    axis : int, optional
        The time axis. By default the last axis, or the rows of a data frame.
    workers : int, optional
        The number of threads. By default a large batch uses all free cores.

    Returns
    -------
    float or ndarray, shape (...)
        0 for a constant series.

    Examples
    --------
    >>> import numpy as np
    >>> noise = np.random.default_rng(0).standard_normal(5000)
    >>> print(bubble_entropy(noise).round(1))
    0.6
    """
    return apply_measure("bubble_entropy", x, axis, workers, m=m, delay=delay)
