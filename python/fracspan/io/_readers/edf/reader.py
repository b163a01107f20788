"""The signals and annotations of an EDF or BDF file."""

from collections.abc import Sequence
from datetime import datetime
from pathlib import Path
from typing import Any

import numpy as np

from fracspan._data.annotations import BAD_SPAN_PREFIXES, Annotation
from fracspan._input.bad_spans import select_bad_spans
from fracspan._input.options import ReadOptions
from fracspan._input.segments import BOUNDARY_PATTERN, find_boundaries
from fracspan._input.source import Source, make_slice_reader
from fracspan._input.triggers import find_triggers
from fracspan._utils.diagnostics import Diagnostic
from fracspan._utils.errors import FormatError, wrap_read_errors
from fracspan._utils.typing import Float64Array, IndexArray, NumericArray
from fracspan.io._companions import list_edf_annotation_files
from fracspan.io._readers.channels import make_channel
from fracspan.io._readers.edf.header import LABEL, UNIT, EdfFile, parse_header
from fracspan.io._readers.edf.timing import (
    ANONYMOUS_DATE,
    compute_record_starts,
    read_annotations,
    read_start_time,
)
from fracspan.io._readers.text.decoding import decode_strings
from fracspan.io._readers.wfdb import read_wfdb_annotations

_SHIFT_JIS_MICRO = b"\x83\xca"
_SECONDS_PER_DAY = 86400


def read_edf_annotations(
    path: Path, encoding: str | None
) -> tuple[list[Annotation], datetime | None]:
    """Return the annotations of a file, which may have no signal, and the time they count from."""
    edf, _ = parse_header(path)
    return sorted(read_annotations(edf, encoding)), read_start_time(edf)


def read_edf_start_time(path: Path) -> datetime | None:
    """Return the start time, even if its date is anonymous."""
    return read_start_time(parse_header(path)[0])


def shift_annotations(
    annotations: list[Annotation], origin: datetime | None, start_time: datetime | None
) -> list[Annotation]:
    """Convert onsets from seconds after `origin` to seconds after a recording's `start_time`."""
    unset_time = datetime.combine(ANONYMOUS_DATE, datetime.min.time())
    if origin is None or start_time is None or unset_time in (origin, start_time):
        return annotations
    if None in (origin.tzinfo, start_time.tzinfo):  # MNE labels local times as UTC.
        origin, start_time = origin.replace(tzinfo=None), start_time.replace(tzinfo=None)
    offset = (origin - start_time).total_seconds()
    if ANONYMOUS_DATE in (origin.date(), start_time.date()):  # Only the time of day is known.
        offset = (offset + _SECONDS_PER_DAY / 2) % _SECONDS_PER_DAY - _SECONDS_PER_DAY / 2
    return [item._replace(onset=round(item.onset + offset, 9)) for item in annotations]


def _is_calibrated(signal: Any) -> bool:
    ranges = signal.digital_max - signal.digital_min, signal.physical_max - signal.physical_min
    return 0 not in ranges


class _SliceReader:
    """Reads slices of signals that share a rate, with NaN between discontinuous data records."""

    def __init__(self, edf: EdfFile, signals: Sequence[Any]) -> None:
        self._edf = edf
        self._record_lengths = [signal.samples_per_data_record for signal in signals]
        self._is_calibrated = list(map(_is_calibrated, signals))
        signals_by_length = dict(zip(self._record_lengths, signals, strict=True))
        self._record_starts: dict[int, IndexArray] = {
            length: compute_record_starts(edf, signal)
            for length, signal in signals_by_length.items()
        }

    @property
    def has_gaps(self) -> bool:
        pairs = self._record_starts.items()
        return any(starts[-1] != (len(starts) - 1) * length for length, starts in pairs)

    @property
    def values_per_sample(self) -> int:
        """The number of values decoded for each sample of the slowest signal."""
        return sum(self._edf.signal_sizes) // 2 // int(min(self._record_lengths))

    def get_length(self, index: int) -> int:
        record_length = self._record_lengths[index]
        return int(self._record_starts[record_length][-1] + record_length)

    def __call__(
        self, indices: Sequence[int], start: int, stop: int, *, is_digital: bool = False
    ) -> Float64Array:
        record_length = self._record_lengths[indices[0]]
        starts = self._record_starts[record_length]
        start_record, stop_record = np.searchsorted(starts, [start - record_length + 1, stop])
        if start_record == stop_record:
            return np.full((len(indices), stop - start), np.nan)
        signals = self._edf.decode_records(start_record, stop_record).signals
        rows: list[NumericArray] = [
            signals[i].data if self._is_calibrated[i] and not is_digital else signals[i].digital
            for i in indices
        ]
        values = np.stack(rows, dtype=np.float64)
        origin, end = starts[start_record], starts[stop_record - 1] + record_length
        if origin <= start and stop <= end == origin + values.shape[1]:
            return values[:, start - origin : stop - origin]
        targets = (starts[start_record:stop_record, None] + np.arange(record_length)).ravel()
        is_requested = (targets >= start) & (targets < stop)
        chunk = np.full((len(indices), stop - start), np.nan)
        chunk[:, targets[is_requested] - start] = values[:, is_requested]
        return chunk


