"""The largest Lyapunov exponent."""

from collections.abc import Sequence
from typing import Any

from numpy.typing import ArrayLike

from fracspan._measures._kernel import apply_measure
from fracspan._measures._registry import register_feature


@register_feature
def lyapunov_exponent(
    x: ArrayLike,
    m: float = 5,
    delay: float | None = None,
    *,
    theiler_window: float | None = None,
    fit_range: Sequence[int] | None = None,
    rate: float = 1,
    axis: int | None = None,
    workers: int | None = None,
) -> Any:
    """Estimate the rate at which nearby trajectories diverge (Rosenstein et al. 1993).

    The result is the slope of the linear region of `divergence_curve`. It is NaN if there is no
    such region, as for noise and most physiological recordings, and 0 for an exactly periodic
    series. On known systems it is usually 5 to 15% low.

    With ``fit_range=(first, last)`` and no tied distances, the number is that of
    ``nolds.lyap_r(x, m, delay, theiler_window, trajectory_len=last + 1, fit="poly",
    fit_offset=first)``.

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
    fit_range : (int, int), optional
        The first and last step to fit, with no test of the curve. The result is then a feature for
        comparing recordings, and no evidence of chaos.
    rate : float
        The sampling rate in Hz, which gives the exponent in nats per second. The default gives nats
        per sample. A feature set uses the recording's rate.
    axis : int, optional
        The time axis. By default the last axis, or the rows of a data frame.
    workers : int, optional
        The number of threads. By default a large batch uses all free cores.

    Returns
    -------
    float or ndarray, shape (...)
        NaN, with an `UndefinedWarning` that names the cause, if there is no linear region or the
        series is constant or shorter than 100 correlation times.

    Examples
    --------
    >>> from fracspan.simulate import henon_map
    >>> x = henon_map(5000, seed=0)[0]
    >>> print(lyapunov_exponent(x).round(2))
    0.37
    """
    return apply_measure(
        "lyapunov_exponent",
        x,
        axis,
        workers,
        m=m,
        delay=delay,
        theiler_window=theiler_window,
        fit_range=fit_range,
        rate=rate,
    )
