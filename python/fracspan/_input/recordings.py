"""Applies the read options to a `Source` or a `Recording`. Every input passes through here."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from fracspan._data.chunks import zip_channel_streams
from fracspan._data.recording import ArraySampleReader, Recording, SampleReader
from fracspan._data.schema import ChannelSchema, require_rate
from fracspan._data.units import normalize_unit
from fracspan._input.bad_spans import load_bad_spans, mask_spans, select_bad_spans
from fracspan._input.options import ReadOptions
from fracspan._input.selection import assign_channel_names, select_channels
from fracspan._input.source import ArrayReader, Channel, Source
from fracspan._preprocessing.alignment import MapChannels
from fracspan._preprocessing.missing_values import MaskValues, mask_fill_values
from fracspan._preprocessing.pipeline import Pipeline, Step
from fracspan._preprocessing.resampling import Resample
from fracspan._utils.diagnostics import Diagnostic
from fracspan._utils.errors import FormatError
from fracspan._utils.formatting import format_list
from fracspan._utils.typing import NumericArray


def _preprocess(recording: Recording, options: ReadOptions, detects_fills: bool) -> Recording:
    """Apply `missing=` and `resample=`."""
    steps: list[Step] = []
    if options.missing:
        steps.append(MaskValues(options.missing))
    elif options.missing is None and detects_fills:
        recording = mask_fill_values(recording)
    if options.resample:
        steps.append(Resample(options.resample))
        recording = recording.derive(rate_from="`resample=`")
    return Pipeline(steps).apply(recording)


def _describe_ignored_rate(declared_rate: float | None, options: ReadOptions) -> list[Diagnostic]:
    if not options.rate or declared_rate in (None, options.rate):
        return []
    message = f"kept the file's own rate of {declared_rate:g} Hz, not that of `rate=`"
    return [Diagnostic("ignored-rate", message)]


def _describe_exclusions(channels: Sequence[Channel], names: Sequence[str]) -> list[Diagnostic]:
    diagnostics = []
    for is_signal in (False, True):
        if excluded := [
            f"{name} ({channel.exclusion_reason})"
            for name, channel in zip(names, channels, strict=True)
            if channel.exclusion_reason and channel.is_excluded_signal == is_signal
        ]:
            message = t"excluded {format_list(excluded)}"
            diagnostics.append(
                Diagnostic("excluded-signal", message + t"; `channels=` selects any channel")
                if is_signal
                else Diagnostic("excluded-metadata", message, "info")
            )
    return diagnostics


def _format_by_channel(names: Sequence[str], values: list[Any], unit: str) -> str:
    """List each distinct value with the first channel that has it."""
    first_names = dict(zip(reversed(values), reversed(names), strict=True))
    items = [f"{first_names[value]}: {value:.10g} {unit}" for value in dict.fromkeys(values)]
    return format_list(items, 4)


def _resolve_rates(
    source: Source, channels: Sequence[Channel], names: Sequence[str], options: ReadOptions
) -> list[float | None]:
    """Return the rate of each selected channel, and reject channels that cannot be combined."""
    rates = [channel.rate or options.rate or source.implied_rate for channel in channels]
    if options.resample:
        for rate in rates:
            require_rate(rate, "`resample=`")
    elif len(set(rates)) > 1:
        raise FormatError(
            t"its channels differ in rate ({_format_by_channel(names, rates, 'Hz')}): "
            t"set `resample=`, or select among them with `channels=`",
            "mixed-rates",
        )
    lengths = [channel.length for channel in channels]
    if len(set(lengths)) > len(set(rates)):
        raise FormatError(
            t"its variables differ in length ({_format_by_channel(names, lengths, 'samples')}): "
            t"select among them with `channels=`",
            "mixed-lengths",
        )
    return rates


def _make_sample_reader(
    source: Source, indices: list[int], diagnostics: list[Diagnostic]
) -> SampleReader:
    reader = source.read
    if isinstance(reader, ArrayReader) and indices == list(range(len(reader.values))):
        return ArraySampleReader(reader.values[:, : source.channels[0].length])

    def read_samples(start: int, stop: int | None) -> Iterator[NumericArray]:
        for chunk in reader(indices, start, stop):
            diagnostics.extend(item for item in source.read_warnings if item not in diagnostics)
            if chunk.size:
                yield chunk

    return read_samples


def _merge_rate_groups(groups: list[Recording], positions: list[int]) -> Recording:
    """Combine recordings that were resampled to one rate. Channel i goes to `positions[i]`."""
    order = np.argsort(positions)

    def read_samples(start: int, stop: int | None) -> Iterator[NumericArray]:
        streams = [group.iter_chunks() for group in groups]
        return (chunk[order] for chunk in zip_channel_streams(streams))

    names = [name for group in groups for name in group.channel_names]
    units = [unit for group in groups for unit in group.units]
    return groups[0].derive(
        read_samples,
        channel_names=[names[index] for index in order],
        units=[units[index] for index in order],
        length=None,
        seekable=False,
    )


def build_recording(input_name: str, source: Source, options: ReadOptions) -> Recording:
    """Select the channels of `source`, and apply the rate, fill values and resampling."""
    all_names = assign_channel_names(source.channels)
    indices = select_channels(source.channels, all_names, options.channels)
    channels, names = [source.channels[i] for i in indices], [all_names[i] for i in indices]
    rates = _resolve_rates(source, channels, names, options)
    diagnostics = list(source.diagnostics)
    if options.channels is None and len(indices) < len(all_names):
        diagnostics += _describe_exclusions(source.channels, all_names)
    diagnostics += _describe_ignored_rate(channels[0].rate, options)
    part = source.id if source.id is not None or source.case is None else str(source.case)
    uses_rate_option = options.rate and not channels[0].rate

    groups, positions = [], []
    for rate in dict.fromkeys(rates):
        members = [position for position, value in enumerate(rates) if value == rate]
        length = channels[members[0]].length
        boundaries = {round(time * rate) for time in source.boundaries} if rate else set()
        recording = Recording(
            _make_sample_reader(source, [indices[i] for i in members], diagnostics),
            [names[i] for i in members],
            [normalize_unit(channels[i].unit) for i in members],
            rate,
            length,
            name=input_name if part is None else f"{input_name}#{part}",
            named=any(channel.name for channel in channels),
            seekable=source.seekable,
            rate_from=("`rate=`" if uses_rate_option else source.rate_source) if rate else None,
            start_time=source.start_time,
            load_annotations=source.load_annotations,
            boundaries=tuple(sorted(i for i in boundaries if 0 < i < (length or np.inf))),
            part=part,
            has_id=source.id is not None,
            case=source.case,
            label=source.label,
            metadata=dict(source.metadata),
            diagnostics=diagnostics,
        )
        if source.find_bad_spans or source.find_annotations or select_bad_spans(source.annotations):
            recording = mask_spans(recording, partial(load_bad_spans, source))
        groups.append(_preprocess(recording, options, source.may_have_fill_values))
        positions += members
    recording = groups[0] if len(groups) == 1 else _merge_rate_groups(groups, positions)
    if len(indices) < len(all_names):
        recording.open_speed_channel = _find_speed_channel(input_name, source, all_names, options)
    return recording


def _find_speed_channel(
    input_name: str, source: Source, names: Sequence[str], options: ReadOptions
) -> Callable[[], Recording] | None:
    for name, channel in zip(names, source.channels, strict=True):
        if channel.exclusion_reason == "rpm":
            speed_options = replace(options, channels=(name,), resample=None)
            return partial(build_recording, input_name, source, speed_options)
    return None


def apply_read_options(recording: Recording, options: ReadOptions) -> Recording:
    """Apply `options` to an existing recording, as `build_recording` does to a source."""
    if options == ReadOptions():
        return recording
    diagnostics = recording.diagnostics + _describe_ignored_rate(recording.rate, options)
    original, recording = recording, recording.derive(diagnostics=diagnostics)
    if recording.rate is None and options.rate:
        recording = recording.derive(rate=options.rate, rate_from="`rate=`")
    if options.channels is not None:
        names = original.channel_names
        indices = select_channels([Channel(name) for name in names], names, options.channels)
        target = ChannelSchema(
            tuple(names[index] for index in indices) if original.named else None,
            tuple(original.units[index] for index in indices),
            None,
        )
        recording = MapChannels(target, tuple(indices), (1.0,) * len(indices)).apply(recording)
    return _preprocess(recording, options, detects_fills=False)
