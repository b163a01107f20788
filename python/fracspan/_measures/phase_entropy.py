"""Phase entropy."""

from typing import Any

from numpy.typing import ArrayLike

from fracspan._measures._kernel import apply_measure
from fracspan._measures._registry import register_feature


@register_feature
def phase_entropy(
    x: ArrayLike,
    sectors: int = 4,
    delay: int = 1,
    normalize: bool = False,
    *,
    base: float | None = None,
    axis: int | None = None,
    workers: int | None = None,
) -> Any:
    """Measure the angular spread of each step against the previous one (Rohila and Sharma 2019).

    Each window (a, b, c) has the angle ``atan2(c - b, b - a)``, from 0 to 2 pi. The result is the
    entropy of the sums of the angles in equal sectors. Later sectors have larger angles and so more
    weight, which means that ``-x`` has another value.

    Normalised, it equals ``EntropyHub.PhasEn(x, sectors, delay)`` unless an angle is on a boundary.

    Parameters
    ----------
    x : array_like, shape (..., n)
        n is at least ``2 * delay + 1``.
    sectors : int
        The number of sectors, from 2 to 65,536.
    delay : int
        The distance in samples between the values of a window.
    normalize : bool
        Divide by ``ln(sectors)``.
    base : float, optional
        The base of the logarithm: 2 gives bits. By default the result is in nats.
    axis : int, optional
        The time axis. By default the last axis, or the rows of a data frame.
    workers : int, optional
        The number of threads. By default a large batch uses all free cores.

    Returns
    -------
    float or ndarray, shape (...)
        0 if all angles are 0, as for a constant series.

    Examples
    --------
    >>> import numpy as np
    >>> noise = np.random.default_rng(0).standard_normal(5000)
    >>> print(phase_entropy(noise, normalize=True).round(1))
    0.8
    """
    return apply_measure(
        "phase_entropy",
        x,
        axis,
        workers,
        sectors=sectors,
        delay=delay,
        normalize=normalize,
        base=base,
    )
