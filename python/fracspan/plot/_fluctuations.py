"""The line that detrended fluctuation analysis fits."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import ArrayLike

from fracspan._measures._kernel import compute_curve
from fracspan._utils.public import set_public_module
from fracspan._utils.typing import NumericArray
from fracspan.plot._style import (
    append_unit,
    escape_label,
    get_line_style,
    get_or_create_axes,
    resolve_unit_label,
)


@set_public_module("fracspan.plot")
def dfa(
    x: ArrayLike,
    sizes: Sequence[int] | NumericArray | None = None,
    order: int = 1,
    *,
    label: object = None,
    unit: str | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Draw the fluctuation at each box size, and the line whose slope is `fracspan.dfa`.

    Where the points bend away from the line, one exponent does not describe the series: choose
    `sizes` on one side of the bend.

    Parameters
    ----------
    x : array_like, shape (n,)
        One series.
    sizes : sequence of int, optional
        The box sizes, with the default of `fracspan.dfa`.
    order : int
        The degree of the detrending polynomials.
    label : str, optional
        For the legend, when several series are drawn on the same axes.
    unit : str, optional
        The unit of `x`, for the axis label. By default that of a recording.
    ax : Axes, optional
        The axes to draw on. By default a new figure is created.

    Returns
    -------
    Axes

    Examples
    --------
    >>> import numpy as np
    >>> walk = np.random.default_rng(0).standard_normal(5000).cumsum()
    >>> dfa(walk).get_xscale()
    'log'
    """
    size, fluctuation = compute_curve("dfa_points", x, sizes=sizes, order=order)
    size, fluctuation = size[fluctuation > 0], fluctuation[fluctuation > 0]
    if len(size) < 2:
        raise ValueError("x fluctuates at fewer than two sizes, so there is nothing to draw")
    slope, intercept = np.polyfit(np.log(size), np.log(fluctuation), 1)
    ends, unit = size[[0, -1]], resolve_unit_label(x, unit)

    ax = get_or_create_axes(ax)
    index = len(ax.lines) // 2
    color, marker = get_line_style(index)
    text = f"slope {slope:.2f}" if label is None else f"slope {slope:.2f}: {escape_label(label)}"
    ax.loglog(size, fluctuation, marker, color=color, markersize=4)
    ax.loglog(ends, np.exp(intercept) * ends**slope, color=color, linewidth=1, label=text)
    ax.legend(fontsize="small", loc="upper left")
    # The fluctuation is that of the cumulative sum of x.
    y_label = append_unit("Fluctuation", unit and f"{unit} · samples")
    ax.set(xlabel="Box size (samples)", ylabel=y_label)
    return ax
