"""The only dispatch on the type of an input: to arrays, to recordings, or to a batch.

The adapters are imported on first use, so that a call on a plain array starts quickly.
"""

import re
from pathlib import Path
from typing import Any

import numpy as np

from fracspan._data.arrays import (
    get_column_labels,
    get_time_axis,
    is_data_array,
    is_data_frame,
    is_mne_object,
    to_numeric_array,
)
from fracspan._data.batch import Batch, Cases, stack_cases
from fracspan._data.recording import Recording
from fracspan._data.schema import ChannelMatching, ChannelSchema, is_same_rate, match_schemas
from fracspan._data.windows import read_case
from fracspan._input.from_numpy import open_array
from fracspan._input.options import ReadOptions
from fracspan._input.recordings import apply_read_options, build_recording
from fracspan._input.source import Source
from fracspan._preprocessing.alignment import align_recording
from fracspan._utils.errors import FracspanError, ReadError, UsageError
from fracspan._utils.reporter import Reporter
from fracspan._utils.typing import NumericArray
from fracspan._utils.validation import validate_frequency, validate_int, validate_optional
from fracspan._utils.warnings import warn_at_call_site

_MIN_PLAUSIBLE_LENGTH = 8


def has_metadata(x: Any) -> bool:
    """Return whether `x` is a recording, or an MNE, xarray or data frame object."""
    if type(x) is np.ndarray:
        return False
    return isinstance(x, Recording) or is_mne_object(x) or is_data_array(x) or is_data_frame(x)


def _has_nested_dtype(x: Any) -> bool:
    if isinstance(x, np.ndarray):
        return bool(x.dtype == object)
    type_name = str(getattr(x, "dtype", getattr(x, "type", "")))
    return bool(re.match("(?i)object|(large_)?list", type_name))


def is_series_list(x: Any) -> bool:
    """Return whether `x` is a collection of separate series, which may differ in length."""
    if not isinstance(x, list | tuple):
        if getattr(x, "ndim", 1) != 1 or not _has_nested_dtype(x):
            return False
        x = np.asarray(x)
    if len(x) == 0:
        return False
    first = x[0]
    if hasattr(first, "__len__") and not isinstance(first, str | bytes | dict):
        return getattr(first, "ndim", 1) > 0
    return isinstance(first, Recording) or is_mne_object(first)


def contains_recordings(X: Any) -> bool:
    """Return whether an estimator's `X` has metadata. One data frame without ids is plain cases."""
    if isinstance(X, list | tuple) or (isinstance(X, np.ndarray) and X.dtype == object):
        return any(map(has_metadata, X))
    if is_data_frame(X):
        from fracspan._input.from_dataframe import has_id_column

        return has_id_column(X)
    return isinstance(X, Batch) or has_metadata(X)


def get_object_name(x: Any) -> str:
    """Return the name or file name that `x` declares, or an empty string."""
    if is_mne_object(x):
        return next((Path(path).as_posix() for path in getattr(x, "filenames", ()) if path), "")
    return str(x.name or "") if isinstance(x, Recording) or is_data_array(x) else ""


def _open_sources(x: Any, options: ReadOptions) -> list[Source]:
    if is_mne_object(x):
        from fracspan._input.from_mne import open_mne_object

        return open_mne_object(x)
    if is_data_array(x):
        from fracspan._input.from_xarray import open_data_array

        return open_data_array(x, options)
    if hasattr(x, "to_frame") and not is_data_frame(x) and not is_series_list(x):
        x = x.to_frame()  # A column, whose index may hold times.
    if is_data_frame(x):
        from fracspan._input.from_dataframe import open_data_frame

        return open_data_frame(x, options)
    return open_array(to_array(x))


def to_recordings(x: Any, options: ReadOptions, name: str = "") -> list[Recording]:
    """Return the recordings of one object: one for each epoch, id or case."""
    try:
        if isinstance(x, Recording):
            return [apply_read_options(x, options)]
        return [build_recording(name, source, options) for source in _open_sources(x, options)]
    except ReadError:
        raise
    except FracspanError as error:
        raise ReadError(error, path=name or "the recording") from None


