"""The dimension for a delay embedding."""

from typing import Any

from numpy.typing import ArrayLike

from fracspan._measures._kernel import apply_measure
from fracspan._measures._registry import register_feature


@register_feature
def embedding_dimension(
    x: ArrayLike,
    delay: float | None = None,
    *,
    max_m: int = 10,
    false_fraction: float = 0.01,
    theiler_window: float | None = None,
    axis: int | None = None,
    workers: int | None = None,
) -> Any:
    """Estimate the embedding dimension by false nearest neighbors (Kennel et al. 1992).

    A vector's nearest neighbor is false if the next coordinate separates the two by more than 10
    times their distance, or to a distance of more than 2 standard deviations. Narrowband noise
    also gets a low dimension, so a result is no evidence of determinism.

    Parameters
    ----------
    x : array_like, shape (..., n)
        A series, a batch, or a list of series of different lengths. n is from 100 to 500,000.
    delay : int, optional
        The embedding delay in samples. By default the correlation time: the first lag at which the
        autocorrelation is at most 1 - 1/e.
    max_m : int
        The highest dimension to test, at most 1024.
    false_fraction : float
        The highest accepted fraction of false neighbors.
    theiler_window : int, optional
        Vectors at most this many samples apart are not compared. By default 10 correlation times.
    axis : int, optional
        The time axis. By default the last axis, or the rows of a data frame.
    workers : int, optional
        The number of threads. By default a large batch uses all free cores.

    Returns
    -------
    float or ndarray, shape (...)
        The lowest accepted dimension, which the other functions accept as `m`. NaN, with an
        `UndefinedWarning`, if there is none, as for white noise.

    Examples
    --------
    >>> from fracspan.simulate import lorenz_system
    >>> x = lorenz_system(5000, interval=0.03, seed=0)[0]
    >>> print(embedding_dimension(x))
    3.0
    """
    return apply_measure(
        "embedding_dimension",
        x,
        axis,
        workers,
        delay=delay,
        max_m=max_m,
        false_fraction=false_fraction,
        theiler_window=theiler_window,
    )
