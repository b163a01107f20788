"""Fisher information of the ordinal pattern distribution."""

from typing import Any

from numpy.typing import ArrayLike

from fracspan._measures._kernel import apply_measure
from fracspan._measures._registry import register_feature


@register_feature
def fisher_information(
    x: ArrayLike,
    order: int = 3,
    delay: int = 1,
    *,
    axis: int | None = None,
    workers: int | None = None,
) -> Any:
    """Measure the variation between adjacent ordinal patterns' frequencies (Olivares et al. 2012).

    The patterns of `permutation_entropy` are listed in the lexicographic order of the permutations
    that sort the windows. With p their frequencies, the result is
    ``sum((sqrt(p[i + 1]) - sqrt(p[i]))**2) / 2``. Another order of the list would give another
    value.

    The same value comes from ``ordpy.fisher_shannon(x, dx=order, taux=delay)[1]``.
    ``neurokit2.fisher_information`` is a different measure.

    Parameters
    ----------
    x : array_like, shape (..., n)
        n is at least ``(order - 1) * delay + 1``.
    order : int
        The number of values in a window, from 2 to 18.
    delay : int
        The distance in samples between the values of a window.
    axis : int, optional
        The time axis. By default the last axis, or the rows of a data frame.
    workers : int, optional
        The number of threads. By default a large batch uses all free cores.

    Returns
    -------
    float or ndarray, shape (...)
        Near 0 for white noise, and 1 if only one pattern occurs.

    Examples
    --------
    >>> import numpy as np
    >>> noise = np.random.default_rng(0).standard_normal(5000)
    >>> fisher_information([noise, np.arange(5000)]).round(2)
    array([0., 1.])
    """
    return apply_measure("fisher_information", x, axis, workers, order=order, delay=delay)
