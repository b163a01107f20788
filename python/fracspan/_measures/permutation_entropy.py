"""Permutation entropy."""

from typing import Any, Literal

from numpy.typing import ArrayLike

from fracspan._measures._kernel import apply_measure
from fracspan._measures._registry import register_feature


@register_feature
def permutation_entropy(
    x: ArrayLike,
    order: int = 3,
    delay: int = 1,
    normalize: bool | Literal["per_symbol"] = False,
    *,
    weighted: bool = False,
    base: float | None = None,
    axis: int | None = None,
    workers: int | None = None,
) -> Any:
    """Measure the entropy of the ordinal patterns of short windows (Bandt and Pompe 2002).

    Of two equal values, the earlier ranks lower. With ``base=2`` it is the number that
    ``antropy.perm_entropy(x, order, delay)`` gives for a series without ties.

    Parameters
    ----------
    x : array_like, shape (..., n)
        n is at least ``(order - 1) * delay + 1``.
    order : int
        The number of values in a window, from 2 to 18.
    delay : int
        The distance in samples between the values of a window.
    normalize : bool or "per_symbol"
        True divides by ``ln(order!)``, and ``"per_symbol"`` by ``order - 1``.
    weighted : bool
        Count each window as the variance of its values, so that small ripples matter less. With
        ``base=2`` it is ``neurokit2.entropy_permutation(x, weighted=True, corrected=False)[0]``.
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
    >>> print(permutation_entropy([4, 7, 9, 10, 6, 11, 3], base=2).round(4))
    1.5219
    """
    return apply_measure(
        "permutation_entropy",
        x,
        axis,
        workers,
        order=order,
        delay=delay,
        normalize=normalize,
        weighted=weighted,
        base=base,
    )
