"""The CMFTS feature set."""

from collections.abc import Sequence

from numpy.typing import ArrayLike

from fracspan._measures._kernel import CMFTS_NAMES as CMFTS_NAMES
from fracspan._measures._kernel import apply_measure
from fracspan._measures._registry import register_feature
from fracspan._utils.typing import Float64Array


@register_feature
def cmfts(
    x: ArrayLike,
    *,
    columns: Sequence[str] | None = None,
    axis: int | None = None,
    workers: int | None = None,
) -> Float64Array:
    """Compute the 41 complexity measures and series features of Baldán and Benítez (2023).

    The first ten columns are this package's measures. The other 31 keep the names, and give the
    values, of R's ``tsfeatures`` 1.1.1 with no seasonal period.

    Parameters
    ----------
    x : array_like, shape (..., n)
        Every column is defined if n is at least 97.
    columns : sequence of str, optional
        Names from `CMFTS_NAMES`, in the order of the result. Only these columns are computed.
    axis : int, optional
        The time axis. By default the last axis, or the rows of a data frame.
    workers : int, optional
        The number of threads. By default a large batch uses all free cores.

    Returns
    -------
    ndarray, shape (..., 41)
        A value that is undefined, infinite or needs a longer series is NaN, with an
        `UndefinedWarning`.

    Examples
    --------
    >>> import numpy as np
    >>> walk = np.random.default_rng(0).standard_normal(500).cumsum()
    >>> cmfts(walk).shape
    (41,)
    >>> cmfts(walk, columns=["length", "hurst"]).round(1)
    array([500.,   1.])
    """
    result: Float64Array = apply_measure("cmfts", x, axis, workers, columns=columns)
    return result
