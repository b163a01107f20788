"""Formatting of names, counts and exceptions in messages."""

import re
from collections.abc import Iterable, Sequence


def format_list(items: Sequence[str], max_count: int = 8) -> str:
    """Join the first `max_count` items with commas, and count the remainder."""
    remainder = f" and {len(items) - max_count} more" if len(items) > max_count else ""
    return ", ".join(items[:max_count]) + remainder


def format_count(count: int, noun: str) -> str:
    """Return ``1 file`` or ``3 files``."""
    return f"{count:,} {noun}{'' if count == 1 else 'es' if noun.endswith('s') else 's'}"


def deduplicate_names(names: Iterable[str]) -> list[str]:
    """Append a number to each repeated name, as in ``T8-P8_2``."""
    occurrence_counts: dict[str, int] = {}
    for base_name in names:
        name = base_name
        while name in occurrence_counts:
            occurrence_counts[base_name] += 1
            name = f"{base_name}_{occurrence_counts[base_name]}"
        occurrence_counts[name] = 1
    return list(occurrence_counts)


def escape_surrogates(text: str) -> str:
    """Escape lone surrogates, which stand for undecodable bytes and which UTF-8 cannot encode."""
    return text.encode(errors="backslashreplace").decode()


def normalize_channel_names(names: Iterable[str]) -> list[str]:
    """Return distinct names that C++ and Arrow accept."""
    return deduplicate_names(map(escape_surrogates, names))


def format_exception_line(error: BaseException) -> str:
    """Return the message of `error` on one line, or its type name if it has no message."""
    if isinstance(error, OSError) and error.strerror:
        return " ".join(error.strerror.split())
    return " ".join(str(error).split()) or type(error).__name__


def escape_control_characters(text: str) -> str:
    """Replace the characters that a terminal or an XML parser would interpret with escapes."""
    return re.sub(
        r"[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]",
        lambda match: match[0].encode("unicode_escape").decode(),
        text,
    )
