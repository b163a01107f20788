"""The entropy of singular values."""

from typing import Any

from numpy.typing import ArrayLike

from fracspan._measures._kernel import apply_measure
from fracspan._measures._registry import register_feature


@register_feature
def svd_entropy(
    x: ArrayLike,
    order: int = 3,
    delay: int = 1,
    normalize: bool = False,
    *,
    center: bool = False,
    base: float | None = None,
    axis: int | None = None,
    workers: int | None = None,
) -> Any:
    """Measure the entropy of the singular values of a series' delay embedding.

    The windows are the rows of a matrix, whose singular values are scaled to sum to 1. With
    ``base=2`` it equals ``antropy.svd_entropy``. Those below 3e-8 of the largest count as 0.

    Parameters
    ----------
    x : array_like, shape (..., n)
        A series, a batch, or a list of series of different lengths.
    order : int
        The number of values in a window, from 2 to 1024.
    delay : int
        The distance in samples between the values of a window.
    normalize : bool
        Divide by ``ln(order)``.
    center : bool
        First subtract the series' mean. Otherwise an offset pulls the result towards 0.
    base : float, optional
        The base of the logarithm: 2 gives bits. By default the result is in nats.
    axis : int, optional
        The time axis. By default the last axis, or the rows of a data frame.
    workers : int, optional
        The number of threads. By default a large batch uses all free cores.

    Returns
    -------
    float or ndarray, shape (...)

    Examples
    --------
    >>> import numpy as np
    >>> noise = np.random.default_rng(0).standard_normal(1000)
    >>> svd_entropy([noise, noise + 100], normalize=True).round(1)
    array([1. , 0.1])
    """
    return apply_measure(
        "svd_entropy",
        x,
        axis,
        workers,
        order=order,
        delay=delay,
        normalize=normalize,
        center=center,
        base=base,
    )
