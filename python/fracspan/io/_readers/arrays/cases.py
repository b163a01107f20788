"""Sets of cases: a three-dimensional array, a cell for each case, or a labelled matrix."""

from dataclasses import replace

import numpy as np

from fracspan._input.source import Channel, Source, make_slice_reader
from fracspan._utils.diagnostics import Diagnostic
from fracspan._utils.errors import FormatError
from fracspan._utils.formatting import format_count
from fracspan.io._readers.arrays.layout import infer_layout
from fracspan.io._readers.arrays.metadata import ArrayMetadata
from fracspan.io._readers.arrays.variable import MatrixView, Variable, view_matrix

_MIN_CELL_SIZE = 4


def is_series_cell_array(variable: Variable) -> bool:
    """Return whether a variable is a cell array with a series or a matrix in each cell."""
    if variable.dtype.kind != "O" or not variable.size or variable.parent_name.endswith("chanlocs"):
        return False
    return all(
        isinstance(cell, np.ndarray)
        and cell.dtype.kind in "iuf"
        and cell.size >= _MIN_CELL_SIZE
        and cell.ndim < 3
        for cell in variable.read_values()
    )


def _split_cases(variable: Variable, case_axis: int, layout: str) -> list[MatrixView]:
    other_axes = [axis for axis in range(len(variable.shape)) if axis != case_axis]
    view = view_matrix(variable, other_axes, layout)
    indices = range(variable.shape[case_axis])
    return [replace(view, case_index=index, case_axis=case_axis) for index in indices]


def _split_stack(stack: Variable, metadata: ArrayMetadata, layout: str | None) -> list[MatrixView]:
    if len(stack.shape) != 3:
        message = f"its array has the shape {stack.shape}, not (cases, channels, time)"
        raise FormatError(message, "unsupported-shape")
    if metadata.is_eeglab_data(stack):
        return _split_cases(stack, 2, "rows")
    if layout in ("rows", "columns"):
        return _split_cases(stack, 0, layout)
    first_size, middle_size, last_size = stack.shape
    # MATLAB users put trials last, which the number of labels shows.
    is_last_labelled = middle_size > first_size and metadata.get_labels(stack, last_size)
    if is_last_labelled and not metadata.get_labels(stack, first_size):
        return _split_cases(stack, 2, "rows")
    if middle_size >= last_size > 1:
        raise FormatError(
            f"its array has the shape {stack.shape}: use `layout='columns'` if that is "
            "(cases, time, channels), or `layout='rows'` if it is (cases, channels, time)",
            "ambiguous-layout",
        )
    return _split_cases(stack, 0, "rows" if last_size > middle_size else "columns")


def _split_cells(cells: Variable, metadata: ArrayMetadata, layout: str | None) -> list[MatrixView]:
    cases = [Variable.from_array(cells.name, cell) for cell in cells.read_values()]
    shapes = [case.shape for case in cases if len(case.long_axes) == 2]
    if layout not in ("rows", "columns") and shapes:
        row_counts, column_counts = map(set, zip(*shapes, strict=True))
        if (len(row_counts) == 1) != (len(column_counts) == 1):  # Only the length can vary.
            layout = "rows" if len(row_counts) == 1 else "columns"
        else:
            layout = metadata.find_layout(cells, *shapes[0]) or infer_layout(cells.name, *shapes[0])
    views = [view_matrix(case, case.long_axes, layout or "rows") for case in cases]
    if len({view.channel_count for view in views}) > 1:
        message = t"the cells of {cells.name} differ in channel count: check `layout=`"
        raise FormatError(message, "mixed-channel-counts")
    return views


def find_labelled_axis(matrix: Variable, metadata: ArrayMetadata, layout: str | None) -> int | None:
    """Return the axis of a matrix along which each series has a class label."""
    for axis in (0, 1) if len(matrix.shape) == len(matrix.long_axes) == 2 else ():
        # Distinct labels are channel names, and those along the longer axis label samples.
        is_shorter_axis = matrix.shape[axis] < matrix.shape[1 - axis]
        is_candidate = layout == "labelled" or (not layout and is_shorter_axis)
        if is_candidate and (labels := metadata.get_labels(matrix, matrix.shape[axis])):
            return axis if layout or len(set(labels)) < len(labels) else None
    return None


def open_cases(variable: Variable, metadata: ArrayMetadata, layout: str | None) -> list[Source]:
    """Return a source for each case, labelled by a vector such as ``y`` or ``labels``."""
    if variable.dtype.kind == "O":
        views = _split_cells(variable, metadata, layout)
    elif (axis := find_labelled_axis(variable, metadata, layout)) is not None:
        views = _split_cases(variable, axis, "rows")
    else:
        views = _split_stack(variable, metadata, layout)
    channel_count, rate = views[0].channel_count, metadata.get_rate(variable)
    labels = metadata.get_labels(variable, len(views))
    has_one_label_per_channel = labels is not None and len(labels) == channel_count
    names = (
        None if has_one_label_per_channel else metadata.get_channel_names(variable, channel_count)
    )
    units = metadata.get_units(variable, channel_count)
    columns = list(zip(names or [""] * channel_count, units, strict=True))
    shape = f"{format_count(len(views), 'case')} of {format_count(channel_count, 'channel')}"
    note = Diagnostic("array-layout", t"read {variable.name or 'the array'} as {shape}", "info")
    return [
        Source(
            [Channel(name, rate=rate, length=view.length, unit=unit) for name, unit in columns],
            make_slice_reader(view.read_slice, channel_count),
            case=index,
            label=labels[index] if labels else None,
            diagnostics=(note,),
            rate_source="a variable",
            may_have_fill_values=True,
        )
        for index, view in enumerate(views)
    ]
