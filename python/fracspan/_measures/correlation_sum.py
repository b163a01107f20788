"""The curve whose slope is the correlation dimension."""

from collections.abc import Sequence
from typing import Any

from numpy.typing import ArrayLike

from fracspan._measures._kernel import apply_measure
from fracspan._utils.public import set_public_module
from fracspan._utils.typing import NumericArray


@set_public_module()
def correlation_sum(
    x: ArrayLike,
    radii: Sequence[float] | NumericArray,
    m: float = 5,
    delay: float | None = None,
    *,
    theiler_window: float | None = None,
    axis: int | None = None,
    workers: int | None = None,
) -> Any:
    """Return the fraction of the pairs of delay vectors within each Euclidean distance.

    `correlation_dimension` is the slope of this curve's scaling region, on logarithmic axes.

    Parameters
    ----------
    x : array_like, shape (..., n)
        A series, a batch, or a list of series of different lengths. n is from 100 to 500,000.
    radii : sequence of float
        At most 4096 positive, strictly increasing distances, in standard deviations.
    m : int
        The embedding dimension, at most 1024.
    delay : int, optional
        The embedding delay in samples. By default the correlation time: the first lag at which the
        autocorrelation is at most 1 - 1/e.
    theiler_window : int, optional
        Vectors at most this many samples apart are not compared. By default 10 correlation times.
    axis : int, optional
        The time axis. By default the last axis, or the rows of a data frame.
    workers : int, optional
        The number of threads. By default a large batch uses all free cores.

    Returns
    -------
    ndarray, shape (..., len(radii))
        NaN, with an `UndefinedWarning`, for a constant series, or one that is too short for its
        correlation time.

    Examples
    --------
    >>> from fracspan.simulate import henon_map
    >>> x = henon_map(5000, seed=0)[0]
    >>> correlation_sum(x, [0.01, 0.1, 1], m=2).round(4)
    array([0.0012, 0.0189, 0.2968])
    """
    return apply_measure(
        "correlation_sum",
        x,
        axis,
        workers,
        radii=radii,
        m=m,
        delay=delay,
        theiler_window=theiler_window,
    )
