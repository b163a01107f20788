"""Class labels as a model file stores them: strings, and the name of their type."""

from contextlib import suppress
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fracspan._utils.errors import OptionTypeError, ReadError

_NUMERIC_KINDS = "biuf"
_TIME_KINDS = "Mm"
_TYPE_NAME_PREFIXES = ("bool", "int", "uint", "float", "datetime64", "timedelta64")


def serialize_labels(labels: NDArray[Any]) -> tuple[list[str], str]:
    """Return the labels as strings, and the name of their type."""
    kind = labels.dtype.kind
    if kind in _NUMERIC_KINDS + _TIME_KINDS:
        numbers = labels.astype(np.int64) if kind in "b" + _TIME_KINDS else labels
        return [str(number) for number in numbers], labels.dtype.name
    if not all(isinstance(label, str) for label in labels):
        message = t"labels must be all strings or all numbers, not {labels[:3].tolist()!r}"
        raise OptionTypeError(message, "invalid-label-type")
    return [str(label) for label in labels], "object" if kind == "O" else "str"


def deserialize_labels(strings: list[str], type_name: str) -> NDArray[Any]:
    if type_name in ("str", "object"):
        return np.array(strings, dtype=type_name)
    with suppress(TypeError, ValueError, OverflowError, SyntaxError):
        # The prefix test keeps a corrupted name from describing a huge dtype.
        kind = np.dtype(type_name).kind if type_name.startswith(_TYPE_NAME_PREFIXES) else "V"
        if kind in _NUMERIC_KINDS + _TIME_KINDS:
            return np.array(list(map(float if kind == "f" else int, strings)), dtype=type_name)
    message = "the model is corrupted: its labels are not of their declared type"
    raise ReadError(message, "corrupted-model")


def get_unknown_label(classes: NDArray[Any], unknown: Any) -> Any:
    """Return `unknown`, or if that is None, a label that differs from all `classes`."""
    if unknown is not None:
        if not isinstance(unknown, str | int | float | np.number | np.bool_):
            raise OptionTypeError(t"unknown must be None, a string or a number, not {unknown!r}")
        return unknown
    if classes.dtype.kind not in _NUMERIC_KINDS:
        return "unknown"
    return int(classes.min()) - 1 if -1 in classes.tolist() else -1


def append_unknown_label(classes: NDArray[Any], unknown: Any) -> NDArray[Any]:
    """Return `classes` and then `unknown`, in a dtype that preserves every value."""
    kind = classes.dtype.kind
    if isinstance(unknown, str):
        is_compatible = kind == "U"
    else:
        is_compatible = kind in _NUMERIC_KINDS and classes.dtype != np.uint64
    if is_compatible:
        return np.append(classes, unknown)
    return np.array([*classes.astype(object), unknown], dtype=object)
