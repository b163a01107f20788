"""Crossings of a level."""

from typing import Any, Literal

from numpy.typing import ArrayLike

from fracspan._measures._kernel import apply_measure
from fracspan._measures._registry import register_feature


@register_feature
def zero_crossings(
    x: ArrayLike,
    threshold: float | Literal["mean"] = 0,
    normalize: bool = False,
    *,
    axis: int | None = None,
    workers: int | None = None,
) -> Any:
    """Count how often exactly one of two adjacent samples is below a threshold.

    A sample on the threshold is not below it. This is ``antropy.num_zerocross(x)``, except that
    antropy takes -0.0 as negative.

    Parameters
    ----------
    x : array_like, shape (..., n)
        A series, a batch, or a list of series of different lengths.
    threshold : float or "mean"
        With ``"mean"`` the offset does not matter, and within 1e-9 sd counts as on it.
    normalize : bool
        Divide by n.
    axis : int, optional
        The time axis. By default the last axis, or the rows of a data frame.
    workers : int, optional
        The number of threads. By default a large batch uses all free cores.

    Returns
    -------
    float or ndarray, shape (...)

    Examples
    --------
    >>> print(zero_crossings([1, -1, 0, 2, -3]), zero_crossings([5, 7, 5, 7], "mean"))
    3.0 3.0
    """
    return apply_measure(
        "zero_crossings", x, axis, workers, threshold=threshold, normalize=normalize
    )
