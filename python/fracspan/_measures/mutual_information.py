"""Mutual information between channels."""

from numpy.typing import ArrayLike

from fracspan._measures._kernel import apply_measure
from fracspan._measures._pairs import validate_single_input
from fracspan._measures._registry import register_feature
from fracspan._measures._types import Orders, Partition
from fracspan._utils.typing import Float64Array


@register_feature(pairs=True)
def mutual_information(
    x: ArrayLike,
    alpha: Orders = 0.1,
    m: int = 1,
    classes: int = 4,
    *,
    partition: Partition = "quantile",
    corrected: bool = True,
    center: bool = True,
    memory: int | None = None,
    axis: int | None = None,
    workers: int | None = None,
) -> Float64Array:
    """Measure the mutual information between the simultaneous states of each channel pair.

    It is ``H(s_i) + H(s_j) - H(s_i, s_j)`` in nats, where s is the state that `symbolize` gives.
    The notes of `transfer_entropy` on confounding apply here too.

    Parameters
    ----------
    x : array_like, shape (..., channels, n)
        n is at least 32; uncorrected, 2.
    alpha : float or sequence of float
        The fractional order between coordinates, from 0 to 2. A sequence adds an axis.
    m : int
        The number of coordinates of a state.
    classes : int
        The number of classes per coordinate. ``classes**m`` is at most 2**32.
    partition : {"normal", "quantile"}
        Whether the class boundaries are quantiles of a fitted normal distribution or of the data.
    corrected : bool
        Subtract the bias that is estimated from rotated channels, as in `transfer_entropy`.
    center : bool
        Whether to subtract the mean before differencing.
    memory : int, optional
        Truncate the fractional difference to this many earlier samples.
    axis : int, optional
        The time axis. By default the last axis, or the rows of a data frame.
    workers : int, optional
        The number of threads. By default a large batch uses all free cores.

    Returns
    -------
    ndarray, shape (..., channels, channels)
        Symmetric. Uncorrected, the diagonal holds each channel's entropy. A constant channel's row
        and column are 0, and those of one with a gap are NaN.

    Examples
    --------
    A square is not correlated with its root, but depends on it:

    >>> import numpy as np
    >>> u, noise = np.random.default_rng(0).standard_normal((2, 2000))
    >>> abs(mutual_information([u, u**2, noise])[0]).round(1)
    array([1.4, 0.6, 0. ])
    """
    validate_single_input("mutual_information", x, alpha)
    result: Float64Array = apply_measure(
        "mutual_information",
        x,
        axis,
        workers,
        alpha=alpha,
        m=m,
        classes=classes,
        partition=partition,
        corrected=corrected,
        center=center,
        memory=memory,
    )
    return result
