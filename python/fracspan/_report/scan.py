"""The page for a table of `scan`, with a row for each window or for each event."""

import json
from functools import partial
from typing import Any

import numpy as np
import pandas
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from fracspan._data.annotations import BACKGROUND
from fracspan._events.detection import ALARM, find_events
from fracspan._report import sections
from fracspan._report.content import (
    MAX_ROW_COUNT,
    Block,
    Column,
    Page,
    Section,
    Table,
    format_clock,
    format_number,
    make_count_column,
    make_number_column,
)
from fracspan._report.figures import MAX_FIGURE_COUNT, render_figure
from fracspan._report.timeline import TimelineStyle, Trace, assign_colors, draw_timeline
from fracspan._utils.formatting import format_count, format_list
from fracspan.plot._style import COLORS, format_source_title
from fracspan.plot._traces import decimate_min_max, draw_line

_TITLE = "Monitoring report"
_SCORE_NAMES = {"probability": "Probability", "strangeness": "Anomaly score", "label": "Prediction"}
_EXPLANATIONS = {
    "Probability": "A classifier gave each window a probability of each class. An event is a run "
    "of windows that have the same most probable class, other than the background class.",
    "Anomaly score": "The anomaly score measures how much a window differs from the healthy data "
    "that the model was trained on. An event is a run of alarms, which are windows with a score "
    "above the threshold. Healthy data also gives occasional alarms, so a short event near the "
    "threshold is weak evidence.",
    "Prediction": "A regression model predicted one number for each window.",
    "Score": "An event is a run of windows to which a model gave the same label.",
}


def _make_time_column(title: str, values: Any, time_unit: str | None) -> Column:
    if time_unit == "seconds":
        return Column(f"{title} (h:mm:ss)", values, format_clock, is_numeric=True)
    return make_number_column(f"{title} ({time_unit})" if time_unit else title, values, ",.10g")


def _summarize_events(events: Any, recording_count: int) -> str:
    recordings = format_count(recording_count, "recording")
    if events.empty:
        return f"The model found no event in {recordings}."
    counts = events["label"].value_counts()
    labels = format_list([f"{label}: {count:,}" for label, count in counts.items()])
    if recording_count > 1:
        recordings = f"{events['source'].nunique():,} of {recordings}"
    return f"The model found {format_count(len(events), 'event')} ({labels}) in {recordings}."


def _build_event_section(events: Any, style: TimelineStyle) -> Section:
    if events.empty:
        return Section("Events", ["There is no event."])
    caption = ""
    if len(events) > MAX_ROW_COUNT:
        caption, events = "Longest first", events.sort_values("duration", ascending=False)
    columns = [
        Column("Recording", events["source"]),
        Column("Label", events["label"]),
        _make_time_column("Onset", events["onset"], style.time_unit),
        _make_time_column("Duration", events["duration"], style.time_unit),
        make_number_column(
            f"Highest {style.y_label.lower()}",
            events["peak"],
            ".1%" if style.is_probability else "",
        ),
        *([Column("Channel at the peak", events["channel"])] if "channel" in events else []),
    ]
    return Section("Events", [Table.from_columns(columns, caption)])


def _build_input_section(
    recordings: Any, events: Any, style: TimelineStyle, columns: list[Column]
) -> Section:
    """`recordings` is indexed by source, and has the columns ``count`` and ``end``."""
    columns = [
        Column("Recording", recordings.index),
        make_count_column("Windows", recordings["count"]),
        _make_time_column("End of the last window", recordings["end"], style.time_unit),
        *columns,
    ]
    if events is not None:
        counts = events["source"].value_counts().reindex(recordings.index, fill_value=0)
        columns.append(make_count_column("Events", counts))
    return Section("Inputs", [Table.from_columns(columns)])


def _render_timeline(
    source: str, traces: list[Trace], events: Any, span: Any, style: TimelineStyle
) -> Block:
    caption = ""
    if events is not None:
        events = events[events["source"] == source]
        caption = f"The strip above the plot marks {format_count(len(events), 'event')}."
        caption = caption if len(events) else "This recording has no event."
    draw = partial(draw_timeline, traces=traces, events=events, span=span, style=style)
    return render_figure(draw, caption, format_source_title(source), 2.5)


