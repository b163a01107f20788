"""The time column of a table: one column, or several that hold the fields of a time."""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from itertools import pairwise

import numpy as np

from fracspan._data.units import get_seconds_per_unit
from fracspan._input.tables.column_names import split_words
from fracspan._input.tables.numeric_dates import (
    UNIX_EPOCH,
    compute_calendar_seconds,
    detect_digit_format,
    find_serial_epoch,
    find_unix_unit,
    is_unix_seconds,
    parse_packed_digits,
)
from fracspan._input.tables.table import ColumnKind, InputTable, StringArray
from fracspan._input.tables.timestamps import SECONDS_PER_DAY, TimestampParser
from fracspan._utils.typing import Float64Array

_NAIVE_EPOCH = UNIX_EPOCH.replace(tzinfo=None)
_MAX_TIME = 1e25  # A larger value is a fill value.
_CALENDAR_FIELDS = {"year": 0, "yyyy": 0, "yr": 0, "month": 1, "mon": 1, "day": 2}


@dataclass(frozen=True)
class TimeColumn:
    """How some columns give the time of each row."""

    name: str
    number_columns: Sequence[int] = ()
    weights: Sequence[float] = (1.0,)  # Of the number columns, after those of a calendar date.
    parsers: dict[int, TimestampParser] = field(default_factory=dict)  # By string column.
    has_calendar: bool = False  # Whether the first three numbers are the year, month and day.
    unit: float | None = None  # In seconds.
    origin: datetime | None = None
    origin_value: float = 0.0  # The time value at `origin`.
    period: float | None = None  # The value at which it wraps around, as at midnight.
    digit_format: str = ""  # Such as "YMD" for 20240131.

    @property
    def has_date(self) -> bool:
        return bool(self.origin) or any(parser.has_date for parser in self.parsers.values())

    def compute_times(self, numbers: Float64Array, strings: Sequence[StringArray]) -> Float64Array:
        """Return each row's time from the cells of `number_columns` and of `parsers`."""
        numbers = np.where(np.abs(numbers) < _MAX_TIME, numbers, np.nan)
        if self.digit_format:
            return parse_packed_digits(numbers[0], self.digit_format)
        pairs = zip(self.parsers.values(), strings, strict=True)
        terms = [parser.parse(cells) for parser, cells in pairs]
        if self.has_calendar:
            terms.append(compute_calendar_seconds(*numbers[:3]))
            numbers = numbers[3:]
        terms += [values * weight for values, weight in zip(numbers, self.weights, strict=False)]
        times = sum(terms[1:], terms[0])
        return np.where(np.isfinite(times), times, np.nan)

    def to_datetime(self, time: float) -> datetime | None:
        """Return the date and time of a value, if the column has dates."""
        origins = [self.origin, *(parser.origin for parser in self.parsers.values())]
        with suppress(OverflowError, ValueError, StopIteration):
            seconds = (time - self.origin_value) * (self.unit or 1)
            offset = timedelta(seconds=round(seconds, 3 if self.origin_value else 6))
            return next(filter(None, origins)) + offset
        return None


def _are_integers_within(values: Float64Array, minimum: float, maximum: float) -> bool:
    return bool(((values >= minimum) & (values <= maximum) & (values % 1 == 0)).all())


def _detect_unnamed_fields(head: Float64Array) -> tuple[bool, list[float]]:
    """Return whether the columns begin with a date, and the weights of the time fields next."""
    ranges = ((1900, 2100), (1, 12), (1, 31))
    has_calendar = len(head) > 3 and all(
        _are_integers_within(head[i], *ranges[i]) for i in range(3)
    )
    fields, weights = head[3 * has_calendar : -1], []
    for values, weight, maximum in zip(fields, (3600.0, 60.0, 1.0), (23, 59, 60), strict=False):
        if not _are_integers_within(np.floor(values) if weight == 1 else values, 0, maximum):
            break
        weights.append(weight)
    if len(weights) == 3 and len(fields) > 3 and _are_integers_within(fields[3], 0, 1e9):
        spans_seconds = fields[2][0] != fields[2][-1]
        scales = (10, 1e3, 1e6, 1e9) if spans_seconds else (1e3, 1e6, 1e9)
        weights.append(1 / next(scale for scale in scales if fields[3].max() <= scale))
    return has_calendar, weights if has_calendar or len(weights) >= 3 else []


def _iter_split_candidates(
    table: InputTable, head: Float64Array
) -> Iterator[tuple[bool, list[int], list[float]]]:
    """Yield (has_calendar, columns, weights) for each possible split time, longest first."""
    numeric = table.find_columns(ColumnKind.NUMBER)
    if not any(column.name for column in table.columns):
        values = head[numeric[:9]]
        has_calendar, weights = _detect_unnamed_fields(values[:, ~np.isnan(values[:3]).any(axis=0)])
        for count in range(len(weights), -1 if has_calendar else 2, -1):
            yield has_calendar, numeric[: 3 * has_calendar + count], weights[:count]
        return
    date_columns, columns_by_weight = {}, {}
    for index in numeric[:64]:
        name = table.columns[index].name
        words = [word for word in split_words(name) if word not in ("time", "stamp")]
        if len(words) != 1 or re.search(r"\d", name):
            continue
        if words[0] in _CALENDAR_FIELDS:
            date_columns[_CALENDAR_FIELDS[words[0]]] = index
        if weight := get_seconds_per_unit(words[0]):
            columns_by_weight[weight] = index
    if has_calendar := len(date_columns) == 3:
        del columns_by_weight[SECONDS_PER_DAY]
    weights = sorted(columns_by_weight, reverse=True)
    for count in range(len(weights), -1 if has_calendar else 1, -1):
        columns = [date_columns[position] for position in range(3 * has_calendar)]
        columns += [columns_by_weight[weight] for weight in weights[:count]]
        # Each field must stay below the next larger unit, unlike one time in two units.
        if not any(
            (head[columns_by_weight[smaller]] * smaller > larger).any()
            for larger, smaller in pairwise(weights[:count])
        ):
            yield has_calendar, columns, weights[:count]


