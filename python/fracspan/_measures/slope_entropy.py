"""Slope entropy."""

from collections.abc import Sequence
from typing import Any

from numpy.typing import ArrayLike

from fracspan._measures._kernel import apply_measure
from fracspan._measures._registry import register_feature
from fracspan._utils.typing import NumericArray


@register_feature
def slope_entropy(
    x: ArrayLike,
    m: int = 3,
    delay: int = 1,
    normalize: bool = False,
    *,
    thresholds: Sequence[float] | NumericArray = (0.1, 1.0),
    base: float | None = None,
    axis: int | None = None,
    workers: int | None = None,
) -> Any:
    """Measure the entropy of words of quantized steps (Cuesta-Frau 2019).

    The symbol of each of a window's ``m - 1`` steps is its sign times the number of thresholds that
    its absolute value exceeds. An oversampled series has only small steps, and needs a `delay`.

    At a delay of 1, the same value comes from
    ``EntropyHub.SlopEn(z, m, Lvls=angles, Logx=numpy.e)[-1]``, for the standardised series and the
    arctangents of the thresholds in degrees.

    Parameters
    ----------
    x : array_like, shape (..., n)
        n is at least ``(m - 1) * delay + 1``.
    m : int
        The number of values in a window, at least 2.
    delay : int
        The distance in samples between the values of a window.
    normalize : bool
        Divide by the logarithm of the number of possible words,
        ``(2 * len(thresholds) + 1) ** (m - 1)``, which is at most 2**32.
    thresholds : sequence of float
        Strictly increasing step sizes from 0 up, in standard deviations of the series.
    base : float, optional
        The base of the logarithm: 2 gives bits. By default the result is in nats.
    axis : int, optional
        The time axis. By default the last axis, or the rows of a data frame.
    workers : int, optional
        The number of threads. By default a large batch uses all free cores.

    Returns
    -------
    float or ndarray, shape (...)
        0 for a constant series.

    Examples
    --------
    >>> print(slope_entropy([0, 1, 0, 1, 0, 1], base=2))
    1.0
    """
    return apply_measure(
        "slope_entropy",
        x,
        axis,
        workers,
        m=m,
        delay=delay,
        normalize=normalize,
        thresholds=thresholds,
        base=base,
    )
