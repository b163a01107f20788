"""LabVIEW's TDMS, through npTDMS. Each group is a recording."""

import math
import struct
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fracspan._data.chunks import zip_channel_streams
from fracspan._data.gaps import validate_gap_size
from fracspan._data.units import get_seconds_per_unit
from fracspan._input.options import ReadOptions
from fracspan._input.segments import Segment, make_segment_reader
from fracspan._input.selection import assign_channel_names, select_channels
from fracspan._input.source import Source, make_slice_reader
from fracspan._input.tables.typed import infer_column_type, to_floats
from fracspan._utils.dependencies import require_extra
from fracspan._utils.diagnostics import Diagnostic
from fracspan._utils.errors import FormatError
from fracspan._utils.formatting import format_list
from fracspan._utils.typing import Float64Array
from fracspan.io._readers.arrays.sources import open_variables
from fracspan.io._readers.arrays.variable import ArrayIndex, Variable
from fracspan.io._readers.shared_file import SharedFile

_MIN_START_TIME = np.datetime64("1971")  # LabVIEW writes its epoch, 1904, for an unset time.
_LEAD_IN_SIZE, _BIG_ENDIAN_FLAG, _UNSET_LENGTH = 28, 1 << 6, 2**64 - 1


@contextmanager
def _open_file(path: Path) -> Iterator[Any]:
    with require_extra("formats"):
        from nptdms import TdmsFile  # type: ignore[import-untyped]

    # Given a path, npTDMS trusts the .tdms_index beside it, which may be stale.
    with path.open("rb") as stream, TdmsFile.open(stream) as file:
        yield file


def _has_unset_length(path: Path) -> bool:
    """Return whether the last segment is unfinished, as after a crash, and not truncated later."""
    with path.open("rb") as file:
        while len(lead_in := file.read(_LEAD_IN_SIZE)) == _LEAD_IN_SIZE:
            (length,) = struct.unpack_from(
                ">Q" if lead_in[4] & _BIG_ENDIAN_FLAG else "<Q", lead_in, 12
            )
            if length >= path.stat().st_size:
                return bool(length == _UNSET_LENGTH)
            file.seek(length, 1)
    return False


def _get_rate(properties: dict[str, Any]) -> float | None:
    """Return a waveform's rate. LabVIEW writes an increment of 1 without a unit for none."""
    increment, unit = float(properties.get("wf_increment", 0)), properties.get("wf_xunit_string")
    seconds = get_seconds_per_unit(unit) if unit else None if increment == 1 else 1.0
    if seconds and 0 < increment < math.inf:
        return float(f"{1 / (increment * seconds):.12g}")
    return None


def _get_start_time(properties: dict[str, Any]) -> datetime | None:
    """Return the time of the first sample, which may be relative to LabVIEW's epoch."""
    start = properties.get("wf_start_time")
    if not isinstance(start, np.datetime64) and "wf_start_offset" not in properties:
        return None
    start = start if isinstance(start, np.datetime64) else np.datetime64("1904")
    time: datetime = start.astype("M8[us]").item().replace(tzinfo=UTC)
    return time + timedelta(seconds=float(properties.get("wf_start_offset", 0)))


def _is_absolute(time: datetime) -> bool:
    return bool(np.datetime64(time.replace(tzinfo=None)) >= _MIN_START_TIME)


def _has_unsupported_scale(*property_sets: dict[str, Any]) -> bool:
    """Return whether npTDMS returns raw values for a channel that declares a scale."""
    from nptdms.scaling import get_scaling  # type: ignore[import-untyped]

    declares_scale = any(
        key.endswith("]_Scale_Type")
        for properties in property_sets
        if properties.get("NI_Scaling_Status") != "scaled"
        and properties.get("NI_Number_Of_Scales") != 0
        for key in properties
    )
    return declares_scale and get_scaling(*property_sets) is None


def _to_variable(channel: Any, shared_file: SharedFile) -> Variable:
    group_name, name, properties = channel.group_name, channel.name, channel.properties
    dates = (
        infer_column_type(name, channel[:64], is_utc=True) if channel.dtype.kind == "M" else None
    )

    def read_part(index: ArrayIndex) -> NDArray[Any]:
        with shared_file.acquire() as file:
            values = np.asarray(file[group_name][name][index[0] if index else slice(None)])
        return to_floats(values, dates) if dates else values

    dtype = np.dtype(np.float64) if dates else channel.dtype
    unit = properties.get("unit_string") or properties.get("NI_UnitDescription")
    return Variable(name, (len(channel),), dtype, read_part, unit, _get_rate(properties), dates)