def _read_companion_annotations(
    edf: EdfFile, rate: float, encoding: str | None
) -> list[Annotation]:
    annotations = []
    for path in list_edf_annotation_files(edf.path) if edf.path.suffix == ".edf" else ():
        with wrap_read_errors(str(path)):
            if path.suffix == ".seizures":
                annotations += read_wfdb_annotations(path, rate)
            else:
                stages, origin = read_edf_annotations(path, encoding)
                annotations += shift_annotations(stages, origin, read_start_time(edf))
    return annotations


def open_edf(path: Path, options: ReadOptions) -> list[Source]:
    """Open an EDF or BDF file."""
    edf, diagnostics = parse_header(path)
    signal_indices = sorted(set(range(len(edf.signal_sizes))) - set(edf.annotation_signal_indices))
    if not signal_indices:
        message = "contains annotations and no signal: pass it as `annotations=`"
        raise FormatError(message, "annotations-only")
    signals = edf.decode_records(0, 1).signals
    if any(not 0 < signal.sampling_frequency < np.inf for signal in signals):
        message = "has a corrupted header: its data records have no duration"
        raise FormatError(message, "invalid-header")
    read_slice = _SliceReader(edf, signals)
    if read_slice.has_gaps:
        diagnostics.append(Diagnostic("recording-paused", "has pauses, which are read as gaps"))

    channels = []
    units = [unit.replace(_SHIFT_JIS_MICRO, b"u") for unit in edf.get_entries(UNIT)]
    texts = decode_strings(edf.get_entries(LABEL) + units, options.encoding)
    for index, (signal_index, signal) in enumerate(zip(signal_indices, signals, strict=True)):
        name, unit = texts[signal_index], texts[len(units) + signal_index]
        if not _is_calibrated(signal):
            message_template = t"{name} has no calibration, so its stored integers are used"
            diagnostics.append(Diagnostic("uncalibrated-channel", message_template))
            unit = ""
        rate = float(f"{signal.sampling_frequency:.12g}")
        channels.append(make_channel(name, rate, read_slice.get_length(index), unit))
    rates = [channel.rate or 0.0 for channel in channels]

    def find_annotations() -> list[Annotation]:
        annotations = read_annotations(edf, options.encoding)
        for index, channel in enumerate(channels):
            if edf.is_bdf and channel.name.casefold() == "status":
                read = make_slice_reader(
                    lambda *arguments: read_slice(*arguments, is_digital=True),
                    read_slice.values_per_sample,
                )
                annotations += find_triggers(read([index], 0, channel.length), rates[index])
        return annotations + _read_companion_annotations(edf, max(rates), options.encoding)

    def find_bad_spans() -> list[Annotation]:
        pattern = "|".join(BAD_SPAN_PREFIXES).encode()
        return select_bad_spans(read_annotations(edf, options.encoding, pattern))

    start_time = read_start_time(edf)
    boundary_annotations = read_annotations(edf, options.encoding, BOUNDARY_PATTERN.encode())
    source = Source(
        channels,
        make_slice_reader(read_slice, read_slice.values_per_sample),
        seekable=True,
        diagnostics=tuple(diagnostics),
        start_time=None if start_time and start_time.date() == ANONYMOUS_DATE else start_time,
        find_annotations=find_annotations,
        find_bad_spans=find_bad_spans,
        boundaries=find_boundaries(boundary_annotations, max(rates)),
    )
    return [source]
