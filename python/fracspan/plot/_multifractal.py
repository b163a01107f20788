"""The singularity spectrum of multifractal detrended fluctuation analysis."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import ArrayLike

from fracspan._measures._kernel import compute_row
from fracspan._utils.errors import UsageError
from fracspan._utils.public import set_public_module
from fracspan._utils.typing import NumericArray
from fracspan.plot._style import add_legend, escape_label, get_line_style, get_or_create_axes

_DEFAULT_Q = tuple(step / 2 for step in range(-8, 9))


@set_public_module("fracspan.plot")
def multifractal_spectrum(
    x: ArrayLike,
    q: Sequence[float] | NumericArray = _DEFAULT_Q,
    sizes: Sequence[int] | NumericArray | None = None,
    order: int = 1,
    *,
    label: object = None,
    ax: Axes | None = None,
) -> Axes:
    """Draw the singularity spectrum of `fracspan.multifractal_dfa`, with its width in the legend.

    With h the generalized Hurst exponents, the singularity strength is ``a = d(q * h) / dq`` and
    the dimension is ``q * (a - h) + 1``. A monofractal series gives a narrow arc around its
    exponent.

    Parameters
    ----------
    x : array_like, shape (n,)
        One series.
    q : sequence of float
        The moment orders. By default -4, -3.5, ... 4. A finer grid gives a slightly larger width.
    sizes : sequence of int, optional
        The box sizes, with the default of `fracspan.multifractal_dfa`.
    order : int
        The degree of the detrending polynomials.
    label : str, optional
        The legend entry, for drawing several series on the same axes.
    ax : Axes, optional
        The axes to draw on. By default a new figure is created.

    Returns
    -------
    Axes

    Examples
    --------
    >>> import numpy as np
    >>> multifractal_spectrum(np.random.default_rng(0).standard_normal(5000)).get_xlabel()
    'Singularity strength α'
    """
    row, cause = compute_row("multifractal_dfa", x, q=q, sizes=sizes, order=order)
    if cause is not None:
        raise UsageError(f"the multifractal spectrum of x is undefined: {cause}", "undefined-curve")
    moments, hurst, width = np.asarray(q, np.float64), row[:-1], row[-1]
    strengths = np.gradient(moments * hurst) / np.gradient(moments)

    ax = get_or_create_axes(ax)
    color, marker = get_line_style(len(ax.lines))
    text = f"width {width:.2f}" + ("" if label is None else f": {escape_label(label)}")
    dimensions = moments * (strengths - hurst) + 1
    ax.plot(strengths, dimensions, color=color, marker=marker, markersize=4, label=text)
    add_legend(ax)
    ax.set(xlabel="Singularity strength α", ylabel="Dimension f(α)")
    return ax
