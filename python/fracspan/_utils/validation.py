"""Validation of argument types. C++ validates the ranges of the measures' parameters."""

import math
from collections.abc import Callable, Collection, Sequence
from numbers import Integral, Real
from typing import Any

import numpy as np

from fracspan._core import native


def validate_int(name: str, value: Any, expected: str = "an integer") -> int:
    if not isinstance(value, Integral) or isinstance(value, bool | np.timedelta64):
        raise TypeError(f"{name} must be {expected}, not {value!r}")
    if abs(int(value)) >= 1 << 63:
        raise ValueError(f"{name} must have an absolute value below 2^63, not {value!r}")
    return int(value)


def validate_positive_int(name: str, value: Any) -> int:
    number = validate_int(name, value)
    if number < 1:
        raise ValueError(f"{name} must be at least 1, not {number}")
    return number


def validate_float(name: str, value: Any, expected: str = "a real number") -> float:
    if not isinstance(value, Real) or isinstance(value, bool | np.timedelta64):
        raise TypeError(f"{name} must be {expected}, not {value!r}")
    try:
        return float(value)
    except OverflowError:
        raise ValueError(f"{name} must fit in a float64, not {value!r}") from None


def validate_frequency(name: str, value: Any) -> float:
    frequency = validate_float(name, value, "a frequency in Hz")
    if not 0 < frequency < math.inf:
        raise ValueError(f"{name} must be a positive, finite frequency in Hz, not {value!r}")
    return frequency


def validate_bool(name: str, value: Any) -> bool:
    if not isinstance(value, bool | np.bool_):
        raise TypeError(f"{name} must be True or False, not {value!r}")
    return bool(value)


def validate_optional[T](validate: Callable[[str, Any], T], name: str, value: Any) -> T | None:
    return None if value is None else validate(name, value)


def validate_str(name: str, value: Any, expected: str = "a string") -> str:
    if not isinstance(value, str):
        raise TypeError(f"{name} must be {expected}, not {value!r}")
    if any("\ud800" <= character <= "\udfff" for character in value):
        raise ValueError(f"{name} must be valid Unicode, not {value!r}")
    return value


def validate_choice(
    name: str, value: Any, choices: Sequence[str | None], alternatives: str = ""
) -> int:
    """Return the index of `value` in `choices`. `alternatives` describes other valid values."""
    if isinstance(value, str | None) and value in choices:
        return choices.index(value)
    expected = f"{', '.join(map(repr, choices))} {alternatives}".strip()
    raise ValueError(f"{name} must be one of {expected}, not {value!r}")


def validate_option_names(names: Collection[str], known_names: Collection[str], owner: str) -> None:
    for name in names:
        if name not in known_names:
            expected = ", ".join(known_names) or "none"
            raise TypeError(f"{name!r} is not an option of {owner}, which takes: {expected}")


def resolve_thread_count(workers: Any, name: str = "workers") -> int:
    """Return the count for C++, where 0 means the free cores. As in joblib, -2 is all but one."""
    if workers is None:
        return 0
    count = validate_int(name, workers, "None or an integer")
    if count == 0:
        raise ValueError(f"{name} must be None, at least 1, or negative (-1 is all cores), not 0")
    return count if count > 0 else max(1, native.get_usable_core_count() + 1 + count)
