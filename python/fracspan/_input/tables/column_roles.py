"""The role of each column of a table, inferred from its first rows."""

from dataclasses import dataclass
from functools import cache

import numpy as np

from fracspan._data.units import split_unit_from_name
from fracspan._input.options import ReadOptions
from fracspan._input.source import Channel
from fracspan._input.tables.column_names import (
    get_role_by_name,
    is_measurement_name,
    may_be_label,
    split_words,
)
from fracspan._input.tables.column_values import infer_roles, is_regular_time
from fracspan._input.tables.table import HEAD_ROW_COUNT, ColumnKind, InputTable, Role, StringArray
from fracspan._input.tables.time_column import TimeColumn, find_split_time, rank_time_columns
from fracspan._utils.diagnostics import Diagnostic
from fracspan._utils.errors import FormatError
from fracspan._utils.formatting import format_list
from fracspan._utils.typing import Float64Array

NO_COLUMN = "none"  # The value of `id=` and `time=` that selects no column.

_STATE_WORDS = {"stage", "state", "activity", "condition", "phase", "task", "target", "gesture"}
_ROLES_BY_KIND = {
    ColumnKind.NUMBER: None,
    ColumnKind.SECONDS: Role.TIME,
    ColumnKind.TIMESTAMP: Role.TIME,
}
_MAX_MARKER_VALUE_COUNT = 256


@dataclass(frozen=True)
class ColumnRoles:
    """The result of the inference. Columns are identified by index."""

    exclusion_reasons: list[str | None]  # None for a signal.
    time_columns: list[TimeColumn]  # The first gives each row's time; any may give the date.
    event_columns: list[int]  # Text that is empty in most rows.
    state_columns: list[int]  # A label or marker in each row.
    excluded_signals: set[int]  # Excluded, although they may hold a measurement.
    diagnostics: list[Diagnostic]

    @property
    def signals(self) -> list[int]:
        return [index for index, reason in enumerate(self.exclusion_reasons) if reason is None]


def find_named_column(table: InputTable, column_name: str, option: str) -> int | None:
    """Return the index of the column that `option` names in any letter case, or None for "none"."""
    names = [table.get_column_name(index) for index in range(len(table.columns))]
    for normalize in (str, str.casefold):
        if (key := normalize(column_name.strip())) in (keys := list(map(normalize, names))):
            return keys.index(key)
    if column_name.casefold() == NO_COLUMN:
        return None
    raise FormatError(
        t"has no column {column_name!r} for `{option}=`; it has {format_list(names, 32)}",
        "missing-column",
    )


def _holds_numeric_strings(cells: StringArray) -> bool:
    """Return whether most cells are decimal fractions that are stored as strings."""
    stripped = [cell.lstrip("+-") for cell in cells[:64] if cell]
    count = sum(cell.replace(",", ".").replace(".", "0", 1).isdecimal() for cell in stripped)
    return 2 * count > len(stripped)


def _validate_channel_times(table: InputTable, indices: list[int], head: Float64Array) -> None:
    """Reject a table that repeats its time column for each channel, with different times."""
    first_by_name: dict[str, int] = {}
    for index in indices:
        first = first_by_name.setdefault(name := table.columns[index].heading, index)
        if name and first != index and head.shape[1] > 1:
            step = np.median(np.diff(head[first]))
            if (np.abs(head[index] - head[first]) > step).any():
                raise FormatError(
                    t"columns {first + 1} and {index + 1} ({name}) give its channels different "
                    t"times: save one file per rate, or set `time='none'` to align them by row",
                    "conflicting-time-columns",
                )


def _describe_leading_ramp(
    table: InputTable, reasons: list[str | None], head: Float64Array
) -> list[Diagnostic]:
    """Report a first signal that increases evenly: its name may mean time in another language."""
    if reasons.count(None) < 2 or head.shape[1] < 8:
        return []
    index = reasons.index(None)
    if not np.isfinite(head[index]).all() or not is_regular_time(head[index], allows_jitter=False):
        return []
    name = table.get_column_name(index)
    advice = t"`channels=`" if is_measurement_name(name) else t"`time=` or `channels=`"
    message = t"{name} increases evenly and is read as a signal; if it is not one, set {advice}"
    return [Diagnostic("ramp-as-signal", message)]


def infer_column_roles(table: InputTable, options: ReadOptions) -> ColumnRoles:
    """Separate the signals from the other columns, and find the time column."""
    numeric = table.find_columns(ColumnKind.NUMBER, ColumnKind.SECONDS)
    numbers = table.read_head(numeric, []).numbers[:, :HEAD_ROW_COUNT]
    head = np.full((len(table.columns), numbers.shape[1]), np.nan)
    head[numeric] = numbers
    read_strings = cache(table.read_column_head)

    known = [c.role or _ROLES_BY_KIND.get(c.kind, c.kind) for c in table.columns]
    requested = None if options.time is None else find_named_column(table, options.time, "time")
    if requested is not None:
        if table.columns[requested].kind not in _ROLES_BY_KIND:
            raise FormatError(t"its column {options.time!r} holds no times", "invalid-time-column")
        known[requested] = Role.TIME
    with np.errstate(all="ignore"):
        split_time = find_split_time(table, head)
        split_indices = split_time.number_columns if split_time else ()
        for index in split_indices:
            known[index] = Role.TIME
        reasons = infer_roles(table.columns, known, head)
        if options.time is None:
            indices = [
                i for i, r in enumerate(reasons) if r == Role.TIME and i not in split_indices
            ]
            _validate_channel_times(table, indices, head)
            time_columns = [split_time] if split_time else []
        else:
            indices, time_columns = [] if requested is None else [requested], []
        time_columns += rank_time_columns(table, indices, head, read_strings)
        is_untimed = options.time is None and not time_columns
        diagnostics = _describe_leading_ramp(table, reasons, head) if is_untimed else []

    event_columns, state_columns, excluded_signals = [], [], set()
    for index, (column, reason) in enumerate(zip(table.columns, reasons, strict=True)):
        if reason == Role.ANNOTATIONS:
            state_columns.append(index)
            if len(np.unique(head[index])) > _MAX_MARKER_VALUE_COUNT:
                excluded_signals.add(index)
        elif reason in (Role.RPM, ColumnKind.OTHER):
            excluded_signals.add(index)
        elif reason == ColumnKind.TEXT:
            cells, name = read_strings(index), column.name
            if 2 * np.count_nonzero(cells != "") < len(cells):
                event_columns.append(index)
            elif (
                get_role_by_name(name) or may_be_label(name) or _STATE_WORDS & {*split_words(name)}
            ):
                state_columns.append(index)
            elif _holds_numeric_strings(cells):
                excluded_signals.add(index)
    return ColumnRoles(
        reasons, time_columns, event_columns, state_columns, excluded_signals, diagnostics
    )


def build_channels(table: InputTable, roles: ColumnRoles, length: int | None) -> list[Channel]:
    """Return a channel for each column. ``Fp1 (mV)`` can also be selected as ``Fp1``."""
    channels = []
    for index, column in enumerate(table.columns):
        stem, unit = split_unit_from_name(column.name)
        channel = Channel(
            column.name,
            roles.exclusion_reasons[index],
            length=length,
            variable=stem,
            unit=column.unit or unit,
            is_excluded_signal=index in roles.excluded_signals,
        )
        channels.append(channel)
    return channels
