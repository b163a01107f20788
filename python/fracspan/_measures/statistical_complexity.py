"""Statistical complexity."""

from typing import Any

from numpy.typing import ArrayLike

from fracspan._measures._kernel import apply_measure
from fracspan._measures._registry import register_feature


@register_feature
def statistical_complexity(
    x: ArrayLike,
    order: int = 3,
    delay: int = 1,
    *,
    axis: int | None = None,
    workers: int | None = None,
) -> Any:
    """Measure how far ordinal patterns are from both regularity and noise (Rosso et al. 2007).

    The normalised `permutation_entropy`, times the Jensen-Shannon divergence of the patterns'
    frequencies from equal ones, as a fraction of its maximum. It is 0 for a ramp, near 0 for white
    noise, and high for chaos. The two together place a series in the complexity-entropy plane.

    The same value comes from ``ordpy.complexity_entropy(x, order, taux=delay)[1]``.

    Parameters
    ----------
    x : array_like, shape (..., n)
        A series, a batch, or a list of series of different lengths.
    order : int
        The number of values in a window, from 2 to 18. Unless n is several times ``order!``, noise
        has a high complexity too.
    delay : int
        The distance in samples between the values of a window.
    axis : int, optional
        The time axis. By default the last axis, or the rows of a data frame.
    workers : int, optional
        The number of threads. By default a large batch uses all free cores.

    Returns
    -------
    float or ndarray, shape (...)
        From 0 to 1.

    Examples
    --------
    >>> print(statistical_complexity([4, 7, 9, 10, 6, 11, 3]).round(4))
    0.29
    """
    return apply_measure("statistical_complexity", x, axis, workers, order=order, delay=delay)
