"""The header and the data records of an EDF or BDF file.

edfio decodes a few data records at a time, each batch behind a copy of the header. Given the whole
file it would keep all of it resident, accept truncation, join the segments of a discontinuous
recording, and reject the small defects that devices leave in headers.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from fracspan._utils.dependencies import require_extra
from fracspan._utils.diagnostics import Diagnostic, Message
from fracspan._utils.errors import FormatError
from fracspan.io._stat_signature import StatSignature, get_stat_signature


class SignalField(NamedTuple):
    """A header field with an entry for each signal. Both sizes are in bytes per signal."""

    offset: int
    size: int

    def list_slices(self, signal_count: int) -> list[slice]:
        start = _BLOCK_SIZE + self.offset * signal_count
        starts = range(start, start + signal_count * self.size, self.size)
        return [slice(entry_start, entry_start + self.size) for entry_start in starts]


_BLOCK_SIZE = 256  # Of the fixed part of the header, and of each signal's part.
_HEADER_SIZE = slice(184, 192)
_RECORD_COUNT = slice(236, 244)
_RECORD_DURATION = slice(244, 252)
_SIGNAL_COUNT = slice(252, 256)

LABEL, UNIT, _SAMPLE_COUNT = SignalField(0, 16), SignalField(96, 8), SignalField(216, 8)
_CALIBRATION_FIELDS = {
    "physical minimum": SignalField(104, 8),
    "physical maximum": SignalField(112, 8),
    "digital minimum": SignalField(120, 8),
    "digital maximum": SignalField(128, 8),
}


@dataclass(frozen=True)
class EdfFile:
    """An EDF or BDF file, with its header repaired to follow the standard."""

    path: Path
    header: bytes
    signal_sizes: tuple[int, ...]  # Bytes per data record, including annotation signals.
    record_count: int
    stat_signature: StatSignature  # Distinguishes versions of the file in cache keys.

    @property
    def is_bdf(self) -> bool:
        return self.header[0] == 0xFF

    @property
    def annotation_signal_indices(self) -> list[int]:
        labels = self.get_entries(LABEL)
        return [index for index, label in enumerate(labels) if label[1:] == b"DF Annotations"]

    def get_entries(self, field: SignalField) -> list[bytes]:
        return [self.header[entry].strip() for entry in field.list_slices(len(self.signal_sizes))]

    def iter_signal_bytes(self, signal_index: int) -> Iterator[bytes]:
        """Yield the bytes of one signal in each data record."""
        offset = len(self.header) + sum(self.signal_sizes[:signal_index])
        record_size = sum(self.signal_sizes)
        with self.path.open("rb", buffering=0) as file:
            for record_index in range(self.record_count):
                file.seek(offset + record_index * record_size)
                yield file.read(self.signal_sizes[signal_index])

    def decode_records(self, start: int, stop: int) -> Any:
        """Return an edfio file of the data records from `start` to `stop`."""
        with require_extra("io"):
            import edfio

        record_size = sum(self.signal_sizes)
        header = bytearray(self.header)
        header[_RECORD_COUNT] = f"{stop - start:<8}".encode()
        with self.path.open("rb") as file:
            file.seek(len(header) + start * record_size)
            records = file.read((stop - start) * record_size)
        if len(records) < (stop - start) * record_size:
            raise FormatError("became shorter while it was being read", "file-changed")
        decode = edfio.read_bdf if self.is_bdf else edfio.read_edf
        return decode(bytes(header) + records, header_encoding="latin-1")


def _make_header_error(cause: Message) -> FormatError:
    return FormatError(t"has a corrupted header: {cause}", "invalid-header")


def _repair_number(header: bytearray, entry: slice, name: str, default: bytes = b"") -> float:
    """Parse a number, and rewrite it with a decimal point, or with none if it is an integer."""
    text = bytes(header[entry]).split(b"\0")[0].strip().replace(b",", b".") or default
    try:
        value = float(text)
    except ValueError:
        value = math.nan
    if not math.isfinite(value):
        raise _make_header_error(t"{name} is {text.decode('latin-1')!r}")
    size, integer_text = entry.stop - entry.start, f"{value:.0f}".encode()
    is_integer = value.is_integer() and len(integer_text) <= size
    header[entry] = (integer_text if is_integer else text).ljust(size)
    return value


def _read_header(path: Path) -> tuple[bytearray, int]:
    """Return the header's bytes and its signal count."""
    with path.open("rb") as file:
        header, signal_count = bytearray(file.read(_BLOCK_SIZE)), 0
        if len(header) == _BLOCK_SIZE:
            signal_count = max(0, int(_repair_number(header, _SIGNAL_COUNT, "the signal count")))
        header += file.read(_BLOCK_SIZE * signal_count)
    if len(header) < _BLOCK_SIZE * (signal_count + 1):
        raise FormatError("is truncated within its header", "truncated")
    return header, signal_count


def parse_header(path: Path) -> tuple[EdfFile, list[Diagnostic]]:
    """Read and repair the header, and check the file's size against it."""
    signature = get_stat_signature([path])
    header, signal_count = _read_header(path)
    for entry in LABEL.list_slices(signal_count) + UNIT.list_slices(signal_count):
        header[entry] = header[entry].split(b"\0")[0].ljust(entry.stop - entry.start)
    for name, field in _CALIBRATION_FIELDS.items():
        for number, entry in enumerate(field.list_slices(signal_count), 1):
            _repair_number(header, entry, f"the {name} of signal {number}", b"0")
    sample_size = 3 if header[0] == 0xFF else 2
    signal_sizes = tuple(
        sample_size * int(_repair_number(header, entry, "a sample count"))
        for entry in _SAMPLE_COUNT.list_slices(signal_count)
    )
    _repair_number(header, _RECORD_DURATION, "the duration of a data record")
    if not signal_sizes or min(signal_sizes) <= 0:
        raise _make_header_error("the signal count or a sample count is not positive")
    record_count, extra_size = divmod(signature[0] - len(header), sum(signal_sizes))
    if _repair_number(header, _HEADER_SIZE, "the header size", b"0") != len(header) and extra_size:
        raise _make_header_error("the header size does not match the signal count")
    header[_HEADER_SIZE] = f"{len(header):<8}".encode()
    declared_count = int(_repair_number(header, _RECORD_COUNT, "the data record count", b"-1"))
    if record_count < declared_count:
        message = f"is truncated: it has {record_count} of {declared_count} data records"
        raise FormatError(message, "truncated")
    if record_count == 0:
        raise FormatError("contains no samples", "no-samples")
    diagnostics = []
    if record_count > declared_count:
        message = f"read all {record_count} data records; the header declares {declared_count}"
        diagnostics.append(Diagnostic("wrong-declared-length", message))
    if extra_size:
        message = f"excluded {extra_size} bytes of a truncated last data record"
        diagnostics.append(Diagnostic("incomplete-last-block", message))
    repaired_header = bytes(header).replace(b"\0", b" ")
    return EdfFile(path, repaired_header, signal_sizes, record_count, signature), diagnostics
