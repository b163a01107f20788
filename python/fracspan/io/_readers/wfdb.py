"""PhysioNet's WFDB records and annotation files, through the wfdb package."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import pairwise
from pathlib import Path
from shutil import copyfile
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import numpy as np

from fracspan._data.annotations import Annotation
from fracspan._data.gaps import validate_gap_size
from fracspan._data.units import get_conversion_factor, normalize_unit
from fracspan._input.bad_spans import may_contain_bad_span, select_bad_spans
from fracspan._input.options import ReadOptions
from fracspan._input.source import Source, make_slice_reader
from fracspan._utils.dependencies import require_extra
from fracspan._utils.errors import FormatError
from fracspan._utils.typing import Float64Array
from fracspan.io._companions import WFDB_ANNOTATORS, list_companion_files, wrap_missing_companion
from fracspan.io._readers.channels import make_channel

# The seconds that each annotation labels, in the apnea and sleep-stage files of PhysioNet.
_EPOCH_DURATIONS = {".apn": 60.0, ".st": 30.0}
_GAP_SEGMENT = "~"


def _import_wfdb() -> Any:
    with require_extra("formats"):
        import wfdb  # type: ignore[import-untyped]

    return wfdb


def read_wfdb_annotations(
    path: Path, rate: float | None = None, end_time: float | None = None
) -> list[Annotation]:
    """Read an annotation file. A rhythm or an episode that is still open lasts to `end_time`."""
    table = _import_wfdb().read_annotations(
        path.absolute(),
        annotator=path.suffix[1:],
        label_fields=["symbol", "label_store"],
    )
    if not (rate := table.fs or rate):
        message = "has no sampling rate: keep it beside its record, and read that"
        raise FormatError(message, "missing-rate")
    onsets = (np.asarray(table.sample) / rate).tolist()
    notes = [(note or "").strip("\0 ") for note in table.aux_note]
    symbols = [
        symbol if isinstance(symbol, str) else str(code)
        for symbol, code in zip(table.symbol, table.label_store, strict=True)
    ]
    epoch_duration = _EPOCH_DURATIONS.get(path.suffix, 0.0)
    if len(onsets) > 1 and abs(np.median(np.diff(onsets)) - epoch_duration) > 1:
        epoch_duration = 0.0  # Another database's use of the same extension.

    annotations = []
    rhythm_end = episode_end = max(onsets, default=0.0) if end_time is None else end_time
    for onset, symbol, note in reversed(list(zip(onsets, symbols, notes, strict=True))):
        duration, text = epoch_duration, note or symbol
        if symbol == "+" and note.startswith("("):
            duration, rhythm_end = rhythm_end - onset, onset
        elif symbol == "]":
            episode_end = onset
            continue
        elif symbol == "[":
            duration, episode_end = episode_end - onset, onset
            text = note or ("seizure" if path.suffix == ".seizures" else symbol)
        annotations.append(Annotation(onset, max(duration, 0.0), text))
    return annotations[::-1]


@contextmanager
def _open_record(path: Path, header: Any) -> Iterator[Path]:
    """Yield a header that wfdb reads. It takes a length of 0 literally, not as unspecified."""
    if header.n_frames != 0:
        yield path
        return
    with TemporaryDirectory() as directory:
        content = re.sub(rb"(?m)^([^#\s]\S*([ \t]+\S+){2}).*", rb"\1", path.read_bytes(), count=1)
        (header_copy := Path(directory, path.name)).write_bytes(content)
        for companion in list_companion_files(path):
            try:
                Path(directory, companion.name).symlink_to(companion.absolute())
            except OSError:  # Windows requires a privilege for symbolic links.
                copyfile(companion, Path(directory, companion.name))
        yield header_copy


def _count_frames(path: Path, header: Any) -> int:
    """Read the end of a record, to verify that it is complete."""
    start = header.n_frames - 1 if header.n_frames else 0
    try:
        with _open_record(path, header) as record_path:
            record = _import_wfdb().read_record(record_path, layout="expanded", start=start)
    except (ValueError, IndexError) as error:
        raise FormatError(t"is truncated or corrupted ({error})", "truncated") from error
    return start + int(record.signals.n_frames)


class _UnitChange(NamedTuple):
    """Frames in which a signal is stored in another unit than that of the record."""

    start: int
    stop: int
    unit: str | None


def _find_unit_changes(path: Path, header: Any, signals: Any) -> list[list[_UnitChange]]:
    """Return the changes of each signal. wfdb joins segments without converting their units."""
    changes: list[list[_UnitChange]] = [[] for _ in signals]
    indices = {signal.name: index for index, signal in enumerate(signals)}
    has_layout = header.segments[0].n_frames == 0
    edges = np.cumsum([0, *(segment.n_frames for segment in header.segments)]).tolist()
    for segment, (start, stop) in zip(header.segments, pairwise(edges), strict=True):
        if segment.name == _GAP_SEGMENT or start == stop:
            continue
        segment_header = _import_wfdb().read_header(path.with_name(f"{segment.name}.hea"))
        for position, signal in enumerate(segment_header.signals):
            index = indices.get(signal.name) if has_layout else position
            if index is not None and signal.units != signals[index].units:
                changes[index].append(_UnitChange(start, stop, normalize_unit(signal.units)))
    return changes


class _RecordReader:
    """The chunk reader of a record. A complete pass verifies the checksums."""

    def __init__(self, path: Path, header: Any) -> None:
        wfdb = _import_wfdb()
        self._path, self._header = path, header
        self.frame_count = _count_frames(path, header)
        self._is_segmented = isinstance(header, wfdb.MultiSegmentHeader)
        if self._is_segmented:
            self.signals = wfdb.read_multi_segment_headers(path).signal_header.signals
            stored_count = sum(s.n_frames for s in header.segments if s.name != _GAP_SEGMENT)
            cause = "its segments are too far apart"
            validate_gap_size(
                self.frame_count - stored_count, stored_count, header.n_signals, cause
            )
            self._unit_changes = _find_unit_changes(path, header, self.signals)
        else:
            self.signals = header.signals
            self._unit_changes = [[] for _ in self.signals]
        self.frame_lengths: list[int] = [signal.samples_per_frame or 1 for signal in self.signals]

    def _convert_units(self, values: Float64Array, index: int, start: int) -> None:
        signal, frame_length = self.signals[index], self.frame_lengths[index]
        for change in self._unit_changes[index]:
            factor = get_conversion_factor(change.unit, normalize_unit(signal.units))
            if factor is None:
                raise FormatError(
                    t"{signal.name} is in {signal.units} in some segments and in {change.unit} in "
                    t"others: select other `channels=`, or read each segment's header",
                    "mixed-units",
                )
            first, last = (max(0, frame * frame_length - start) for frame in change[:2])
            values[first:last] *= factor

    def __call__(
        self, indices: Sequence[int], start: int, stop: int | None
    ) -> Iterator[Float64Array]:
        frame_length, checksums = self.frame_lengths[indices[0]], dict.fromkeys(indices, 0)
        verifies_checksums = (start, stop) == (0, self.frame_count * frame_length) and not (
            self._is_segmented or any(signal.skew for signal in self.signals)
        )

        def read_slice(_: Sequence[int], slice_start: int, slice_stop: int) -> Float64Array:
            start_frame, stop_frame = slice_start // frame_length, -(-slice_stop // frame_length)
            offset = start_frame * frame_length
            requested = slice(slice_start - offset, slice_stop - offset)
            record = _import_wfdb().read_record(
                record_path,
                layout="expanded",
                start=start_frame,
                stop=stop_frame,
                channels=list(indices),
                kind="digital" if verifies_checksums else "physical",
            )
            if verifies_checksums:
                for index, values in zip(indices, record.signals.values, strict=True):
                    checksums[index] += int(np.asarray(values)[requested].sum())
                    if slice_stop == stop:
                        _validate_checksum(self.signals[index], checksums[index])
                record = record.to_physical()
            chunk = np.stack([np.ma.filled(x[requested], np.nan) for x in record.signals.values])
            for index, values in zip(indices, chunk, strict=True):
                self._convert_units(values, index, slice_start)
            return chunk

        read = make_slice_reader(read_slice, sum(self.frame_lengths) // frame_length)
        with wrap_missing_companion(), _open_record(self._path, self._header) as record_path:
            yield from read(indices, start, stop)


def _validate_checksum(signal: Any, sample_sum: int) -> None:
    # Programs that compute no checksum write 0.
    if signal.checksum and (sample_sum - signal.checksum) % 65536:
        message = t"is corrupted: {signal.name} does not match its checksum"
        raise FormatError(message, "checksum-mismatch")


def open_wfdb(path: Path, options: ReadOptions) -> list[Source]:
    """Open a .hea file, with its signal and annotation files."""
    try:
        header = _import_wfdb().read_header(path)
    except (ValueError, IndexError) as error:
        raise FormatError(t"has a corrupted header ({error})", "invalid-header") from error
    if not header.n_signals:
        raise FormatError("contains no samples", "no-samples")
    with wrap_missing_companion():
        reader = _RecordReader(path, header)
    candidates = (path.with_suffix(f".{annotator}") for annotator in WFDB_ANNOTATORS)
    annotation_path = next(filter(Path.is_file, candidates), None)

    def find_annotations() -> list[Annotation]:
        if annotation_path is None:
            return []
        return read_wfdb_annotations(annotation_path, header.fs, reader.frame_count / header.fs)

    def find_bad_spans() -> list[Annotation]:
        is_candidate = annotation_path and may_contain_bad_span(annotation_path.read_bytes())
        return select_bad_spans(find_annotations()) if is_candidate else []

    channels = [
        make_channel(s.name or "", float(header.fs * length), reader.frame_count * length, s.units)
        for s, length in zip(reader.signals, reader.frame_lengths, strict=True)
    ]
    source = Source(
        channels,
        reader,
        seekable=True,
        start_time=header.base_datetime,
        find_annotations=find_annotations,
        find_bad_spans=find_bad_spans,
    )
    return [source]
