"""The start time of an EDF file, the starts of its data records, and its annotations."""

import re
from contextlib import suppress
from datetime import date, datetime, time, timedelta
from functools import lru_cache
from typing import Any

import numpy as np

from fracspan._data.annotations import Annotation
from fracspan._data.gaps import validate_gap_size
from fracspan._utils.errors import FormatError
from fracspan._utils.typing import Float64Array, IndexArray
from fracspan.io._readers.edf.header import EdfFile
from fracspan.io._readers.text.decoding import decode_strings

ANONYMOUS_DATE = date(1985, 1, 1)

_TIMESTAMP_PATTERN = re.compile(rb"[+-]\d+\.?\d*(?=[\x14\x15])")
# An onset, an optional duration, and texts. edfio stops at the first text that is not UTF-8.
_ANNOTATION_LIST_PATTERN = re.compile(
    rb"([+-]\d++\.?+\d*+)(?:\x15(\d+\.?\d*)?)?\x14++([^\0\x14][^\0]*)"
)
_MONTH_NAMES = b"JAN FEB MAR APR MAY JUN JUL AUG SEP OCT NOV DEC".split()


def _read_subsecond_offset(edf: EdfFile) -> float:
    """Return the start of the first data record, in seconds after the header's start time."""
    for signal_index in edf.annotation_signal_indices[:1]:
        content = next(edf.iter_signal_bytes(signal_index))
        if match := re.match(rb"([+-]\d+\.?\d*)\x14\x14", content):
            return float(match[1])
    return 0.0


def _parse_start_date(header: bytes) -> date:
    """Prefer the recording field of EDF+, which has a four-digit year."""
    if header.startswith(b"Startdate X", 88):
        return ANONYMOUS_DATE
    with suppress(ValueError):
        if match := re.match(rb"Startdate (\d\d?)-(\w{3})-(\d{4})", header[88:168]):
            return date(int(match[3]), _MONTH_NAMES.index(match[2].upper()) + 1, int(match[1]))
    day, month, year = map(int, re.findall(rb"\d+", header[168:176]))
    return date(year + (1900 if year >= 85 else 2000), month, day)


def read_start_time(edf: EdfFile) -> datetime | None:
    """Return the time of the first sample, on `ANONYMOUS_DATE` if the date is withheld.

    edfio is not asked, because its warnings cannot be suppressed in a thread-safe way.
    """
    with suppress(ValueError, OverflowError):
        hour, minute, second = map(int, re.findall(rb"\d+", edf.header[176:184]))
        start_time = datetime.combine(_parse_start_date(edf.header), time(hour, minute, second))
        return start_time + timedelta(seconds=_read_subsecond_offset(edf))
    return None


@lru_cache(maxsize=2)  # Each shard of a file opens it again.
def _read_annotation_lists(edf: EdfFile) -> list[tuple[bytes, bytes, bytes]]:
    return [
        match
        for signal_index in edf.annotation_signal_indices
        for content in edf.iter_signal_bytes(signal_index)
        for match in _ANNOTATION_LIST_PATTERN.findall(content)
    ]


def read_annotations(edf: EdfFile, encoding: str | None, pattern: bytes = b"") -> list[Annotation]:
    """Read the annotations whose text begins with a match of the regular expression `pattern`."""
    origin, matches = _read_subsecond_offset(edf), re.compile(pattern).match
    entries = [
        (round(float(onset) - origin, 9), float(duration or 0), text)
        for onset, duration, texts in _read_annotation_lists(edf)
        for text in map(bytes.strip, texts.split(b"\x14"))
        if text and matches(text)
    ]
    texts = decode_strings([text for _, _, text in entries], encoding)
    return [Annotation(*entry[:2], text) for entry, text in zip(entries, texts, strict=True)]


@lru_cache(maxsize=2)
def _read_record_onsets(edf: EdfFile) -> Float64Array:
    """Return the start of each data record of a discontinuous file, which edfio does not expose."""
    if not edf.annotation_signal_indices:
        message = "is marked as discontinuous, but has no annotation signal with record start times"
        raise FormatError(message, "missing-record-time")
    onsets = np.empty(edf.record_count)
    for index, content in enumerate(edf.iter_signal_bytes(edf.annotation_signal_indices[0])):
        if (timestamp := _TIMESTAMP_PATTERN.match(content)) is None:
            raise FormatError(f"data record {index + 1} has no start time", "missing-record-time")
        onsets[index] = float(timestamp[0])
    return onsets - float(onsets[0])


def compute_record_starts(edf: EdfFile, signal: Any) -> IndexArray:
    """Return the sample index at which each data record of an edfio signal starts."""
    record_length: int = signal.samples_per_data_record
    contiguous_starts = np.arange(edf.record_count) * record_length
    if edf.header[193:197] != b"DF+D":
        return contiguous_starts
    onsets = _read_record_onsets(edf) * signal.sampling_frequency
    validate_gap_size(
        onsets[-1] - contiguous_starts[-1],
        edf.record_count * record_length,
        len(edf.signal_sizes),
        "its data records are too far apart",
    )
    gap_lengths = np.diff(onsets) - record_length
    if (is_overlap := gap_lengths <= -1).any():
        message = f"data record {np.argmax(is_overlap) + 2} starts before the previous one ends"
        raise FormatError(message, "overlapping-records")
    # Timestamps are rounded, so only a delay of half a sample or more is a gap.
    delays = np.where(np.r_[False, gap_lengths >= 0.5], np.round(onsets) - contiguous_starts, 0)
    return contiguous_starts + np.maximum.accumulate(delays).astype(np.intp)
