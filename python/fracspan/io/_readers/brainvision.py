"""BrainVision. MNE reads the channels and samples.

The markers are parsed here, because MNE drops the timestamps of segments and fails on a marker
file that is not in the locale's encoding.
"""

import re
from bisect import bisect_left, bisect_right
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from fracspan._data.annotations import Annotation
from fracspan._data.gaps import validate_gap_size
from fracspan._input.from_mne import is_mne_bad_span, list_channels
from fracspan._input.options import ReadOptions
from fracspan._input.segments import Segment, make_segment_reader
from fracspan._input.source import ArrayReader, Source
from fracspan._utils.diagnostics import Diagnostic
from fracspan._utils.errors import FormatError
from fracspan.io._readers.mne_loader import open_loaded_object, use_mne
from fracspan.io._readers.text.decoding import decode_strings

type Settings = dict[str, str]

_NEW_SEGMENT = "New Segment"
# The only supported value of the settings that MNE ignores.
_REQUIRED_SETTINGS = {
    "DataType": "TIMEDOMAIN",
    "UseBigEndianOrder": "NO",
    "DataOffset": "0",
    "SegmentHeaderSize": "0",
    "TrailerSize": "0",
}


class _Marker(NamedTuple):
    kind: str
    description: str
    start: int
    length: int
    time: datetime | None

    def to_annotation(self, rate: float, shift: int = 0) -> Annotation:
        text = f"{self.kind}/{self.description}"
        return Annotation((self.start + shift) / rate, self.length / rate, text)


def _read_entries(path: Path, encoding: str | None) -> list[tuple[str, str]]:
    """Return the key, in lower case, and the value of each line above the comment section."""
    content = path.read_bytes().partition(b"\n[Comment]")[0]
    if re.search(rb"(?im)^Codepage *= *ANSI", content):
        encoding = encoding or "cp1252"
    pairs = re.findall(rb"(?m)^(\w+) *=(.*)", content)
    values = decode_strings([value for _, value in pairs], encoding)
    return [(key.decode().lower(), value) for (key, _), value in zip(pairs, values, strict=True)]


def _resolve_companion(header: Path, declared_name: str) -> Path:
    """Return the file that a header names or, if all were renamed, that with the header's stem."""
    declared = header.parent / declared_name
    same_stem = header.with_suffix(declared.suffix)
    if not (declared.is_file() and same_stem.is_file()):
        return same_stem if same_stem.is_file() else declared
    if not declared.samefile(same_stem):
        raise FormatError(
            t"refers to {declared.name}, but {same_stem.name} exists too: "
            t"correct the name in the header, or remove the file that does not belong to it",
            "ambiguous-companion",
        )
    return declared


def _read_markers(path: Path, encoding: str | None) -> list[_Marker]:
    markers = []
    for key, value in _read_entries(path, encoding):
        if re.fullmatch(r"mk\d+", key):
            fields = [field.replace(r"\1", ",") for field in value.split(",")] + [""] * 5
            kind, description, position, length, _, timestamp = fields[:6]
            if not re.fullmatch(r" *-?\d+ *", position):
                raise FormatError(t"{path.name}: {key} has no position", "invalid-annotation")
            time = None
            with suppress(ValueError):
                time = datetime.strptime(timestamp.strip(), "%Y%m%d%H%M%S%f").replace(tzinfo=UTC)
            sample_count = int(length) if length.strip().isdecimal() else 0
            markers.append(_Marker(kind, description, int(position) - 1, sample_count, time))
    # A marker of several channels is repeated for each.
    return sorted(dict.fromkeys(markers), key=lambda marker: marker.start)


