"""Band-pass and notch filters: their design, and zero-phase or causal filtering of a stream."""

import math
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise
from typing import Any, NamedTuple, Self, override

import numpy as np

from fracspan._core import native
from fracspan._data.chunks import CHUNK_VALUE_COUNT, split_chunks
from fracspan._data.schema import ChannelSchema, require_rate
from fracspan._preprocessing.missing_values import find_usable_samples
from fracspan._preprocessing.pipeline import Chunks, Step, Warn
from fracspan._utils.dependencies import require_extra
from fracspan._utils.typing import Float64Array, NumericArray
from fracspan._utils.validation import validate_frequency

_BUTTERWORTH_ORDER = 4
_NOTCH_QUALITY = 30
_DECAY_THRESHOLD = 1e-9  # The impulse response ends where it falls below this fraction.
_MAX_RESPONSE_LENGTH = 1 << 22


class FilterCoefficients(NamedTuple):
    sections: Float64Array  # Second-order sections, in SciPy's layout.
    response_length: int  # Of the impulse response, in samples.
    passes_offset: bool


@dataclass(frozen=True)
class FilterDesign:
    """Cutoffs and notch frequencies in Hz. A cutoff of None leaves that side of the band open."""

    low: float | None = None
    high: float | None = None
    notches: tuple[float, ...] = ()

    @classmethod
    def from_keywords(cls, bandpass: Any, notch: Any) -> Self | None:
        """Validate `bandpass=` and `notch=`. Return None if they request no filter."""
        notches = [] if notch is None else notch if np.ndim(notch) else [notch]
        if bandpass is not None and np.shape(bandpass) != (2,):
            raise ValueError(f"`bandpass=` must be a low and a high edge, not {bandpass!r}")
        low, high = (None, None) if bandpass is None else bandpass
        low = None if low is None or low == 0 else validate_frequency("`bandpass=`", low)
        high = None if high is None else validate_frequency("`bandpass=`", high)
        if low and high and low >= high:
            raise ValueError(f"`bandpass=` must have its low edge first, not {low:g} and {high:g}")
        design = cls(low, high, tuple(validate_frequency("`notch=`", value) for value in notches))
        return design if design != cls() else None

    @classmethod
    def from_sections(cls, sections: Float64Array, rate: float) -> Self:
        """Invert `compute_filter_coefficients`, to six digits. A model stores only the sections."""

        def to_hertz(tangent: Any) -> float:
            return float(f"{np.arctan(tangent) * rate / np.pi:.6g}")

        # Butterworth sections have their zeros at 0 Hz or at rate / 2, and a notch in between.
        b0, b1, b2 = sections[:, :3].T
        is_notch = (b0 * b2 > 0) & (np.abs(b1) < 2 * np.abs(b0) * (1 - 1e-14))
        tangents = np.sqrt((2 * b0 + b1)[is_notch] / (2 * b0 - b1)[is_notch])
        notches = tuple(map(to_hertz, tangents))
        if is_notch.all():
            return cls(notches=notches)
        # The analog poles, in units in which the frequency f is tan(pi f / rate).
        digital_poles = np.concatenate([np.roots(section[3:]) for section in sections[~is_notch]])
        poles = (digital_poles - 1) / (digital_poles + 1)
        center = np.exp(np.log(np.abs(poles)).mean())
        if len(poles) <= _BUTTERWORTH_ORDER:
            is_highpass = (b0 * b1)[~is_notch][0] < 0
            edge = to_hertz(center)
            return cls(edge, None, notches) if is_highpass else cls(None, edge, notches)
        width = np.abs(poles + center**2 / poles).mean()
        high = width / 2 + np.hypot(width / 2, center)
        return cls(to_hertz(center**2 / high), to_hertz(high), notches)


@lru_cache(maxsize=16)
def compute_filter_coefficients(design: FilterDesign, rate: float | None) -> FilterCoefficients:
    rate = require_rate(rate, "a filter")
    max_frequency = max(design.low or 0, design.high or 0, *design.notches)
    if max_frequency >= rate / 2:
        raise ValueError(
            f"cannot be filtered at {max_frequency:g} Hz: a sampling rate of {rate:g} Hz "
            f"represents only frequencies below {rate / 2:g} Hz"
        )
    with require_extra("io"):
        from scipy.signal import butter, iirnotch

    sections = [np.hstack(iirnotch(notch, _NOTCH_QUALITY, rate)) for notch in design.notches]
    if design.low or design.high:
        edges = np.squeeze([edge for edge in (design.low, design.high) if edge])
        band_type = "bandpass" if edges.ndim else "highpass" if design.low else "lowpass"
        sections += list(butter(_BUTTERWORTH_ORDER, edges, band_type, output="sos", fs=rate))
    pole_radius = max(np.abs(np.roots(section[3:])).max() for section in sections)
    if not pole_radius**_MAX_RESPONSE_LENGTH < _DECAY_THRESHOLD:
        raise ValueError(
            f"the filter's impulse response at {rate:g} Hz exceeds {_MAX_RESPONSE_LENGTH:,} "
            "samples: raise the lower cutoff, or lower the rate with `resample=`"
        )
    response_length = math.ceil(math.log(_DECAY_THRESHOLD) / math.log(pole_radius)) + 64
    return FilterCoefficients(np.array(sections), response_length, not design.low)


