"""Colours, labels and axes that the plots share."""

from collections.abc import Iterable, Sequence
from math import ceil
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.axis import Axis

from fracspan._data.arrays import get_column_labels, is_data_frame
from fracspan._input.convert import list_units
from fracspan._utils.formatting import escape_control_characters
from fracspan._utils.typing import Float64Array

# Okabe and Ito's palette, whose colours stay apart under the common kinds of colour blindness.
COLORS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000")
MARKERS = "os^Dv"
SEQUENTIAL_COLORMAP = "viridis"
DIVERGING_COLORMAP = "RdBu_r"
MISSING_COLOR = "0.6"

_MAX_LABEL_LENGTH = 40
_MAX_INSIDE_LEGEND_ENTRY_COUNT = 8


def get_or_create_axes(ax: Axes | None, size: tuple[float, float] = (5.6, 4.2)) -> Axes:
    if ax is None:
        # Imported here, so that a program with figures of its own never starts a backend.
        from matplotlib import pyplot

        return pyplot.subplots(figsize=size, layout="constrained")[1]
    if not isinstance(ax, Axes):
        raise TypeError(f"ax must be one matplotlib Axes or None, not {type(ax).__name__}")
    return ax


def get_sequential_colors(count: int) -> Float64Array:
    """Return `count` colours from dark to light, without the yellow that is faint on white."""
    return np.asarray(colormaps[SEQUENTIAL_COLORMAP](np.linspace(0, 0.85, count)))


def get_line_style(index: int) -> tuple[str, str]:
    """Return the colour and the marker of line number `index`."""
    return COLORS[index % len(COLORS)], MARKERS[index % len(MARKERS)]


def escape_label(text: object, max_length: int = _MAX_LABEL_LENGTH) -> str:
    """Return users' text without mathtext or control characters, shortened to `max_length`."""
    label = escape_control_characters(str(text))
    if len(label) > max_length:
        label = f"{label[: max_length // 2]}…{label[1 - max_length // 2 :]}"
    return label.replace("$", r"\$")


def format_source_title(source: str) -> str:
    """An array in memory is named by its index, which alone is no title."""
    return f"Recording {source}" if source.isdecimal() else source


def resolve_unit_label(x: Any, unit: str | None) -> str | None:
    """Return `unit`, or else the unit that the single series `x` declares, escaped for a label."""
    if unit is not None and not isinstance(unit, str):
        raise TypeError(f"unit must be a string or None, not {type(unit).__name__}")
    unit = next(iter(list_units(x)), None) if unit is None else unit
    return escape_label(unit) if unit else None


def append_unit(label: str, unit: str | None) -> str:
    return f"{label} ({unit})" if unit else label


def add_legend(ax: Axes) -> None:
    # Passed explicitly, because Matplotlib would skip a name that starts with an underscore.
    lines = [line for line in ax.lines if not str(line.get_label()).startswith("_child")]
    labels = [str(line.get_label()) for line in lines]
    if len(lines) > _MAX_INSIDE_LEGEND_ENTRY_COUNT:
        position: dict[str, Any] = {"loc": "center left", "bbox_to_anchor": (1, 0.5)}
        ax.legend(lines, labels, fontsize="x-small", ncols=ceil(len(lines) / 18), **position)
    elif lines:
        ax.legend(lines, labels, fontsize="small")


def validate_names(
    argument: str, names: Iterable[object] | None, count: int, noun: str
) -> list[str]:
    """Return `count` names as strings: `names`, or the numbers from 1 if it is None."""
    if isinstance(names, str):
        names = [names]
    values = [str(name) for name in (range(1, count + 1) if names is None else names)]
    if len(values) != count:
        raise ValueError(f"{argument} must name each of the {count} {noun}, but has {len(values)}")
    return values


def set_named_ticks(axis: Axis, names: Sequence[str], max_count: int = 48, **text: Any) -> None:
    """Label the ticks 0, 1, 2 and so on with `names`, of which at most `max_count` are shown."""
    visible = range(0, len(names), ceil(len(names) / max_count))
    size = "medium" if len(visible) <= 8 else "small" if len(visible) <= 20 else "x-small"
    axis.set_ticks(
        visible, [escape_label(names[index]) for index in visible], fontsize=size, **text
    )


def get_channel_names(names: Iterable[object] | None, x: Any) -> Iterable[object] | None:
    if names is None and is_data_frame(x):
        return get_column_labels(x)
    return getattr(x, "channel_names", None) if names is None else names
