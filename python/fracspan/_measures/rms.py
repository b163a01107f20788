"""The root mean square."""

from typing import Any

from numpy.typing import ArrayLike

from fracspan._measures._kernel import apply_measure
from fracspan._measures._registry import register_feature


@register_feature
def rms(
    x: ArrayLike, *, center: bool = False, axis: int | None = None, workers: int | None = None
) -> Any:
    """Measure the root mean square, ``sqrt(mean(x**2))``, in its own unit and without overflow.

    Parameters
    ----------
    x : array_like, shape (..., n)
        A series, a batch, or a list of series of different lengths.
    center : bool
        Subtract the mean first, which removes an offset such as gravity.
    axis : int, optional
        The time axis. By default the last axis, or the rows of a data frame.
    workers : int, optional
        The number of threads. By default a large batch uses all free cores.

    Examples
    --------
    >>> print(rms([1, -7]))
    5.0
    """
    if center is False:  # A keyword would add a fifth to the time of a short series.
        return apply_measure("rms", x, axis, workers)
    return apply_measure("rms", x, axis, workers, center=center)
