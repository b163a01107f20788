"""Statistical complexity against permutation entropy."""

from collections.abc import Iterable
from math import factorial
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import ArrayLike

from fracspan._measures.permutation_entropy import permutation_entropy
from fracspan._measures.statistical_complexity import statistical_complexity
from fracspan._utils.public import set_public_module
from fracspan._utils.typing import Float64Array
from fracspan.plot._style import (
    add_legend,
    escape_label,
    get_line_style,
    get_or_create_axes,
    validate_names,
)


def _compute_coordinates(
    probability: Float64Array, other_count: Float64Array, pattern_count: float
) -> tuple[Float64Array, Float64Array]:
    """Return entropy and complexity where one pattern has `probability` and others are equal."""

    def entropy(mixing: float, probability: Any, other_count: Any) -> Any:
        groups = (
            (probability, 1),
            ((1 - probability) / other_count, other_count),
            (0, pattern_count - 1 - other_count),
        )
        mixed = [((1 - mixing) * p + mixing / pattern_count, count) for p, count in groups]
        return -sum(count * p * np.log(np.maximum(p, 1e-300)) for p, count in mixed)

    def divergence(probability: Any, other_count: Any) -> Any:
        return (
            entropy(0.5, probability, other_count)
            - (entropy(0, probability, other_count) + np.log(pattern_count)) / 2
        )

    normalized = entropy(0, probability, other_count) / np.log(pattern_count)
    return normalized, normalized * divergence(probability, other_count) / divergence(1.0, 1.0)


def _compute_outline(pattern_count: float) -> Float64Array:
    """Return the polygon of the maximum and then the minimum complexity at each entropy."""
    steps = np.linspace(0, 1, 40)
    other_count = np.unique(np.geomspace(1, pattern_count - 1, 200).round())[:, None]
    # From a single pattern, each further one grows until it is as frequent as the others.
    upper = np.reshape(
        _compute_coordinates(steps / (other_count + 1), other_count, pattern_count), (2, -1)
    )
    probabilities = 1 / pattern_count + (1 - 1 / pattern_count) * np.linspace(0, 1, 200)
    return np.hstack(
        [upper, _compute_coordinates(probabilities, np.array(pattern_count - 1), pattern_count)]
    )


@set_public_module("fracspan.plot")
def complexity_plane(
    x: ArrayLike,
    order: int = 3,
    delay: int = 1,
    *,
    labels: Iterable[object] | None = None,
    ax: Axes | None = None,
    **options: Any,
) -> Axes:
    """Draw `fracspan.statistical_complexity` against normalised permutation entropy.

    Each series is a point within the shaded region of possible values. White noise lies at the
    lower right, and chaos near the top.

    Parameters
    ----------
    x : array_like, shape (n,) or (series, n)
        Series with a gap are excluded.
    order : int
        The number of values in a window. An order of 5 or 6 separates chaos from noise better than
        the default, if n is several times ``order!``.
    delay : int
        The distance in samples between the values of a window.
    labels : sequence, optional
        One for each series. Those with the same label share a colour and a marker.
    ax : Axes, optional
        The axes to draw on. By default a new figure is created.
    **options
        Other parameters of `fracspan.statistical_complexity`.

    Returns
    -------
    Axes

    Examples
    --------
    >>> import numpy as np
    >>> noise = np.random.default_rng(0).standard_normal((4, 1000))
    >>> complexity_plane(noise).lines[0].get_xdata().round(1)
    array([1., 1., 1., 1.])
    """
    complexity = np.atleast_1d(statistical_complexity(x, order, delay, **options))
    if complexity.ndim > 1:
        raise ValueError(f"x must be one series or a list of them, not {complexity.shape} of them")
    entropy = np.atleast_1d(permutation_entropy(x, order, delay, normalize=True, **options))
    names = np.array(validate_names("labels", labels, len(entropy), "series"))
    if labels is None:
        names[:] = ""
    is_defined = np.isfinite(complexity)

    ax = get_or_create_axes(ax)
    ax.fill(
        *_compute_outline(float(factorial(order))), facecolor="0.94", edgecolor="0.6", linewidth=0.8
    )
    for index, name in enumerate(dict.fromkeys(names[is_defined]), start=len(ax.lines)):
        members = is_defined & (names == name)
        color, marker = get_line_style(index)
        ax.plot(
            entropy[members],
            complexity[members],
            marker,
            color=color,
            markersize=4,
            label=None if labels is None else escape_label(name),
        )
    if labels is not None:
        add_legend(ax)
    ax.set(xlabel=f"Normalised permutation entropy (order {order})")
    ax.set(ylabel="Statistical complexity")
    return ax
