"""The state space and the transition network of one series."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import ListedColormap, LogNorm
from matplotlib.patches import Circle, FancyArrowPatch
from matplotlib.ticker import LogFormatter
from numpy.typing import ArrayLike

from fracspan._measures._kernel import to_single_series
from fracspan._measures.state_space import state_space as compute_state_space
from fracspan._measures.transition_network import TransitionNetwork
from fracspan._measures.transition_network import transition_network as compute_transition_network
from fracspan._utils.public import set_public_module
from fracspan._utils.validation import validate_float, validate_int, validate_positive_int
from fracspan.plot._style import (
    COLORS,
    append_unit,
    get_or_create_axes,
    get_sequential_colors,
    resolve_unit_label,
)

_MAX_CONNECTED_POINT_COUNT = 5000
_MAX_LABELED_STATE_COUNT = 48
_EDGE_COLORS = ListedColormap(get_sequential_colors(256)[::-1])
# Curved, so that the two directions between a pair of states stay apart.
_ARROW: dict[str, Any] = {
    "arrowstyle": "-|>",
    "connectionstyle": "arc3,rad=0.15",
    "mutation_scale": 7,
    "shrinkB": 4,
}


@set_public_module("fracspan.plot")
def state_space(
    x: ArrayLike,
    alpha: float = 0.1,
    m: int = 4,
    *,
    coordinates: tuple[int, int] | None = None,
    center: bool = True,
    memory: int | None = None,
    unit: str | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Draw the path of one series through two coordinates of its `fracspan.state_space`.

    Parameters
    ----------
    x : array_like, shape (n,)
        Above 5,000 samples, the points are not joined.
    alpha : float
        The fractional order between coordinates, from 0 to 2.
    m : int
        The number of coordinates, at least 2.
    coordinates : (int, int), optional
        The two to draw, counted from 0. By default the first and the last.
    center : bool
        Whether to subtract the mean before differencing.
    memory : int, optional
        Truncate the fractional difference to this many earlier samples.
    unit : str, optional
        The unit of `x`, for the axis labels. By default that of a recording.
    ax : Axes, optional
        The axes to draw on. By default a new figure is created.

    Returns
    -------
    Axes

    Examples
    --------
    >>> import numpy as np
    >>> state_space(np.sin(np.arange(500) / 10), alpha=0.25).get_ylabel()
    'Difference of order 0.75'
    """
    alpha, series = validate_float("alpha", alpha), to_single_series(x)
    if not np.isfinite(series).all():
        raise ValueError("x has a gap (NaN or inf), so it has no state space")
    if validate_int("m", m) < 2:
        raise ValueError(f"m must be at least 2 to draw a plane, not {m}")
    pair = (0, m - 1) if coordinates is None else coordinates
    if np.shape(pair) != (2,) or not all(0 <= validate_int("coordinates", j) < m for j in pair):
        raise ValueError(f"coordinates must be two numbers from 0 to {m - 1}, not {pair!r}")
    space = compute_state_space(series, alpha, m, center=center, memory=memory)
    horizontal, vertical = space[list(pair)]
    unit = resolve_unit_label(x, unit)

    ax = get_or_create_axes(ax)
    is_connected = series.size <= _MAX_CONNECTED_POINT_COUNT
    if is_connected:
        ax.plot(horizontal, vertical, color=COLORS[0], linewidth=0.4, alpha=0.25)
    ax.plot(
        horizontal,
        vertical,
        ".",
        color=COLORS[0],
        markersize=2 if is_connected else 1,
        rasterized=not is_connected,
    )
    labels = [f"Difference of order {j * alpha:g}" if j else "Series" for j in pair]
    ax.set(xlabel=append_unit(labels[0], unit), ylabel=append_unit(labels[1], unit))
    return ax


@set_public_module("fracspan.plot")
def transition_network(
    x: ArrayLike | TransitionNetwork,
    *,
    edges: int = 300,
    ax: Axes | None = None,
    **options: Any,
) -> Axes:
    """Draw the states that a series visits on a circle, with an arrow for each transition.

    A state's area grows with its visits, and a ring marks one that follows itself.

    Parameters
    ----------
    x : array_like, shape (n,), or TransitionNetwork
        One series, or its network.
    edges : int
        Draw at most this many transitions, the most frequent. The label says if any are omitted.
    ax : Axes, optional
        The axes to draw on. By default a new figure is created.
    **options
        Those of `fracspan.transition_network`, when `x` is a series.

    Returns
    -------
    Axes

    Examples
    --------
    >>> transition_network([0, 1, 0, 1, 0, 0], m=1, classes=2).get_xlabel()
    '2 of 2 states, 3 transitions'
    """
    edges = validate_positive_int("edges", edges)
    if not isinstance(x, TransitionNetwork):
        x = compute_transition_network(x, **options)
    elif options:
        raise TypeError(f"x is a network already, so it takes no {', '.join(options)}")
    states, ends = np.unique(np.concatenate([x.source, x.target]), return_inverse=True)
    source, target = ends.reshape(2, -1)
    angles = 2 * np.pi * np.arange(len(states)) / len(states)
    positions = np.column_stack([np.sin(angles), np.cos(angles)])
    edge_indices = np.argsort(x.count, kind="stable")[-edges:]
    max_count = max(2, int(x.count.max()))
    weights = np.log(x.count) / np.log(max_count)

    ax = get_or_create_axes(ax, (5.6, 4.8))
    for edge in edge_indices:
        style: dict[str, Any] = {
            "color": _EDGE_COLORS(weights[edge]),
            "linewidth": 0.4 + 1.6 * weights[edge],
        }
        start, end = positions[source[edge]], positions[target[edge]]
        if source[edge] == target[edge]:
            ax.add_artist(Circle(1.06 * start, 0.05, fill=False, **style))
        else:
            ax.add_artist(FancyArrowPatch(start, end, **_ARROW, **style))
    visits = np.bincount(source, x.count, len(states))
    ax.scatter(
        positions[:, 0], positions[:, 1], s=4 + 70 * visits / visits.max(), color="0.15", zorder=3
    )
    if len(states) <= _MAX_LABELED_STATE_COUNT:
        for state, (horizontal, vertical) in zip(states, 1.22 * positions, strict=True):
            ax.text(horizontal, vertical, str(state), ha="center", va="center", fontsize="x-small")

    count_prefix = f"{len(edge_indices)} of " if len(edge_indices) < len(x.count) else ""
    ax.set_xlabel(f"{len(states)} of {x.states} states, {count_prefix}{len(x.count)} transitions")
    ax.set(xlim=(-1.3, 1.3), ylim=(-1.3, 1.3), xticks=[], yticks=[], aspect=1, frame_on=False)
    scale = ScalarMappable(LogNorm(1, max_count), _EDGE_COLORS)
    bar = ax.figure.colorbar(scale, ax=ax, shrink=0.8, label="Transition count")
    bar.ax.yaxis.set(major_formatter="{x:g}", minor_formatter=LogFormatter())
    return ax
