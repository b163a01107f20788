"""Parses the text of a feature set with `ast`, without evaluating it."""

import ast
import math
import reprlib
from typing import Any, NamedTuple

_MAX_TEXT_LENGTH = 100_000
_CONSTANTS = {"true": True, "false": False, "none": None, "inf": math.inf, "nan": math.nan}


class Call(NamedTuple):
    """A measure's name and arguments."""

    name: str
    positional: list[Any]
    keywords: dict[str, Any]


def _parse_value(node: ast.expr | None, depth: int = 0) -> Any:
    match node:
        case ast.Constant(int() | float() | str() | None as constant):
            return constant
        case ast.Name(identifier):
            return _CONSTANTS.get(identifier.lower(), identifier)
        case ast.UnaryOp(ast.USub() | ast.UAdd() as sign, ast.Constant() | ast.Name() as operand):
            if type(number := _parse_value(operand)) in (int, float):
                return -number if isinstance(sign, ast.USub) else number
        case ast.List(items) | ast.Tuple(items) if depth < 3:
            return [_parse_value(item, depth + 1) for item in items]
        case ast.Dict(keys, items) if depth < 3:
            pairs = zip(keys, items, strict=True)
            mapping = {_parse_value(key, 3): _parse_value(item, depth + 1) for key, item in pairs}
            if len(mapping) == len(keys):
                return mapping
    raise ValueError(
        "a value must be a number, an identifier, a list, or a dictionary with distinct keys"
    )


def _parse_call(node: ast.expr) -> Call:
    match node:
        case ast.Name(name):
            return Call(name.lower(), [], {})
        case ast.Call(ast.Name(name), positional, keyword_nodes):
            keywords = {
                item.arg.lower(): _parse_value(item.value) for item in keyword_nodes if item.arg
            }
            if len(keywords) < len(keyword_nodes):
                raise ValueError(f"each parameter of {name} must be named, and only once")
            return Call(name.lower(), list(map(_parse_value, positional)), keywords)
    raise ValueError("each measure must be a name, with any parameters in parentheses")


def parse_calls(text: str) -> list[Call]:
    """Parse comma-separated measures, such as ``mtecm(m=3), sample_entropy``."""
    if len(text) > _MAX_TEXT_LENGTH:
        raise ValueError(f"the text of features must have at most {_MAX_TEXT_LENGTH:,} characters")
    try:
        tree = ast.parse(f"[{text}\n]", mode="eval").body
        if not isinstance(tree, ast.List):
            raise ValueError("its brackets do not match")
        return [_parse_call(node) for node in tree.elts]
    except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
        cause = getattr(error, "msg", None) or str(error) or "it is nested too deeply"
        raise ValueError(
            f"features {reprlib.repr(text)} cannot be read: {cause}. "
            'An example: "mtecm(alpha=[0.1, 0.4]), sample_entropy(r=0.15)"'
        ) from None


def format_measure(name: str, options: dict[str, Any]) -> str:
    """Return the text of one measure, which `parse_calls` accepts."""
    arguments = ", ".join(f"{key}={value!r}" for key, value in options.items())
    return f"{name}({arguments})" if arguments else name