def _draw_overview(ax: Axes, values: Any, y_label: str, threshold: float | None) -> None:
    indices, heights = decimate_min_max(values)
    draw_line(ax, indices, heights, color=COLORS[0], linewidth=1)
    if len(values) <= 100:
        ax.scatter(indices, heights, 12, COLORS[0])
    if threshold is not None:
        ax.axhline(threshold, color="0.2", linestyle="--", linewidth=1)
    ax.xaxis.set_major_locator(MaxNLocator(integer=True))
    ax.set(xlabel="Recording, counted from 0 in the order of the inputs", ylabel=y_label)


def _find_peak_channels(table: Any, events: Any) -> list[str]:
    """Return the channel of each event's highest score."""
    alarms = table[table["label"] == ALARM].sort_values("start", kind="stable")
    onsets = events[["source", "onset"]].reset_index(names="event").sort_values("onset")
    rows = pandas.merge_asof(alarms, onsets, left_on="start", right_on="onset", by="source")
    peaks = rows.sort_values("strangeness", na_position="first").groupby("event")["channel"].last()
    return list(peaks.reindex(events.index).fillna(""))


def _build_window_note_blocks(table: Any) -> list[Block]:
    """Count the windows that have each note, such as that of an unusable channel."""
    rows = table[table["note"].notna() & (table["note"] != "")] if "note" in table else table[:0]
    if rows.empty:
        return []
    counts = rows.groupby(["source", "note"], sort=False).size().reset_index(name="count")
    columns = [
        Column("Recording", counts["source"]),
        make_count_column("Windows", counts["count"]),
        Column("Reason", counts["note"]),
    ]
    return [Table.from_columns(columns, "Windows that were scored with an unusable channel")]


def _get_trace_columns(table: Any, score_column: str) -> dict[str, str]:
    """Map each trace's name to its column. Only the most probable classes have a colour."""
    if score_column != "probability":
        return {_SCORE_NAMES[score_column]: score_column}
    means = table.filter(regex="^p_").mean().nlargest(len(COLORS))
    return {name[2:]: name for name in table if name in means} or {"Probability": score_column}


def _create_window_style(table: Any, score_column: str, names: list[str]) -> TimelineStyle:
    is_probability = score_column == "probability"
    colors = assign_colors([name for name in names if name != BACKGROUND])
    thresholds = table["threshold"].unique() if "threshold" in table else []
    return TimelineStyle(
        _SCORE_NAMES[score_column],
        table.attrs.get("time_unit"),
        colors | {BACKGROUND: "0.7"} if is_probability else assign_colors([ALARM]),
        float(thresholds[0]) if len(thresholds) == 1 else None,
        is_probability,
    )


def _build_score_blocks(
    table: Any, recordings: Any, events: Any, trace_columns: dict[str, str], style: TimelineStyle
) -> list[Block]:
    blocks: list[Block] = [_EXPLANATIONS[style.y_label]]
    if len(recordings) > 2 and not style.is_probability:
        statistic, title = ("mean", "Mean") if events is None else ("max", "Highest")
        title = f"{title} {style.y_label.lower()}"
        values = recordings[statistic].to_numpy(float)
        draw = partial(_draw_overview, values=values, y_label=title, threshold=style.threshold)
        caption = "" if style.threshold is None else "The dashed line is the threshold."
        blocks.append(render_figure(draw, caption, f"{title} of each recording", 2.5))
    candidates = recordings[recordings["count"] > 1]
    if len(candidates) > MAX_FIGURE_COUNT:
        selection = f"first {MAX_FIGURE_COUNT} recordings"
        if events is not None:
            selection = f"{MAX_FIGURE_COUNT} recordings with the longest total event duration"
            totals = events.groupby("source")["duration"].sum()
            totals = totals.reindex(candidates.index, fill_value=0)
            candidates = candidates.loc[totals.nlargest(MAX_FIGURE_COUNT).index]
        blocks.append(f"The following figures show the {selection}.")
    groups = table.groupby("source", sort=False)
    for source in candidates.index[:MAX_FIGURE_COUNT]:
        rows = groups.get_group(source).sort_values("start")
        times = (rows["start"] + rows["end"]).to_numpy(float) / 2
        traces = [Trace(name, times, rows[x].to_numpy(float)) for name, x in trace_columns.items()]
        span = rows["start"].min(), rows["end"].max()
        blocks.append(_render_timeline(source, traces, events, span, style))
    return blocks


