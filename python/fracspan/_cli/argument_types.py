"""Converts the text of a flag to the value of its keyword."""

import math
import re
from argparse import ArgumentTypeError
from collections.abc import Callable
from contextlib import suppress
from typing import Any

_CONSTANTS = {"true": True, "false": False, "none": None}
_DELIMITERS = {"tab": "\t", "\\t": "\t", "space": " ", "comma": ",", "semicolon": ";"}


def parse_frequency(text: str) -> float:
    """Parse ``256``, ``256Hz`` or ``12kHz``."""
    match = re.fullmatch(r"(\d+\.?\d*(?:e\d+)?|\.\d+) ?(k?)(hz)?", text.strip().lower())
    if not match or not 0 < float(match[1]) < math.inf:
        raise ArgumentTypeError(f"{text!r} is not a positive frequency such as 256 or 12kHz")
    return float(match[1]) * (1000 if match[2] else 1)


def parse_frequencies(text: str) -> list[float]:
    return [parse_frequency(item) for item in text.split(",")]


def parse_band(text: str) -> list[float | None]:
    """Parse ``1,40`` or ``1-40``. An edge that is omitted, or 0, leaves that side open."""
    edges = [edge.strip() for edge in re.split(r"[,:-]", text)]
    if len(edges) != 2:
        raise ArgumentTypeError(f"{text!r} is not a low and a high edge such as 1,40")
    return [None if edge.lower() in ("", "0", "none") else parse_frequency(edge) for edge in edges]


def parse_seconds(text: str) -> float:
    """Parse ``4``, ``4s`` or ``2min``."""
    try:
        if re.fullmatch(r"[\d.]+s?", text):
            return float(text.removesuffix("s"))
        from fracspan._data.duration import parse_duration

        duration = parse_duration("time", text)
    except ValueError:
        raise ArgumentTypeError(f"{text!r} is not a time such as 4s") from None
    return duration.amount if duration else 0.0


def make_integer_parser(minimum: int) -> Callable[[str], int]:
    def parse_integer(text: str) -> int:
        if not text.isdecimal() or not minimum <= int(text) < 1 << 31:
            raise ArgumentTypeError(f"{text!r} is not an integer of at least {minimum}")
        return int(text)

    return parse_integer


def parse_header(text: str) -> int:
    """Parse a line number, or ``none``."""
    return 0 if text.lower() in ("none", "no") else make_integer_parser(0)(text)


def parse_delimiter(text: str) -> str:
    """Parse a character, or its name."""
    return _DELIMITERS.get(text.lower(), text)


def parse_names(text: str) -> list[str]:
    """Parse a comma-separated list."""
    return [name.strip() for name in text.split(",") if name.strip()]


def parse_reference(text: str) -> str | list[str]:
    """Parse one keyword or channel, or a comma-separated list of channels or pairs."""
    return parse_names(text) if "," in text else text


def parse_missing_values(text: str) -> tuple[float, ...]:
    """Parse comma-separated numbers, or ``none``."""
    try:
        return () if text.lower() in ("none", "no", "off") else tuple(map(float, text.split(",")))
    except ValueError:
        raise ArgumentTypeError(f"{text!r} is neither comma-separated numbers nor none") from None


def parse_literal(text: str) -> Any:
    """Parse a number, true, false, none, a string, or a comma-separated list of them."""
    if "," in text:
        return tuple(map(parse_literal, parse_names(text)))
    for number_type in (int, float):
        with suppress(ValueError):
            return number_type(text)
    return _CONSTANTS.get(text.lower(), text)


def parse_assignment(text: str) -> tuple[str, Any]:
    """Parse ``NAME=VALUE``."""
    name, separator, value = text.partition("=")
    if not (name.strip() and separator and value.strip()):
        raise ArgumentTypeError(f"{text!r} is not NAME=VALUE")
    return name.strip().replace("-", "_"), parse_literal(value.strip())
