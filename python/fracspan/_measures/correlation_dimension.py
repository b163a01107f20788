"""The correlation dimension."""

from collections.abc import Sequence
from typing import Any

from numpy.typing import ArrayLike

from fracspan._measures._kernel import apply_measure
from fracspan._measures._registry import register_feature
from fracspan._utils.typing import NumericArray


@register_feature
def correlation_dimension(
    x: ArrayLike,
    m: float = 5,
    delay: float | None = None,
    *,
    theiler_window: float | None = None,
    radii: Sequence[float] | NumericArray | None = None,
    axis: int | None = None,
    workers: int | None = None,
) -> Any:
    """Estimate the fractal dimension of an attractor (Grassberger and Procaccia 1983).

    The result is the slope of the log `correlation_sum` on the log radius, over the six radii (a
    factor of 5.7) where the local slopes agree best. It is NaN if they differ by more than 15%, or
    if the slope is above ``0.8 * m``, as it is for noise.

    With `radii` and ``theiler_window=0``, the number is that of
    ``neurokit2.fractal_correlation(x, delay, m)`` for the same radii.

    Parameters
    ----------
    x : array_like, shape (..., n)
        A series, a batch, or a list of series of different lengths. n is from 100 to 500,000.
    m : int
        The embedding dimension, at most 1024.
    delay : int, optional
        The embedding delay in samples. By default the correlation time: the first lag at which the
        autocorrelation is at most 1 - 1/e.
    theiler_window : int, optional
        Vectors at most this many samples apart are not compared. By default 10 correlation times.
    radii : sequence of float, optional
        Two or more increasing radii to fit, in standard deviations, with no test of the curve. The
        result is then a feature for comparing recordings, and no evidence of a low dimension.
    axis : int, optional
        The time axis. By default the last axis, or the rows of a data frame.
    workers : int, optional
        The number of threads. By default a large batch uses all free cores.

    Returns
    -------
    float or ndarray, shape (...)
        NaN, with an `UndefinedWarning` that names the cause, if there is no scaling region or the
        series is constant or shorter than 100 correlation times.

    Examples
    --------
    >>> from fracspan.simulate import lorenz_system
    >>> x = lorenz_system(5000, interval=0.03, seed=0)[0]
    >>> print(correlation_dimension(x).round(1))
    2.0
    """
    return apply_measure(
        "correlation_dimension",
        x,
        axis,
        workers,
        m=m,
        delay=delay,
        theiler_window=theiler_window,
        radii=radii,
    )
