"""Applies the rules for the columns of a table to the channels of arrays."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from fracspan._data.chunks import CHUNK_VALUE_COUNT
from fracspan._input.options import ReadOptions
from fracspan._input.source import Source
from fracspan._input.tables.column_roles import infer_column_roles
from fracspan._input.tables.column_values import infer_roles
from fracspan._input.tables.reader import TableRecordingReader
from fracspan._input.tables.table import HEAD_ROW_COUNT, ColumnKind, InputColumn, Role
from fracspan._input.tables.typed import build_typed_table
from fracspan._utils.typing import Float64Array


def _read_as_table(
    source: Source, columns: Sequence[InputColumn], head: Float64Array, options: ReadOptions
) -> Source:
    """Derive the rate, gaps and annotations from the time and marker channels."""
    length = source.channels[0].length or 0

    def iter_batches(indices: Sequence[int]) -> Iterator[list[Any]]:
        return map(list, source.read(indices, 0, length))

    table = build_typed_table(columns, iter_batches, head.__getitem__, length)
    table = replace(table, row_noun="sample", read_slices=source.read, infers_seconds=False)
    if all(channel.exclusion_reason != Role.TIME for channel in source.channels):
        table = replace(table, rate=source.channels[0].rate)  # Markers need it for their onsets.
    result = TableRecordingReader(table, infer_column_roles(table, options), options).build_source()
    channels = [
        replace(
            column,
            name=channel.name,
            rate=channel.rate,
            variable=channel.variable,
            unit=channel.unit,
        )
        for channel, column in zip(source.channels, result.channels, strict=True)
    ]
    rate_source = source.rate_source if channels[0].rate else result.rate_source
    return replace(result, channels=channels, rate_source=rate_source)


def apply_column_roles(
    source: Source, columns: Sequence[InputColumn], options: ReadOptions
) -> Source:
    """Exclude the time, index and marker channels of `source`, which `columns` describes."""
    lengths = {channel.length or 0 for channel in source.channels}
    head_length = min(*lengths, HEAD_ROW_COUNT, max(64, CHUNK_VALUE_COUNT // len(columns)))
    head = np.hstack(list(source.read(range(len(columns)), 0, head_length)))
    known_roles = [Role.TIME if column.kind == ColumnKind.SECONDS else None for column in columns]
    roles = infer_roles(columns, known_roles, head)
    channels = [
        replace(channel, exclusion_reason=role, is_excluded_signal=role == Role.RPM)
        for channel, role in zip(source.channels, roles, strict=True)
    ]
    source = replace(source, channels=channels)
    has_timing_role = {Role.TIME, Role.ANNOTATIONS} & set(roles)
    if len(lengths) == 1 and (options.time or has_timing_role):
        return _read_as_table(source, columns, head, options)
    return source
