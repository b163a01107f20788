"""Labels that were typed in several ways within one table."""

from collections import Counter
from unicodedata import normalize

_MIN_LENGTH = 3  # In a shorter code, such as "a" or "A", the letter case may be significant.


def _get_key(text: str) -> str:
    key = normalize("NFKC", text).casefold().removesuffix(".")
    return key if len(key) >= _MIN_LENGTH else text


def unify_spellings(counts: Counter[str]) -> dict[str, str]:
    """Map each text to its most frequent variant in letter case, width or a final period."""
    spellings: dict[str, str] = {}
    return {text: spellings.setdefault(_get_key(text), text) for text, _ in counts.most_common()}