def find_split_time(table: InputTable, head: Float64Array) -> TimeColumn | None:
    """Find a time in several columns: named as its fields, or leading an unnamed table."""
    if head.shape[1] < 4 or len(table.columns) < 3:
        return None
    for has_calendar, columns, weights in _iter_split_candidates(table, head):
        candidate = TimeColumn(
            ", ".join(map(table.get_column_name, columns)),
            columns,
            weights,
            has_calendar=has_calendar,
            unit=1.0,
            origin=_NAIVE_EPOCH if has_calendar else None,
            period=SECONDS_PER_DAY if weights[:1] == [3600] and not has_calendar else None,
        )
        steps = np.diff(candidate.compute_times(head[columns], []))
        increase_count, decrease_count = np.count_nonzero(steps > 0), np.count_nonzero(steps < 0)
        if increase_count >= 3 and decrease_count <= max(len(steps) > 16, increase_count / 50):
            return candidate
    return None


def _build_numeric_time_column(table: InputTable, index: int, values: Float64Array) -> TimeColumn:
    column, name = table.columns[index], table.get_column_name(index)
    if column.kind == ColumnKind.SECONDS:
        return TimeColumn(name, [index], unit=1.0, origin=column.origin)
    heading = f"{column.name} ({column.unit})" if column.unit else column.name
    bracketed = re.search(r"[(\[]([^()\[\]]*)[)\]]$", heading)
    words = [*split_words(bracketed[1] if bracketed else ""), *reversed(split_words(heading))]
    unit = next(filter(None, map(get_seconds_per_unit, words)), None)
    unit = SECONDS_PER_DAY if words[:1] == ["d"] else unit
    values = values[np.isfinite(values)]
    if not unit and (digits := detect_digit_format(values)):
        origin, period = (_NAIVE_EPOCH, None) if "Y" in digits else (None, SECONDS_PER_DAY)
        return TimeColumn(
            name, [index], unit=1.0, origin=origin, period=period, digit_format=digits
        )
    if unit in (None, SECONDS_PER_DAY) and (epoch := find_serial_epoch(values, "date" in words)):
        return TimeColumn(
            name, [index], unit=SECONDS_PER_DAY, origin=_NAIVE_EPOCH, origin_value=epoch
        )
    unix_unit = unit or find_unix_unit(values)
    if unix_unit and values.size and is_unix_seconds(values[0] * unix_unit):
        return TimeColumn(name, [index], unit=unix_unit, origin=UNIX_EPOCH)
    has_other_unit = bracketed or {"year", "years", "month", "months", "date"} & set(words)
    if not (unit or has_other_unit) and (column.name or table.infers_seconds) and len(values) > 1:
        unit = 1.0 if (values % 1).any() and np.median(np.diff(values)) < 1 else None
    return TimeColumn(name, [index], unit=unit)


def rank_time_columns(
    table: InputTable,
    indices: Sequence[int],
    head: Float64Array,
    read_strings: Callable[[int], StringArray],
) -> list[TimeColumn]:
    """Return each way in which the columns at `indices` give the time, the most precise first."""
    parsers = {}
    for index in indices:
        if (column := table.columns[index]).kind == ColumnKind.TIMESTAMP:
            minutes = re.search(r"(?<![h:])m+:s|min", f"{column.name} {column.unit}", re.I)
            parsers[index] = TimestampParser(read_strings(index), is_minutes=bool(minutes))
    candidates = [
        TimeColumn(
            f"{table.get_column_name(date)}, {table.get_column_name(time)}",
            parsers={date: parsers[date], time: parsers[time]},
            unit=1.0,
        )
        for date in parsers
        for time in parsers
        if not parsers[date].has_time and not parsers[time].has_date and date != time
    ][:1]
    candidates += [
        TimeColumn(
            table.get_column_name(index),
            parsers={index: parser},
            unit=None if parser.has_ambiguous_unit else 1.0,
            period=parser.period,
        )
        for index, parser in parsers.items()
    ]
    numeric = table.find_columns(ColumnKind.NUMBER, ColumnKind.SECONDS)
    candidates += [_build_numeric_time_column(table, i, head[i]) for i in indices if i in numeric]

    def compute_rank(candidate: TimeColumn) -> tuple[float, bool]:
        strings = [read_strings(index) for index in candidate.parsers]
        steps = np.diff(candidate.compute_times(head[list(candidate.number_columns)], strings))
        increasing_fraction = np.count_nonzero(steps > 0) / max(1, len(steps))
        return round(increasing_fraction, 1), candidate.unit is not None

    return sorted(candidates, key=compute_rank, reverse=True) if len(candidates) > 1 else candidates
