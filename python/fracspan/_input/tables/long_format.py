"""Tables in long format, where a column names the channel of each row."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from fracspan._data.annotations import Annotation
from fracspan._data.chunks import CHUNK_VALUE_COUNT, zip_channel_streams
from fracspan._data.gaps import validate_gap_size
from fracspan._data.units import split_unit_from_name
from fracspan._input.options import ReadOptions
from fracspan._input.source import Channel, Source
from fracspan._input.tables.column_names import get_role_by_name, normalize_name
from fracspan._input.tables.column_roles import ColumnRoles, infer_column_roles
from fracspan._input.tables.column_values import is_cyclic, is_id
from fracspan._input.tables.reader import TableRecordingReader
from fracspan._input.tables.table import ColumnKind, InputTable, Role
from fracspan._utils.diagnostics import Diagnostic, Severity
from fracspan._utils.errors import FormatError
from fracspan._utils.formatting import format_list
from fracspan._utils.typing import Float64Array

_CHANNEL_COLUMN_NAME = re.compile(
    r"(channel|chan|ch|variable|var|electrode|lead|axis)( (name|id|no|nr|number))?"
    r"|(?P<text_only>"
    r"(sensor|signal|kind|metric|parameter|tag|feature|quantity|measurement|dimension)( name)?)"
)


def _has_repeated_times(table: InputTable) -> bool:
    reasons = infer_column_roles(table, ReadOptions()).exclusion_reasons
    heads = [table.read_column_head(i) for i, reason in enumerate(reasons) if reason == Role.TIME]
    return bool(heads) and all((head[1:] == head[:-1]).mean() > 0.4 for head in heads)


def find_channel_column(table: InputTable, id_columns: Sequence[int]) -> int | None:
    """Find a column that names each row's channel, by its name or by its cyclic values."""
    for index in table.find_columns(ColumnKind.NUMBER, ColumnKind.TEXT):
        column = table.columns[index]
        if index in id_columns or column.role or get_role_by_name(column.name):
            continue
        match = _CHANNEL_COLUMN_NAME.fullmatch(normalize_name(column.name))
        if column.kind == ColumnKind.TEXT:
            head = table.read_column_head(index)
            cells = head[head != ""]
            is_categorical = len(set(cells)) <= len(cells) / 2 and len(cells) > 0.9 * len(head)
            if is_categorical and (match or (is_cyclic(cells) and _has_repeated_times(table))):
                return index
            continue
        may_be_numbered = match and not match["text_only"] and not re.search(r"\d", column.name)
        # Channel numbers must pass the test for ids whose name lacks the word "id".
        if may_be_numbered and is_id("subject", table.read_column_head(index)):
            return index
    return None


def _read_unit(table: InputTable, value_column: int) -> str | None:
    """Return the unit of one channel, from a column of units or else from the value column."""
    for index in table.find_columns(ColumnKind.TEXT):
        if normalize_name(table.columns[index].name) in ("unit", "units"):
            if len(units := sorted(table.read_distinct_strings(index) - {""})) > 1:
                message = t"gives one channel in several units: {format_list(units)}"
                raise FormatError(message, "mixed-units")
            return next(iter(units), None)
    column = table.columns[value_column]
    return column.unit or split_unit_from_name(column.name)[1]


def _compute_delays(
    readers: dict[str, TableRecordingReader], sample_counts: list[int], sibling_count: int
) -> list[int]:
    """Return the samples by which each channel starts after the earliest one."""
    steps = [reader.sampling.step for reader in readers.values() if reader.sampling]
    if len(steps) < len(readers):
        if len(set(sample_counts)) == 1:
            return [0] * len(readers)
        counts = [f"{name}: {count}" for name, count in zip(readers, sample_counts, strict=True)]
        raise FormatError(
            t"its channels differ in row count ({format_list(counts, 4)}), "
            t"and no evenly spaced time aligns them",
            "mixed-lengths",
        )
    first_times = np.array([reader.first_time for reader in readers.values()])
    delays = (first_times - first_times.min()) / steps
    validate_gap_size(
        delays.max(), sum(sample_counts), sibling_count, "its channels start far apart"
    )
    if not all(reader.rate for reader in readers.values()) and max(steps) > 1.01 * min(steps):
        raise FormatError("its channels differ in rate, and its time has no unit", "mixed-rates")
    # Channels that are polled in turn have timestamps within one step.
    return list(map(int, np.floor(delays + 0.05)))


def _iter_gap(length: int) -> Iterator[Float64Array]:
    for offset in range(0, length, CHUNK_VALUE_COUNT):
        yield np.full((1, min(CHUNK_VALUE_COUNT, length - offset)), np.nan)


def build_long_source(
    tables: dict[str, InputTable],
    roles: ColumnRoles,
    options: ReadOptions,
    preferred_rate: float | None,
) -> Source:
    """Combine one table per channel into one recording. Each channel has its own times."""
    readers = {
        name: TableRecordingReader(table, roles, options, preferred_rate)
        for name, table in tables.items()
    }
    sources, (value_column,) = [reader.build_source() for reader in readers.values()], roles.signals
    sample_counts = [
        sum(
            len(block.row_numbers) + int(jumps.lost_counts.sum())
            for block, jumps in reader.iter_blocks_with_gaps([value_column])
        )
        for reader in readers.values()
    ]
    delays = _compute_delays(readers, sample_counts, next(iter(tables.values())).sibling_count)
    rates = [reader.rate for reader in readers.values()]
    ends = [delay + count for delay, count in zip(delays, sample_counts, strict=True)]
    lengths = [max(e for e, r in zip(ends, rates, strict=True) if r == rate) for rate in rates]

    def iter_padded_chunks(index: int) -> Iterator[Float64Array]:
        yield from _iter_gap(delays[index])
        chunks = sources[index].read([value_column], 0, sample_counts[index])
        yield from (chunk for chunk in chunks if chunk.size)
        yield from _iter_gap(lengths[index] - ends[index])

    def read_chunks(indices: Sequence[int], start: int, stop: int | None) -> Iterator[Float64Array]:
        return zip_channel_streams([iter_padded_chunks(index) for index in indices])

    def merge_annotations(field_name: str) -> list[Annotation]:
        annotations = (
            annotation._replace(onset=annotation.onset + delay / (source.implied_rate or np.inf))
            for source, delay in zip(sources, delays, strict=True)
            for annotation in (getattr(source, field_name) or list)()
        )
        return list(dict.fromkeys(annotations))

    has_mixed_rates = len(set(rates)) > 1
    channels = [
        Channel(name, None, rate if has_mixed_rates else None, n, unit=_read_unit(t, value_column))
        for (name, t), rate, n in zip(tables.items(), rates, lengths, strict=True)
    ]
    first_times = [reader.first_time for reader in readers.values()]
    earliest = sources[min(range(len(sources)), key=first_times.__getitem__)]
    excluded = [f"{c.name} ({c.exclusion_reason})" for c in earliest.channels if c.exclusion_reason]
    severity: Severity = "warning" if roles.excluded_signals else "info"
    note = Diagnostic("long-format", t"read in long format, with {format_list(excluded)}", severity)
    return replace(
        earliest,
        channels=channels,
        read=read_chunks,
        seekable=False,
        diagnostics=(*earliest.diagnostics, note),
        find_annotations=partial(merge_annotations, "find_annotations"),
        find_bad_spans=partial(merge_annotations, "find_bad_spans"),
        read_warnings=[warning for source in sources for warning in source.read_warnings][:1],
    )
