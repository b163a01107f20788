"""The measures of a feature set, each with a value for every parameter."""

import re
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from fracspan._core import native
from fracspan._data.schema import is_same_rate, require_rate
from fracspan._features.parser import Call, parse_calls
from fracspan._features.presets import PRESETS
from fracspan._measures._kernel import get_kernel
from fracspan._measures._registry import MeasureInfo, find_measure_info, get_registry
from fracspan._measures.velocity_rms import get_acceleration_scale
from fracspan._utils.errors import UsageError
from fracspan._utils.options import fill_defaults, normalize_options
from fracspan._utils.validation import validate_option_names

# Columns do not depend on the rate, so any rate that suits the bands can validate and name them.
_PLACEHOLDER_RATES = [4.0**power for power in (*range(4, 13), *range(3, -12, -1))]


def _get_measure_info(name: str) -> MeasureInfo:
    if (info := find_measure_info(name)) is None:
        known_names = ", ".join([*PRESETS, *get_registry()])
        raise ValueError(f"features must be among {known_names}, not {name!r}")
    return info


class MeasureSpec(NamedTuple):
    """One measure of a set. A `rate` option of None is taken from the recording."""

    name: str
    options: dict[str, Any]

    @property
    def uses_recording_rate(self) -> bool:
        return self.options.get("rate", 1) is None

    @property
    def placeholder_units(self) -> list[str]:
        """Valid channel units, for results that do not depend on them."""
        return [self.options.get("unit") or "g"]

    def create_measure(
        self, rate: float | None, units: Collection[str | None] = ()
    ) -> native.Measure:
        """Return the native measure for recordings at `rate` whose channels have these `units`."""
        info, options = _get_measure_info(self.name), dict(self.options)
        if "unit" in options:
            options["unit"] = get_acceleration_scale(options["unit"], units)
        if self.uses_recording_rate:
            default_rate = fill_defaults(info.function, {})["rate"]
            options["rate"] = require_rate(rate or default_rate, self.name)
        elif rate and (fixed := options.get("rate", 1)) != 1 and not is_same_rate(fixed, rate):
            raise UsageError(
                f"{self.name} has the parameter rate={fixed:g}, but the recording has "
                f"{rate:g} Hz: omit that parameter",
                "conflicting-rate",
            )
        pair_options = {"as_columns": True} if info.pairs else {}
        return get_kernel(info.function.__name__, options | pair_options).measure

    def create_placeholder_measure(self) -> native.Measure:
        """Return the native measure for an arbitrary valid rate."""
        units = self.placeholder_units
        for rate in _PLACEHOLDER_RATES if self.uses_recording_rate else ():
            with suppress(ValueError):
                return self.create_measure(rate, units)
        return self.create_measure(
            _PLACEHOLDER_RATES[0] if self.uses_recording_rate else None, units
        )


def _resolve_call(call: Call, shared_options: dict[str, Any]) -> MeasureSpec:
    name = "intervals" if call.name == "interval_features" else call.name
    info = _get_measure_info(name)
    positional = dict(zip(fill_defaults(info.function, {}), call.positional, strict=False))
    if len(positional) < len(call.positional) or positional.keys() & call.keywords:
        raise TypeError(f"{name} has too many parameters, or one of them twice")
    options = info.fill_options({"rate": None} | shared_options | positional | call.keywords)
    validate_option_names(call.keywords, options, name)
    return MeasureSpec(name, normalize_options(options))


def _resolve_calls(calls: Sequence[Call], shared_options: dict[str, Any]) -> list[MeasureSpec]:
    specs = []
    for call in calls:
        if call.name not in PRESETS:
            specs.append(_resolve_call(call, shared_options))
        elif call.positional:
            raise TypeError(f"the parameters of {call.name} must be named")
        else:
            members = _resolve_calls(
                parse_calls(PRESETS[call.name]), shared_options | call.keywords
            )
            _validate_options_are_used(call.keywords, members)
            specs += members
    return specs


def _validate_options_are_used(options: dict[str, Any], specs: Sequence[MeasureSpec]) -> None:
    known_names = dict.fromkeys(name for spec in specs for name in spec.options)
    owner = " or ".join(dict.fromkeys(spec.name for spec in specs))
    validate_option_names(options, known_names, owner)


def make_hashable(value: Any) -> Any:
    """Return a hashable copy, in which the order of a dictionary is significant."""
    if isinstance(value, dict):
        return (dict, *map(make_hashable, value.items()))
    return tuple(map(make_hashable, value)) if isinstance(value, list | tuple) else value


def resolve_specs(texts: Sequence[str], shared_options: dict[str, Any]) -> list[MeasureSpec]:
    """Parse, validate and deduplicate measures. A shared option goes to all that accept it."""
    specs = _resolve_calls([call for text in texts for call in parse_calls(text)], shared_options)
    if not specs:
        raise ValueError(f"features must name at least one feature set, not {texts!r}")
    _validate_options_are_used(shared_options, specs)
    for spec in specs:
        spec.create_placeholder_measure()
    return list({make_hashable(spec): spec for spec in specs}.values())


def _format_suffix(name: str, value: Any) -> str:
    if isinstance(value, bool | None):
        return f"_{name}" if value else f"_no_{name}"
    tokens = re.findall(r"[\w.+-]+", repr(value))
    return f"_{name}{'' if isinstance(value, int | float) else '_'}{'_'.join(tokens)}"


def build_name_suffixes(
    specs: Sequence[MeasureSpec], column_names: Sequence[Sequence[str]]
) -> Iterator[str]:
    """Yield for each spec the suffix, such as ``_r0.15``, that makes its column names unique."""
    name_sets = [set(names) for names in column_names]
    for spec, names in zip(specs, name_sets, strict=True):
        colliding_options = [
            other.options
            for other, other_names in zip(specs, name_sets, strict=True)
            if other.name == spec.name and not names.isdisjoint(other_names)
        ]
        yield "".join(
            _format_suffix(name, value)
            for name, value in spec.options.items()
            if any(options.get(name) != value for options in colliding_options)
        )
