"""Katz's fractal dimension."""

from typing import Any

from numpy.typing import ArrayLike

from fracspan._measures._kernel import apply_measure
from fracspan._measures._registry import register_feature


@register_feature
def katz_fd(x: ArrayLike, *, axis: int | None = None, workers: int | None = None) -> Any:
    """Measure Katz's fractal dimension, ``ln(n - 1) / ln(d / a)``, as ``antropy.katz_fd`` does.

    `a` is the mean absolute step, and `d` the greatest distance from the first sample. Both are in
    amplitude alone, so the unit does not matter, but the value can exceed 2. Where `d` is no more
    than `a`, as for a constant series or a zigzag, the result is NaN, with an `UndefinedWarning`.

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
    >>> print(katz_fd([0, 1, 2, 3]), katz_fd([0, 1, 0, 1, 2]))
    1.0 2.0
    """
    return apply_measure("katz_fd", x, axis, workers)
