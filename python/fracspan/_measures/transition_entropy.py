"""Transition entropy within a channel."""

from numpy.typing import ArrayLike

from fracspan._measures._kernel import apply_measure
from fracspan._measures._registry import register_feature
from fracspan._measures._types import Estimator, Orders, Partition, Spans
from fracspan._utils.typing import Float64Array


@register_feature
def transition_entropy(
    x: ArrayLike,
    alpha: Orders = 0.1,
    m: int = 4,
    classes: int = 4,
    spans: Spans = 10,
    *,
    estimator: Estimator = "plugin",
    partition: Partition = "normal",
    center: bool = True,
    memory: int | None = None,
    relative_to_chance: bool = False,
    axis: int | None = None,
    workers: int | None = None,
) -> Float64Array:
    """Measure how uncertain the state one span ahead is, given the present state.

    This is the within-channel entropy of MTECM-FOSS (Xie et al., Sci. Rep. 14:18103, 2024), in
    nats. With ``N[a, b]`` transitions from state a to state b and row sums ``R[a]``, the plug-in
    value is ``(sum(R ln R) - sum(N ln N)) / (n - span)``.

    Parameters
    ----------
    x : array_like, shape (..., n)
        A series, a batch, or a list of series of different lengths. n is at least the largest span
        plus 2.
    alpha : float or sequence of float
        The fractional order between coordinates, from 0 to 2. A sequence adds an axis.
    m : int
        The number of coordinates.
    classes : int
        The number of classes per coordinate. There are ``classes**m`` states, at most 2**32.
    spans : int or sequence of int
        The transition spans in samples. An integer s means 1 to s.
    estimator : {"plugin", "miller_madow", "chao_shen", "schurmann_grassberger"}
        How each row's entropy is estimated from its counts.
    partition : {"normal", "quantile"}
        Where the class boundaries lie: at the quantiles of a normal distribution with the
        coordinate's mean and standard deviation, or at its own quantiles. Those give equal counts
        as far as ties allow, and equal values always share a class.
    center : bool
        Subtract the mean first. Without it, an offset becomes a decaying trend.
    memory : int, optional
        Truncate the fractional difference, as in `fracdiff`.
    relative_to_chance : bool
        Divide by the entropy that is expected when the same states are paired at random. The result
        is about 1 for noise at long spans and depends little on n. It requires
        ``estimator="plugin"``.
    axis : int, optional
        The time axis. By default the last axis, or the rows of a data frame.
    workers : int, optional
        The number of threads. By default a large batch uses all free cores.

    Returns
    -------
    ndarray, shape (..., spans) or (..., orders, spans)
        0 for a constant series. NaN, with an `UndefinedWarning`, for one with a gap, or with
        `relative_to_chance` if all states are distinct.

    Notes
    -----
    The plug-in estimate is biased low, and more so when states have few transitions. To compare
    recordings, use ``relative_to_chance=True`` or series of equal length, and equal `m` and
    `classes`. Normal classes come from the mean and standard deviation, so one huge spike or a long
    run of zeros lowers the entropy. Samples before the start count as the mean, so at a large
    `alpha` the first few can dominate a very smooth signal.

    Examples
    --------
    >>> import numpy as np
    >>> noise = np.random.default_rng(0).standard_normal(1024)
    >>> transition_entropy(noise, spans=3).round(2)
    array([2.02, 2.15, 2.15])
    >>> transition_entropy(np.sin(np.arange(1024) / 10), spans=3).round(2)
    array([0.47, 0.47, 0.51])
    """
    result: Float64Array = apply_measure(
        "transition_entropy",
        x,
        axis,
        workers,
        alpha=alpha,
        m=m,
        classes=classes,
        spans=spans,
        estimator=estimator,
        partition=partition,
        center=center,
        memory=memory,
        relative_to_chance=relative_to_chance,
    )
    return result
