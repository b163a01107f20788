"""The .ts format of the UEA and UCR archives: ``@`` settings, then one case per line."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from fracspan._input.from_numpy import open_labelled_case
from fracspan._input.options import ReadOptions
from fracspan._input.source import Source
from fracspan._utils.errors import FormatError
from fracspan._utils.typing import Float64Array
from fracspan.io._readers.text.blocks import TextFile
from fracspan.io._readers.text.cells import parse_numbers, strip_cell

_MAX_PADDING_RATIO = 1000


def _parse_settings(lines: Iterator[tuple[int, str]]) -> dict[str, list[str]]:
    settings: dict[str, list[str]] = {}
    for line_number, line in lines:
        key, *values = line.split()
        if not key.startswith("@"):
            message = f"line {line_number} is neither a setting nor a comment, and precedes @data"
            raise FormatError(message, "invalid-header")
        if key.lower() == "@data":
            return settings
        settings[key[1:].lower()] = values
    raise FormatError("has no @data line", "invalid-header")


def _parse_case(fields: list[str], line_number: int) -> Float64Array:
    channels = [parse_numbers(field.split(","), ".", line_number) for field in fields]
    length = max(map(len, channels))
    if len(channels) * length > _MAX_PADDING_RATIO * sum(map(len, channels)):
        message = f"line {line_number} has channels that differ too much in length"
        raise FormatError(message, "mixed-lengths")
    values = np.full((len(channels), length), np.nan)
    for row, channel in zip(values, channels, strict=True):
        row[: len(channel)] = channel
    return values


def _resolve_label(label: str, classes: list[str], line_number: int) -> str:
    """Return the declared class that equals `label` in any letter case."""
    if not classes or label in classes:
        return label
    for name in classes:
        if name.casefold() == label.casefold():
            return name
    message = t"line {line_number} ends in {label[:20]!r}, which @classLabel does not list"
    raise FormatError(message, "unknown-label")


def open_ts(path: Path, options: ReadOptions) -> list[Source]:
    """Open a .ts file, which is loaded into memory."""
    numbered = enumerate(map(strip_cell, list(TextFile(path, options.encoding).iter_lines())), 1)
    lines = ((n, line) for n, line in numbered if line and not line.startswith(("#", "%", "```")))
    settings = _parse_settings(lines)

    def get_setting(key: str) -> str:
        return "".join(settings.get(key, [])[:1]).lower()

    if get_setting("timestamps") == "true":
        message = "has timestamps on its values; only evenly spaced series are read"
        raise FormatError(message, "unsupported-feature")
    has_labels = "true" in (get_setting("classlabel"), get_setting("targetlabel"))
    classes = settings.get("classlabel", [])[1:]
    channel_count = get_setting("dimensions") or get_setting("dimension")
    channel_count = channel_count or ("1" if get_setting("univariate") == "true" else "")
    length = get_setting("serieslength") if get_setting("equallength") != "false" else ""

    cases: list[Source] = []
    for line_number, line in lines:
        # aeon ends a line without a label in a colon.
        fields = (line if has_labels else line.removesuffix(":")).split(":")
        label = fields.pop().strip() if has_labels else None
        if not fields or label == "":
            message = f"line {line_number} has no label: the file may be truncated"
            raise FormatError(message, "missing-label")
        label = label and _resolve_label(label, classes, line_number)
        channel_count = channel_count or str(len(fields))
        if str(len(fields)) != channel_count:
            raise FormatError(
                t"line {line_number} has {len(fields)} channels, not {channel_count}",
                "channel-count-mismatch",
            )
        values = _parse_case(fields, line_number)
        if length and str(values.shape[1]) != length:
            raise FormatError(
                t"line {line_number} has {values.shape[1]} samples, not {length}", "mixed-lengths"
            )
        cases.append(open_labelled_case(values, len(cases), label))
    if not cases:
        raise FormatError("has no cases below @data", "no-samples")
    return cases
