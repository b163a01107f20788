"""Lempel-Ziv complexity."""

from typing import Any, Literal

from numpy.typing import ArrayLike

from fracspan._measures._kernel import apply_measure
from fracspan._measures._registry import register_feature

type Threshold = Literal["mean", "median", None]


@register_feature
def lempel_ziv(
    x: ArrayLike,
    threshold: Threshold | float = "mean",
    normalize: bool = True,
    *,
    axis: int | None = None,
    workers: int | None = None,
) -> Any:
    """Count the new phrases in a binarized series (Lempel and Ziv 1976).

    An unfinished last phrase counts. The time is linear in the length. The same value comes from
    ``antropy.lziv_complexity(x >= x.mean(), normalize=True)``.

    Parameters
    ----------
    x : array_like, shape (..., n)
        A series, a batch, or a list of series of different lengths.
    threshold : {"mean", "median", None} or float
        A bit is 1 where ``x >= threshold``. Within 1e-9 standard deviations of the mean counts as
        on it. Where the median is also the minimum, a bit is 1 above it. With None, each distinct
        value is a symbol.
    normalize : bool
        Multiply by ``log(n) / n``, in the base of the number of symbols. Noise is then near 1.
    axis : int, optional
        The time axis. By default the last axis, or the rows of a data frame.
    workers : int, optional
        The number of threads. By default a large batch uses all free cores.

    Returns
    -------
    float or ndarray, shape (...)

    Examples
    --------
    >>> print(lempel_ziv([int(bit) for bit in "1001111011000010"], normalize=False))
    6.0
    """
    return apply_measure("lempel_ziv", x, axis, workers, threshold=threshold, normalize=normalize)
