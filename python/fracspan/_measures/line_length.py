"""Line length."""

from typing import Any

from numpy.typing import ArrayLike

from fracspan._measures._kernel import apply_measure
from fracspan._measures._registry import register_feature


@register_feature
def line_length(
    x: ArrayLike, normalize: bool = True, *, axis: int | None = None, workers: int | None = None
) -> Any:
    """Measure the mean absolute step from one sample to the next, in the series' unit.

    It grows with both amplitude and frequency, and equals ``compute_line_length`` of mne-features.

    Parameters
    ----------
    x : array_like, shape (..., n)
        A series, a batch, or a list of series of different lengths.
    normalize : bool
        Whether to return the mean of the absolute steps instead of their sum.
    axis : int, optional
        The time axis. By default the last axis, or the rows of a data frame.
    workers : int, optional
        The number of threads. By default a large batch uses all free cores.

    Returns
    -------
    float or ndarray, shape (...)

    Examples
    --------
    >>> print(line_length([0, 3, 2]), line_length([0, 3, 2], normalize=False))
    2.0 4.0
    """
    return apply_measure("line_length", x, axis, workers, normalize=normalize)
