"""The sections that every page has: what was excluded, the notes and the settings."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

from fracspan._report.content import Block, Column, Section, Table, make_count_column
from fracspan._utils.formatting import format_count, format_list

_NOT_RECORDED = "This is not recorded in the result, which may have been read from a file."
_MAX_LISTED_VALUE_COUNT = 32
_SETTING_MEANINGS = {
    "background": "A label that is not an event",
    "bandpass": "The frequency band that was kept, in Hz",
    "channel_names": "The channels that were used",
    "channels": "The channels that were requested",
    "class_weight": "The weighting of rare classes",
    "classes": "The labels that the model can give",
    "classifier": "The kind of classifier",
    "exclude": "Frequencies whose harmonics were ignored, in Hz",
    "false_alarms": "The fraction of healthy data that is expected to exceed the threshold",
    "features": "The features of the support vector machine",
    "folds": "The maximum number of cross-validation folds",
    "group": "The source of the groups that are held out as a whole",
    "label": "The source of each recording's class",
    "merge_gap": "Events this close together were merged",
    "min_duration": "Shorter events were discarded",
    "model": "The checksum of the model",
    "model_bandpass": "The frequency band that the model's causal filter keeps, in Hz",
    "model_notch": "Frequencies that the model's causal filter removes, in Hz",
    "model_reference": "The reference that the model subtracts, or its bipolar pairs",
    "model_reject": "The model's peak-to-peak limit, above which a channel is treated as missing",
    "notch": "Frequencies that were removed, in Hz",
    "orders": "Fault frequencies in multiples of the shaft speed: outer race (bpfo), "
    "inner race (bpfi), ball spin (bsf) and cage (ftf)",
    "rate": "The sampling rate of inputs that declare none, in Hz",
    "reference": "The reference of the channels",
    "reject": "The peak-to-peak limit of a usable window",
    "resample": "The rate to which the inputs were converted, in Hz",
    "rpm": "The nominal shaft speed, in revolutions per minute",
    "sampling_rate": "The sampling rate, in Hz",
    "seed": "The seed of the random number generator",
    "step": "The requested distance between window starts",
    "step_length": "The distance between window starts, in samples",
    "task": "What the model was trained for",
    "threshold": "The anomaly score above which a window is an alarm",
    "tolerance": "The allowed relative error of a fault frequency",
    "version": "The version of fracspan that computed the result",
    "window": "The requested window length",
    "window_length": "The window length, in samples",
}


def _format_setting(value: Any) -> str:
    if isinstance(value, Mapping):
        return format_list([f"{key} = {_format_setting(item)}" for key, item in value.items()])
    if isinstance(value, list | tuple):
        return format_list(list(map(_format_setting, value)), _MAX_LISTED_VALUE_COUNT)
    return f"{value:.7g}" if isinstance(value, float) else str(value)


def _format_band(edges: Sequence[float | None]) -> str:
    low, high = (_format_setting(edge) if edge else None for edge in edges)
    return f"{low} to {high}" if low and high else f"above {low}" if low else f"below {high}"


def summarize_exclusions(exclusions: Sequence[Mapping[str, Any]] | None) -> list[str]:
    """Return a sentence for the page's summary if the results omit any data."""
    if not exclusions:
        return []
    count = format_count(len({item["source"] for item in exclusions}), "input")
    return [f"The results omit all or part of {count}, as listed under “Excluded data”."]


def build_exclusion_section(
    exclusions: Sequence[Mapping[str, Any]] | None, other_blocks: Sequence[Block] = ()
) -> Section:
    """`exclusions` is None if the result does not record them."""
    block: Block = _NOT_RECORDED
    if exclusions:
        sources = [item["source"] for item in exclusions]
        reasons = [item["reason"].removeprefix(f"{item['source']}: ") for item in exclusions]
        counts = [item.get("case_count") or "all" for item in exclusions]
        block = Table.from_columns(
            [
                Column("Input", sources),
                make_count_column("Windows", counts),
                Column("Reason", reasons),
            ]
        )
    elif exclusions is not None:
        block = "No input failed."
    reference = "Any skipped files, skipped channels and rejected windows are listed under “Notes”."
    return Section("Excluded data", [block, *other_blocks, reference])


def build_note_section(notes: Sequence[str] | None) -> Section:
    if notes:
        return Section("Notes", [Table.from_columns([Column("Message during the run", notes)])])
    return Section("Notes", [_NOT_RECORDED if notes is None else "The run gave no messages."])


def build_settings_section(settings: Mapping[str, Any]) -> Section:
    meanings = defaultdict(str, _SETTING_MEANINGS)
    bands = {
        name: _format_band(edges) if any(edges) else None
        for name in ("bandpass", "model_bandpass")
        if isinstance(edges := settings.get(name), list | tuple)
    }
    rows = [
        (name, text, meanings[name])
        for name, value in {**settings, **bands}.items()
        if value is not None and (text := _format_setting(value))
    ]
    titles = "Setting", "Value", "Meaning"
    return Section("Settings", [Table.from_rows(titles, rows) if rows else _NOT_RECORDED])


def build_job_sections(table: Any, other_exclusions: Sequence[Block] = ()) -> list[Section]:
    """Return the common sections from the `attrs` of a job's table."""
    attrs = table.attrs
    names = "model", "orders", "rpm", "tolerance", "exclude", "version"
    return [
        build_exclusion_section(attrs.get("exclusions"), other_exclusions),
        build_note_section(attrs.get("notes")),
        build_settings_section(
            attrs.get("settings", {}) | {name: attrs[name] for name in names if name in attrs}
        ),
    ]
