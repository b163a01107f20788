"""Approximate entropy."""

from typing import Any

from numpy.typing import ArrayLike

from fracspan._measures._kernel import apply_measure
from fracspan._measures._registry import register_feature
from fracspan._measures.sample_entropy import DEFAULT_R


@register_feature
def approximate_entropy(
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
    """Measure regularity by the fraction of templates that match each template (Pincus 1991).

    ``Phi(m) - Phi(m + 1)``, where Phi is the mean logarithm of the fraction of templates that match
    a template, itself included. It can be slightly negative. The length n is at least
    ``m * delay + 1``.

    The same value comes from ``antropy.app_entropy(x, m, tolerance=r * sd)`` and, with a delay,
    from ``EntropyHub.ApEn(x, m, delay, r * sd)[0][-1]``.

    Parameters
    ----------
    x : array_like, shape (..., n)
        A series, a batch, or a list of series of different lengths.
    m : int
        The template length, at most 1024.
    r : float
        The tolerance in standard deviations, at most 2.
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

    Examples
    --------
    >>> print(approximate_entropy([1, 2, 3, 4, 5, 6, 7], tolerance=0.4).round(4))
    -0.1823
    """
    return apply_measure(
        "approximate_entropy",
        x,
        axis,
        workers,
        m=m,
        r=r,
        tolerance=tolerance,
        delay=delay,
        base=base,
    )
