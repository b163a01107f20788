"""The options that control how an input is read."""

import operator
from collections.abc import Iterable
from dataclasses import dataclass, fields
from typing import Any, Self

import numpy as np

from fracspan._utils.validation import validate_float, validate_frequency, validate_option_names


@dataclass(frozen=True)
class ReadOptions:
    """The keywords of `read_all`. Resume files store the field names."""

    channels: tuple[str | int, ...] | None = None
    rate: float | None = None
    resample: float | None = None
    delimiter: str | None = None
    decimal: str | None = None
    header: int | None = None
    layout: str | None = None
    encoding: str | None = None
    # The values that stand for a gap. None detects the common ones, and () disables detection.
    missing: tuple[float, ...] | None = None
    # Column names in a table. None infers the column, and "none" selects no column.
    id: str | None = None
    time: str | None = None

    @classmethod
    def from_keywords(cls, **keywords: Any) -> Self:
        """Validate and normalize the keywords as users write them."""
        validate_option_names(keywords, [field.name for field in fields(cls)], "reading")
        if (channels := keywords.get("channels")) is not None:
            is_sequence = isinstance(channels, Iterable) and not isinstance(channels, str)
            keywords["channels"] = tuple(
                selector if isinstance(selector, str) else operator.index(selector)
                for selector in (channels if is_sequence else [channels])
            )
        if (missing := keywords.get("missing")) is not None:
            values = () if missing is False else missing if np.ndim(missing) else [missing]
            keywords["missing"] = tuple(validate_float("missing", value) for value in values)
        for name in ("id", "time"):
            if keywords.get(name) is False:
                keywords[name] = "none"
            elif not isinstance(keywords.get(name), str | None):
                raise TypeError(f"`{name}=` must be the name of a column, not {keywords[name]!r}")
        return cls(**keywords)

    def __post_init__(self) -> None:
        for name in ("rate", "resample"):
            if (value := getattr(self, name)) is not None:
                validate_frequency(f"`{name}=`", value)
        for name, choices in (("decimal", (".", ",")), ("layout", ("columns", "rows", "labelled"))):
            value = getattr(self, name)
            if value is not None and value not in choices:
                raise ValueError(f"`{name}=` must be one of {choices}, not {value!r}")
        if self.delimiter is not None and (len(self.delimiter) != 1 or self.delimiter in '"\r\n'):
            raise ValueError(f"`delimiter=` must be one character, not {self.delimiter!r}")
        if self.delimiter is not None and self.delimiter == self.decimal:
            raise ValueError(f"`delimiter=` and `decimal=` are both {self.decimal!r}")
        if self.header is not None and self.header < 0:
            raise ValueError(f"`header=` must be a line number, or 0 for none, not {self.header!r}")
        if self.encoding is not None:
            try:
                "".encode(self.encoding)
            except LookupError:
                raise ValueError(f"`encoding=` names no encoding: {self.encoding!r}") from None
        if self.channels is not None and not self.channels:
            raise ValueError("`channels=` is empty: select at least one channel")


def pop_read_options(keywords: dict[str, Any]) -> ReadOptions:
    """Remove the read options from the `keywords` of a job, and return them."""
    names = keywords.keys() & {field.name for field in fields(ReadOptions)}
    return ReadOptions.from_keywords(**{name: keywords.pop(name) for name in names})
