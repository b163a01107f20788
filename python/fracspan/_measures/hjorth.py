"""Hjorth's parameters."""

from typing import Any, NamedTuple

from numpy.typing import ArrayLike

from fracspan._measures._kernel import apply_measure
from fracspan._measures._registry import register_feature
from fracspan._utils.public import set_public_module


@set_public_module()
class Hjorth(NamedTuple):
    """The result of `hjorth`."""

    mobility: Any
    complexity: Any


@register_feature
def hjorth(
    x: ArrayLike, rate: float = 1, *, axis: int | None = None, workers: int | None = None
) -> Hjorth:
    """Measure a series' typical frequency and how far it is from a sine, by Hjorth's parameters.

    With s0, s1 and s2 the standard deviations of the series and of its first two differences, each
    with its own count as divisor, the mobility is ``rate * s1 / s0`` and the complexity
    ``s2 * s0 / s1**2``, as in ``antropy.hjorth_params``.

    Parameters
    ----------
    x : array_like, shape (..., n)
        A series, a batch, or a list of series of different lengths.
    rate : float
        The sampling rate in Hz, which gives the mobility in radians per second. The default gives
        radians per sample. Another value must agree with any rate that `x` declares. A feature set
        uses the recording's rate.
    axis : int, optional
        The time axis. By default the last axis, or the rows of a data frame.
    workers : int, optional
        The number of threads. By default a large batch uses all free cores.

    Returns
    -------
    Hjorth
        `mobility` and `complexity`, each of shape (...). Both are NaN for a constant series, and a
        ramp gives 0 and NaN, with an `UndefinedWarning`.

    Examples
    --------
    >>> import numpy as np
    >>> result = hjorth(np.sin(2 * np.pi * 5 * np.arange(10_000) / 1000), rate=1000)
    >>> print((result.mobility / (2 * np.pi)).round(2), result.complexity.round(2))
    5.0 1.0
    """
    values = apply_measure("hjorth", x, axis, workers, rate=rate)
    if values.ndim == 1:
        return Hjorth(values[0], values[1])
    return Hjorth(values[..., 0].copy(), values[..., 1].copy())
