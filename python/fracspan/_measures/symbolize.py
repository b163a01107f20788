"""The states of a series."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from fracspan._measures._kernel import apply_measure
from fracspan._measures._types import Orders, Partition
from fracspan._utils.public import set_public_module


@set_public_module()
def symbolize(
    x: ArrayLike,
    alpha: Orders = 0.1,
    m: int = 4,
    classes: int = 4,
    *,
    partition: Partition = "normal",
    center: bool = True,
    memory: int | None = None,
    axis: int | None = None,
    workers: int | None = None,
) -> NDArray[np.int64]:
    """Return the state at each time (Xie et al. 2024, Eqs. 6 and 7).

    Each coordinate of the `state_space` is standardised and put in one of `classes` classes that a
    normal distribution makes equally likely, or with ``partition="quantile"`` that hold equal
    counts. The state is ``sum(class[j] * classes**j)``.

    Parameters
    ----------
    x : array_like, shape (..., n)
        A series, a batch, or a list of series of different lengths.
    alpha : float or sequence of float
        The fractional order between coordinates, from 0 to 2. A sequence adds an axis.
    m : int
        The number of coordinates of a state.
    classes : int
        The number of classes per coordinate. ``classes**m`` is at most 2**32.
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
    ndarray of int64
        Of the shape of `x`. With a sequence for `alpha`, (..., orders, n).

    Raises
    ------
    ValueError
        If a series has a gap or fewer than two samples, since an integer cannot be NaN.

    Examples
    --------
    >>> symbolize([0, 1, 2, 3, 4, 5], m=1)
    array([0, 0, 1, 2, 3, 3])
    >>> symbolize([0, 1, 2, 3, 4, 5, 6, 1000], m=1, partition="quantile")
    array([0, 0, 1, 1, 2, 2, 3, 3])
    """
    states = apply_measure(
        "symbolize",
        x,
        axis,
        workers,
        alpha=alpha,
        m=m,
        classes=classes,
        partition=partition,
        center=center,
        memory=memory,
    )
    result: Any = (
        [series_states.astype(np.int64) for series_states in states]
        if isinstance(states, list)
        else states.astype(np.int64)
    )
    return result  # type: ignore[no-any-return]
