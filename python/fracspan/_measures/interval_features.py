"""Quantiles over intervals: features of a series' shape."""

from typing import Any

from numpy.typing import ArrayLike

from fracspan._measures._kernel import apply_measure
from fracspan._measures._registry import get_column_names, register_feature
from fracspan._measures._types import Orders
from fracspan._utils.public import set_public_module
from fracspan._utils.typing import Float64Array


@register_feature(name="intervals")
def interval_features(
    x: ArrayLike,
    alpha: Orders = (0, 0.5, 1, 2),
    *,
    spectrum: bool = True,
    depth: int = 5,
    quantiles: int = 64,
    axis: int | None = None,
    workers: int | None = None,
) -> Float64Array:
    """Describe a series' shape by quantiles over intervals of its fractional differences.

    The intervals are the whole, the halves, the quarters and so on, and those moved by half their
    length. They are fractions of the length, so every series gives the same columns. As in QUANT
    (Dempster, Schmidt and Webb 2024), the interval's mean is subtracted from every second quantile.

    Parameters
    ----------
    x : array_like, shape (..., n)
        A series, a batch, or a list of series of different lengths.
    alpha : float or sequence of float
        The orders, from 0 to 4. Above 0, the first sample is subtracted before differencing.
    spectrum : bool
        Also describe the amplitude spectrum ``abs(rfft(x))[1:] / sqrt(n)``.
    depth : int
        The number of levels of intervals, from 1 to 12.
    quantiles : int
        The number of quantiles of the whole series, evenly spaced from the minimum to the maximum.
        Each level has half as many as the one before, down to the median alone.
    axis : int, optional
        The time axis. By default the last axis, or the rows of a data frame.
    workers : int, optional
        The number of threads. By default a large batch uses all free cores.

    Returns
    -------
    ndarray, shape (..., features)
        In the unit of `x`. `interval_feature_names` names the columns.

    Examples
    --------
    >>> interval_features([1, 3, 5, 11], 0, spectrum=False, depth=2, quantiles=2)
    array([1., 6., 2., 8., 4.])
    """
    result: Float64Array = apply_measure(
        "interval_features",
        x,
        axis,
        workers,
        alpha=alpha,
        spectrum=spectrum,
        depth=depth,
        quantiles=quantiles,
    )
    return result


@set_public_module()
def interval_feature_names(**options: Any) -> list[str]:
    """Return the column names of `interval_features`: the transform, interval and quantile.

    Parameters
    ----------
    **options
        The parameters of `interval_features`.

    Examples
    --------
    >>> interval_feature_names(alpha=0, spectrum=False, depth=2, quantiles=2)[:3]
    ['diff0_0/1..1/1_q0/1', 'diff0_0/1..1/1_q1/1-mean', 'diff0_0/2..1/2_q1/2']
    """
    return get_column_names(interval_features, 1, options)
