"""The delay for a delay embedding."""

from typing import Any, Literal

from numpy.typing import ArrayLike

from fracspan._measures._kernel import apply_measure
from fracspan._measures._registry import register_feature


@register_feature
def embedding_delay(
    x: ArrayLike,
    method: Literal["mutual_information", "autocorrelation"] = "mutual_information",
    *,
    max_delay: int | None = None,
    axis: int | None = None,
    workers: int | None = None,
) -> Any:
    """Estimate the delay, in samples, at which delay coordinates stop being redundant.

    Parameters
    ----------
    x : array_like, shape (..., n)
        A series, a batch, or a list of series of different lengths. n is at least 100 and
        ``2 * max_delay``. With the default `method` it is at most 500,000.
    method : {"mutual_information", "autocorrelation"}
        "autocorrelation" gives the correlation time: the first lag at which the autocorrelation is
        at most 1 - 1/e. "mutual_information" gives the first minimum of the mutual information
        between the series and its lagged copy (Fraser and Swinney 1986), or 1 if the correlation
        time is 1, as it is for white noise and most maps.
    max_delay : int, optional
        The highest delay to accept. By default ``n // 4``.
    axis : int, optional
        The time axis. By default the last axis, or the rows of a data frame.
    workers : int, optional
        The number of threads. By default a large batch uses all free cores.

    Returns
    -------
    float or ndarray, shape (...)
        An integer value, which the other functions accept as `delay`. NaN, with an
        `UndefinedWarning`, for a constant series or a delay above `max_delay`.

    Examples
    --------
    >>> import numpy as np
    >>> print(embedding_delay(np.sin(2 * np.pi * np.arange(2000) / 100.3)))
    25.0
    """
    return apply_measure("embedding_delay", x, axis, workers, method=method, max_delay=max_delay)
