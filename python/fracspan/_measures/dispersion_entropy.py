"""Dispersion entropy."""

from typing import Any

from numpy.typing import ArrayLike

from fracspan._measures._kernel import apply_measure
from fracspan._measures._registry import register_feature
from fracspan._measures._types import Partition


@register_feature
def dispersion_entropy(
    x: ArrayLike,
    m: int = 2,
    classes: int = 6,
    delay: int = 1,
    normalize: bool = False,
    *,
    partition: Partition = "normal",
    base: float | None = None,
    axis: int | None = None,
    workers: int | None = None,
) -> Any:
    """Measure the entropy of words of `m` amplitude classes (Rostaghi and Azami 2016).

    By default the classes are equally likely under a normal distribution with the series' mean and
    standard deviation. Normalised, it is the number that
    ``neurokit2.entropy_dispersion(x, delay, m, classes, base=numpy.e)`` gives.

    Parameters
    ----------
    x : array_like, shape (..., n)
        n is at least ``(m - 1) * delay + 1``.
    m, classes : int
        The word length and the number of classes. There are ``classes**m`` words, at most 2**32.
    delay : int
        The distance in samples between the values of a word.
    normalize : bool
        Divide by ``m * ln(classes)``.
    partition : {"normal", "quantile"}
        Quantile classes hold equal counts as far as ties allow, so one spike cannot put all other
        samples in one class.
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
    >>> print(dispersion_entropy([0, 1, 0, 1, 0], base=2))
    1.0
    """
    return apply_measure(
        "dispersion_entropy",
        x,
        axis,
        workers,
        m=m,
        classes=classes,
        delay=delay,
        normalize=normalize,
        partition=partition,
        base=base,
    )
