"""Transition entropy within channels, and divergence between them."""

from typing import NamedTuple

from numpy.typing import ArrayLike

from fracspan._measures._kernel import apply_measure
from fracspan._measures._types import Orders, Pairs, Partition, Spans
from fracspan._utils.public import set_public_module
from fracspan._utils.typing import Float64Array


@set_public_module()
class Components(NamedTuple):
    """The result of `mtecm`. Each part has shape (..., spans), and `total` is their sum."""

    within: Float64Array
    between: Float64Array
    total: Float64Array


@set_public_module()
def mtecm(
    x: ArrayLike,
    alpha: Orders = 0.1,
    m: int = 4,
    classes: int = 4,
    spans: Spans = 10,
    *,
    pairs: Pairs = "mean",
    pseudocount: float = 0.5,
    partition: Partition = "normal",
    center: bool = True,
    memory: int | None = None,
    axis: int | None = None,
    workers: int | None = None,
) -> Components:
    """Split a recording's complexity into a part within channels and a part between them.

    `within` is the mean `transition_entropy` of the channels, and `between` the mean
    `transition_divergence` of their ordered pairs (Xie et al. 2024, Eqs. 19 to 21). The notes of
    those two functions give the limits of interpretation. With the defaults, the time is linear in
    the number of channels.

    Parameters
    ----------
    x : array_like, shape (..., channels, n)
        A single series counts as one channel, and its `between` is 0.
    alpha : float or sequence of float
        The fractional order between coordinates, from 0 to 2. A sequence adds an axis.
    m : int
        The number of coordinates of a state.
    classes : int
        The number of classes per coordinate. ``classes**m`` is at most 2**32.
    spans : int or sequence of int
        The transition spans in samples. An integer s means 1 to s.
    pairs : {"mean", "paper"}
        ``"paper"`` is Eq. 19 as printed: the sum of D(j || i) over i < j, divided by
        ``(channels - 1)!``. It depends on the channels' order.
    pseudocount : float
        The value added to every transition count in the divergence.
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
    Components
        `within`, `between` and `total`, each of shape (..., spans).

    Examples
    --------
    >>> import numpy as np
    >>> noise = np.random.default_rng(0).standard_normal((3, 2000))
    >>> mtecm(noise, spans=2).between.round(2)
    array([0.03, 0.05])
    """
    parts = apply_measure(
        "mtecm",
        x,
        axis,
        workers,
        alpha=alpha,
        m=m,
        classes=classes,
        spans=spans,
        pairs=pairs,
        pseudocount=pseudocount,
        partition=partition,
        center=center,
        memory=memory,
    )
    within, between = parts[..., 0, :].copy(), parts[..., 1, :].copy()
    return Components(within, between, within + between)