def build_window_page(table: Any) -> Page:
    score_column = next(name for name in _SCORE_NAMES if name in table)
    trace_columns = _get_trace_columns(table, score_column)
    style = _create_window_style(table, score_column, list(trace_columns))
    groups = table.groupby("source", sort=False)
    recordings = groups[score_column].agg(["mean", "max"])
    recordings = recordings.assign(count=groups.size(), end=groups["end"].max())

    events, event_sections = None, []
    summary = [f"The scan covers {format_count(len(table), 'window')}."]
    columns = [make_number_column(f"Mean {style.y_label.lower()}", recordings["mean"])]
    if score_column == "label":
        low, high = map(format_number, table["label"].agg(["min", "max"]))
        summary.append(f"The predictions range from {low} to {high}.")
    else:
        events = find_events(table).astype({"label": str})
        if "channel" in table and len(events):
            events["channel"] = _find_peak_channels(table, events)
        summary.insert(0, _summarize_events(events, len(recordings)))
        event_sections.append(_build_event_section(events, style))
    if style.is_probability:
        counts = table.astype({"label": str}).value_counts(["source", "label"]).reset_index()
        labels = counts.drop_duplicates("source").set_index("source")["label"]
        columns = [Column("Most frequent label", labels.reindex(recordings.index))]
    elif events is not None:
        fraction = (table["label"] == ALARM).mean()
        summary[1] += f" Of these, {fraction:.1%} are alarms."
        columns.append(make_number_column("Highest anomaly score", recordings["max"]))
    return Page(
        _TITLE,
        [" ".join(summary), *sections.summarize_exclusions(table.attrs.get("exclusions"))],
        [
            Section("Scores", _build_score_blocks(table, recordings, events, trace_columns, style)),
            *event_sections,
            _build_input_section(recordings, events, style, columns),
            *sections.build_job_sections(table, _build_window_note_blocks(table)),
        ],
    )


def build_event_page(table: Any) -> Page:
    """Use the summary of the windows in `attrs`, which a table from `find_events` lacks."""
    events, settings = table.astype({"label": str}), table.attrs.get("settings", {})
    task = settings.get("task")
    style = TimelineStyle(
        "Probability" if task == "classify" else "Anomaly score" if task else "Score",
        table.attrs.get("time_unit"),
        assign_colors(list(events["label"].value_counts().index)),
        settings.get("threshold"),
        is_probability=task == "classify",
    )
    blocks: list[Block] = [_EXPLANATIONS[style.y_label]]
    caveats = sections.summarize_exclusions(table.attrs.get("exclusions"))
    input_sections, recording_count = [], events["source"].nunique()
    if "windows" in table.attrs:
        windows = json.loads(table.attrs["windows"])
        recordings = pandas.DataFrame(windows["recordings"]).set_index("source")
        input_sections.append(_build_input_section(recordings, events, style, []))
        recording_count = len(recordings)
        if (event_count := windows["event_count"]) != len(events):
            caveats.append(f"This page has only a selection of the scan's {event_count:,} events.")
        if 0 < (count := len(windows["traces"])) < (recordings["count"] > 1).sum():
            blocks.append(f"The figures show the {count} recordings with the highest scores.")
        name = "Most probable event" if style.is_probability else style.y_label
        for source, (times, values) in windows["traces"].items():
            trace = Trace(name, np.array(times, float), np.array(values, float))
            span = 0, recordings["end"][source]
            blocks.append(_render_timeline(source, [trace], events, span, style))
    else:
        blocks.append("The table does not record the scores, or any recording without an event.")
    summary = (
        _summarize_events(events, recording_count) if recording_count else "There is no event."
    )
    return Page(
        _TITLE,
        [summary, *caveats],
        [
            Section("Scores", blocks),
            _build_event_section(events, style),
            *input_sections,
            *sections.build_job_sections(table),
        ],
    )
