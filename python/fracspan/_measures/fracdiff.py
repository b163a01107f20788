"""Fractional differencing."""

from numpy.typing import ArrayLike

from fracspan._measures._kernel import apply_measure
from fracspan._utils.public import set_public_module
from fracspan._utils.typing import Float64Array


@set_public_module()
def fracdiff(
    x: ArrayLike,
    alpha: float,
    *,
    memory: int | None = None,
    inverse: bool = False,
    axis: int | None = None,
    workers: int | None = None,
) -> Float64Array:
    """Take the fractional difference of order `alpha`.

    ``y[t] = sum(w[k] * x[t - k] for k <= t)``, with ``w[0] = 1`` and
    ``w[k] = w[k - 1] * (k - 1 - alpha) / k`` (Grünwald and Letnikov). It equals
    ``scipy.signal.lfilter(w, 1, x)``, in O(n log n). The series is not centred.

    Parameters
    ----------
    x : array_like, shape (..., n)
        A series or a batch. A list of series of different lengths gives a list.
    alpha : float
        Any finite order. 0 changes nothing, 1 is the ordinary difference, -1 the running sum.
    memory : int, optional
        Keep only ``w[0]`` to ``w[memory]``.
    inverse : bool
        Return the series whose difference is `x`. With `memory` it needs ``abs(alpha) <= 1``,
        because the inverse of a truncated filter can be unstable.
    axis : int, optional
        The time axis. By default the last axis, or the rows of a data frame.
    workers : int, optional
        The number of threads. By default a large batch uses all free cores.

    Returns
    -------
    ndarray
        Of the shape of `x`. Outputs that depend on a gap are NaN: all from it onwards, or
        ``memory + 1`` of them, or ``alpha + 1`` for an integer `alpha`. For ``alpha >= 0``, each
        output is accurate to 1e-9 of the largest sample that it depends on.

    Examples
    --------
    >>> fracdiff([1, 3, 6, 10], 1)
    array([1., 2., 3., 4.])
    >>> fracdiff([1, 0, 0, 0], 0.5)
    array([ 1.    , -0.5   , -0.125 , -0.0625])
    """
    result: Float64Array = apply_measure(
        "fracdiff", x, axis, workers, alpha=alpha, memory=memory, inverse=inverse
    )
    return result
