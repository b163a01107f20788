"""Re-referencing: a common reference, or bipolar pairs."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, override

from fracspan._core import native
from fracspan._data.chunks import split_chunks
from fracspan._data.schema import ChannelSchema, get_match_keys
from fracspan._data.units import get_conversion_factor
from fracspan._preprocessing.pipeline import Chunks, Step, Warn
from fracspan._utils.errors import UsageError
from fracspan._utils.formatting import format_list

type Reference = tuple[str, ...]

# The longitudinal chains of the 10-20 system, which give 18 pairs.
_BIPOLAR_CHAINS = (
    "Fp1 F7 T7 P7 O1",
    "Fp1 F3 C3 P3 O1",
    "Fp2 F4 C4 P4 O2",
    "Fp2 F8 T8 P8 O2",
    "Fz Cz Pz",
)
_BIPOLAR_PAIRS = tuple(
    f"{first}-{second}" for chain in _BIPOLAR_CHAINS for first, second in pairwise(chain.split())
)
_RENAMED_ELECTRODES = {"t3": "t7", "t4": "t8", "t5": "p7", "t6": "p8"}
_ELECTRODE_ALIASES = _RENAMED_ELECTRODES | {new: old for old, new in _RENAMED_ELECTRODES.items()}


def validate_reference(value: Any) -> Reference:
    """Return `reference=` as a tuple of strings, which is empty for None."""
    if value is None:
        return ()
    items = tuple(value) if isinstance(value, Iterable) and not isinstance(value, str) else (value,)
    if not items or not all(isinstance(item, str) for item in items):
        raise TypeError(
            "`reference=` must be 'average', 'bipolar', channel names, or pairs such as 'Fp1-F7', "
            f"not {value!r}"
        )
    return tuple(item.strip() for item in items)


@dataclass(frozen=True)
class Rereference(Step):
    """Subtracts a reference. The index fields are those of `PreprocessingParameters` in C++."""

    output_names: tuple[str, ...] | None
    signal_channels: tuple[int, ...]
    reference_channels: tuple[int, ...]
    common_channels: tuple[int, ...]

    @override
    def get_output_schema(self, schema: ChannelSchema) -> ChannelSchema:
        units = tuple(schema.units[index] for index in self.signal_channels)
        return ChannelSchema(self.output_names, units, schema.rate)

    @override
    def transform(self, schema: ChannelSchema, chunks: Chunks, warn: Warn) -> Chunks:
        preprocessor = native.Preprocessor(
            len(schema), self.signal_channels, self.reference_channels, self.common_channels
        )
        return map(preprocessor.process, split_chunks(chunks))


def _find_channel(name: str, schema: ChannelSchema) -> int | None:
    if name in schema.labels:
        return schema.labels.index(name)
    keys, (key,) = get_match_keys(schema.labels), get_match_keys([name])
    key = key if key in keys else _ELECTRODE_ALIASES.get(key, key)
    return keys.index(key) if key in keys else None


def _find_pair(name: str, schema: ChannelSchema) -> tuple[int, int] | None:
    """Return the channels of a pair such as ``Fp1-F7``. Either name may contain a hyphen."""
    for position in (index for index, character in enumerate(name) if character == "-"):
        signal = _find_channel(name[:position], schema)
        reference = _find_channel(name[position + 1 :], schema)
        if signal is not None and reference is not None:
            return signal, reference
    return None


def _validate_units(indices: Sequence[int], schema: ChannelSchema) -> None:
    """Reject a subtraction between channels in different units."""
    declared = [index for index in indices if schema.units[index]]
    for first, second in pairwise(declared):
        names, units = schema.labels, schema.units
        if get_conversion_factor(units[first], units[second]) != 1:
            raise UsageError(
                t"`reference=` would combine {names[first]} in {units[first]} with {names[second]} "
                t"in {units[second]}: select channels of one unit with `channels=`",
                "incompatible-unit",
            )


def _build_common_reference(common: Sequence[int], schema: ChannelSchema) -> Rereference:
    # A single reference channel would be zero throughout, so it is dropped.
    signals = tuple(index for index in range(len(schema)) if [index] != list(common))
    if not signals:
        raise UsageError("has one channel, and `reference=` needs at least two", "channel-count")
    _validate_units(range(len(schema)), schema)
    names = schema.names and tuple(schema.names[index] for index in signals)
    return Rereference(names, signals, (native.common_reference,) * len(signals), tuple(common))


def build_reference_step(reference: Reference, schema: ChannelSchema) -> Rereference:
    """Resolve the names in `reference` against the channels of `schema`."""
    keyword = reference[0].casefold() if len(reference) == 1 else ""
    if keyword == "average":
        return _build_common_reference(range(len(schema)), schema)
    names = _BIPOLAR_PAIRS if keyword == "bipolar" else tuple(dict.fromkeys(reference))
    channels = [_find_channel(name, schema) for name in names]
    if keyword != "bipolar" and None not in channels:
        return _build_common_reference([index for index in channels if index is not None], schema)
    pairs = {name: pair for name in names if (pair := _find_pair(name, schema))}
    if len(pairs) < len(names):
        known = {name for name, index in zip(names, channels, strict=True) if index is not None}
        missing = [name for name in names if name not in pairs and name not in known]
        problem = t"lacks the channels for {format_list(missing)} in `reference=`"
        raise UsageError(
            t"{problem}; it has {format_list(schema.labels, 32)}"
            if missing
            else t"already has the channels {format_list(sorted(known))}: "
            t"`reference=` takes either reference channels or pairs of unreferenced channels",
            "missing-channel",
        )
    for pair in pairs.values():
        _validate_units(pair, schema)
    signals, references = zip(*pairs.values(), strict=True)
    return Rereference(names, signals, references, ())
