"""The parser of dates, times of day and durations that are written as text."""

import re
from contextlib import suppress
from datetime import date, datetime, timedelta, timezone
from functools import lru_cache
from zoneinfo import ZoneInfo

import numpy as np

from fracspan._input.tables.table import StringArray
from fracspan._utils.dependencies import require_extra
from fracspan._utils.errors import FormatError
from fracspan._utils.typing import Float64Array

SECONDS_PER_DAY = 86400.0

_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}\.?"
_DATE = (
    r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]{0,6},? )?"
    r"(?:\d{1,4}(?:-\d\d?-|/\d\d?/|\. ?\d\d?\. ?)\d{1,4}"
    r"|[0-3]\d [0-3]\d (?:19|20)\d\d|(?:19|20)\d\d [01]\d [0-3]\d"
    rf"|\d{{1,4}}(?:st|nd|rd|th)?[-/. ]{{0,2}}{_MONTH}[-/, ]{{0,2}}\d{{1,4}}"
    rf"|{_MONTH}[-/ ]{{1,2}}\d\d?(?:st|nd|rd|th)?[-/, ]{{1,2}}\d{{2,4}})"
)
_TIME = (
    r"(?P<first>\d{1,6}):(?P<second>\d\d?)(?::(?P<third>\d\d?))?(?P<fraction>[.,:]\d+)?"
    r"\s?(?P<meridiem>[ap])?(?(meridiem)\.?m\.?) ?(?P<offset>z|(?:utc|gmt)?[-+]\d\d?(?::?\d\d)?)?"
    r" ?(?:[\[(]?(?P<zone>[a-z]+(?:/[-+\w]+){1,2}|[a-z]{3,4})[\])]?)?"
)
_TIMESTAMP = re.compile(
    rf"['\[]?(?:(?P<date>{_DATE})|(?P<days>\d{{1,6}}) days?)?(?:,?[ T_-]{{0,3}}{_TIME})?['\]]?",
    re.I,
)
# Abbreviations with several meanings, such as CST and IST, are absent.
_ZONE_HOURS = {
    name: hours
    for hours, names in {
        -8: "PST AKDT", -7: "PDT MST", -6: "MDT", -5: "EST", -4: "EDT", 0: "UTC GMT WET",
        1: "CET MEZ WEST BST", 2: "CEST MESZ EET SAST", 3: "EEST MSK", 8: "HKT SGT AWST",
        9: "JST KST", 10: "AEST", 11: "AEDT", 12: "NZST", 13: "NZDT",
    }.items()
    for name in names.split()
}  # fmt: skip
_DAY_FIRST, _MONTH_FIRST = 0, 1


def _match_timestamp(cell: str) -> re.Match[str] | None:
    if (match := _TIMESTAMP.fullmatch(cell)) or len(cell) < 15:
        return match
    # After a date, the time may lack colons, as in 20240314T093000 or 14.03.2024 09.30.00.
    cell = re.sub(r"^(\d{4})(\d\d)(\d\d)(?=[T_])", r"\1-\2-\3", cell)
    cell = re.sub(r"(?<=\d[ T_])([012]\d)([-.]?)([0-5]\d)\2([0-5]\d)(?!\d)", r"\1:\3:\4", cell)
    match = _TIMESTAMP.fullmatch(cell)
    return match if match and match["date"] else None


def is_timestamp(cell: str) -> bool:
    """Return whether `cell` is a date, a time of day or a duration."""
    return len(cell) > 3 and _match_timestamp(cell) is not None


def is_iso_datetime(cell: str) -> bool:
    """Return whether `cell` is an ISO 8601 date and time, with a numeric offset or none."""
    pattern = r"\d{4}-\d\d-\d\d[ T]\d\d:\d\d(:\d\d(\.\d+)?)?(Z|[-+]\d\d(:?\d\d)?)?"
    return re.fullmatch(pattern, cell) is not None


