"""Petrosian's fractal dimension."""

from typing import Any

from numpy.typing import ArrayLike

from fracspan._measures._kernel import apply_measure
from fracspan._measures._registry import register_feature


@register_feature
def petrosian_fd(x: ArrayLike, *, axis: int | None = None, workers: int | None = None) -> Any:
    """Measure Petrosian's fractal dimension, as ``antropy.petrosian_fd`` does.

    It is ``ln(n) / ln(n**2 / (n + 0.4 * turns))``, where a turn is a sample at which the series
    starts or stops falling. It nears 1 as n grows, so compare series of one length.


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
    >>> print(petrosian_fd([0, 1, 2, 3]), petrosian_fd([0, 1, 0, 1]).round(3))
    1.0 1.151
    """
    return apply_measure("petrosian_fd", x, axis, workers)
