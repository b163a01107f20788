"""Fill values, such as -9999, which stand for missing samples. Only this module detects them."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import groupby
from operator import itemgetter
from typing import NamedTuple, override

import numpy as np

from fracspan._data.chunks import TILE_LENGTH, slice_chunks, split_chunks, tag_segments
from fracspan._data.recording import Recording
from fracspan._data.schema import ChannelSchema
from fracspan._preprocessing.pipeline import Chunks, Step, Warn
from fracspan._utils.diagnostics import Diagnostic
from fracspan._utils.typing import BoolArray, Float64Array, NumericArray

_NINES = [10.0**digits - rest for digits in range(3, 10) for rest in (1, 0.1, 0.01, 0.001)]
_INTEGER_LIMITS = [32767, -32767, -32768, 2**31 - 1, -(2**31 - 1), -(2**31)]
_CANDIDATES = np.array([*_NINES, *np.negative(_NINES), -999.25, *_INTEGER_LIMITS])
_FLOAT32_CANDIDATES = _CANDIDATES.astype(np.float32)
# np.unique would import numpy.ma, which takes 9 ms.
_CANDIDATES = np.array(
    sorted({*_CANDIDATES, *_FLOAT32_CANDIDATES[_FLOAT32_CANDIDATES % 10 != 0].tolist()})
)
_HUGE_MAGNITUDE = 1e15
_OUTLIER_FACTOR = 1e6  # Times the spread of the other samples.
_SECTION_LENGTH = 1 << 20  # A candidate is compared with the section of this length around it.


class _Statistics(NamedTuple):
    """Of one channel in one section. The first three fields ignore the candidates."""

    minimum: float
    maximum: float
    has_fractions: bool
    has_several_candidates: bool


def _is_candidate(values: Float64Array) -> BoolArray:
    magnitudes = np.abs(values)
    is_candidate: BoolArray = (magnitudes >= _NINES[0]) & (magnitudes < np.inf)
    large = values[is_candidate]
    indices = np.minimum(np.searchsorted(_CANDIDATES, large), len(_CANDIDATES) - 1)
    is_candidate[is_candidate] = (_CANDIDATES[indices] == large) | (
        np.abs(large) >= _HUGE_MAGNITUDE
    )
    return is_candidate


def _compute_statistics(chunks: Chunks, channel_count: int) -> list[_Statistics]:
    # Row 0 is for the samples, and row 1 for the candidates.
    minima, maxima = np.full((2, channel_count), np.inf), np.full((2, channel_count), -np.inf)
    has_fractions = np.zeros(channel_count, bool)
    for chunk in split_chunks(chunks):
        is_candidate = _is_candidate(chunk)
        is_sample = np.isfinite(chunk) & ~is_candidate
        for row, mask in enumerate((is_sample, is_candidate)):
            minima[row] = np.minimum(minima[row], chunk.min(axis=1, where=mask, initial=np.inf))
            maxima[row] = np.maximum(maxima[row], chunk.max(axis=1, where=mask, initial=-np.inf))
        has_fractions |= (is_sample & (chunk != np.trunc(chunk))).any(axis=1)
    fields = minima[0], maxima[0], has_fractions, minima[1] < maxima[1]
    return list(map(_Statistics, *fields, strict=True))


class _SectionStatistics:
    """Reads a recording a second time, but only once a candidate needs the evidence."""

    def __init__(self, recording: Recording) -> None:
        self._recording = recording
        self._sections: dict[int, list[_Statistics]] = {}

    def get(self, channel_index: int, sample_index: int) -> _Statistics:
        recording, section = self._recording, sample_index // _SECTION_LENGTH
        if section not in self._sections:
            # A recording that is not seekable is summarized in one pass.
            first = section if recording.seekable else 0
            stop = (section + 1) * _SECTION_LENGTH if recording.seekable else None
            chunks = recording.iter_chunks(first * _SECTION_LENGTH, stop)
            tagged = tag_segments(chunks, range(_SECTION_LENGTH, 1 << 62, _SECTION_LENGTH))
            for index, group in groupby(tagged, itemgetter(0)):
                self._sections[first + index] = _compute_statistics(
                    map(itemgetter(1), group), len(recording.channel_names)
                )
        return self._sections[section][channel_index]


def _is_fill_value(
    value: float, low: float, high: float, get_section: Callable[[], _Statistics]
) -> bool:
    """Return whether a candidate is far outside its tile's other samples, `low` to `high`."""
    if abs(value) >= _HUGE_MAGNITUDE:
        return abs(value) > _OUTLIER_FACTOR * max(-low, high)
    if high > low and max(low - value, value - high) <= max(high - low, abs(value) / 4):
        return False
    section = get_section()
    if value in _INTEGER_LIMITS and not section.has_fractions:
        return False  # Integer samples clip there.
    if section.minimum > section.maximum:  # The section has only candidates.
        return not (section.has_several_candidates or 0 < value < 9999)
    distance = max(section.minimum - value, value - section.maximum)
    if distance <= abs(value) / 4:
        return False  # The signal comes close to it elsewhere, as in a series of impacts.
    # Beside a constant, a positive value may be the upper level of a square wave.
    return bool(high > low or value < 0 or 0 < section.maximum - section.minimum < distance)


