"""A heat map with one value for each pair of channels."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes

from fracspan._utils.typing import Float64Array
from fracspan.plot._style import (
    MISSING_COLOR,
    SEQUENTIAL_COLORMAP,
    get_channel_names,
    get_or_create_axes,
    set_named_ticks,
    validate_names,
)

_MAX_ANNOTATED_CHANNEL_COUNT = 8


def get_single_matrix(
    values: Float64Array, x: Any, names: Iterable[object] | None
) -> tuple[Float64Array, list[str]]:
    """Return the matrix of one case at one span, and its channels' names."""
    if values.ndim != 3:
        raise ValueError(
            f"x must be one case of (channels, samples), not {values.shape[:-3]} cases"
        )
    count = values.shape[-1]
    return values[0], validate_names(
        "channel_names", get_channel_names(names, x), count, "channels"
    )


def draw_matrix(
    matrix: Float64Array,
    rows: list[str],
    columns: list[str],
    label: str,
    digits: int,
    ax: Axes | None,
) -> Axes:
    """Draw `matrix` with NaN in grey. The cells of a small matrix show their values."""
    ax = get_or_create_axes(ax, (6.0, 4.8))
    colors = colormaps[SEQUENTIAL_COLORMAP].with_extremes(bad=MISSING_COLOR)
    low, high = np.nanmin(matrix, initial=0), np.nanmax(matrix, initial=0)
    image = ax.imshow(matrix, cmap=colors, vmin=low, vmax=high if high > low else 1)
    ax.figure.colorbar(image, ax=ax, label=label)
    if len(matrix) <= _MAX_ANNOTATED_CHANNEL_COUNT:
        for row, column in np.argwhere(~np.isnan(matrix)):
            value = matrix[row, column]
            color = "black" if value > np.interp(0.6, (0, 1), image.get_clim()) else "white"
            text = f"{value:z.{digits}f}"
            ax.text(column, row, text, color=color, ha="center", va="center", size=8)
    is_crowded = max(map(len, columns)) > 3 and sum(map(len, columns)) > 30
    set_named_ticks(ax.xaxis, columns, max_count=32, rotation=90 * is_crowded)
    set_named_ticks(ax.yaxis, rows, max_count=32)
    return ax
