"""Tables that list annotations, such as the ``events.tsv`` of BIDS."""

import math
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from datetime import datetime
from typing import NamedTuple

import numpy as np

from fracspan._data.annotations import Annotation
from fracspan._data.units import get_seconds_per_unit
from fracspan._input.tables.column_names import split_words
from fracspan._input.tables.labels import unify_spellings
from fracspan._input.tables.table import Cell, strip_zero_fraction
from fracspan._input.tables.timestamps import TimestampParser, is_timestamp, parse_duration
from fracspan._utils.errors import FormatError
from fracspan._utils.formatting import format_list
from fracspan._utils.spreadsheet import unescape_formula

# The names of each column, in order of preference.
_ONSET_NAMES = ("onset", "start", "onset time", "start time", "begin", "time", "timestamp")
_DURATION_NAMES = ("duration", "length")
_END_NAMES = ("end", "stop", "offset", "end time", "stop time")
_TEXT_NAMES = (
    *("trial type", "text", "label", "description", "annotation", "event type", "event"),
    *("stage", "sleep stage", "type", "class", "name", "marker", "value"),
)
_SOURCE_NAMES = ("source", "file", "filename", "file name")
_SAMPLE_NAMES = ("latency", "sample", "samples")  # Usually sample indices, so they need a unit.


class AnnotationTable(NamedTuple):
    """The rows of a table of annotations."""

    annotations: list[Annotation]
    sources: list[str] | None = None  # The recording of each row, if a column names it.
    start_time: datetime | None = None  # The time from which the onsets count.
    is_absolute: bool = False  # Whether the onsets were dates, so that they require alignment.


def _split_time_unit(name: str) -> tuple[str, float | None]:
    """Split a name such as ``Onset (ms)`` into its stem and its unit in seconds."""
    words = [word for word in split_words(name) if word != "in"]
    if len(words) > 1 and (unit := get_seconds_per_unit(words[-1])):
        return " ".join(words[:-1]), unit
    return " ".join(words), None


def may_be_onset(name: str) -> bool:
    """Return whether a column with this `name` may hold onsets, in seconds or in samples."""
    words = _split_time_unit(name)[0].removesuffix(" samples").removesuffix(" sample")
    return words in _ONSET_NAMES or words in _SAMPLE_NAMES


def may_hold_times(name: str) -> bool:
    """Return whether a column with this `name` may hold onsets, durations or ends."""
    return may_be_onset(name) or _split_time_unit(name)[0] in (*_DURATION_NAMES, *_END_NAMES)


def _format_text(cell: Cell) -> str:
    if isinstance(cell, str):
        return "" if cell.lower() == "n/a" else unescape_formula(cell)
    return "" if math.isnan(cell) else strip_zero_fraction(str(cell))


class _Columns:
    """The columns of an annotation table, found by name."""

    def __init__(self, names: Sequence[str], text_columns: Sequence[int]) -> None:
        self._stems = [_split_time_unit(name)[0] for name in names]
        self.units = [_split_time_unit(name)[1] for name in names]
        sample_columns = self._find(_SAMPLE_NAMES)
        onsets = self._find(_ONSET_NAMES) or [i for i in sample_columns if self.units[i]]
        if not onsets:
            for name in filter(may_be_onset, names):
                raise FormatError(
                    t"its column {name!r} may count samples: convert it to seconds if it does, "
                    t"and rename it to onset",
                    "ambiguous-onset-unit",
                )
            message = t"has no column named onset, only {format_list(names) or 'none'}"
            raise FormatError(message, "missing-onset-column")
        self.onset = onsets[0]
        self.duration = next(iter(self._find(_DURATION_NAMES)), None)
        self.end = next(iter(self._find(_END_NAMES)), None) if self.duration is None else None
        self.source = next(iter(self._find(_SOURCE_NAMES)), None)
        used = (self.onset, self.duration, self.end, self.source)
        self.texts = self._find(_TEXT_NAMES) or [i for i in text_columns if i not in used][:1]

    def _find(self, stems: Sequence[str]) -> list[int]:
        return [self._stems.index(stem) for stem in stems if stem in self._stems]


def _parse_dates(
    columns: list[list[Cell]], locations: Sequence[str]
) -> tuple[list[list[Cell]], datetime | None]:
    """Convert onsets and ends that are dates to seconds, and return the time of 0 s."""
    strings = [np.array([_format_text(cell) for cell in cells], object) for cells in columns]
    parser = TimestampParser(strings[0])
    if not parser.has_date:
        return columns, None
    times = [parser.parse(cells) for cells in strings]
    if not parser.has_time:
        raise FormatError("its onsets are dates without a time of day", "invalid-timestamp")
    if parser.origin is None:
        raise FormatError(
            "its dates do not distinguish day from month: write them as YYYY-MM-DD",
            "ambiguous-date",
        )
    for cells, seconds in zip(strings, times, strict=True):
        for row in np.flatnonzero(np.isnan(seconds) & (cells != ""))[:1]:
            message = t"{locations[row]}: {cells[row][:40]!r} is not a date and time, as others are"
            raise FormatError(message, "invalid-timestamp")
    return [seconds.tolist() for seconds in times], parser.origin


def build_annotation_table(
    names: Sequence[str],
    rows: Mapping[int, Sequence[Cell]],
    text_columns: Sequence[int],
    parse_number: Callable[[str, int], float],
    row_noun: str,
) -> AnnotationTable:
    """Convert `rows`, by row number. `parse_number` takes a string cell and its row number.

    If no column has a known name for the text, the first unused one of `text_columns` has it.
    """
    columns = _Columns(names, text_columns)
    indices = [index for index in (columns.onset, columns.end) if index is not None]
    cells = [[row[index] for row in rows.values()] for index in indices]
    cells, origin = _parse_dates(cells, [f"{row_noun} {number}" for number in rows])

    def parse_seconds(cell: Cell, index: int, row_number: int) -> float:
        if isinstance(cell, str):
            if is_timestamp(cell) and (seconds := parse_duration(cell)) is not None:
                return seconds
            cell = parse_number(cell, row_number)
        return cell * (1.0 if origin and index in indices else columns.units[index] or 1.0)

    annotations = []
    for position, (number, row) in enumerate(rows.items()):
        onset, duration = parse_seconds(cells[0][position], columns.onset, number), math.nan
        if columns.duration is not None:
            duration = parse_seconds(row[columns.duration], columns.duration, number)
        elif columns.end is not None:
            duration = parse_seconds(cells[1][position], columns.end, number) - onset
        if not math.isfinite(onset):
            raise FormatError(t"{row_noun} {number} has no onset", "missing-onset")
        if duration < 0 or duration == math.inf:
            message = t"{row_noun} {number} has a duration of {duration:g} s"
            raise FormatError(message, "invalid-duration")
        text = next(filter(None, (_format_text(row[index]) for index in columns.texts)), "event")
        annotations.append(Annotation(onset, 0.0 if math.isnan(duration) else duration, text))
    spellings = unify_spellings(Counter(annotation.text for annotation in annotations))
    annotations = [item._replace(text=spellings[item.text]) for item in annotations]
    source = columns.source
    sources = None if source is None else [_format_text(row[source]) for row in rows.values()]
    return AnnotationTable(annotations, sources, origin, is_absolute=origin is not None)
