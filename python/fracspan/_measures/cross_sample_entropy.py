"""Cross-sample entropy."""

from numpy.typing import ArrayLike

from fracspan._measures._kernel import apply_measure
from fracspan._measures._pairs import validate_single_input
from fracspan._measures._registry import register_feature
from fracspan._measures.sample_entropy import DEFAULT_R
from fracspan._utils.typing import Float64Array


@register_feature(pairs=True)
def cross_sample_entropy(
    x: ArrayLike,
    m: int = 2,
    r: float = DEFAULT_R,
    tolerance: float | None = None,
    *,
    delay: int = 1,
    base: float | None = None,
    axis: int | None = None,
    workers: int | None = None,
) -> Float64Array:
    """Measure the pattern dissimilarity of each channel pair (Richman and Moorman 2000).

    ``-ln(A / B)`` as in `sample_entropy`, over the pairs of one template from each channel, those
    at equal times too. It ignores how the channels line up in time, so it says nothing of
    influence. The diagonal holds each channel's sample entropy.

    No other package gives this number: ``EntropyHub.XSampEn`` has one more template in B.

    Parameters
    ----------
    x : array_like, shape (..., channels, n)
        n is at least ``m * delay + 2``.
    m : int
        The template length, at most 1024.
    r : float
        The tolerance, at most 2, after each channel is standardised.
    tolerance : float, optional
        The tolerance in the unit of `x`, instead of `r`. The channels are then not standardised.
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
    ndarray, shape (..., channels, channels)
        Symmetric. With an `UndefinedWarning`: inf if A = 0, and NaN if B = 0, if either channel has
        a gap, or if `r` is used and one of two is constant.

    Examples
    --------
    >>> import numpy as np
    >>> t = np.arange(200)
    >>> cross_sample_entropy([np.sin(t / 5), np.sin(t / 2)]).round(2)
    array([[0.23, 0.87],
           [0.87, 0.24]])
    """
    validate_single_input("cross_sample_entropy", x, m)
    result: Float64Array = apply_measure(
        "cross_sample_entropy",
        x,
        axis,
        workers,
        m=m,
        r=r,
        tolerance=tolerance,
        delay=delay,
        base=base,
    )
    return result
