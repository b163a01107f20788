"""The ordinal patterns that never occur."""

from typing import Any

from numpy.typing import ArrayLike

from fracspan._measures._kernel import apply_measure
from fracspan._measures._registry import register_feature


@register_feature
def forbidden_patterns(
    x: ArrayLike,
    order: int = 6,
    delay: int = 1,
    normalize: bool = False,
    *,
    axis: int | None = None,
    workers: int | None = None,
) -> Any:
    """Count the ordinal patterns that never occur (Amigó, Zambrano and Sanjuán 2007).

    A deterministic map never produces some patterns, whereas noise soon produces all of them.

    antropy, NeuroKit2 and SciPy have no such function.

    Parameters
    ----------
    x : array_like, shape (..., n)
        A series, a batch, or a list of series of different lengths.
    order : int
        The number of values in a window, from 2 to 18.
    delay : int
        The distance in samples between the values of a window.
    normalize : bool
        Divide by ``order!``.
    axis : int, optional
        The time axis. By default the last axis, or the rows of a data frame.
    workers : int, optional
        The number of threads. By default a large batch uses all free cores.

    Returns
    -------
    float or ndarray, shape (...)

    Examples
    --------
    >>> print(forbidden_patterns([1, 2, 3, 4, 3], order=3))
    4.0
    """
    return apply_measure(
        "forbidden_patterns", x, axis, workers, order=order, delay=delay, normalize=normalize
    )
