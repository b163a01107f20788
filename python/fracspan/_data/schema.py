"""Channel names, units and rate, and the mapping from one such schema to another."""

import math
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Literal, NamedTuple, Self

from fracspan._data.units import get_conversion_factor, is_convertible_unit, split_unit_from_name
from fracspan._utils.errors import UsageError, prefix_errors
from fracspan._utils.formatting import format_count, format_list
from fracspan._utils.public import set_public_module
from fracspan._utils.validation import validate_choice, validate_positive_int

# Rates that are estimated from the timestamps of two loggers never agree exactly.
_RATE_TOLERANCE = 1e-3
# The prefix stays where only it identifies the channel, as in "EOG left" and "EEG 001".
_TYPE_PREFIX = re.compile(r"^(s?eeg|ecog|e[ck]g|eog|emg|meg|pol)[ _:]+(?!(\d+|l|r|left|right)$)")
_REFERENCE_SUFFIX = re.compile(r"(?<=\w)[ .]*[-_:] ?(ref|le|ar|avg?|car)$")

type ChannelMatching = Literal["name", "index"]


@set_public_module()
@dataclass(frozen=True)
class ChannelSchema:
    """The channels of a recording or a model. Its length is the channel count.

    Attributes
    ----------
    names : tuple of str, or None
        None if the channels have no names of their own.
    units : tuple of str or None
    rate : float or None
        The sampling rate in Hz.
    """

    names: tuple[str, ...] | None
    units: tuple[str | None, ...]
    rate: float | None

    @classmethod
    def from_channel_count(cls, channel_count: int) -> Self:
        """Return a schema without names, units or rate."""
        return cls(None, (None,) * channel_count, None)

    def __len__(self) -> int:
        return len(self.units)

    @property
    def labels(self) -> list[str]:
        """The channel names, or generated names such as ``ch1``."""
        return list(self.names or generate_channel_names(len(self)))


class SchemaMapping(NamedTuple):
    """The channel order and scale factors that convert samples to the `target` schema."""

    target: ChannelSchema
    channel_indices: tuple[int, ...]
    scales: tuple[float, ...]
    needs_resampling: bool = False


def generate_channel_names(channel_count: int) -> list[str]:
    if validate_positive_int("channels", channel_count) > 1 << 20:
        raise ValueError(f"channels must be at most 2^20 where they are named, not {channel_count}")
    return [f"ch{number}" for number in range(1, channel_count + 1)]


def require_rate(rate: float | None, purpose: str) -> float:
    """Return `rate`, or raise an error that says that `purpose` needs one."""
    if rate is None:
        raise UsageError(
            f"has no sampling rate, which {purpose} needs: set `rate=`", "missing-rate"
        )
    return rate


def is_same_rate(first: float, second: float) -> bool:
    return math.isclose(first, second, rel_tol=_RATE_TOLERANCE)


@lru_cache(maxsize=4096)
def _normalize_name(name: str) -> str:
    """Remove a unit, a type prefix, a reference suffix, padding and letter case."""
    stem, unit = split_unit_from_name(name)
    key = (stem if unit and is_convertible_unit(unit) else name).casefold().strip(" .\0")
    return _TYPE_PREFIX.sub("", _REFERENCE_SUFFIX.sub("", key))


def get_match_keys(names: Sequence[str]) -> list[str]:
    """Return the keys that `names` are matched by. Names that would collide keep more detail."""
    keys = [_normalize_name(name) for name in names]
    for make_key in (str.casefold, str):
        if len(counts := Counter(keys)) == len(keys):
            break
        pairs = zip(keys, names, strict=True)
        keys = [key if counts[key] == 1 else make_key(name) for key, name in pairs]
    return keys


def get_channel_scale(channel_name: str, unit: str | None, target_unit: str | None) -> float:
    scale = get_conversion_factor(unit, target_unit)
    if scale is None:
        raise UsageError(
            t"has {channel_name} in {unit}, which cannot be converted to {target_unit}",
            "incompatible-unit",
        )
    return scale