@lru_cache(maxsize=256)
def _parse_ordinals(text: str) -> tuple[float, float]:
    """Return the ordinal of a date with the day first, and with the month first."""
    with require_extra("io"):
        from dateutil.parser import parse  # type: ignore[import-untyped]

    try:
        month_first = parse(text).toordinal()
        if re.match(r"\d{4}", text):
            return month_first, month_first
        day_first = parse(text, dayfirst=True).toordinal()
    except ValueError, OverflowError:
        return np.nan, np.nan
    return day_first, day_first if "." in text else month_first


def _get_utc_offset(offset: str | None, zone: str | None, local_seconds: float) -> float | None:
    """Return the seconds by which a zone is ahead of UTC, or None if that is unknown.

    `local_seconds` counts from the ordinal 0, and selects the standard or daylight-saving offset.
    """
    if offset:
        digits = re.sub(r"\D", "", offset)
        hours, minutes = divmod(int(digits), 100) if len(digits) > 2 else (int(digits or 0), 0)
        return (-1 if "-" in offset else 1) * (hours * 3600 + minutes * 60)
    if zone and "/" in zone:
        with suppress(KeyError, ValueError, OverflowError, OSError):
            local_time = datetime.min + timedelta(days=-1, seconds=local_seconds)
            return (ZoneInfo(zone).utcoffset(local_time) or timedelta()).total_seconds()
    return _ZONE_HOURS[zone.upper()] * 3600 if zone and zone.upper() in _ZONE_HOURS else None


