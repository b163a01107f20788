"""Keyword options of the measures: defaults from signatures, and conversion to built-in types."""

from collections.abc import Callable, Iterable, Mapping
from functools import cache
from itertools import islice
from numbers import Integral, Real
from typing import Any, Self

import numpy as np

from fracspan._utils.validation import validate_option_names

_MAX_ITEM_COUNT = 1 << 20


class ConditionalDefault(float):
    """A default that becomes None when any parameter in the space-separated `unless` is set."""

    unless: str

    def __new__(cls, value: float, unless: str = "") -> Self:
        default = super().__new__(cls, value)
        default.unless = unless
        return default


def _to_builtin(name: str, value: Any, depth: int = 0) -> Any:
    if isinstance(value, np.ndarray) and value.ndim == 0:
        value = value[()]
    if isinstance(value, np.bool_ | np.str_):
        return value.item()
    if isinstance(value, bool | str | bytes | np.timedelta64) or depth > 2:
        return value
    if isinstance(value, Real):
        return int(value) if isinstance(value, Integral) else float(value)
    if isinstance(value, Mapping):
        return {
            _to_builtin(name, key): _to_builtin(name, item, depth + 1)
            for key, item in value.items()
        }
    if not isinstance(value, Iterable):
        return value
    items = list(islice(value, _MAX_ITEM_COUNT + 1))
    if len(items) > _MAX_ITEM_COUNT:
        raise ValueError(f"{name} must list at most {_MAX_ITEM_COUNT} values")
    return [_to_builtin(name, item, depth + 1) for item in items]


def normalize_options(options: Mapping[str, Any]) -> dict[str, Any]:
    """Convert the values to built-in numbers, lists and dictionaries."""
    return {
        name: None
        if isinstance(value, ConditionalDefault)
        and any(options.get(other) is not None for other in value.unless.split())
        else _to_builtin(name, value)
        for name, value in options.items()
    }


@cache
def _get_defaults(function: Callable[..., Any]) -> dict[str, Any]:
    from annotationlib import Format
    from inspect import signature  # Slow to import.

    parameters = signature(function, annotation_format=Format.STRING).parameters
    return {
        name: None if parameter.default is parameter.empty else parameter.default
        for name, parameter in parameters.items()
        if name not in ("x", "axis", "workers", "options")
    }


def fill_defaults(function: Callable[..., Any], options: dict[str, Any]) -> dict[str, Any]:
    """Return every parameter of the measure `function`, with defaults from its signature."""
    return {name: options.get(name, default) for name, default in _get_defaults(function).items()}


def resolve_options(
    function: Callable[..., Any], options: dict[str, Any], owner: str = ""
) -> dict[str, Any]:
    """Return `fill_defaults`, but raise `TypeError` for an option that `function` lacks."""
    values = fill_defaults(function, options)
    validate_option_names(options, values, owner or function.__name__)
    return values
