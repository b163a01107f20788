"""Sample entropy."""

from typing import Any

from numpy.typing import ArrayLike

from fracspan._measures._kernel import apply_measure
from fracspan._measures._registry import register_feature
from fracspan._utils.options import ConditionalDefault

DEFAULT_R = ConditionalDefault(0.2, unless="tolerance")


@register_feature
def sample_entropy(
    x: ArrayLike,
    m: int = 2,
    r: float = DEFAULT_R,
    tolerance: float | None = None,
    *,
    delay: int = 1,
    base: float | None = None,
    axis: int | None = None,
    workers: int | None = None,
) -> Any:
    """Measure how often templates that match for `m` samples fail to match for one more.

    ``-ln(A / B)``, where B pairs of the first ``n - m * delay`` templates match at length `m` and A
    at length ``m + 1`` (Richman and Moorman 2000). Templates match if no two samples differ by more
    than the tolerance. The counts are exact.

    The same value comes from ``neurokit2.entropy_sample(x, dimension=m, tolerance=r * sd)``, and
    from ``antropy.sample_entropy(x, m, tolerance=r * sd)`` unless a distance equals the tolerance.
    With a delay, it is ``EntropyHub.SampEn(x, m, delay, r * sd)[0][-1]``.

    Parameters
    ----------
    x : array_like, shape (..., n)
        A series, a batch, or a list of series of different lengths. n is at least
        ``m * delay + 2``.
    m : int
        The template length, at most 1024.
    r : float
        The tolerance, in standard deviations (sd, with divisor n - 1), at most 2.
    tolerance : float, optional
        The tolerance in the unit of `x`, instead of `r`.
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
        0 for a constant series. With an `UndefinedWarning`: inf if A = 0, and NaN if B = 0 or there
        is a gap.

    Examples
    --------
    >>> import numpy as np
    >>> print(sample_entropy(np.cos(np.linspace(0, 30, 100)), tolerance=0.2).round(4))
    0.2767
    """
    return apply_measure(
        "sample_entropy", x, axis, workers, m=m, r=r, tolerance=tolerance, delay=delay, base=base
    )
