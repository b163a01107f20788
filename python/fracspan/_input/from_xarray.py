"""xarray's DataArray: its time and channel dimensions, and results that keep the others."""

import re
from collections.abc import Hashable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from fracspan._data.arrays import get_time_dimension, to_numeric_array
from fracspan._data.recording import Recording
from fracspan._input.from_numpy import open_array
from fracspan._input.options import ReadOptions
from fracspan._input.recordings import build_recording
from fracspan._input.source import Source
from fracspan._utils.formatting import deduplicate_names
from fracspan._utils.validation import validate_frequency, validate_optional

_CHANNEL_DIMENSION_PATTERN = r"(?i)(ch|chan|channel|ch_name|sensor|electrode|variable)s?"
_RATE_ATTRIBUTES = ("rate", "sfreq", "fs", "sampling_rate", "sample_rate")


def find_channel_dimension(x: Any) -> Hashable | None:
    """Return the dimension whose name denotes channels."""
    matches = (name for name in x.dims if re.fullmatch(_CHANNEL_DIMENSION_PATTERN, str(name)))
    return next(matches, None)


def move_time_last(x: Any, axis: int | None = None, *, channels: bool = False) -> Any:
    """Transpose `x` so that time is last and, with `channels`, the channels precede it."""
    time = get_time_dimension(x) if axis is None else x.dims[axis]
    channel = find_channel_dimension(x) if channels else None
    return x.transpose(..., *([] if channel in (None, time) else [channel]), time)


def wrap_in_data_array(result: Any, x: Any, reduced_count: int, axes: Sequence[str]) -> Any:
    """Return `result` with the coordinates of `x`, whose last `reduced_count` became `axes`."""
    batch_dimensions, time = x.dims[: x.ndim - reduced_count], x.dims[-1]
    names = [time if name == "time" else name for name in axes]
    dimensions = [
        *batch_dimensions,
        *(f"{name}_" if name in batch_dimensions else name for name in names),
    ]
    remaining = {*batch_dimensions, *([time] if "time" in axes else [])}
    coordinates = {
        name: values
        for name, values in x.coords.items()
        if remaining.issuperset(values.dims) and (name not in dimensions or name in x.dims)
    }
    return type(x)(result, coords=coordinates, dims=dimensions)


def _read_time_coordinate(time: Any, options: ReadOptions) -> Recording:
    """Read `time` as a table's time column. The single channel is NaN where time jumps."""
    from fracspan._input.from_dataframe import open_data_frame  # Slow to import.

    unit = time.attrs.get("units") if time.dtype.kind in "iuf" else None
    frame = time.to_index().to_frame(index=False, name=f"time ({unit})" if unit else "time")
    read_options = ReadOptions(channels=("present",), time=options.time)
    source = open_data_frame(frame.assign(present=1.0), read_options)[0]
    return build_recording("", source, read_options)


def open_data_array(x: Any, options: ReadOptions) -> list[Source]:
    """Return one source, or one for each entry of a leading case dimension."""
    x = move_time_last(x, channels=True)
    coordinates = [x[name] if name in x.coords else None for name in x.dims]
    *_, cases, channels, time = (None, None, *coordinates)
    samples = to_numeric_array(x.values)
    timing: dict[str, Any] = {}
    if time is not None and len(time) > 1:
        timeline = _read_time_coordinate(time, options)
        timing = {"implied_rate": timeline.rate, "start_time": timeline.start_time}
        if not (is_present := ~np.isnan(timeline.read()[0])).all():
            present_samples = samples
            samples = np.full((*x.shape[:-1], len(is_present)), np.nan)
            samples[..., is_present] = present_samples
    names = None if channels is None else [str(name) for name in channels.values]
    units = x.coords["units"].values.tolist() if "units" in x.coords else x.attrs.get("units")
    rate = next((x.attrs[key] for key in _RATE_ATTRIBUTES if key in x.attrs), None)
    sources = open_array(samples, validate_optional(validate_frequency, "rate", rate), names, units)
    ids = [None] * len(sources) if cases is None else deduplicate_names(map(str, cases.values))
    return [replace(source, id=id, **timing) for source, id in zip(sources, ids, strict=True)]
