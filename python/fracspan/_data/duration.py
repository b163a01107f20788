"""Window lengths and steps, in samples or in seconds."""

import re
from datetime import timedelta
from typing import Any, NamedTuple

from fracspan._data.schema import require_rate
from fracspan._data.units import get_seconds_per_unit
from fracspan._utils.validation import validate_int

type DurationLike = int | str | timedelta

_MAX_SAMPLE_COUNT = 1 << 48


class Duration(NamedTuple):
    """A length of signal, in samples or in seconds."""

    amount: float
    in_seconds: bool = False

    def to_samples(self, rate: float | None) -> int:
        if not self.in_seconds:
            return int(self.amount)
        rate = require_rate(rate, "a duration in seconds")
        if not self.amount * rate < _MAX_SAMPLE_COUNT:
            raise ValueError(f"{self.amount:g} s is more than 2^48 samples at {rate:g} Hz")
        if round(self.amount * rate) < 1:
            raise ValueError(f"{self.amount:g} s is less than a sample at {rate:g} Hz")
        return round(self.amount * rate)


def parse_duration(name: str, value: Any) -> Duration | None:
    """Parse the option `name`: ``1024``, ``"4s"``, ``"250ms"``, ``"2min"`` or a timedelta."""
    if value is None:
        return None
    expected = "a number of samples, or a time such as '4s'"
    if isinstance(value, timedelta):
        duration = Duration(value.total_seconds(), in_seconds=True)
    elif not isinstance(value, str):
        duration = Duration(validate_int(f"`{name}=`", value, expected))
    elif (match := re.fullmatch(r"(\d+\.?\d*|\.\d+) ?([^\W\d]+)", value.strip())) and (
        seconds_per_unit := get_seconds_per_unit(match[2])
    ):
        duration = Duration(float(match[1]) * seconds_per_unit, in_seconds=True)
    else:
        duration = Duration(int(value) if re.fullmatch(r"\s*\d{1,18}\s*", value) else 0)
    if not 0 < duration.amount < _MAX_SAMPLE_COUNT:
        raise ValueError(f"`{name}=` must be {expected}, not {value!r}")
    return duration


def parse_window_and_step(window: Any, step: Any) -> tuple[Duration | None, Duration | None]:
    if step is not None and window is None:
        raise ValueError("`step=` needs `window=`")
    return parse_duration("window", window), parse_duration("step", step)


def get_window_sample_counts(
    window: Duration, step: Duration | None, rate: float | None
) -> tuple[int, int]:
    """Return the window length and the step in samples. The step defaults to the window length."""
    return window.to_samples(rate), (step or window).to_samples(rate)