def _read_ascii_samples(raw: Any, data_path: Path, settings: Settings) -> Source:
    """Load ASCII data, of which MNE supports only the plainest layout."""
    lines = data_path.read_text("latin-1").splitlines()[int(settings.get("skiplines", 0)) :]
    comma = "." if settings.get("decimalsymbol") == "," else " "
    rows = [line.replace(",", comma).split() for line in lines if line.strip()]
    skipped_count = int(settings.get("skipcolumns", 0))
    is_vectorized = settings.get("dataorientation") == "VECTORIZED"
    if is_vectorized and skipped_count == 1:  # A channel's name may contain spaces.
        for row, name in zip(rows, raw.ch_names, strict=False):
            if row[: len(words := name.split())] == words:
                row[: len(words)] = [name]
    try:
        values = np.array([row[skipped_count:] for row in rows], np.float64, ndmin=2)
    except ValueError as error:
        raise FormatError(t"{data_path.name} is corrupted ({error})", "corrupted") from error
    values = values if is_vectorized else values.T
    if len(values) != len(raw.ch_names) or not values.size:
        message = t"{data_path.name} has {len(values)} of {len(raw.ch_names)} channels"
        raise FormatError(message, "truncated")
    scales = [[channel["cal"] * channel["range"]] for channel in raw.info["chs"]]
    return Source(list_channels(raw, values.shape[1]), ArrayReader(values * scales), seekable=True)


def _open_samples(header: Path, settings: Settings) -> Source:
    """Return the stored samples as one continuous source."""
    data_path = _resolve_companion(header, settings["datafile"])
    is_ascii = settings.get("dataformat") != "BINARY"
    is_vectorized = settings.get("dataorientation") == "VECTORIZED"
    overrides = {"data_fname": data_path, "marker_fname": False}
    if is_ascii:
        overrides["data_orientation"] = "MULTIPLEXED"
    with use_mne() as mne:
        raw = mne.io.read_raw_brainvision(header, overrides=overrides)
    channel_count = len(raw.ch_names)
    has_row_names = int(settings.get("skipcolumns", 0)) > 0
    if is_ascii and (is_vectorized or has_row_names or channel_count == 1):
        source = _read_ascii_samples(raw, data_path, settings)
    else:
        (source,) = open_loaded_object(raw)

    # MNE derives the length from the file's size, whatever the header declares.
    length, declared_length = source.channels[0].length or 0, int(settings.get("datapoints", 0))
    frame_size = channel_count * (2 if settings.get("binaryformat") == "INT_16" else 4)
    if declared_length > length or (not is_ascii and data_path.stat().st_size % frame_size):
        raise FormatError(t"its data file {data_path.name} is truncated", "truncated")
    if is_vectorized and 0 < declared_length < length:
        message = t"{data_path.name} has {length:,} samples, but DataPoints is {declared_length:,}"
        raise FormatError(message, "invalid-header")
    return source


def _attach_annotations(source: Source, annotations: list[Annotation], **fields: Any) -> Source:
    bad_spans = list(filter(is_mne_bad_span, annotations))
    fields |= {"find_annotations": None, "find_bad_spans": bad_spans.copy}
    return replace(source, annotations=annotations, **fields)


def _split_epochs(
    source: Source, markers: list[_Marker], rate: float, epoch_length: int
) -> list[Source]:
    """Return a case for each epoch, labelled by the stimulus or response at its time 0."""
    length, starts = source.channels[0].length or 0, [marker.start for marker in markers]
    if length % epoch_length:
        message = f"is truncated: its {length:,} samples are no multiple of SegmentDataPoints"
        raise FormatError(message, "truncated")
    channels = [replace(channel, length=epoch_length) for channel in source.channels]
    cases = []
    for index, start in enumerate(range(0, length, epoch_length)):
        members = markers[bisect_left(starts, start) : bisect_left(starts, start + epoch_length)]
        events = [marker for marker in members if marker.kind != _NEW_SEGMENT]
        origins = {marker.start for marker in events if marker.kind == "Time 0"}
        labels = [
            marker.to_annotation(rate).text
            for marker in events
            if marker.start in origins and marker.kind in ("Stimulus", "Response")
        ]
        case = _attach_annotations(
            source,
            [marker.to_annotation(rate, -start) for marker in events],
            channels=channels,
            read=make_segment_reader(source.read, [Segment(0, start, epoch_length)]),
            case=index,
            label=labels[0] if labels else None,
            start_time=next((marker.time for marker in members if marker.time), None),
        )
        cases.append(case)
    return cases


