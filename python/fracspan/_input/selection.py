"""Selection of channels by name, pattern or number."""

from collections.abc import Sequence
from fnmatch import fnmatchcase
from itertools import accumulate

from fracspan._input.source import Channel
from fracspan._utils.errors import FormatError
from fracspan._utils.formatting import escape_surrogates, format_list, normalize_channel_names


def assign_channel_names(channels: Sequence[Channel]) -> list[str]:
    """Return distinct names: ``ch1`` for an unnamed signal, and ``T8-P8_2`` for a duplicate."""
    signal_numbers = accumulate(channel.exclusion_reason is None for channel in channels)
    return normalize_channel_names(
        channel.name or (f"column {column}" if channel.exclusion_reason else f"ch{number:d}")
        for column, (channel, number) in enumerate(zip(channels, signal_numbers, strict=True), 1)
    )


def _match_selector(
    selector: str | int, channels: Sequence[Channel], names: Sequence[str], signals: list[int]
) -> list[int]:
    if isinstance(selector, str):
        if (selector := escape_surrogates(selector)) in names:
            return [names.index(selector)]
        key = selector.strip().casefold()
        matches = [
            index
            for index, name in enumerate(names)
            if key in (name.casefold(), (channels[index].variable or name).casefold())
        ]
        if len(matches) > 1:
            matches = [index for index in matches if index in signals] or matches
        if matches := matches or [i for i in signals if fnmatchcase(names[i].casefold(), key)]:
            return matches
        first, dash, last = key.partition("-")
        if not (first.isdecimal() and (last.isdecimal() or not dash)):
            return []
        numbers = range(int(first), int(last or first) + 1)
    else:
        numbers = range(selector, selector + 1)
    is_in_range = numbers.start >= 1 and numbers.stop <= len(signals) + 1
    return [signals[number - 1] for number in numbers] if is_in_range else []


def select_channels(
    channels: Sequence[Channel], names: Sequence[str], selectors: Sequence[str | int] | None
) -> list[int]:
    """Return the indices that match `selectors`, in order, or of all signals if it is None."""
    signals = [index for index, channel in enumerate(channels) if channel.exclusion_reason is None]
    if selectors is None:
        if signals:
            return signals
        pairs = zip(names, channels, strict=True)
        excluded = format_list([f"{name} ({channel.exclusion_reason})" for name, channel in pairs])
        advice = t", only {excluded}; `channels=` can select one by name" if excluded else t""
        raise FormatError(t"holds no signal{advice}", "no-signal")
    selected_indices: dict[int, None] = {}
    for selector in selectors:
        matches = _match_selector(selector, channels, names, signals)
        if not matches:
            available = format_list([names[index] for index in signals], 32) or "none"
            raise FormatError(
                t"has no channel {selector!r}; its channels, numbered from 1, are {available}",
                "missing-channel",
            )
        selected_indices.update(dict.fromkeys(matches))
    return list(selected_indices)
