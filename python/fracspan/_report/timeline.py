"""Draws the scores of one recording over time, with its events."""

from collections.abc import Mapping
from itertools import cycle
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import Patch
from matplotlib.ticker import MultipleLocator

from fracspan._report.content import format_clock
from fracspan._utils.typing import Float64Array
from fracspan.plot._style import COLORS, MISSING_COLOR, escape_label
from fracspan.plot._traces import decimate_min_max, draw_line

_CLOCK_TICK_STEPS = (10, 30, 60, 120, 300, 600, 1800, 3600, 7200, 10_800, 21_600, 43_200, 86_400)
_MAX_TICK_COUNT = 9
_LINEAR_THRESHOLD_MULTIPLE = 20


class Trace(NamedTuple):
    name: str
    times: Float64Array
    values: Float64Array


class TimelineStyle(NamedTuple):
    """What the figures of a page share."""

    y_label: str
    time_unit: str | None
    colors: Mapping[str, str]  # By the name of a trace or the label of an event.
    threshold: float | None = None
    is_probability: bool = False


def assign_colors(names: list[str]) -> dict[str, str]:
    return dict(zip(names[: len(COLORS)], cycle([*COLORS[1:], COLORS[0]])))


def _draw_trace(ax: Axes, trace: Trace, color: str) -> None:
    """Interrupt the line wherever windows are missing."""
    distances = np.diff(trace.times)
    usual_distance = np.median(distances) if len(distances) else 0
    gaps = np.flatnonzero(distances > 1.75 * usual_distance) + 1
    times = np.insert(trace.times, gaps, trace.times[gaps])
    indices, values = decimate_min_max(np.insert(trace.values, gaps, np.nan))
    draw_line(ax, times[indices], values, color=color, linewidth=1)


def _draw_events(ax: Axes, events: Any, style: TimelineStyle) -> list[tuple[Any, str]]:
    """Draw a strip of events above the axes, and return its legend entries."""
    entries: list[tuple[Any, str]] = []
    labels = events["label"].where(events["label"].isin(list(style.colors)), "other")
    for label, rows in events.groupby(labels, sort=False):
        color = style.colors.get(label, MISSING_COLOR)
        spans = list(zip(rows["onset"], rows["duration"], strict=True))
        # The edge keeps an event visible if it is narrower than a pixel.
        appearance: dict[str, Any] = {"color": color, "linewidth": 0.7, "clip_on": False}
        ax.broken_barh(
            spans,
            (1.02, 0.06),
            transform=ax.get_xaxis_transform(),
            rasterized=len(spans) > 200,
            **appearance,
        )
        entries.append((Patch(color=color), f"Event: {label}"))
    return entries


def _format_time_axis(ax: Axes, start: float, end: float, time_unit: str | None) -> None:
    ax.set(xlim=(start, end), xlabel=f"Time ({time_unit})" if time_unit else "Time")
    steps = (step for step in _CLOCK_TICK_STEPS if step * _MAX_TICK_COUNT > end - start)
    if time_unit == "seconds" and end - start >= 60:
        if step := next(steps, None):
            ax.xaxis.set_major_locator(MultipleLocator(step))
        ax.xaxis.set_major_formatter(lambda seconds, _: format_clock(seconds))
        ax.set_xlabel("Time from the start of the recording (h:mm:ss)")


def draw_timeline(
    ax: Axes, traces: list[Trace], events: Any, span: tuple[float, float], style: TimelineStyle
) -> None:
    """Draw `traces` from the start to the end of `span`, and `events` unless it is None."""
    for trace in traces:
        _draw_trace(ax, trace, style.colors.get(trace.name, COLORS[0]))
    entries = [(line, trace.name) for line, trace in zip(ax.lines, traces, strict=True)]
    if style.is_probability:
        ax.set_ylim(-0.03, 1.03)
    if style.threshold is not None:
        line = ax.axhline(style.threshold, color="0.2", linestyle="--", linewidth=1)
        entries.append((line, "Threshold"))
        if 0 < _LINEAR_THRESHOLD_MULTIPLE * style.threshold < ax.dataLim.y1:
            ax.set_yscale("symlog", linthresh=10 ** np.floor(np.log10(style.threshold)))
            ax.yaxis.set_major_formatter("{x:g}")
            ax.autoscale(axis="y")
    if events is not None:
        entries += _draw_events(ax, events, style)
    ax.set_ylabel(style.y_label + (" (log scale)" if ax.get_yscale() == "symlog" else ""))
    _format_time_axis(ax, *span, style.time_unit)
    handles, names = [entry[0] for entry in entries], [escape_label(x[1], 28) for x in entries]
    placement: dict[str, Any] = {"loc": "upper left", "bbox_to_anchor": (1, 1.1), "frameon": False}
    ax.legend(handles, names, fontsize="small" if len(names) < 10 else "x-small", **placement)
