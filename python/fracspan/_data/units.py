"""Canonical unit names, and conversion factors between units of one physical quantity."""

import re
from unicodedata import normalize

_PREFIXES = {"f": 1e-15, "p": 1e-12, "n": 1e-9, "u": 1e-6, "m": 1e-3, "c": 1e-2, "": 1.0, "k": 1e3}
_BASES = ("V", "A", "T", "T/m", "Pa", "bar", "N", "m", "m/s", "m/s^2", "g", "S", "W", "Ohm")
_NON_SI_BASES = {"g": ("m/s^2", 9.80665), "bar": ("Pa", 1e5)}

# Each unit's physical quantity, named by its SI unit, and its scale in that unit.
_UNIT_SCALES = {
    prefix + base: (quantity, base_scale * scale)
    for base in _BASES
    for quantity, base_scale in [_NON_SI_BASES.get(base, (base, 1.0))]
    for prefix, scale in _PREFIXES.items()
    if prefix + base != "kg"
} | {"in/s": ("m/s", 0.0254)}

_UNIT_PATTERNS = {
    "nV": "nv|nano-?volts?",
    "uV": "uv|uvolts?|micro-?v(olts?)?",
    "mV": "mv|mvolts?|milli-?v(olts?)?",
    "V": "v|volts?",
    "g": "g'?s?",
    "m/s^2": r"m/s(ec)?(\^|\*\*)?2|m/s/s|m[ .*·]?s\^?[-−]2",
    "mm/s^2": r"mm/s(\^|\*\*)?2",
}
_EMPTY_UNITS = {"", "-", "?", "n/a", "na", "none", "unknown", "no_units", "no units", "no unit"}

_SECONDS_PER_UNIT = {
    word: seconds
    for spellings, seconds in {
        "ns nsec nsecs nanos nanosec nanosecond nanoseconds": 1e-9,
        "us μs usec usecs μsec micros microsec microsecond microseconds": 1e-6,
        "ms msec msecs millis millisec millisecond milliseconds": 1e-3,
        "s sec secs second seconds sek sekunden": 1.0,
        "min mins minute minutes minuten": 60.0,
        "h hr hrs hour hours std stunden": 3600.0,
        "day days tage": 86400.0,
        "week weeks": 604800.0,
    }.items()
    for word in spellings.split()
}
_COMMON_UNIT_PATTERN = re.compile(
    r"([kmhcdunpfμ]?(v|a|s|g|m|n|t|l|pa|hz|w|wh|j|bar|nm|ohm|ω|mol|rad)|(deg ?|°)[cf]?|[cfk]|%"
    r"|db\w?|[rb]pm|pp[mb]|psi|mmhg|cmh2o|lux|dps|gauss|a\.?u\.?|(milli|micro)?volts?"
    r"|degrees?|units?|counts?|lsb|min|h|in|1(?=/))(\^?-?[23])?([/*·][\w^/]{1,8})?",
    re.I,
)


def get_seconds_per_unit(word: str) -> float | None:
    """Return the seconds in a unit of time such as ``ms`` or ``hours``."""
    return _SECONDS_PER_UNIT.get(word.casefold())


def looks_like_unit(text: str) -> bool:
    """Return whether `text` is a common unit, convertible or not."""
    normalized = normalize("NFKC", text)
    return bool(
        _COMMON_UNIT_PATTERN.fullmatch(normalized)
        or get_seconds_per_unit(normalized)
        or is_convertible_unit(text)
    )


def split_unit_from_name(name: str) -> tuple[str, str | None]:
    """Split a name such as ``Fp1 (µV)``, ``flow [l/min]`` or ``ECG_mV`` into stem and unit."""
    if match := re.fullmatch(r"(.*?\S)[ _]*[(\[（] *([^()\[\]]+?) *[)\]）]", name[:200]):
        return (match[1], match[2]) if looks_like_unit(match[2]) else (name, None)
    match = re.fullmatch(r"(.+?)(?: in | ?/ ?|[ _])([nuµμm]V|m/s\^?[2²])", name[:200])
    return (name, match[2] if match else None)


def normalize_unit(unit: str | None) -> str | None:
    """Return the canonical name, such as ``uV`` for ``µV``. An unknown unit is unchanged."""
    stripped = (unit or "").strip(" \t\0")
    if stripped.casefold() in _EMPTY_UNITS:
        return None
    normalized = normalize("NFKC", stripped).replace("μ", "u").replace("Μ", "u")
    if normalized in _UNIT_SCALES or normalized == "MV":  # Capitals may mean milli or mega.
        return normalized
    spellings = _UNIT_PATTERNS.items()
    return next(
        (name for name, pattern in spellings if re.fullmatch(pattern, normalized, re.I)), stripped
    )


def is_convertible_unit(unit: str) -> bool:
    """Return whether `unit` has a known scale."""
    return normalize_unit(unit) in _UNIT_SCALES


def get_conversion_factor(unit: str | None, target: str | None) -> float | None:
    """Return the factor from `unit` to `target`, or None if their quantities differ."""
    if unit is None or target is None or unit == target:
        return 1.0
    if unit not in _UNIT_SCALES or target not in _UNIT_SCALES:
        return 1.0 if unit.casefold() == target.casefold() and "MV" not in (unit, target) else None
    (quantity, base_scale), (target_quantity, target_scale) = (
        _UNIT_SCALES[unit],
        _UNIT_SCALES[target],
    )
    return float(f"{base_scale / target_scale:.15g}") if quantity == target_quantity else None
