"""Dates and times written as one number: 20240131, Excel's 45322.5, or a Unix time."""

from datetime import UTC, datetime

import numpy as np

from fracspan._input.tables.timestamps import SECONDS_PER_DAY
from fracspan._utils.typing import Float64Array

UNIX_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)

_UNIX_SECONDS_RANGE = (0.946e9, 2.21e9)  # The years 2000 to 2040.
_SERIAL_EPOCHS = (25569, 719529)  # 1970-01-01 in Excel and in MATLAB.
_DAYS_PER_CENTURY = 36525
# Common logging intervals in seconds. As fractions of a day, none is a common interval itself.
_LOGGER_INTERVALS = np.outer([1, 60], [1, 2, 5, 10, 15, 20, 30, 60, 120, 180]).ravel()
_FIELD_RANGES = {
    "Y": (1900, 2100),
    "M": (1, 12),
    "D": (1, 31),
    "h": (0, 23),
    "m": (0, 59),
    "s": (0, 61),
}


def is_unix_seconds(value: float) -> bool:
    return bool(_UNIX_SECONDS_RANGE[0] < value < _UNIX_SECONDS_RANGE[1])


def find_unix_unit(values: Float64Array) -> float | None:
    """Return the unit in seconds if the finite `values` are Unix times."""
    for unit in (1.0, 1e-3, 1e-6, 1e-9) if values.size else ():
        if is_unix_seconds(values[0] * unit):
            # A device that has run for 20 minutes also counts a billion microseconds.
            step = np.median(np.diff(values[:64], prepend=values[0]))
            return unit if unit < 1 or step < 100 or step % 60 == 0 or (values % 1).any() else None
    return None


def compute_calendar_seconds(
    year: Float64Array, month: Float64Array, day: Float64Array
) -> Float64Array:
    """Return the seconds from 1970 to each date."""
    month_counts = (year - 1970) * 12 + month - 1
    months = np.nan_to_num(month_counts).clip(-1e5, 1e5).astype(np.int64).astype("M8[M]")
    seconds = (months.astype("M8[D]").astype(np.int64) + day - 1) * SECONDS_PER_DAY
    return np.where(np.isnan(month_counts), np.nan, seconds)


def _split_fields(values: Float64Array, digit_format: str) -> dict[str, Float64Array]:
    fields = {}
    for letter in digit_format[:0:-1]:
        values, fields[letter] = np.divmod(values, 100)
    return fields | {digit_format[0]: values}


def parse_packed_digits(values: Float64Array, digit_format: str) -> Float64Array:
    """Return the seconds of numbers with a `digit_format` such as "YMD" or "hms"."""
    with np.errstate(invalid="ignore"):
        fields = _split_fields(values, digit_format)
    zeros = np.zeros(len(values))
    seconds = fields.get("h", zeros) * 3600 + fields.get("m", zeros) * 60 + fields.get("s", zeros)
    if "Y" in fields:
        seconds += compute_calendar_seconds(fields["Y"], fields["M"], fields.get("D", zeros + 1))
    return seconds


def detect_digit_format(values: Float64Array) -> str:
    """Return the format in which finite numbers pack a date or time, or "" if they do not."""
    steps = np.diff(values)
    for digit_format in ("YMDhms", "YMDhm", "YMDh", "YMD", "YM", "hms") if steps.size else ():
        minimum, maximum = _FIELD_RANGES[digit_format[0]]
        if not minimum <= values[0] // 100 ** (len(digit_format) - 1) <= maximum:
            continue
        if (digit_format[-1] != "s" and (values % 1).any()) or not all(
            _FIELD_RANGES[letter][0] <= field.min() and field.max() <= _FIELD_RANGES[letter][1]
            for letter, field in _split_fields(values, digit_format).items()
        ):
            continue
        if digit_format in ("YMDhms", "YMDhm", "YMD"):
            return digit_format
        # A plain count fits the short formats too, unless it jumps where a field carries.
        if steps.max() > 10 * np.median(steps):
            intervals = np.diff(parse_packed_digits(values, digit_format))
            if intervals.max() <= 1.2 * np.median(intervals):
                return digit_format
    return ""


def find_serial_epoch(values: Float64Array, is_named_date: bool) -> float | None:
    """Return the value for 1970-01-01, if finite numbers count days as Excel or MATLAB does."""
    if len(values) < 2:
        return None
    step = np.median(np.diff(values[:64])) * SECONDS_PER_DAY
    if is_named_date or 0 < step < 0.9 or (np.abs(step / _LOGGER_INTERVALS - 1) < 1e-3).any():
        return next((e for e in _SERIAL_EPOCHS if 0 < values[0] - e < _DAYS_PER_CENTURY), None)
    return None
