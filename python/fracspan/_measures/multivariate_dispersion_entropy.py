"""Multivariate dispersion entropy."""

from typing import Any

from numpy.typing import ArrayLike

from fracspan._measures._kernel import apply_measure
from fracspan._measures._pairs import validate_single_input
from fracspan._measures._registry import register_feature
from fracspan._measures._types import Partition


@register_feature
def multivariate_dispersion_entropy(
    x: ArrayLike,
    m: int = 2,
    classes: int = 6,
    delay: int = 1,
    normalize: bool = False,
    *,
    partition: Partition = "normal",
    base: float | None = None,
    axis: int | None = None,
    workers: int | None = None,
) -> Any:
    """Measure the entropy of class patterns within and across channels (Azami et al. 2019).

    Each channel gets the classes of `dispersion_entropy`. At each time, the channels' windows of
    `m` classes are concatenated, and every subsequence of `m` classes counts as a word. For one
    channel the result is `dispersion_entropy`. It depends on the order of the channels, and is
    comparable only between cases with the same number of channels.

    Parameters
    ----------
    x : array_like, shape (..., channels, n)
        n is at least ``(m - 1) * delay + 1``, and at least 2.
    m : int
        The word length.
    classes : int
        The number of classes. ``classes**m`` is at most 2**16.
    delay : int
        The distance in samples between the values of a window.
    normalize : bool
        Divide by ``m * ln(classes)``.
    partition : {"normal", "quantile"}
        Whether the class boundaries are quantiles of a fitted normal distribution or of the data.
    base : float, optional
        The base of the logarithm: 2 gives bits. By default the result is in nats.
    axis : int, optional
        The time axis. By default the last axis, or the rows of a data frame.
    workers : int, optional
        The number of threads. By default a large batch uses all free cores.

    Returns
    -------
    float or ndarray, shape (...)
        0 if all channels are constant. NaN, with an `UndefinedWarning`, if any has a gap.

    Examples
    --------
    >>> import numpy as np
    >>> noise = np.random.default_rng(0).standard_normal(5000)
    >>> cases = [[noise, noise[::-1]], [noise, noise]]
    >>> multivariate_dispersion_entropy(cases, normalize=True).round(2)
    array([1.  , 0.94])
    """
    validate_single_input("multivariate_dispersion_entropy", x, m)
    return apply_measure(
        "multivariate_dispersion_entropy",
        x,
        axis,
        workers,
        m=m,
        classes=classes,
        delay=delay,
        normalize=normalize,
        partition=partition,
        base=base,
    )
