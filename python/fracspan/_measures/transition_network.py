"""The transitions between the states of a series."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from fracspan._measures._kernel import count_transitions
from fracspan._measures._types import Partition
from fracspan._measures.symbolize import symbolize
from fracspan._utils.dependencies import require_extra
from fracspan._utils.public import set_public_module


@set_public_module()
@dataclass(frozen=True, eq=False)
class TransitionNetwork:
    """The transitions seen in one series, sorted by source and then by target.

    Attributes
    ----------
    source, target, count : ndarray of int64
        State `source[i]` was followed by `target[i]`, `count[i]` times.
    states : int
        The number of possible states, ``classes**m``.
    """

    source: NDArray[np.int64]
    target: NDArray[np.int64]
    count: NDArray[np.int64]
    states: int

    def to_scipy(self) -> Any:
        """Return the counts as a ``scipy.sparse.coo_array`` of `states` x `states`."""
        with require_extra("scipy"):
            from scipy.sparse import coo_array
        return coo_array((self.count, (self.source, self.target)), shape=(self.states,) * 2)


@set_public_module()
def transition_network(
    x: ArrayLike,
    alpha: float = 0.1,
    m: int = 4,
    classes: int = 4,
    span: int = 1,
    *,
    partition: Partition = "normal",
    center: bool = True,
    memory: int | None = None,
) -> TransitionNetwork:
    """Count how often each state is followed, `span` samples later, by each other.

    This is Eq. 12 of Xie et al. (2024), for one series.

    Parameters
    ----------
    x : array_like, shape (n,)
        One series.
    alpha : float
        The fractional order between coordinates, from 0 to 2.
    m : int
        The number of coordinates of a state.
    classes : int
        The number of classes per coordinate. ``classes**m`` is at most 2**32.
    span : int
        The transition span in samples.
    partition : {"normal", "quantile"}
        Whether the class boundaries are quantiles of a fitted normal distribution or of the data.
    center : bool
        Whether to subtract the mean before differencing.
    memory : int, optional
        Truncate the fractional difference to this many earlier samples.

    Raises
    ------
    ValueError
        If `x` is not one series, has a gap, or is shorter than ``span + 2``.

    Examples
    --------
    >>> network = transition_network([0, 1, 0, 1, 0, 0], m=1, classes=2)
    >>> network.source, network.target, network.count
    (array([0, 0, 1]), array([0, 1, 0]), array([1, 2, 2]))
    """
    fields = count_transitions(
        x,
        alpha=alpha,
        m=m,
        classes=classes,
        span=span,
        partition=partition,
        center=center,
        memory=memory,
    )
    if partition == "quantile":
        symbolize(x, m=1, classes=classes, partition=partition)  # Warns of merged values.
    return TransitionNetwork(*fields)
