"""Finds the recording, or the set of cases, among the named arrays of a file."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby

import numpy as np

from fracspan._input.options import ReadOptions
from fracspan._input.segments import clear_boundary_durations, find_boundaries
from fracspan._input.source import Channel, Source, make_slice_reader
from fracspan._input.tables.column_names import get_role_by_name
from fracspan._input.tables.table import InputColumn
from fracspan._utils.diagnostics import Diagnostic
from fracspan._utils.errors import FormatError
from fracspan._utils.formatting import format_count, format_list
from fracspan._utils.typing import Float64Array
from fracspan.io._readers.arrays.cases import find_labelled_axis, is_series_cell_array, open_cases
from fracspan.io._readers.arrays.layout import infer_layout
from fracspan.io._readers.arrays.metadata import ArrayMetadata
from fracspan.io._readers.arrays.roles import apply_column_roles
from fracspan.io._readers.arrays.variable import MatrixView, Variable, view_matrix

# Settings and event lists are stored beside signals, and are far shorter.
_MIN_RELATIVE_LENGTH = 0.01
# An excluded numeric array of this size may be a signal, so it gives a warning.
_MIN_SIGNAL_SIZE = 32
# More columns than this may be the samples of series in rows, so transposing them gives a warning.
_MAX_PLAUSIBLE_COLUMN_COUNT = 64
_LARGE_FILE_SIZE = 100e6


def _view_signals(
    signals: Sequence[Variable], metadata: ArrayMetadata, layout: str | None
) -> tuple[list[MatrixView], list[Diagnostic]]:
    """Orient each matrix by `layout`, its channel names, a time vector, or its shape."""
    time_lengths = {
        signal.size
        for signal in signals
        if len(signal.long_axes) == 1 and re.fullmatch(r"t|time\w*", signal.base_name, re.I)
    }
    views, diagnostics = [], []
    for signal in signals:
        signal_layout = layout if layout in ("rows", "columns") else None
        if len(signal.long_axes) == 2 and not signal_layout:
            row_count, column_count = (signal.shape[axis] for axis in signal.long_axes)
            signal_layout = metadata.find_layout(signal, row_count, column_count)
            if not signal_layout and (row_count in time_lengths) != (column_count in time_lengths):
                signal_layout = "rows" if column_count in time_lengths else "columns"
            if not signal_layout:
                signal_layout = infer_layout(signal.name, row_count, column_count)
                if signal_layout == "columns" and column_count > _MAX_PLAUSIBLE_COLUMN_COUNT:
                    message = (
                        t"read the {column_count:,} columns of {signal.name or 'the array'} as "
                        t"channels; set `layout='rows'` if each row is a series"
                    )
                    diagnostics.append(Diagnostic("transposed-matrix", message))
        views.append(view_matrix(signal, signal.long_axes, signal_layout or "rows"))
    return views, diagnostics


def _open_recording(
    signals: Sequence[Variable], metadata: ArrayMetadata, options: ReadOptions
) -> Source:
    views, diagnostics = _view_signals(signals, metadata, options.layout)
    locations = [(view, row) for view in views for row in range(view.channel_count)]

    def read_slice(indices: Sequence[int], start: int, stop: int) -> Float64Array:
        runs = groupby((locations[index] for index in indices), key=lambda location: location[0])
        blocks = [view.read_slice([row for _, row in run], start, stop) for view, run in runs]
        return blocks[0] if len(blocks) == 1 else np.vstack(blocks)

    channels, columns = [], []
    for view in views:
        variable, count, rate = view.variable, view.channel_count, metadata.get_rate(view.variable)
        names = metadata.get_channel_names(variable, count) if count > 1 else None
        for row, unit in enumerate(metadata.get_units(variable, count)):
            if names:
                name = column_name = names[row]
            elif count == 1:
                name, column_name = variable.name, variable.base_name
            else:
                name, column_name = variable.name and f"{variable.name}_{row + 1}", ""
            channels.append(Channel(name, None, rate, view.length, variable.name or None, unit))
            columns.append(variable.column or InputColumn(column_name, unit=unit))

    read = make_slice_reader(read_slice, len(locations))
    source = Source(channels, read, True, rate_source="a variable", may_have_fill_values=True)
    if len(columns) > 1 or columns[0].name or options.time:  # A sole unnamed series is a signal.
        source = apply_column_roles(source, columns, options)
    events = clear_boundary_durations(metadata.get_events(signals[0]))
    start_time = source.start_time or metadata.get_start_time(signals[0])
    if not (events or start_time or diagnostics):
        return source
    return replace(
        source,
        start_time=start_time,
        annotations=[*source.annotations, *events],
        boundaries=[*source.boundaries, *find_boundaries(events, channels[0].rate or 1)],
        diagnostics=(*source.diagnostics, *diagnostics),
    )


def _count_values(variable: Variable) -> int:
    if variable.dtype.kind == "O":
        return sum(np.size(cell) for cell in variable.read_values())
    return variable.size


def _describe_variable(variable: Variable) -> str:
    description = variable.unreadable_type or f"{variable.dtype.name} of shape {variable.shape}"
    return f"{variable.name} ({description})" if variable.name else description


def _iter_exclusions(variables: Sequence[Variable], may_be_signals: bool) -> Iterator[Diagnostic]:
    signals = [
        variable
        for variable in variables
        if may_be_signals and not get_role_by_name(variable.base_name)
        if variable.unreadable_type
        or (variable.dtype.kind in "iufc" and variable.size >= _MIN_SIGNAL_SIZE)
        or (is_series_cell_array(variable) and _count_values(variable) >= _MIN_SIGNAL_SIZE)
    ]
    if signals:
        message = t"excluded {format_list(list(map(_describe_variable, signals)))}"
        yield Diagnostic("excluded-signal", message + t"; save a signal in its own file to read it")
    if names := [variable.name for variable in variables if variable not in signals]:
        yield Diagnostic(
            "excluded-metadata", t"excluded {format_list(names)} (not a signal)", "info"
        )


def open_variables(
    variables: Sequence[Variable], options: ReadOptions, *, is_in_memory: bool
) -> list[Source]:
    """Return one recording whose channels are the vectors and matrices, or a set of cases."""
    metadata = ArrayMetadata(variables, options)
    variables = [variable for variable in variables if not variable.is_attribute]
    arrays = [v for v in variables if (v.is_real and v.size > 1) or is_series_cell_array(v)]
    eeglab_arrays = list(filter(metadata.is_eeglab_data, arrays))
    if not (arrays := eeglab_arrays or arrays):
        contents = format_list(list(map(_describe_variable, variables))) or "no variables"
        message = t"contains no series of real numbers, only {contents}"
        if any(variable.unreadable_type for variable in variables):
            message += t": save the samples in the file as plain arrays"
        raise FormatError(message, "no-signal")
    # A set may keep a cell of times beside each cell of samples, as FieldTrip does.
    largest = max(arrays, key=lambda v: (get_role_by_name(v.base_name) is None, _count_values(v)))
    is_stack = len(largest.shape) > 2 and len(largest.long_axes) > 1
    if is_stack and len(names := [array.name for array in arrays if len(array.shape) > 2]) > 1:
        count = format_count(len(names), "set")
        message = t"contains {count} of cases ({format_list(names)}): save each in its own file"
        raise FormatError(message, "multiple-case-sets")
    if (
        is_stack
        or not largest.is_real
        or find_labelled_axis(largest, metadata, options.layout) is not None
    ):
        signals, sources = [largest], open_cases(largest, metadata, options.layout)
    else:
        min_length = max(largest.shape) * _MIN_RELATIVE_LENGTH
        signals = [
            a for a in arrays if a.is_real and len(a.long_axes) <= 2 and max(a.shape) >= min_length
        ]
        sources = [_open_recording(signals, metadata, options)]

    used_variables = {*signals, *metadata.used_variables}
    unused_variables = [variable for variable in variables if variable not in used_variables]
    may_be_signals = not eeglab_arrays and options.channels is None
    diagnostics = list(_iter_exclusions(unused_variables, may_be_signals))
    if is_in_memory and sum(v.size * v.dtype.itemsize for v in variables) > _LARGE_FILE_SIZE:
        note = "this format is loaded whole; .npy and MATLAB 7.3 files are read in chunks"
        diagnostics.append(Diagnostic("loaded-whole", note, "info"))
    fields = metadata.get_fields()
    return [
        replace(
            source,
            # Shards of a seekable source would each load the file again.
            seekable=source.seekable and not is_in_memory,
            is_in_memory=is_in_memory,
            metadata=fields,
            diagnostics=(*source.diagnostics, *diagnostics),
        )
        for source in sources
    ]
