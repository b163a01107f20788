"""Fuzzy entropy."""

from typing import Any

from numpy.typing import ArrayLike

from fracspan._measures._kernel import apply_measure
from fracspan._measures._registry import register_feature
from fracspan._measures.sample_entropy import DEFAULT_R


@register_feature
def fuzzy_entropy(
    x: ArrayLike,
    m: int = 2,
    r: float = DEFAULT_R,
    tolerance: float | None = None,
    *,
    power: float = 1,
    delay: int = 1,
    base: float | None = None,
    axis: int | None = None,
    workers: int | None = None,
) -> Any:
    """Measure sample entropy with match weights that decay with distance (Chen et al. 2007).

    ``ln(B / A)``, where B and A sum ``exp(-(d / tolerance) ** power)`` over the pairs of the first
    ``n - m * delay`` templates of length `m` and ``m + 1``. Each template is centred on its own
    mean, and d is the Chebyshev distance between two templates. It stays finite on series too short
    for sample entropy. Its time grows as the square of n.

    The same value comes from ``neurokit2.entropy_fuzzy(x)[0]``, and from
    ``EntropyHub.FuzzEn(x, m, delay, (tolerance**power, power))[0][-1]``. The usual
    ``exp(-d**2 / r)`` changes with the unit: it is ``power=2, tolerance=sqrt(r)``.

    Parameters
    ----------
    x : array_like, shape (..., n)
        n is at most 500,000, and at least ``m * delay + 2``.
    m : int
        The template length, at most 1024.
    r : float
        The tolerance in standard deviations, above 0 and at most 2.
    tolerance : float, optional
        The tolerance in the unit of `x`, above 0, instead of `r`.
    power : float
        The exponent, above 0. A higher value makes the weight fall more sharply at the tolerance.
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
        0 for a constant series. With an `UndefinedWarning`: inf if A underflows to 0, and NaN if B
        does or there is a gap.

    Examples
    --------
    >>> print(fuzzy_entropy([1, 2, 3, 5, 3, 1, 2, 4, 5, 7, 3, 2]).round(4))
    1.1436
    """
    return apply_measure(
        "fuzzy_entropy",
        x,
        axis,
        workers,
        m=m,
        r=r,
        tolerance=tolerance,
        power=power,
        delay=delay,
        base=base,
    )