def _align_channels(source: Source, start_times: dict[int, datetime]) -> Source:
    """Put the channels with these indices on one timeline, with gaps where one has no samples."""
    origin, channels = min(start_times.values()), list(source.channels)
    segments = {}
    for index, time in start_times.items():
        offset = round((time - origin).total_seconds() * (channels[index].rate or 0))
        segments[index] = Segment(offset, 0, channels[index].length or 0)
    if not any(segment.start for segment in segments.values()):
        return source
    duration = max((s.start + s.length) / (channels[i].rate or 1) for i, s in segments.items())
    for index, segment in segments.items():
        length = round(duration * (channels[index].rate or 1))
        cause = "its channels start too far apart: select among them with `channels=`"
        validate_gap_size(length - segment.length, segment.length, len(segments), cause)
        channels[index] = replace(channels[index], length=length)
    readers = {i: make_segment_reader(source.read, [segment]) for i, segment in segments.items()}

    def read_slice(indices: Sequence[int], start: int, stop: int) -> Float64Array:
        streams = [readers[index]([index], start, stop) for index in indices]
        return np.hstack(list(zip_channel_streams(streams)))

    message = "its channels have different start times, so each has a gap outside its own span"
    return replace(
        source,
        channels=channels,
        read=make_slice_reader(read_slice, len(segments)),
        diagnostics=(*source.diagnostics, Diagnostic("unequal-start-times", message)),
    )


def _apply_start_times(source: Source, group: Any, options: ReadOptions) -> Source:
    """Set the start time from the selected waveforms, and align those that start later."""
    names = assign_channel_names(source.channels)
    indices = select_channels(source.channels, names, options.channels)
    times = {i: _get_start_time(group[source.channels[i].variable].properties) for i in indices}
    start_times = {index: time for index, time in times.items() if time}
    absolute_times = list(filter(_is_absolute, start_times.values()))
    are_comparable = len(start_times) == len(indices) and len(absolute_times) in (0, len(indices))
    if are_comparable and all(source.channels[index].rate for index in indices):
        source = _align_channels(source, start_times)
    return replace(source, start_time=source.start_time or min(absolute_times, default=None))


def _open_group(
    file: Any, group: Any, shared_file: SharedFile, options: ReadOptions, is_unfinished: bool
) -> Source:
    variables, unscaled_names, diagnostics = [], [], []
    for channel in filter(len, group.channels()):
        variable = _to_variable(channel, shared_file)
        if _has_unsupported_scale(channel.properties, group.properties, file.properties):
            variable = replace(variable, unit=None)
            unscaled_names.append(channel.name)
        variables.append(variable)
    if unscaled_names:
        message = (
            t"the scale of {format_list(unscaled_names)} is unsupported, so raw values are used"
        )
        diagnostics.append(Diagnostic("uncalibrated-channel", message))
    if is_unfinished:
        # The crash left the channels that come first in the last chunk longer than the others.
        statuses = file.file_status.channel_statuses
        statuses = [statuses.get(group[variable.name].path) for variable in variables]
        fraction = min((s.read_length / s.expected_length for s in statuses if s), default=1)
        for index, (variable, status) in enumerate(zip(variables, statuses, strict=True)):
            if status:
                excess = status.read_length - round(fraction * status.expected_length)
                variables[index] = replace(variable, shape=(variable.size - excess,))
        note = "was not closed properly, so it ends at the last sample that every channel has"
        diagnostics.append(Diagnostic("incomplete-last-block", note))
    for key, value in [*file.properties.items(), *group.properties.items()]:
        variables.append(Variable.from_array(key, value, is_attribute=True))
    (source,) = open_variables(variables, options, is_in_memory=False)
    source = replace(
        source,
        diagnostics=(*source.diagnostics, *diagnostics),
        rate_source="the header" if source.rate_source == "a variable" else source.rate_source,
    )
    return shared_file.wrap_source(_apply_start_times(source, group, options))


def open_tdms(path: Path, options: ReadOptions) -> list[Source]:
    """Open a TDMS file."""
    shared_file = SharedFile(partial(_open_file, path))
    with shared_file.acquire() as file:
        statuses = (file.file_status.channel_statuses or {}).values()
        is_unfinished = any(status.read_length < status.expected_length for status in statuses)
        if is_unfinished and not _has_unset_length(path):
            raise FormatError("is truncated within its last segment", "truncated")
        groups = [
            group
            for group in file.groups()
            if any(len(channel) > 1 and channel.dtype.kind in "iuf" for channel in group.channels())
        ]
        sources = [_open_group(file, g, shared_file, options, is_unfinished) for g in groups]
    if not sources:
        raise FormatError("contains no samples", "no-samples")
    if len(sources) == 1:
        return sources
    return [replace(source, id=groups[i].name, case=i) for i, source in enumerate(sources)]
