"""The crest factor."""

from typing import Any

from numpy.typing import ArrayLike

from fracspan._measures._kernel import apply_measure
from fracspan._measures._registry import register_feature


@register_feature
def crest_factor(
    x: ArrayLike, *, center: bool = False, axis: int | None = None, workers: int | None = None
) -> Any:
    """Measure the ratio of peak to RMS amplitude, ``max(abs(x)) / rms(x)``.

    A sine gives 1.41, and impacts, as in a damaged bearing, raise it. Without `center`,
    an offset pulls it towards 1. A series of zeros gives NaN and an `UndefinedWarning`.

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
    >>> print(crest_factor([1, -7]))
    1.4
    """
    if center is False:  # A keyword would add a fifth to the time of a short series.
        return apply_measure("crest_factor", x, axis, workers)
    return apply_measure("crest_factor", x, axis, workers, center=center)
