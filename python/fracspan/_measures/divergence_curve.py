"""The curve whose slope is the Lyapunov exponent."""

from typing import Any

from numpy.typing import ArrayLike

from fracspan._measures._kernel import apply_measure
from fracspan._utils.public import set_public_module


@set_public_module()
def divergence_curve(
    x: ArrayLike,
    steps: int,
    m: float = 5,
    delay: float | None = None,
    *,
    theiler_window: float | None = None,
    axis: int | None = None,
    workers: int | None = None,
) -> Any:
    """Return the mean log distance between nearest neighbors after 0 to `steps` samples.

    Distances are Euclidean and in standard deviations. Duplicates of a vector are not neighbors.
    `lyapunov_exponent` is the slope of this curve's linear region.

    Parameters
    ----------
    x : array_like, shape (..., n)
        A series, a batch, or a list of series of different lengths. n is from 100 to 500,000.
    steps : int
        The number of samples for which each pair is followed.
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
    ndarray, shape (..., steps + 1)
        NaN, with an `UndefinedWarning`, for a constant series, or one that is too short for its
        correlation time.

    Examples
    --------
    >>> from fracspan.simulate import henon_map
    >>> x = henon_map(5000, seed=0)[0]
    >>> divergence_curve(x, 4, m=2).round(1)
    array([-6.4, -6.1, -5.6, -5.2, -4.8])
    """
    return apply_measure(
        "divergence_curve",
        x,
        axis,
        workers,
        steps=steps,
        m=m,
        delay=delay,
        theiler_window=theiler_window,
    )
