"""Delay embedding."""

from typing import Any

from numpy.typing import ArrayLike

from fracspan._measures._kernel import apply_measure
from fracspan._utils.public import set_public_module


@set_public_module()
def delay_embedding(
    x: ArrayLike,
    m: float = 2,
    delay: float = 1,
    *,
    axis: int | None = None,
    workers: int | None = None,
) -> Any:
    """Return the delay coordinates of a series: row j holds the samples from ``j * delay`` on.

    The values are copied unchanged, including gaps. The result equals
    ``neurokit2.complexity_embedding(x, delay, m).T``.

    Parameters
    ----------
    x : array_like, shape (..., n)
        A series, a batch, or a list of series of different lengths.
    m : int
        The embedding dimension, at most 1024.
    delay : int
        The embedding delay in samples.
    axis : int, optional
        The time axis. By default the last axis, or the rows of a data frame.
    workers : int, optional
        The number of threads. By default a large batch uses all free cores.

    Returns
    -------
    ndarray, shape (..., m, n - (m - 1) * delay)
        A list of arrays if the series differ in length.

    Examples
    --------
    >>> delay_embedding([0, 1, 2, 3, 4, 5], m=2, delay=2)
    array([[0., 1., 2., 3.],
           [2., 3., 4., 5.]])
    """
    return apply_measure("delay_embedding", x, axis, workers, m=m, delay=delay)
