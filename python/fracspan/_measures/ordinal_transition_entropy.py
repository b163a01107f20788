"""Transition entropy of ordinal patterns."""

from numpy.typing import ArrayLike

from fracspan._measures._kernel import apply_measure
from fracspan._measures._registry import register_feature
from fracspan._measures._types import Estimator, Spans
from fracspan._utils.typing import Float64Array


@register_feature
def ordinal_transition_entropy(
    x: ArrayLike,
    order: int = 3,
    delay: int = 1,
    spans: Spans = 10,
    normalize: bool = False,
    *,
    estimator: Estimator = "plugin",
    relative_to_chance: bool = False,
    base: float | None = None,
    axis: int | None = None,
    workers: int | None = None,
) -> Float64Array:
    """Measure the uncertainty of the ordinal pattern one span ahead, given the present one.

    This is `transition_entropy` with the patterns of `permutation_entropy` as states, so amplitudes
    have no effect. Two windows share samples at the spans ``delay``, ``2 * delay``, ...
    ``(order - 1) * delay``, which lowers the entropy there even for noise.

    Parameters
    ----------
    x : array_like, shape (..., n)
        n is at least ``(order - 1) * delay + 2`` plus the largest span.
    order : int
        The number of values in a window, from 2 to 18.
    delay : int
        The distance in samples between the values of a window.
    spans : int or sequence of int
        The transition spans in samples. An integer s means 1 to s.
    normalize : bool
        Divide by ``ln(order!)``.
    estimator : {"plugin", "miller_madow", "chao_shen", "schurmann_grassberger"}
        The entropy estimator. The last three reduce the bias on short series.
    relative_to_chance : bool
        Divide by the entropy that is expected when the same states are paired at random. The result
        is about 1 for noise at long spans and depends little on n. It requires
        ``estimator="plugin"``. `normalize` and `base` then have no effect.
    base : float, optional
        The base of the logarithm: 2 gives bits. By default the result is in nats.
    axis : int, optional
        The time axis. By default the last axis, or the rows of a data frame.
    workers : int, optional
        The number of threads. By default a large batch uses all free cores.

    Returns
    -------
    ndarray, shape (..., spans)
        0 for a constant series. With `relative_to_chance`, NaN and an `UndefinedWarning` if the
        patterns of another series are all equal or all distinct.

    Examples
    --------
    >>> import numpy as np
    >>> noise = np.random.default_rng(0).standard_normal(5000)
    >>> ordinal_transition_entropy(noise, spans=3, normalize=True).round(1)
    array([0.6, 0.9, 1. ])
    """
    result: Float64Array = apply_measure(
        "ordinal_transition_entropy",
        x,
        axis,
        workers,
        order=order,
        delay=delay,
        spans=spans,
        normalize=normalize,
        estimator=estimator,
        relative_to_chance=relative_to_chance,
        base=base,
    )
    return result