def _find_fill_values(tile: Float64Array, get_section: Callable[[], _Statistics]) -> list[float]:
    is_candidate = _is_candidate(tile)
    candidates = np.unique(tile[is_candidate]).tolist()
    samples = tile[~is_candidate & np.isfinite(tile)]
    if len(candidates) > 4 or (len(candidates) > 1 and not samples.size):
        return []  # A signal in a very small unit.
    low, high = float(samples.min(initial=np.inf)), float(samples.max(initial=-np.inf))
    return [value for value in candidates if _is_fill_value(value, low, high, get_section)]


def _align_to_tiles(chunks: Chunks) -> Iterator[Float64Array]:
    """Cut chunks at multiples of `TILE_LENGTH`, and copy only the tiles that span two chunks."""
    pending: Float64Array | None = None
    for chunk in split_chunks(chunks):
        if pending is not None:
            missing_count = TILE_LENGTH - pending.shape[1]
            pending = np.hstack([pending, chunk[:, :missing_count]])
            chunk = chunk[:, missing_count:]
            if pending.shape[1] < TILE_LENGTH:
                continue
            yield pending
        if stop := chunk.shape[1] // TILE_LENGTH * TILE_LENGTH:
            yield chunk[:, :stop]
        pending = chunk[:, stop:] if stop < chunk.shape[1] else None
    if pending is not None:
        yield pending


def _iter_masked_chunks(
    recording: Recording, statistics: _SectionStatistics, start: int, stop: int | None
) -> Iterator[Float64Array]:
    """Yield the samples from `start` to `stop`, which are multiples of `TILE_LENGTH`."""
    for chunk in _align_to_tiles(recording.iter_chunks(start, stop)):
        output, max_magnitude = chunk, np.maximum(-chunk.min(), chunk.max())
        if not max_magnitude < _NINES[0]:
            tiles = chunk.reshape(len(chunk), -1, min(TILE_LENGTH, chunk.shape[1]))
            # The reductions that skip NaN are several times slower.
            reductions = (np.fmin, np.fmax) if np.isnan(max_magnitude) else (np.minimum, np.maximum)
            extremes = np.stack([reduction.reduce(tiles, axis=2) for reduction in reductions])
            is_suspect = (_is_candidate(extremes) | np.isinf(extremes)).any(axis=0)
            for row, index in np.argwhere(is_suspect).tolist():
                tile, offset = tiles[row, index], index * TILE_LENGTH
                for value in _find_fill_values(tile, partial(statistics.get, row, start + offset)):
                    output = chunk.copy() if output is chunk else output
                    output[row, offset : offset + TILE_LENGTH][tile == value] = np.nan
                    message = f"read the fill value {value:.7g} as a gap (see `missing=`)"
                    recording.add_diagnostic(Diagnostic("fill-value", message))
        start += chunk.shape[1]
        yield output


def mask_fill_values(recording: Recording) -> Recording:
    """Return a recording that has NaN for common fill values, however it is read in chunks."""
    statistics = _SectionStatistics(recording)

    def read_samples(start: int, stop: int | None) -> Iterator[NumericArray]:
        offset = start // TILE_LENGTH * TILE_LENGTH
        aligned_stop = None if stop is None else stop + -stop % TILE_LENGTH
        chunks = _iter_masked_chunks(recording, statistics, offset, aligned_stop)
        return slice_chunks(chunks, start - offset, None if stop is None else stop - offset)

    return recording.derive(read_samples)


@dataclass(frozen=True)
class MaskValues(Step):
    """Replaces `values` with NaN, also where the input stores them as float32."""

    values: tuple[float, ...]

    @override
    def transform(self, schema: ChannelSchema, chunks: Chunks, warn: Warn) -> Chunks:
        with np.errstate(over="ignore"):
            values = np.r_[self.values, np.array(self.values).astype(np.float32)]
        return (np.where(np.isin(chunk, values), np.nan, chunk) for chunk in split_chunks(chunks))


def find_usable_samples(series: Float64Array) -> BoolArray:
    """Mark the finite samples, except undeclared fill values, which would saturate a filter."""
    is_finite = np.isfinite(series)
    subset = series[:: len(series) // 256 | 1]
    subset = np.sort(subset[np.isfinite(subset)])
    if not len(subset):
        return is_finite
    low, median, high = subset[np.array([1, 2, 3]) * len(subset) // 4].tolist()
    limit = _OUTLIER_FACTOR * (high - low)
    return (
        (series <= median + limit) & (series >= median - limit) & is_finite if limit else is_finite
    )


def estimate_offset(series: Float64Array) -> float:
    """Return the first value of `series`, or the median if that is a spike or a fill value."""
    samples = series[np.abs(series) < _HUGE_MAGNITUDE * 1e4]
    if not len(samples):
        return 0.0
    low, median, high = np.quantile(samples[: 4 * TILE_LENGTH], [0.1, 0.5, 0.9], method="nearest")
    return float(samples[0] if abs(samples[0] - median) <= 4 * (high - low) else median)
