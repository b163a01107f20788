"""NumPy arrays as sources."""

from typing import Any

import numpy as np

from fracspan._data.recording import broadcast_channel_values, validate_recording_shape
from fracspan._input.source import ArrayReader, Channel, Source
from fracspan._utils.typing import Float64Array, NumericArray


def _open_matrix(samples: NumericArray, rate: float | None, names: Any, units: Any) -> Source:
    samples = validate_recording_shape(samples)
    channels = [
        Channel(name or "", rate=rate, length=samples.shape[1], unit=unit)
        for name, unit in zip(
            broadcast_channel_values("channel_names", names, len(samples)),
            broadcast_channel_values("units", units, len(samples)),
            strict=True,
        )
    ]
    return Source(channels, ArrayReader(samples), seekable=True, rate_source="`rate=`")


def open_array(
    samples: NumericArray, rate: float | None = None, names: Any = None, units: Any = None
) -> list[Source]:
    """Return one source, or one for each case of a (cases, channels, n) array."""
    if samples.ndim > 3:
        raise ValueError(
            "an array must have shape (n,), (channels, n) or (cases, channels, n), "
            f"not {samples.shape}"
        )
    if samples.ndim < 3:
        return [_open_matrix(samples, rate, names, units)]
    channels = _open_matrix(samples[0], rate, names, units).channels if len(samples) else []
    return [
        Source(channels, ArrayReader(values), seekable=True, case=case, rate_source="`rate=`")
        for case, values in enumerate(samples)
    ]


def open_labelled_case(samples: Float64Array, case: int, label: str | None) -> Source:
    """Return one (channels, samples) case of a labelled set, without its trailing NaN padding."""
    present_indices = np.flatnonzero(~np.isnan(samples).all(axis=0))
    length = int(present_indices[-1]) + 1 if present_indices.size else samples.shape[1]
    return Source(
        [Channel(length=length)] * len(samples),
        ArrayReader(samples),
        case=case,
        label=label,
        may_have_fill_values=True,
    )
