"""The curves from which the Lyapunov exponent and the correlation dimension are fitted."""

from collections.abc import Callable
from textwrap import fill
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import ArrayLike

from fracspan._measures._kernel import compute_row
from fracspan._measures.correlation_dimension import correlation_dimension
from fracspan._measures.lyapunov_exponent import lyapunov_exponent
from fracspan._utils.errors import UsageError
from fracspan._utils.options import resolve_options
from fracspan._utils.public import set_public_module
from fracspan._utils.typing import Float64Array
from fracspan.plot._style import add_legend, escape_label, get_line_style, get_or_create_axes

_ESTIMATE_COLUMNS = 3  # The estimate, and the indices of the first and last fitted point.


def _compute_fit(
    binding: str, function: Callable[..., Any], x: ArrayLike, options: dict[str, Any]
) -> tuple[Float64Array, slice, str]:
    """Return the curve's values, the fitted range, and the estimate or its cause as text."""
    row, cause = compute_row(binding, x, **resolve_options(function, options))
    (estimate, first, last), values = row[:_ESTIMATE_COLUMNS], row[_ESTIMATE_COLUMNS:]
    if np.isnan(values).all():
        reason = cause or "it is exactly periodic, so its exponent is 0"
        raise UsageError(f"the curve of x is undefined: {reason}", "undefined-curve")
    fitted = slice(0) if np.isnan(first) else slice(int(first), int(last) + 1)
    return values, fitted, f"{estimate:.3g}" if cause is None else f"undefined: {cause}"


def _draw_fit(
    ax: Axes, x: Float64Array, y: Float64Array, fitted: slice, text: str, label: object
) -> None:
    """Draw the curve and its fitted line, which is straight on the current scales of `ax`."""
    color, marker = get_line_style(len(ax.lines) // 2)
    text = fill(text if label is None else f"{escape_label(label)}: {text}", 48)
    ax.plot(x, y, color=color, marker=marker, markersize=3, linewidth=0.8, label=text)
    ends = np.empty((0, 2))
    points = np.column_stack([x[fitted], y[fitted]])
    if len(points) and np.isfinite(points).all():
        scaled = ax.transScale.transform(points)
        slope, intercept = np.polyfit(scaled[:, 0], scaled[:, 1], 1)
        scaled[:, 1] = slope * scaled[:, 0] + intercept
        ends = ax.transScale.inverted().transform(scaled[[0, -1]])
    ax.plot(ends[:, 0], ends[:, 1], color=color, linewidth=7, alpha=0.35)
    add_legend(ax)


@set_public_module("fracspan.plot")
def divergence_curve(
    x: ArrayLike, *, label: object = None, ax: Axes | None = None, **options: Any
) -> Axes:
    """Draw the divergence of nearest neighbors, and highlight the line that gives the exponent.

    If the exponent is undefined, the curve is still drawn and the legend gives the cause.

    Parameters
    ----------
    x : array_like, shape (n,)
        One series.
    label : str, optional
        The name in the legend, for several series on the same axes.
    ax : Axes, optional
        The axes to draw on. By default those of a new figure.
    **options
        The parameters of `fracspan.lyapunov_exponent`. With `rate`, time is in seconds.

    Returns
    -------
    Axes

    Examples
    --------
    >>> from fracspan.simulate import henon_map
    >>> divergence_curve(henon_map(2000, seed=0)[0]).get_xlabel()
    'Time (samples)'
    """
    curve, fitted, text = _compute_fit("lyapunov_fit", lyapunov_exponent, x, options)
    curve = curve[: np.flatnonzero(~np.isnan(curve))[-1] + 1]
    rate = options.get("rate", 1)
    ax = get_or_create_axes(ax)
    _draw_fit(
        ax, np.arange(len(curve), dtype=float) / rate, curve, fitted, f"exponent {text}", label
    )
    ax.set(
        xlabel="Time (samples)" if rate == 1 else "Time (s)",
        ylabel="Mean log distance between neighbors",
    )
    return ax


@set_public_module("fracspan.plot")
def correlation_sum(
    x: ArrayLike, *, label: object = None, ax: Axes | None = None, **options: Any
) -> Axes:
    """Draw the correlation sum, and highlight the line that gives the correlation dimension.

    If the dimension is undefined, the curve is still drawn and the legend gives the cause.

    Parameters
    ----------
    x : array_like, shape (n,)
        One series.
    label : str, optional
        The name in the legend, for several series on the same axes.
    ax : Axes, optional
        The axes to draw on. By default those of a new figure.
    **options
        The parameters of `fracspan.correlation_dimension`.

    Returns
    -------
    Axes

    Examples
    --------
    >>> from fracspan.simulate import henon_map
    >>> correlation_sum(henon_map(2000, seed=0)[0]).get_yscale()
    'log'
    """
    values, fitted, text = _compute_fit("correlation_fit", correlation_dimension, x, options)
    radii, sums = values.reshape(2, -1)
    if not sums.any():
        message = f"the curve of x is undefined: no two vectors are within radius {radii[-1]:g}"
        raise UsageError(message, "undefined-curve")
    ax = get_or_create_axes(ax)
    ax.set(xscale="log", yscale="log")
    _draw_fit(ax, radii, np.where(sums > 0, sums, np.nan), fitted, f"dimension {text}", label)
    ax.set(xlabel="Radius (standard deviations)", ylabel="Fraction of pairs within the radius")
    return ax
