"""The minimum fractional order that removes a unit root."""

from typing import Any

from numpy.typing import ArrayLike

from fracspan._measures._kernel import apply_measure
from fracspan._measures._registry import register_feature


@register_feature
def stationary_order(
    x: ArrayLike,
    step: float = 0.01,
    *,
    lags: int | None = None,
    axis: int | None = None,
    workers: int | None = None,
) -> Any:
    """Find the minimum order, from 0 to 2, whose `fracdiff` rejects a unit root.

    That difference keeps as much of the series' memory as the test allows. It is taken of
    ``x - x[0]``, its first tenth is discarded, and it must pass the augmented Dickey-Fuller test at
    5%, as ``statsmodels.tsa.stattools.adfuller(y, lags, "c", autolag=None)`` runs it. If order 1
    fails, only higher orders count. A pass rejects a unit root and no more, and the order falls as
    n grows. Remove a deterministic trend first.

    Parameters
    ----------
    x : array_like, shape (..., n)
        At least 20 samples, and ``3 * lags + 5``.
    step : float
        The orders are 0, `step`, ``2 * step``, ... and 2. It is from 1e-6 to 1.
    lags : int, optional
        The number of lagged differences in the test, up to 2048. By default the cube root of its
        length.
    axis : int, optional
        The time axis. By default the last axis, or the rows of a data frame.
    workers : int, optional
        The number of threads. By default a large batch uses all free cores.

    Returns
    -------
    float or ndarray, shape (...)
        0 for a constant series. NaN, with an `UndefinedWarning`, if even order 2 fails.

    Examples
    --------
    >>> import numpy as np
    >>> noise = np.random.default_rng(0).standard_normal(1000)
    >>> stationary_order([noise, noise.cumsum(), noise.cumsum().cumsum()], 0.1)
    array([0. , 0.4, 1.4])
    """
    return apply_measure("stationary_order", x, axis, workers, step=step, lags=lags)