def _list_segments(markers: list[_Marker], rate: float, length: int) -> list[Segment]:
    """Put each segment at its timestamp, or else directly after the previous one."""
    times = {0: None} | {m.start: m.time for m in markers if m.kind == _NEW_SEGMENT}
    stored_starts = sorted(start for start in times if 0 <= start < length)
    segments, stop, origin = [], 0, None
    for stored_start, stored_stop in zip(stored_starts, [*stored_starts[1:], length], strict=True):
        start = stop
        if time := times[stored_start]:
            origin = time.timestamp() - start / rate if origin is None else origin
            start = max(start, round((time.timestamp() - origin) * rate))
        segments.append(Segment(start, stored_start, stored_stop - stored_start))
        stop = start + stored_stop - stored_start
    return segments


def _join_segments(source: Source, markers: list[_Marker], rate: float) -> Source:
    """Return one recording with a boundary at each pause, and a gap if its length is known."""
    stored_length = source.channels[0].length or 0
    segments, diagnostics = _list_segments(markers, rate, stored_length), source.diagnostics
    length = segments[-1].start + segments[-1].length
    try:
        validate_gap_size(length - stored_length, stored_length, len(source.channels), "")
    except FormatError:
        segments = [segment._replace(start=segment.stored_start) for segment in segments]
        length = stored_length
        message = "has pauses that are too long to read as gaps, so its times omit them"
        diagnostics += (Diagnostic("pauses-omitted", message),)
    if length > stored_length:
        diagnostics += (Diagnostic("recording-paused", "has pauses, which are read as gaps"),)
    stored_starts, annotations = [segment.stored_start for segment in segments], []
    for marker in markers:
        if marker.start > 0 or marker.kind != _NEW_SEGMENT:
            segment = segments[max(0, bisect_right(stored_starts, marker.start) - 1)]
            annotations.append(marker.to_annotation(rate, segment.start - segment.stored_start))
    start_times = (m.time for m in markers if m.kind == _NEW_SEGMENT and m.start <= 0)
    return _attach_annotations(
        source,
        annotations,
        channels=[replace(channel, length=length) for channel in source.channels],
        read=make_segment_reader(source.read, segments),
        start_time=next(start_times, None),
        boundaries=[segment.start / rate for segment in segments[1:]],
        diagnostics=diagnostics,
    )


def open_brainvision(path: Path, options: ReadOptions) -> list[Source]:
    """Open a .vhdr file, with the data and marker files that it names."""
    settings = {key: value for key, value in _read_entries(path, options.encoding) if value}
    if "datafile" not in settings:
        raise FormatError("is not a BrainVision header: it has no DataFile", "invalid-header")
    for key, required_value in _REQUIRED_SETTINGS.items():
        if (value := settings.get(key.lower(), required_value)).upper() != required_value:
            raise FormatError(t"has {key}={value}, which is not supported", "unsupported")
    source, markers = _open_samples(path, settings), []
    if "markerfile" in settings:
        if (marker_path := _resolve_companion(path, settings["markerfile"])).is_file():
            markers = _read_markers(marker_path, options.encoding)
        else:
            message = t"lacks its marker file {marker_path.name}, so events and pauses are unknown"
            source = replace(source, diagnostics=(Diagnostic("missing-marker-file", message),))
    rate, length = source.channels[0].rate or 0.0, source.channels[0].length or 0
    is_segmented = settings.get("segmentationtype", "").upper() in ("MARKERBASED", "FIXTIME")
    if is_segmented and 0 < (epoch_length := int(settings.get("segmentdatapoints", 0))) < length:
        return _split_epochs(source, markers, rate, epoch_length)
    return [_join_segments(source, markers, rate)]
