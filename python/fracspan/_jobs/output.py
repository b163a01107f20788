"""Validates an output path before the work begins, so that no user's file is replaced."""

import csv
import os
from collections.abc import Collection, Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from fracspan._utils.dependencies import require_extra
from fracspan._utils.errors import UsageError, wrap_option_errors
from fracspan._utils.typing import OutputPath
from fracspan._utils.validation import validate_bool

PARQUET_SUFFIXES = (".parquet", ".pq")
TABLE_SUFFIXES = (".csv", ".tsv", ".txt", *PARQUET_SUFFIXES)

_MAX_HEADER_LENGTH = 1 << 16
_EVENT_HEADER = ["source", "onset", "duration", "detected", "label", "peak"]
# Users' annotation tables also begin with `source` and `start`, followed by one of these.
_ANNOTATION_COLUMNS = {
    *("end", "stop", "offset", "duration", "length"),
    *("label", "text", "description", "event", "class", "type", "comment"),
}
_PREDICTION_COLUMNS = {"probability", "strangeness", "diagnosis"}


def get_delimiter(path: Path) -> str:
    return "\t" if path.suffix.lower() == ".tsv" else ","


def _is_result_header(names: list[str]) -> bool:
    if names[:2] != ["source", "start"] or len(names) < 3:
        return names == _EVENT_HEADER
    is_regression = names[2:] == ["end", "label", "note"]
    is_prediction = is_regression or not _PREDICTION_COLUMNS.isdisjoint(names)
    return is_prediction or names[2].casefold() not in _ANNOTATION_COLUMNS


def is_result_table(path: Path) -> bool:
    """Return whether the header of an existing table is one that fracspan writes."""
    with suppress(OSError, ValueError, csv.Error):
        if path.suffix.lower() in PARQUET_SUFFIXES:
            from pyarrow.parquet import read_schema

            schema = read_schema(path)
            # pandas adds its own key, so a table that the user edited and saved is not ours.
            return b"pandas" not in (schema.metadata or {}) and _is_result_header(schema.names)
        with path.open(encoding="utf-8", errors="replace", newline="") as file:
            lines = [file.readline(_MAX_HEADER_LENGTH)]
        return _is_result_header(next(csv.reader(lines, delimiter=get_delimiter(path))))
    return False


def _validate_writable(path: Path, name: OutputPath) -> None:
    if not path.parent.is_dir():
        raise UsageError(t"the directory of the output {name} does not exist", "output-directory")
    if path.exists() and not path.is_file():
        raise UsageError(t"the output {name} is not a file", "output-not-file")
    try:
        # Unlike `os.access`, opening also detects a file that another Windows program holds.
        with suppress(FileNotFoundError):
            path.open("r+b").close()
        is_writable = os.access(path.parent, os.W_OK)
    except OSError:
        is_writable = False
    if not is_writable:
        message = t"cannot write the output {name}: it is read-only, or open in another program"
        raise UsageError(message, "output-not-writable")


def is_same_file(path: Path, argument: Any) -> bool:
    if isinstance(argument, Mapping):
        return any(is_same_file(path, value) for value in argument.values())
    with suppress(OSError, ValueError):
        return isinstance(argument, str | os.PathLike) and path.samefile(argument)
    return False


def validate_output_path(
    output: OutputPath,
    suffixes: Collection[str],
    overwrite: bool = False,
    protected: Iterable[Any] = (),
) -> Path | None:
    """Return the resolved `output`, or None for no output and for standard output.

    Unless `overwrite` is true, raise `UsageError` if it is a table that fracspan did not write,
    or a file in `protected`. That lists the arguments that may name a file to read, such as
    `annotations=`; values that are neither paths nor dictionaries of paths are ignored.
    """
    with wrap_option_errors():
        overwrite = validate_bool("`overwrite=`", overwrite)
    if output is None or (output == "-" and ".csv" in suffixes):
        return None
    path = Path(os.path.realpath(output))
    suffix = path.suffix.lower()
    if suffix not in suffixes:
        message = t"the output {output} must end in one of {', '.join(suffixes)}"
        raise UsageError(message, "output-extension")
    _validate_writable(path, output)
    if suffix in PARQUET_SUFFIXES:
        with require_extra("io"):
            import pyarrow  # noqa: F401
    if overwrite or not path.exists() or not path.stat().st_size:
        return path
    remedy = t"choose another name, or set `overwrite=True`"
    if any(is_same_file(path, argument) for argument in protected):
        raise UsageError(
            t"the output would replace the input {output}: {remedy}", "output-is-input"
        )
    if suffix in TABLE_SUFFIXES and not is_result_table(path):
        message = t"the output would replace {output}, which fracspan did not write: {remedy}"
        raise UsageError(message, "output-exists")
    return path
