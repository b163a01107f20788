"""Skewness."""

from typing import Any

from numpy.typing import ArrayLike

from fracspan._measures._kernel import apply_measure
from fracspan._measures._registry import register_feature


@register_feature
def skewness(x: ArrayLike, *, axis: int | None = None, workers: int | None = None) -> Any:
    """Measure asymmetry as ``m3 / m2**1.5``, from central moments, as ``scipy.stats.skew`` does.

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
    >>> print(skewness([0, 0, 0, 0, 5]).round(6))
    1.5
    """
    return apply_measure("skewness", x, axis, workers)
