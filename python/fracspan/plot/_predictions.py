"""A model's predictions over time, and its events beside the annotations."""

from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import cycle
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from fracspan._data.annotations import BACKGROUND, Annotation
from fracspan._events.detection import find_events
from fracspan._utils.typing import Float64Array
from fracspan.plot._style import COLORS, MISSING_COLOR, escape_label
from fracspan.plot._traces import decimate_min_max, draw_line

_MAX_LEGEND_ENTRY_COUNT = 12
_BACKGROUND_COLOR = "0.75"


def _add_side_legend(ax: Axes, handles: Sequence[Any], names: Sequence[str]) -> None:
    labels = [escape_label(name) for name in names[:_MAX_LEGEND_ENTRY_COUNT]]
    style: dict[str, Any] = {"loc": "center left", "bbox_to_anchor": (1, 0.5), "fontsize": "small"}
    ax.legend(handles[: len(labels)], labels, frameon=False, ncols=1 + len(labels) // 7, **style)


def _draw_series(ax: Axes, times: Float64Array, values: Float64Array, color: str) -> None:
    indices, heights = decimate_min_max(values)
    draw_line(ax, times[indices], heights, color=color, linewidth=1.2)


def _draw_values(ax: Axes, model: Any, table: Any, colors: dict[str, str]) -> None:
    centers = (table["start"] + table["end"]).to_numpy() / 2
    if model.task == "classify":
        names = [str(name) for name in model.classes_]
        for name, probabilities in zip(names, table.filter(regex="^p_").to_numpy().T, strict=True):
            _draw_series(ax, centers, probabilities, colors[name])
        ax.set(ylabel="Probability", ylim=(-0.05, 1.05))
        _add_side_legend(ax, list(ax.lines), names)
    elif model.task == "regress":
        _draw_series(ax, centers, table["label"].to_numpy(), COLORS[1])
        ax.set_ylabel("Prediction")
    else:
        _draw_series(ax, centers, table["strangeness"].to_numpy(), COLORS[1])
        threshold = ax.axhline(model.threshold, color="0.3", linestyle="--", linewidth=1)
        ax.set_ylabel("Anomaly score")
        _add_side_legend(ax, [threshold], ["threshold"])


def _draw_events(
    ax: Axes, lanes: Mapping[str, Sequence[Annotation]], colors: dict[str, str]
) -> None:
    """Draw one collection of bars per lane and colour. Texts without a colour are grey."""
    bars = {}
    for lane, events in enumerate(lanes.values()):
        intervals: dict[str | None, list[tuple[float, float]]] = {}
        for event in events:
            intervals.setdefault(event.text if event.text in colors else None, []).append(event[:2])
        for text, spans in intervals.items():
            color = MISSING_COLOR if text is None else colors[text]
            bars[text] = ax.broken_barh(spans, (lane - 0.35, 0.7), color=color)
    ax.set_yticks(np.arange(len(lanes)), list(lanes))
    ax.set_ylim(-0.6, len(lanes) - 0.4)
    if bars:
        names = ["(other)" if text is None else text for text in bars]
        _add_side_legend(ax, list(bars.values()), names)


def draw_predictions(
    axes: Sequence[Axes], model: Any, table: Any, annotations: Sequence[Annotation]
) -> None:
    """Draw the `table` of `scan` on the first axes, and events and annotations on any second."""
    detected = []
    lanes = {"Annotated": annotations} if annotations else {}
    if model.task != "regress":
        events = find_events(table)
        onsets, durations, labels = events["onset"], events["duration"], events["label"]
        detected = list(map(Annotation, onsets, durations, map(str, labels), strict=True))
        lanes["Detected"] = detected
    classes = map(str, model.classes_) if model.task == "classify" else ()
    texts = dict.fromkeys([*classes, *(event.text for event in detected)])
    # The most frequent annotations get the remaining colours, which bounds the number of artists.
    for text, _ in Counter(event.text for event in annotations).most_common():
        if len(texts) < len(COLORS):
            texts[text] = None
    texts.pop(BACKGROUND, None)
    colors = dict(zip(texts, cycle([*COLORS[1:], COLORS[0]]))) | {BACKGROUND: _BACKGROUND_COLOR}
    _draw_values(axes[0], model, table, colors)
    if lanes:
        _draw_events(axes[1], lanes, colors)
