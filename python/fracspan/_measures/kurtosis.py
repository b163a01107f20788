"""Kurtosis."""

from typing import Any

from numpy.typing import ArrayLike

from fracspan._measures._kernel import apply_measure
from fracspan._measures._registry import register_feature


@register_feature
def kurtosis(x: ArrayLike, *, axis: int | None = None, workers: int | None = None) -> Any:
    """Measure the excess kurtosis as ``m4 / m2**2 - 3``, as ``scipy.stats.kurtosis`` does.

     A constant series gives NaN and an `UndefinedWarning`.

    Parameters
    ----------
    x : array_like, shape (..., n)
        A series, a batch, or a list of series of different lengths.
    axis : int, optional
        The time axis. By default the last axis, or the rows of a data frame.
    workers : int, optional
        The number of threads. By default a large batch uses all free cores.

    Examples
    --------
    >>> print(kurtosis([-1, 1, -1, 1]))
    -2.0
    """
    return apply_measure("kurtosis", x, axis, workers)