def _match_channels(
    schema: ChannelSchema, target: ChannelSchema, matching: ChannelMatching
) -> list[int]:
    """Return the index in `schema` of each channel of `target`."""
    both_named = schema.names is not None and target.names is not None
    if matching == "name" and both_named and not len(schema) == len(target) == 1:
        indices = {key: index for index, key in enumerate(get_match_keys(schema.labels))}
        keys = get_match_keys(target.labels)
        pairs = zip(target.labels, keys, strict=True)
        if not (missing := [name for name, key in pairs if key not in indices]):
            return [indices[key] for key in keys]
        message = (
            t"lacks the channel{'s' * (len(missing) > 1)} {format_list(missing)}; "
            t"it has {format_list(schema.labels)}"
        )
        if len(missing) == len(target) == len(schema):
            message += t". If these are the same channels in order, set `match_channels='index'`"
        raise UsageError(message, "missing-channel")
    if len(schema) != len(target):
        raise UsageError(
            f"has {format_count(len(schema), 'channel')}, but {len(target)} are expected",
            "channel-count",
        )
    return list(range(len(schema)))


def map_schema(
    schema: ChannelSchema, target: ChannelSchema, match_channels: ChannelMatching = "name"
) -> SchemaMapping:
    """Return the mapping from `schema` to `target`, or raise `UsageError` if there is none."""
    validate_choice("`match_channels=`", match_channels, ("name", "index"))
    if schema == target:
        return SchemaMapping(target, tuple(range(len(target))), (1.0,) * len(target))
    indices = _match_channels(schema, target, match_channels)
    scales = tuple(
        get_channel_scale(name, schema.units[index], unit)
        for index, name, unit in zip(indices, target.labels, target.units, strict=True)
    )
    if not schema.rate or not target.rate or is_same_rate(schema.rate, target.rate):
        return SchemaMapping(target, tuple(indices), scales)
    if schema.rate < target.rate:
        raise UsageError(
            f"has a sampling rate of {schema.rate:g} Hz, below the model's training rate of "
            f"{target.rate:g} Hz: retrain with `resample={schema.rate:g}`",
            "rate-too-low",
        )
    return SchemaMapping(target, tuple(indices), scales, needs_resampling=True)


def merge_schemas(
    merged: ChannelSchema, schema: ChannelSchema, match_channels: ChannelMatching = "name"
) -> ChannelSchema:
    """Add a training recording's `schema`. Each name, unit and rate is the first one declared."""
    if merged.rate and schema.rate and not is_same_rate(merged.rate, schema.rate):
        raise UsageError(
            f"has a rate of {schema.rate:g} Hz, and an earlier recording {merged.rate:g} Hz: the "
            "sampling rates differ, so convert them to one with `resample=`",
            "mixed-rates",
        )
    if len(schema) != len(merged):
        raise UsageError(
            t"has the channels {format_list(schema.labels)}, but an earlier recording has "
            t"{format_list(merged.labels)}: select the same ones with `channels=`",
            "channel-count",
        )
    indices = map_schema(schema, merged, match_channels).channel_indices
    units = tuple(
        unit or schema.units[index] for unit, index in zip(merged.units, indices, strict=True)
    )
    names = schema.names and tuple(schema.names[index] for index in indices)
    return ChannelSchema(merged.names or names, units, merged.rate or schema.rate)


def match_schemas(
    schemas: Sequence[ChannelSchema],
    input_names: Sequence[str],
    target: ChannelSchema | None,
    match_channels: ChannelMatching = "name",
) -> list[SchemaMapping]:
    """Map each schema to `target`, or to the merger of all of them if `target` is None."""
    first_names: dict[ChannelSchema, str] = {}
    for schema, name in zip(schemas, input_names, strict=True):
        first_names.setdefault(schema, name)
    if target is None:
        target = schemas[0]
        for schema, name in first_names.items():
            with prefix_errors(name):
                target = merge_schemas(target, schema, match_channels)
    mappings = {}
    for schema, name in first_names.items():
        with prefix_errors(name):
            mappings[schema] = map_schema(schema, target, match_channels)
    return [mappings[schema] for schema in schemas]
