"""The fractional-order state space."""

from numpy.typing import ArrayLike

from fracspan._measures._kernel import apply_measure
from fracspan._measures._types import Orders
from fracspan._utils.public import set_public_module
from fracspan._utils.typing import Float64Array


@set_public_module()
def state_space(
    x: ArrayLike,
    alpha: Orders = 0.1,
    m: int = 4,
    *,
    center: bool = True,
    memory: int | None = None,
    axis: int | None = None,
    workers: int | None = None,
) -> Float64Array:
    """Build the fractional-order state space (Xie et al. 2024, Eq. 5).

    Coordinate 0 is the series, and each other is the `fracdiff` of the one before.


    Parameters
    ----------
    x : array_like, shape (..., n)
        A series, a batch, or a list of series of different lengths.
    alpha : float or sequence of float
        The fractional order between coordinates, from 0 to 2. A sequence adds an axis.
    m : int
        The number of coordinates of a state.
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
    ndarray, shape (..., m, n)
        With a sequence for `alpha`, (..., orders, m, n).

    Examples
    --------
    >>> state_space([1, 2, 6], alpha=1, m=2)
    array([[-2., -1.,  3.],
           [-2.,  1.,  4.]])
    """
    result: Float64Array = apply_measure(
        "state_space", x, axis, workers, alpha=alpha, m=m, center=center, memory=memory
    )
    return result