def _warn_of_diagnostics(recordings: list[Recording], default_name: str) -> None:
    reporter = Reporter()
    for recording in recordings:
        reporter.warn_for_file(recording.name or default_name, recording.diagnostics)


def _read_samples(x: Any) -> NumericArray:
    """Return the samples of a recording or an MNE object, with a leading axis for epochs."""
    recordings = to_recordings(x, ReadOptions(), "x")
    cases = [read_case(recording) for recording in recordings]
    _warn_of_diagnostics(recordings, "x")
    return cases[0] if isinstance(x, Recording) or recordings[0].case is None else np.stack(cases)


def _get_item_axis(axis: int | None) -> int | None:
    """Convert an axis of a list of series to the same axis within one series."""
    return axis if axis is None or axis < 0 else axis - 1


def to_arrays(x: Any, axis: int | None = None) -> NumericArray | list[NumericArray]:
    """Return an array, or a list of arrays that differ at most in length, with time last."""
    if not is_series_list(x):
        is_recording = isinstance(x, Recording) or is_mne_object(x)
        values = _read_samples(x) if is_recording else to_numeric_array(x)
        time_axis = get_time_axis(x, values.ndim, axis)
        if time_axis == -2 and is_data_frame(x):
            from fracspan._input.tables.column_values import validate_signal_columns

            validate_signal_columns(get_column_labels(x), values)
        return values if time_axis == -1 else np.moveaxis(values, time_axis, -1)

    items = x if isinstance(x, list | tuple) else np.asarray(x)
    if axis is not None and validate_int("axis", axis) == 0:
        return np.moveaxis(to_array(items), 0, -1)
    item_axis = _get_item_axis(axis)
    arrays = [
        item
        if type(item) is np.ndarray and item_axis is None and item.dtype.kind == "f" and item.ndim
        else to_array(item, item_axis)
        for item in items
    ]
    leading_shape = arrays[0].shape[:-1]
    for index, array in enumerate(arrays):
        if array.shape[:-1] != leading_shape:
            raise ValueError(
                "the cases in x may differ in length only, but case 0 has shape "
                f"{arrays[0].shape} and case {index} has shape {array.shape}"
            )
    return arrays


def to_array(x: Any, axis: int | None = None) -> NumericArray:
    """Return one rectangular array with time on its last axis."""
    arrays = to_arrays(x, axis)
    if isinstance(arrays, np.ndarray):
        return arrays
    if len(lengths := sorted({array.shape[-1] for array in arrays})) > 1:
        raise ValueError(
            f"the series in x must have one length here, not {lengths[0]} to {lengths[-1]} samples"
        )
    return np.stack(arrays)


def restore_time_axis(result: Any, x: Any, axis: int | None) -> Any:
    """Move the last axis of a per-sample `result` to where `x` has its time axis."""
    if isinstance(result, list):
        pairs = zip(result, x, strict=True)
        return [restore_time_axis(*pair, _get_item_axis(axis)) for pair in pairs]
    time_axis = get_time_axis(x, result.ndim, axis)
    return result if time_axis == -1 else np.moveaxis(result, -1, time_axis)


def resolve_rate(x: Any, rate: float | None = None) -> float | None:
    """Return the rate that `x` or its items declare, or else `rate`. A conflict is an error."""
    rate = validate_optional(validate_frequency, "`rate=`", rate)
    items = filter(has_metadata, x if isinstance(x, list | tuple) else [x])
    recordings = (to_recordings(item, ReadOptions(rate=rate))[0] for item in items)
    rates = sorted({recording.rate for recording in recordings if recording.rate})
    if rates and not is_same_rate(rates[0], rates[-1]):
        message = f"x has rates from {rates[0]:g} to {rates[-1]:g} Hz: use `extract`"
        raise UsageError(message, "mixed-rates")
    if rates and rate and not is_same_rate(rates[0], rate):
        message = f"`rate={rate:g}` conflicts with the sampling rate of x, which is {rates[0]:g} Hz"
        raise UsageError(message, "conflicting-rate")
    return rates[0] if rates else rate


