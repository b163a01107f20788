"""Detection of time, index, counter, id and label columns from their names and first values."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fracspan._input.tables.column_names import (
    get_role_by_name,
    has_id_word,
    has_time_word,
    is_measurement_name,
    may_be_counter,
    may_be_id,
    may_be_label,
    may_be_time,
    may_have_role,
    split_words,
)
from fracspan._input.tables.numeric_dates import find_unix_unit
from fracspan._input.tables.sampling import estimate_sampling
from fracspan._input.tables.table import HEAD_ROW_COUNT, InputColumn, Role
from fracspan._utils.errors import UsageError
from fracspan._utils.typing import Float64Array

_MAX_NUMERIC_ID = 1e8  # A larger value may be a Unix time.
_MAX_CLASS_COUNT = 32


def is_cyclic(values: NDArray[Any]) -> bool:
    """Return whether a few values repeat in a fixed order, one per row."""
    period = len(set(values.tolist()))
    if not 1 < period <= len(values) / 3 or np.mean(values[1:] == values[:-1]) > 0.1:
        return False
    return bool(np.mean(values[period:] == values[:-period]) > 0.9)


def _is_measured(name: str, values: Float64Array) -> bool:
    """Return whether a column named like an index holds a signal, such as the current ``Id``."""
    values = values[np.isfinite(values)]
    steps = np.diff(values)
    if not ((steps < 0).any() and (steps > 0).any()):
        return False
    if (values % 1).any():
        return True
    # Integer ADC counts: they fall on many rows, unlike a wrapping counter, and they repeat.
    distinct_count = len(np.unique(values))
    is_noise = np.mean(steps < 0) > 0.2 and not is_cyclic(values)
    is_current = name == "Id" and _MAX_CLASS_COUNT < distinct_count < len(values)
    return bool(is_noise and (is_current or values.min() < -1))


def is_id(name: str, values: NDArray[Any]) -> bool:
    """Return whether a column identifies the recording that each row belongs to."""
    if not may_be_id(name):
        return False
    is_numeric = values.dtype.kind in "biuf"
    values = values[np.isfinite(values) if is_numeric else values != ""]
    distinct_count = len(set(values.tolist()))
    if not 0 < distinct_count <= len(values) / 2:
        return False
    if not is_numeric:
        return split_words(name) != ("unit",)
    values = values.astype(np.float64)
    if (values % 1).any() or _is_measured(name, values):
        return False
    if has_id_word(name):
        return not (distinct_count >= 128 and _wraps_at_power_of_two(values))
    # A word such as "run" may also name a signal or an on/off switch.
    run_count = 1 + np.count_nonzero(np.diff(values))
    has_long_runs = run_count <= len(values) / 4 and (
        run_count == distinct_count or values.max() > 1
    )
    return bool(values.max() < _MAX_NUMERIC_ID and (has_long_runs or is_cyclic(values)))


def _wraps_at_power_of_two(values: Float64Array) -> bool:
    return np.mean(np.diff(values) == 1) > 0.9 and int(np.ptp(values) + 1).bit_count() == 1


def _is_label(values: Float64Array) -> bool:
    """Return whether the values are a few integers in long runs."""
    values = values[np.isfinite(values)]
    if not values.size or (values % 1).any() or len(np.unique(values)) > _MAX_CLASS_COUNT:
        return False
    return bool(np.count_nonzero(np.diff(values)) <= len(values) / 4)


def _is_counter(values: Float64Array, has_counter_name: bool) -> bool:
    """Return whether integers count rows or packets. They may wrap around or skip values."""
    if (values % 1).any() or len(values) < (4 if has_counter_name else 8):
        return False
    steps = np.diff(values)
    changes = np.flatnonzero(steps)
    if has_counter_name and changes.size > 3 and np.mean(steps == 0) >= 0.4:
        packet_sizes, steps = np.diff(changes), steps[changes]
        if np.mean(packet_sizes == np.median(packet_sizes)) < 0.9:
            return False
    increments, step = steps[steps >= 0], np.median(steps) if has_counter_name else 1
    is_increasing = step > 0 and len(increments) >= len(steps) * 0.7
    return bool(is_increasing and np.mean(increments == step) >= 0.9)


def is_regular_time(values: Float64Array, *, allows_jitter: bool) -> bool:
    """Return whether finite values increase like a time column, which may jump or change rate."""
    steps = np.diff(values)
    if (steps < 0).any() or not steps.any():
        return False
    if steps.all() and np.mean(np.abs(np.diff(steps)) <= 1e-6 * steps[1:]) >= 0.9:
        return True
    if (sampling := estimate_sampling(values)) is None:
        return False
    jump_rows, lost_counts = sampling.find_jumps(values)
    residuals = sampling.compute_residuals(values, jump_rows, lost_counts)
    if len(values) > 16:
        tolerance = max(1.0, 0.02 * len(values)) if allows_jitter else 1.0
    else:
        tolerance = 0.3 if allows_jitter else 0.05
    return bool(np.ptp(residuals) <= tolerance and len(jump_rows) <= len(values) / 10)


def _confirms_time_name(name: str, values: Float64Array) -> bool:
    """Return whether the values increase: ``X097_DE_time`` is a vibration."""
    steps = np.diff(values)
    if np.mean(steps >= 0) < 0.9 or np.mean(steps > 0) <= 3 * np.mean(steps < 0):
        return False
    if has_time_word(name) and np.count_nonzero(steps < 0) <= len(steps) / 50:
        return True
    longest_run = max(np.split(values, np.flatnonzero(steps < 0) + 1), key=len)
    return len(longest_run) >= 4 and is_regular_time(longest_run, allows_jitter=True)


def _infer_role(name: str, values: Float64Array, *, is_first: bool, has_time: bool) -> Role | None:
    """`is_first` means that no signal precedes the column, `has_time` that a time was found."""
    values = values[np.isfinite(values)]
    if len(values) < 4:
        return None
    if may_be_time(name) and _confirms_time_name(name, values):
        return Role.TIME
    is_measurement, has_counter_name = is_measurement_name(name), may_be_counter(name)
    if not is_measurement and _is_counter(values, has_counter_name):
        return Role.COUNTER if has_counter_name or (np.diff(values) < 0).any() else Role.INDEX
    # Seconds since 1970 are within the range of a meter reading; finer units are not.
    unix_unit = find_unix_unit(values)
    if unix_unit and not is_measurement and (unix_unit < 1 or not name):
        return Role.TIME if is_regular_time(values, allows_jitter=True) else None
    is_integer = not (values % 1).any()
    if has_time or not (is_first or not (name or is_integer)):
        return None
    # A ramp under any other name may be a measurement, such as a temperature.
    is_axis_name = has_counter_name or split_words(name) in (("x",), ("x", "axis"))
    allows_jitter = not name and len(values) >= 8  # Fewer samples of noise may increase by chance.
    if (is_axis_name or not name) and is_regular_time(values, allows_jitter=allows_jitter):
        return Role.INDEX if is_integer or name else Role.TIME
    return None


def _infer_named_role(name: str, values: Float64Array) -> Role | None:
    role = get_role_by_name(name)
    if role == Role.INDEX and _is_measured(name, values):
        return None
    return role or (Role.ANNOTATIONS if may_be_label(name) and _is_label(values) else None)


def infer_roles(
    columns: Sequence[InputColumn], known_roles: Sequence[str | None], head: Float64Array
) -> list[str | None]:
    """Return the reason why each column is not a signal, or None for a signal.

    `head` has the first values, with shape (columns, rows).
    """
    with np.errstate(all="ignore"):
        roles = [
            role or _infer_named_role(column.name, values)
            for column, role, values in zip(columns, known_roles, head, strict=True)
        ]
        decrease_counts = np.count_nonzero(np.diff(head[:, :64]) < 0, axis=1)
        increasing = np.flatnonzero(decrease_counts <= min(head.shape[1], 64) * 0.3).tolist()
        # Time names first, so that a ramp is not taken for the time of a table that has one.
        for index in sorted(increasing, key=lambda index: not may_be_time(columns[index].heading)):
            if roles[index] is not None or roles.count(None) < 2:
                continue
            times = (head[i] for i, role in enumerate(roles) if role == Role.TIME)
            if head.shape[1] >= 4 and any(np.array_equal(head[index], time) for time in times):
                roles[index] = Role.TIME  # The time is repeated for each channel.
            else:
                roles[index] = _infer_role(
                    columns[index].heading,
                    head[index],
                    is_first=None not in roles[:index],
                    has_time=Role.TIME in roles,
                )
    return roles


def validate_signal_columns(names: Sequence[Any], values: NDArray[Any]) -> None:
    """Reject a (rows, columns) table if name and values agree that a column is not a signal."""
    for index, name in enumerate(names):
        if not isinstance(name, str) or not may_have_role(name):
            continue
        head = values[:HEAD_ROW_COUNT, index].astype(np.float64)
        role = get_role_by_name(name)
        with np.errstate(all="ignore"):
            if is_id(name, head):
                role = Role.ID
            elif role == Role.TIME:
                role = role if len(head) > 1 and np.mean(np.diff(head) < 0) < 0.1 else None
            elif role == Role.INDEX:
                role = None if (head % 1).any() or _is_measured(name, head) else role
            elif may_be_time(name) or may_be_counter(name):
                role = _infer_role(name, head, is_first=False, has_time=True)
        if role in (Role.TIME, Role.INDEX, Role.COUNTER, Role.ID):
            content = "times" if role == Role.TIME else role
            raise UsageError(
                t"column {name!r} of x holds {content}, not a signal: drop it", "non-signal-column"
            )
