"""Detrended fluctuation analysis."""

from collections.abc import Sequence
from typing import Any

from numpy.typing import ArrayLike

from fracspan._measures._kernel import apply_measure
from fracspan._measures._registry import register_feature
from fracspan._utils.typing import NumericArray


@register_feature
def dfa(
    x: ArrayLike,
    sizes: Sequence[int] | NumericArray | None = None,
    order: int = 1,
    *,
    axis: int | None = None,
    workers: int | None = None,
) -> Any:
    """Measure long-range correlation by detrended fluctuation analysis.

    The cumulative sum of the centred series is split into boxes, and a least-squares polynomial is
    subtracted from each. The result is the slope of ln F on the logarithm of the boxes' size, where
    F is the root mean square of the residuals. Noise gives about 0.5, 1/f noise 1 and a random walk
    1.5. It equals ``antropy.detrended_fluctuation(x)``. `fracspan.plot.dfa` shows whether one line
    fits.

    Parameters
    ----------
    x : array_like, shape (..., n)
        At least 58 samples, or the largest of `sizes`.
    sizes : sequence of int, optional
        Two or more distinct box sizes, each at least ``order + 2``. By default they run from 4 to
        ``n / 10``, each about 1.2 times the last.
    order : int
        The degree of the polynomials, from 0 to 16.
    axis : int, optional
        The time axis. By default the last axis, or the rows of a data frame.
    workers : int, optional
        The number of threads. By default a large batch uses all free cores.

    Returns
    -------
    float or ndarray, shape (...)
        Sizes whose F is at most 1e-9 sd are excluded. If fewer than two remain, the result is NaN,
        with an `UndefinedWarning`.

    Examples
    --------
    >>> import numpy as np
    >>> noise = np.random.default_rng(0).standard_normal(20_000)
    >>> dfa([noise, noise.cumsum()]).round(1)
    array([0.5, 1.5])
    """
    return apply_measure("dfa", x, axis, workers, sizes=sizes, order=order)
