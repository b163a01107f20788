"""Transfer entropy between channels."""

from numpy.typing import ArrayLike

from fracspan._measures._kernel import apply_measure
from fracspan._measures._pairs import validate_single_input
from fracspan._measures._registry import register_feature
from fracspan._measures._types import Orders, Partition, Spans
from fracspan._utils.typing import Float64Array


@register_feature(pairs=True)
def transfer_entropy(
    x: ArrayLike,
    alpha: Orders = 0.1,
    m: int = 1,
    classes: int = 4,
    spans: Spans = 10,
    *,
    partition: Partition = "quantile",
    corrected: bool = True,
    center: bool = True,
    memory: int | None = None,
    axis: int | None = None,
    workers: int | None = None,
) -> Float64Array:
    """Measure how much each channel's state reduces the uncertainty of another's future state.

    From channel i to j it is ``H(s_j(t + span) | s_j(t)) - H(s_j(t + span) | s_j(t), s_i(t))`` in
    nats (Schreiber 2000), where s is the state that `symbolize` gives.

    Parameters
    ----------
    x : array_like, shape (..., channels, n)
        n is at least 32 and 8 times the largest span; uncorrected, that span plus 2.
    alpha : float or sequence of float
        The fractional order between coordinates, from 0 to 2. A sequence adds an axis.
    m : int
        The number of coordinates of a state. At 1, `alpha` has no effect.
    classes : int
        The number of classes per coordinate. ``classes**m`` is at most 2**32.
    spans : int or sequence of int
        The transition spans in samples. An integer s means 1 to s.
    partition : {"normal", "quantile"}
        Whether the class boundaries are quantiles of a fitted normal distribution or of the data.
    corrected : bool
        Subtract the mean value with the source rotated by 9, 11, 13 and 15 32nds of n each way.
        That removes the upward bias of counting, and can leave a value below 0.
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
        Entry ``[i, j]`` is from i to j. The diagonal is 0, as are a constant channel's row and
        column. A gap in a channel makes its row and column NaN.

    Notes
    -----
    A common driver looks like coupling. Rotation keeps what periodic channels share, so the
    correction removes that too. `surrogate_test` tests whether a value is significant.

    Examples
    --------
    The second channel repeats the first three samples later:

    >>> import numpy as np
    >>> u, noise = np.random.default_rng(0).standard_normal((2, 2000))
    >>> result = transfer_entropy([u, np.roll(u, 3) + noise], spans=4)
    >>> abs(result[:, 0, 1]).round(1), abs(result[:, 1, 0]).round(1)
    (array([0. , 0. , 0.2, 0. ]), array([0., 0., 0., 0.]))
    """
    validate_single_input("transfer_entropy", x, alpha)
    result: Float64Array = apply_measure(
        "transfer_entropy",
        x,
        axis,
        workers,
        alpha=alpha,
        m=m,
        classes=classes,
        spans=spans,
        partition=partition,
        corrected=corrected,
        center=center,
        memory=memory,
    )
    return result
