"""The public `windows` function."""

import numpy as np
from numpy.typing import ArrayLike

from fracspan._data.arrays import get_time_axis, is_dask_array
from fracspan._data.windows import view_windows
from fracspan._input.convert import to_array
from fracspan._utils.typing import NumericArray
from fracspan._utils.validation import validate_positive_int


def windows(
    x: ArrayLike, size: int, step: int | None = None, *, axis: int | None = None
) -> NumericArray:
    """View a recording as a batch of windows, without copying it.

    Parameters
    ----------
    x : array_like, shape (..., n)
    size : int
        The window length, at most n. Samples after the last complete window are excluded.
    step : int, optional
        Samples from one window's start to the next. By default, `size`.
    axis : int, optional
        The time axis: by default the last, or down the rows of a table.

    Returns
    -------
    ndarray, shape (windows, ..., size)
        A read-only view.

    Examples
    --------
    >>> windows([0, 1, 2, 3, 4, 5], 3, step=2)
    array([[0, 1, 2],
           [2, 3, 4]])
    """
    size = validate_positive_int("size", size)
    step = size if step is None else validate_positive_int("step", step)
    samples: NumericArray = (
        np.moveaxis(x, get_time_axis(x, np.ndim(x), axis), -1)  # type: ignore[arg-type]
        if is_dask_array(x)
        else to_array(x, axis)
    )
    if size > samples.shape[-1]:
        raise ValueError(
            f"the series is too short: a window needs at least {size} samples, "
            f"not {samples.shape[-1]}"
        )
    return view_windows(samples, size, step)
