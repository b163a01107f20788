"""Multivariate sample entropy."""

from typing import Any

from numpy.typing import ArrayLike

from fracspan._measures._kernel import apply_measure
from fracspan._measures._pairs import validate_single_input
from fracspan._measures._registry import register_feature


@register_feature
def multivariate_sample_entropy(
    x: ArrayLike,
    m: float = 2,
    r: float | None = None,
    tolerance: float | None = None,
    *,
    delay: float = 1,
    base: float | None = None,
    axis: int | None = None,
    workers: int | None = None,
) -> Any:
    """Measure the joint irregularity of several channels (Ahmed and Mandic 2011).

    A template concatenates `m` samples of each channel, and has one extension for each channel's
    next sample. The result is ``ln(B / A)``, where B is the fraction of the pairs of templates that
    match, and A the fraction among all extensions. It depends on the number and the order of the
    channels. For one channel it equals `sample_entropy`.

    Parameters
    ----------
    x : array_like, shape (..., channels, n)
        n is at least ``m * delay + 2``, and ``channels * n`` is at most 500,000.
    m : int
        The template length in each channel, at most 1024.
    r : float, optional
        The tolerance, at most 2, after each channel is standardized. By default 0.2 times the
        number of channels, up to 2, because matches become rare with more channels.
    tolerance : float, optional
        The tolerance in the unit of `x`, instead of `r`. The channels are then not standardized.
    delay : int
        The distance in samples between the values of a template.
    base : float, optional
        The base of the logarithm: 2 gives bits. By default the result is in nats.
    axis : int, optional
        The time axis. By default the last axis, or the rows of a data frame.
    workers : int, optional
        The number of threads. By default a large batch uses all free cores.

    Returns
    -------
    float or ndarray, shape (...)
        0 if all channels are constant. With an `UndefinedWarning`: inf if A = 0, and NaN if B = 0,
        if any channel has a gap, or if `r` is used and only some channels are constant.

    Examples
    --------
    >>> import numpy as np
    >>> x = np.random.default_rng(0).standard_normal((2, 2000))
    >>> print(multivariate_sample_entropy(x).round(2))
    1.52
    """
    validate_single_input("multivariate_sample_entropy", x, m)
    return apply_measure(
        "multivariate_sample_entropy",
        x,
        axis,
        workers,
        m=m,
        r=r,
        tolerance=tolerance,
        delay=delay,
        base=base,
    )
