"""Divergence between the transitions of channels."""

from numpy.typing import ArrayLike

from fracspan._measures._kernel import apply_measure
from fracspan._measures._types import Orders, Partition, Spans
from fracspan._utils.public import set_public_module
from fracspan._utils.typing import Float64Array


@set_public_module()
def transition_divergence(
    x: ArrayLike,
    alpha: Orders = 0.1,
    m: int = 4,
    classes: int = 4,
    spans: Spans = 10,
    *,
    pseudocount: float = 0.5,
    partition: Partition = "normal",
    center: bool = True,
    memory: int | None = None,
    axis: int | None = None,
    workers: int | None = None,
) -> Float64Array:
    """Measure the divergence between the transition probabilities of each channel pair.

    ``D(p || q) = sum(R[a] / (n - span) * p(b|a) * ln(p(b|a) / q(b|a)))`` over all states a and b,
    with ``p(b|a) = (N[a, b] + pseudocount) / (R[a] + pseudocount * classes**m)`` (Xie et al. 2024,
    Eq. 18).

    Parameters
    ----------
    x : array_like, shape (..., channels, n)
        A series, a batch, or a list of series of different lengths.
    alpha : float or sequence of float
        The fractional order between coordinates, from 0 to 2. A sequence adds an axis.
    m : int
        The number of coordinates of a state.
    classes : int
        The number of classes per coordinate. ``classes**m`` is at most 2**32.
    spans : int or sequence of int
        The transition spans in samples. An integer s means 1 to s.
    pseudocount : float
        Added to every count. At 0, terms whose q is zero are skipped, and D can be negative.
    partition : {"normal", "quantile"}
        Whether the class boundaries are quantiles of a fitted normal distribution or of the data.
    center : bool
        Whether to subtract the mean before differencing.
    memory : int, optional
        Truncate the fractional difference to this many earlier samples.
    axis : int, optional
        The time axis. By default the last axis, or the rows of a data frame.
    workers : int, optional
        The number of threads. By default a large batch uses all free cores.

    Returns
    -------
    ndarray, shape (..., spans, channels, channels)
        Entry ``[i, j]`` is D(i || j). A gap in any channel makes its whole case NaN.

    Notes
    -----
    D compares two channels' own dynamics. It is not coupling: a channel is as far from its negative
    as from an independent series like it. It shrinks towards 0 when ``pseudocount * classes**m`` is
    far above the counts.

    Examples
    --------
    >>> import numpy as np
    >>> noise = np.random.default_rng(0).standard_normal(2000)
    >>> transition_divergence([noise, noise, noise.cumsum()], spans=1).round(1)
    array([[[0. , 0. , 1.6],
            [0. , 0. , 1.6],
            [0.9, 0.9, 0. ]]])
    """
    result: Float64Array = apply_measure(
        "transition_divergence",
        x,
        axis,
        workers,
        alpha=alpha,
        m=m,
        classes=classes,
        spans=spans,
        pseudocount=pseudocount,
        partition=partition,
        center=center,
        memory=memory,
    )
    return result