def list_units(x: Any) -> set[str | None]:
    """Return the units of the channels of `x` or its items. None stands for an undeclared one."""
    units: set[str | None] = set()
    for item in x if isinstance(x, list | tuple) and is_series_list(x) else [x]:
        units.update(to_recordings(item, ReadOptions())[0].units if has_metadata(item) else [None])
    return units


def _list_recordings(X: Any) -> list[Recording]:
    if isinstance(X, list | tuple | np.ndarray):
        return [
            recording
            for index, item in enumerate(X)
            for recording in to_recordings(item, ReadOptions(), f"case {index}")
        ]
    if is_data_array(X) and X.ndim == 2:
        from fracspan._input.from_xarray import find_channel_dimension, move_time_last

        if find_channel_dimension(X) is None:
            X = move_time_last(X).expand_dims("channel", axis=1)
    return to_recordings(X, ReadOptions(), "X")


def _read_recording_batch(
    X: Any, schema: ChannelSchema | None, match_channels: ChannelMatching
) -> Batch:
    recordings = _list_recordings(X)
    if not recordings:
        raise ValueError("X holds no recording")
    names = [recording.name or f"case {index}" for index, recording in enumerate(recordings)]
    mappings = match_schemas(
        [recording.schema for recording in recordings], names, schema, match_channels
    )
    cases = list(map(read_case, map(align_recording, recordings, mappings, strict=True)))
    _warn_of_diagnostics(recordings, "X")
    return Batch.from_cases(stack_cases(cases), mappings[0].target)


def _to_cases(X: Any) -> Cases:
    cases = to_numeric_array(X, "X") if is_data_frame(X) else to_arrays(X)
    if isinstance(cases, list):
        if cases[0].ndim > 2:
            raise ValueError(
                f"each case must have shape (time,) or (channels, time), not {cases[0].shape}"
            )
        return cases if cases[0].ndim == 2 else [case[None] for case in cases]
    if cases.ndim > 3:
        raise ValueError(
            f"X must have shape (cases, time) or (cases, channels, time), not {cases.shape}"
        )
    return cases if cases.ndim == 3 else np.atleast_2d(cases)[:, None]


def _validate_orientation(cases: Cases) -> None:
    """Detect (cases, time, channels), which is the axis order of deep-learning libraries."""
    if not len(cases):
        return
    channel_count = len(cases[0])
    length = max(case.shape[1] for case in cases) if isinstance(cases, list) else cases.shape[2]
    message = (
        f"X has {channel_count} channels of {length} samples. Time must be the last axis: "
        "if X is (cases, time, channels), pass X.transpose(0, 2, 1)"
    )
    if length < _MIN_PLAUSIBLE_LENGTH < channel_count:
        raise ValueError(message)
    if channel_count > 10 * max(length, 1):
        warn_at_call_site(message, UserWarning)


def to_batch(
    X: Any, schema: ChannelSchema | None = None, match_channels: ChannelMatching = "name"
) -> Batch:
    """Return the cases of `X`. With a fitted `schema`, they are matched and converted to it."""
    if isinstance(X, Batch):
        return X
    if contains_recordings(X):
        batch = _read_recording_batch(X, schema, match_channels)
        _validate_orientation(batch.cases)
        return batch
    if isinstance(X, list | tuple) and not X:
        schema = schema or ChannelSchema.from_channel_count(1)
        return Batch.from_cases(np.empty((0, len(schema), 0)), schema)
    cases = _to_cases(X)
    _validate_orientation(cases)
    channel_count = len(cases[0]) if isinstance(cases, list) else cases.shape[1]
    if channel_count == 0 or (schema is not None and channel_count != len(schema)):
        expected = "at least 1" if schema is None else len(schema)
        hint = ": each row is a case, so put one recording in a list" if channel_count == 1 else ""
        raise ValueError(f"X has {channel_count} channels, but {expected} are expected{hint}")
    return Batch.from_cases(cases, schema or ChannelSchema.from_channel_count(channel_count))
