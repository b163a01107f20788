"""Structured messages: what errors carry and what a `Reporter` receives."""

import re
from collections.abc import Callable, Iterator
from string.templatelib import Interpolation, Template, convert
from typing import Any, Literal, NamedTuple, Self

from fracspan._utils.formatting import escape_control_characters, format_exception_line

# "info" is only recorded. "undefined" is a warning about NaN results.
type Severity = Literal["info", "warning", "undefined", "error"]
type Message = str | Template | Diagnostic | BaseException


class Hint(NamedTuple):
    """A parameter that a message refers to, with an optional value in Python syntax."""

    name: str
    value: str = ""

    def format_keyword(self) -> str:
        return f"`{self.name}={self.value}`"


def _parse_quoted(text: str) -> str | Hint:
    match = re.fullmatch(r"([a-z_]+)=(.*)", text, re.DOTALL)
    return Hint(match[1], match[2]) if match else f"`{text}`"


def _iter_parts(message: Message) -> Iterator[str | Hint]:
    """Split `message` into text and hints. Interpolated values are never parsed for hints."""
    if isinstance(message, BaseException):
        message = getattr(message, "diagnostic", None) or format_exception_line(message)
    if isinstance(message, Diagnostic):
        yield from (f"{message.path}: ", *message.parts) if message.path else message.parts
        return
    quoted: str | None = None  # The text since an opening backtick.
    for item in [message] if isinstance(message, str) else message:
        if not isinstance(item, Interpolation):
            texts = item.split("`")
        elif isinstance(item.value, Template | Diagnostic | BaseException):
            yield from _iter_parts(item.value)
            continue
        else:
            texts = [format(convert(item.value, item.conversion), item.format_spec)]
        for index, text in enumerate(texts):
            if index and quoted is not None:
                yield _parse_quoted(quoted)
                quoted = None
            elif index:
                quoted = ""
            if quoted is None:
                yield text
            else:
                quoted += text
    if quoted is not None:
        yield f"`{quoted}"


class Diagnostic:
    """A message with a code, on which code and tests can branch.

    A parameter in backticks, such as `rate=` or `layout='rows'`, becomes a `Hint`, which the
    command line prints as a flag. Write a message that contains users' text as a template string,
    so that only its literal parts are parsed. An interpolated error or diagnostic keeps its hints.
    """

    __slots__ = ("code", "parts", "path", "severity")

    def __init__(
        self, code: str, message: Message, severity: Severity = "warning", path: str = ""
    ) -> None:
        self.code, self.severity, self.path = code, severity, path
        self.parts = tuple(part for part in _iter_parts(message) if part)

    @classmethod
    def from_json(cls, fields: dict[str, Any]) -> Self:
        diagnostic = cls(fields["code"], "", fields["severity"], fields["path"])
        diagnostic.parts = tuple(
            part if isinstance(part, str) else Hint(*part) for part in fields["parts"]
        )
        return diagnostic

    def to_json(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in self.__slots__}

    def with_path(self, path: str) -> Self:
        """Return a copy that concerns the input `path`."""
        return self.from_json(self.to_json() | {"path": path})

    @property
    def hints(self) -> list[Hint]:
        return [part for part in self.parts if isinstance(part, Hint)]

    def format(self, format_hint: Callable[[Hint], str] = Hint.format_keyword) -> str:
        """Return the path and the message as one line without control characters."""
        texts = (part if isinstance(part, str) else format_hint(part) for part in _iter_parts(self))
        return escape_control_characters("".join(texts))

    def __str__(self) -> str:
        return self.format()

    def __repr__(self) -> str:
        return f"Diagnostic({self.code!r}, {str(self)!r}, {self.severity!r})"

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Diagnostic) and (self.code, str(self)) == (other.code, str(other))

    def __hash__(self) -> int:
        return hash((self.code, str(self)))