def _filter_run(samples: Float64Array, coefficients: FilterCoefficients) -> Float64Array:
    from scipy.signal import sosfiltfilt

    offset = samples[0]  # Subtracted, so that a constant run gives no rounding noise.
    padding = min(3 * (2 * len(coefficients.sections) + 1), len(samples) - 1)
    filtered: Float64Array = sosfiltfilt(coefficients.sections, samples - offset, padlen=padding)
    return filtered + offset if coefficients.passes_offset else filtered


def _filter_series(series: Float64Array, coefficients: FilterCoefficients) -> Float64Array:
    """Filter across linearly interpolated gaps and outliers, which keep their values."""
    is_usable = find_usable_samples(series)
    if is_usable.all():
        return _filter_run(series, coefficients)
    usable_indices, filtered = np.flatnonzero(is_usable), series.copy()
    long_gaps = np.flatnonzero(np.diff(usable_indices) > coefficients.response_length) + 1
    for start, stop in pairwise([0, *long_gaps, len(usable_indices)] if is_usable.any() else []):
        indices = usable_indices[start:stop]
        interpolated = np.interp(np.arange(indices[0], indices[-1] + 1), indices, series[indices])
        filtered[indices] = _filter_run(interpolated, coefficients)[indices - indices[0]]
    return filtered


@dataclass(frozen=True)
class ZeroPhaseFilter(Step):
    """Filters forwards and backwards, with the result of filtering each segment at once."""

    has_memory = True
    design: FilterDesign

    def _get_context_length(self, schema: ChannelSchema) -> int:
        # Twice the response, to see both ends of any interpolated gap that lies within it.
        return 2 * compute_filter_coefficients(self.design, schema.rate).response_length

    @override
    def get_output_schema(self, schema: ChannelSchema) -> ChannelSchema:
        compute_filter_coefficients(self.design, schema.rate)  # Validates the rate.
        return schema

    @override
    def get_input_range(self, schema: ChannelSchema, start: int, stop: int) -> tuple[int, int]:
        context_length = self._get_context_length(schema)
        return start - context_length, stop + context_length

    @override
    def transform(self, schema: ChannelSchema, chunks: Chunks, warn: Warn) -> Chunks:
        coefficients = compute_filter_coefficients(self.design, schema.rate)
        context_length = self._get_context_length(schema)
        block_length = max(CHUNK_VALUE_COUNT // len(schema), 4 * context_length)

        def filter_block(block: NumericArray, start: int, stop: int | None) -> Float64Array:
            rows = (_filter_series(row.astype(np.float64), coefficients) for row in block)
            return np.array([row[start:stop] for row in rows])

        pending: list[NumericArray] = []
        start = 0  # The samples of `pending` before this index are only context.
        for chunk in chunks:
            pending.append(chunk)
            if sum(part.shape[1] for part in pending) < start + block_length + context_length:
                continue
            buffer = np.hstack(pending) if len(pending) > 1 else chunk
            while buffer.shape[1] >= (stop := start + block_length) + context_length:
                yield filter_block(buffer[:, : stop + context_length], start, stop)
                buffer, start = buffer[:, stop - context_length :], context_length
            pending = [buffer]
        if pending and (buffer := np.hstack(pending)).shape[1] > start:
            yield filter_block(buffer, start, None)


@dataclass(frozen=True)
class CausalFilter(Step):
    """Filters forwards only, from the steady state of each segment's first sample, as C++ does."""

    has_memory = True
    filter_sections: tuple[float, ...]
    response_length: int

    @override
    def get_input_range(self, schema: ChannelSchema, start: int, stop: int) -> tuple[int, int]:
        return start - 2 * self.response_length, stop

    @override
    def transform(self, schema: ChannelSchema, chunks: Chunks, warn: Warn) -> Chunks:
        preprocessor = native.Preprocessor(len(schema), **vars(self))
        return map(preprocessor.process, split_chunks(chunks))
