"""Higuchi's fractal dimension."""

from typing import Any

from numpy.typing import ArrayLike

from fracspan._measures._kernel import apply_measure
from fracspan._measures._registry import register_feature


@register_feature
def higuchi_fd(
    x: ArrayLike, kmax: int = 10, *, axis: int | None = None, workers: int | None = None
) -> Any:
    """Measure Higuchi's fractal dimension: 1 for a smooth curve, 1.5 for a walk and 2 for noise.

    It is minus the slope of ln L on ln k, where L is the curve's length when only every k-th sample
    is kept, as in ``antropy.higuchi_fd``.

    Parameters
    ----------
    x : array_like, shape (..., n)
        At least ``2 * kmax`` samples.
    kmax : int
        The maximum k, at least 2. The result depends on it and on the sampling rate.
    axis : int, optional
        The time axis. By default the last axis, or the rows of a data frame.
    workers : int, optional
        The number of threads. By default a large batch uses all free cores.

    Returns
    -------
    float or ndarray, shape (...)
        NaN, with an `UndefinedWarning`, for a series that repeats every `kmax` samples or fewer.

    Examples
    --------
    >>> import numpy as np
    >>> noise = np.random.default_rng(0).standard_normal(5000)
    >>> higuchi_fd([noise, noise.cumsum()]).round(1)
    array([2. , 1.5])
    """
    return apply_measure("higuchi_fd", x, axis, workers, kmax=kmax)
