"""The RMS vibration velocity, from an acceleration."""

from collections.abc import Collection
from typing import Any

from numpy.typing import ArrayLike

from fracspan._data.schema import require_rate
from fracspan._data.units import get_conversion_factor, normalize_unit
from fracspan._input.convert import list_units, resolve_rate
from fracspan._measures._kernel import apply_measure
from fracspan._measures._registry import register_feature
from fracspan._utils.errors import UsageError
from fracspan._utils.formatting import format_list
from fracspan._utils.validation import validate_optional, validate_str


def get_acceleration_scale(unit: str | None, declared_units: Collection[str | None]) -> float:
    """Return the size in m/s^2 of the one unit that `unit=` and the channels declare."""
    unit = normalize_unit(validate_optional(validate_str, "`unit=`", unit))
    units = {declared or unit for declared in declared_units or [None]} | ({unit} - {None})
    if None in units:
        message = (
            "velocity_rms needs the unit of the acceleration: set `unit='g'` or `unit='m/s^2'`"
        )
        raise UsageError(message, "missing-unit")
    scale = get_conversion_factor(next(iter(units)), "m/s^2")
    if len(units) > 1 or scale is None:
        raise UsageError(
            t"velocity_rms needs accelerations in one unit, such as g or m/s^2, not in "
            t"{format_list(sorted(map(str, units)))}: select such channels with `channels=`",
            "incompatible-unit",
        )
    return scale


@register_feature
def velocity_rms(
    x: ArrayLike,
    rate: float | None = None,
    unit: str | None = None,
    *,
    low: float = 10,
    high: float = 1000,
    axis: int | None = None,
    workers: int | None = None,
) -> Any:
    """Measure the RMS velocity in mm/s from an acceleration, as vibration severity standards do.

    The acceleration's Welch spectrum is integrated, so an offset or a drift has no effect.

    Parameters
    ----------
    x : array_like or recording, shape (..., n)
        Accelerations that span at least two periods of `low`.
    rate : float, optional
        The sampling rate in Hz, at least twice `high`. By default, that of the recording.
    unit : str, optional
        The unit of `x`, such as ``"g"`` or ``"m/s^2"``. By default, that of the recording.
    low, high : float
        The limits of the band in Hz.
    axis : int, optional
        The time axis. By default the last axis, or the rows of a data frame.
    workers : int, optional
        The number of threads. By default a large batch uses all free cores.

    Returns
    -------
    float or ndarray, shape (...)

    Examples
    --------
    >>> import numpy as np
    >>> x = np.sin(2 * np.pi * 100 * np.arange(5000) / 5000)
    >>> print(round(velocity_rms(x, 5000, "g"), 1))
    11.0
    """
    rate = require_rate(resolve_rate(x, rate), "velocity_rms")
    scale = get_acceleration_scale(unit, list_units(x))
    return apply_measure(
        "velocity_rms", x, axis, workers, rate=rate, unit=scale, low=low, high=high
    )