class TimestampParser:
    """Converts the cells of one column to seconds from `origin`, or from midnight without one."""

    def __init__(self, cells: StringArray, *, is_minutes: bool = False) -> None:
        first_cell = next(filter(is_timestamp, cells[:4096]), "")
        match = _match_timestamp(first_cell)
        fields = match.groupdict() if match else {}
        self.has_date, self.has_time = bool(fields.get("date")), bool(fields.get("first"))
        self._first_ordinals = _parse_ordinals(fields["date"]) if self.has_date else (0.0, 0.0)
        self._date_orders = [_DAY_FIRST, _MONTH_FIRST]  # Those that fit all rows so far.
        # 12:30 may be hours or minutes, unless a date, a fraction or the heading decides.
        is_short = self.has_time and not (fields["third"] or fields["date"] or fields["meridiem"])
        self._is_minutes = is_short and bool(is_minutes or fields["fraction"])
        self.has_ambiguous_unit = is_short and not self._is_minutes
        self.period: float | None = 3600 if self._is_minutes else SECONDS_PER_DAY
        if self.has_date or fields.get("days"):
            self.period = None
        self._zone, self._utc_offset = fields.get("zone"), None
        if match:
            local_seconds = self._first_ordinals[0] * SECONDS_PER_DAY + self._parse_time(match)
            self._utc_offset = _get_utc_offset(fields["offset"], self._zone, local_seconds)
        self._is_naive_iso = is_iso_datetime(first_cell) and self._utc_offset is None

    @property
    def has_ambiguous_date(self) -> bool:
        """Whether no row so far distinguishes the day from the month."""
        return len({self._first_ordinals[order] for order in self._date_orders}) > 1

    @property
    def origin(self) -> datetime | None:
        """Midnight of the first date, in the time zone of the first cell."""
        ordinal = self._first_ordinals[self._date_orders[0]]
        if not self.has_date or self.has_ambiguous_date or np.isnan(ordinal):
            return None
        offset = self._utc_offset
        is_aware = offset is not None and abs(offset) < SECONDS_PER_DAY
        zone = timezone(timedelta(seconds=offset or 0)) if is_aware else None
        return datetime.fromordinal(int(ordinal)).replace(tzinfo=zone)

    def _parse_time(self, match: re.Match[str]) -> float:
        _, days, first, second, third, fraction, meridiem, _, _ = match.groups()
        seconds = SECONDS_PER_DAY * int(days or 0)
        if first:
            leading = int(first) % 12 + 12 * (meridiem in "pP") if meridiem else int(first)
            if self._is_minutes and not third:
                seconds += leading * 60 + int(second)
            else:
                seconds += leading * 3600 + int(second) * 60 + int(third or 0)
        return seconds + (float(f"0.{fraction[1:]}") if fraction else 0)

    def _get_zone_shift(self, match: re.Match[str], local_seconds: float) -> float:
        """Return the seconds by which the zone of a cell is ahead of that of the first cell."""
        offset = _get_utc_offset(match["offset"], match["zone"], local_seconds)
        if offset is not None and self._utc_offset is not None:
            return offset - self._utc_offset
        zone, first_zone = (match["zone"] or "").upper(), (self._zone or "").upper()
        if zone == first_zone and offset == self._utc_offset:
            return 0.0
        if zone[:-2] == first_zone[:-2] and {zone[-2:], first_zone[-2:]} == {"ST", "DT"}:
            return 3600 if zone.endswith("DT") else -3600
        raise FormatError(
            t"its time zone changes by an unknown offset at {match[0]!r}: write numeric UTC "
            t"offsets, or set `time='none'` to read the rows as evenly spaced",
            "unknown-time-zone",
        )

    def _parse_cell(self, cell: str) -> tuple[float, float, float]:
        """Return the date's ordinal in either order, and the seconds."""
        match = _match_timestamp(cell) if cell else None
        if match is None or bool(match["date"]) != self.has_date:
            return np.nan, np.nan, np.nan
        ordinals = _parse_ordinals(match["date"]) if self.has_date else (0.0, 0.0)
        seconds = self._parse_time(match)
        if match["offset"] or match["zone"]:
            local_seconds = ordinals[self._date_orders[0]] * SECONDS_PER_DAY + seconds
            seconds -= self._get_zone_shift(match, local_seconds)
        return *ordinals, seconds

    def parse(self, cells: StringArray) -> Float64Array:
        """Return the seconds of each cell, with NaN for one that is not a timestamp."""
        # NumPy is ten times faster, but warns if a time is followed by anything.
        if self._is_naive_iso and re.fullmatch(
            r"(?:(?:[-\d]{10}[ T][\d:.]++)?\n)*+", "\n".join([*cells, ""])
        ):
            with suppress(ValueError):
                midnight = np.datetime64(date.fromordinal(int(self._first_ordinals[0])))
                return np.asarray((cells.astype("M8[ns]") - midnight) / np.timedelta64(1, "s"))
        *ordinals, seconds = np.array([self._parse_cell(cell) for cell in cells]).reshape(-1, 3).T
        times = {
            order: (ordinals[order] - self._first_ordinals[order]) * SECONDS_PER_DAY + seconds
            for order in self._date_orders
        }

        def compute_roughness(values: Float64Array) -> float:
            steps = np.diff(np.r_[0, values[~np.isnan(values)] // SECONDS_PER_DAY])
            return float(np.abs(steps).max(initial=0) + 1e6 * np.count_nonzero(steps < 0))

        # In the wrong order, consecutive days are a month apart.
        roughness = {order: compute_roughness(values) for order, values in times.items()}
        self._date_orders = [o for o in roughness if roughness[o] == min(roughness.values())]
        return np.asarray(times[self._date_orders[0]])


def parse_datetime(text: str) -> datetime | None:
    """Parse one date with an optional time. Return None if it is invalid or ambiguous."""
    cells = np.array([text], object)
    parser = TimestampParser(cells)
    seconds = float(parser.parse(cells)[0])
    with suppress(OverflowError, ValueError):
        return parser.origin and parser.origin + timedelta(seconds=seconds)
    return None


def parse_duration(text: str) -> float | None:
    """Return the seconds of a duration such as ``0:01:30``, or None if it is not one."""
    cells = np.array([text], object)
    parser = TimestampParser(cells)
    if not parser.has_time or parser.has_date or parser.has_ambiguous_unit:
        return None
    return float(parser.parse(cells)[0])
