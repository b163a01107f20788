"""Fits one channel. A track is the channel's samples, or its block means for slow signals."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from fracspan._core import native
from fracspan._model.fitting.anomaly.bands import find_complete_windows, fit_band_taps
from fracspan._model.fitting.anomaly.scales import LEVEL, WINDOW_LENGTHS, ScaleFit, fit_scale
from fracspan._model.predictor import Fields
from fracspan._utils.typing import Float32Array, Float64Array, IndexArray

TRACK_FIELDS = (
    "track_heads",
    "track_channels",
    "block_lengths",
    "first_scales",
    "scale_counts",
    "track_offsets",
    "track_deviations",
    "band_taps",
    "texture_means",
    "texture_transforms",
    "level_means",
    "reference_counts",
    "reference_shapes",
    "distance_means",
    "distance_gains",
)

_MAX_WINDOW_COUNT = 8192
_MIN_WINDOWS_PER_SERIES = 6  # A window length is used if the series is this many times as long.
_MIN_PERIOD_CORRELATION = 0.5


class Track(NamedTuple):
    block_length: int
    offset: float
    deviation: float
    taps: Float32Array
    scales: dict[int, ScaleFit]


def fit_track(
    samples: Float64Array,
    block_length: int,
    scales: Iterable[int],
    fold_edges: IndexArray,
    seed: int,
    max_window_count: int = _MAX_WINDOW_COUNT,
) -> Track:
    """Fit those of `scales` for which `samples` has enough complete windows."""
    values = samples[: len(samples) // block_length * block_length]
    values = values.reshape(-1, block_length).mean(axis=1)
    finite = values[np.isfinite(values)]
    offset = float(np.median(finite)) if len(finite) else 0.0
    spread = float(np.abs(finite - offset).max(initial=0))
    if spread:  # Dividing first avoids overflow and underflow in any unit.
        normalized = (finite - offset) / spread
        offset += spread * float(normalized.mean())
        deviation = spread * float(normalized.std())
    else:  # Any change of a constant channel is large.
        deviation = abs(offset) or 1.0
    series = native.standardize_values(values, offset, deviation)
    taps = fit_band_taps(series)
    textures = native.extract_textures(series, taps, max_window_count)
    fits = {}
    for scale in scales:
        length = WINDOW_LENGTHS[scale]
        if len(find_complete_windows(series, length)) <= (_MIN_WINDOWS_PER_SERIES - 1) * length:
            break
        fits[scale] = fit_scale(series, scale, textures[scale], fold_edges // block_length, seed)
    return Track(block_length, offset, deviation, taps, fits)


def estimate_time_scale(samples: Float64Array) -> int:
    """Return the dominant period or the correlation time, whichever is longer, in samples."""
    is_finite = np.isfinite(samples)
    centered = np.where(is_finite, samples - samples[is_finite].mean(), 0)
    if not centered.any():
        return 0
    size = 1 << (2 * len(samples) - 1).bit_length()
    spectrum = np.fft.rfft(centered / np.abs(centered).max(), size)
    covariances = np.fft.irfft(np.abs(spectrum) ** 2)[: len(samples) // 3]
    correlations = covariances / covariances[0]
    is_decayed = correlations < np.exp(-1)
    if not is_decayed.any():
        return len(correlations)
    correlation_time = int(is_decayed.argmax())
    later = correlations[correlation_time:]
    if later.max() < _MIN_PERIOD_CORRELATION:
        return correlation_time
    return correlation_time + int((later >= 0.9 * later.max()).argmax())


def fit_tracks(samples: Float64Array, fold_edges: IndexArray, seed: int) -> list[Track]:
    """Fit the samples, and block means too if the signal is slower than the longest window."""
    scale_count, max_length = len(WINDOW_LENGTHS), WINDOW_LENGTHS[-1]
    tracks = [fit_track(samples, 1, range(scale_count), fold_edges, seed)]
    max_block_length = min(
        np.isfinite(samples).sum() // (_MIN_WINDOWS_PER_SERIES * max_length), 1 << scale_count
    )
    if max_block_length >= 2 and len(tracks[0].scales) == scale_count:
        required_factor = -(-estimate_time_scale(samples) // max_length)
        octave_count = min(
            max(required_factor - 1, 0).bit_length(), int(max_block_length).bit_length() - 1
        )
        if octave_count:
            scales = range(scale_count - octave_count, scale_count)
            tracks.append(fit_track(samples, 1 << octave_count, scales, fold_edges, seed))
    return [track for track in tracks if track.scales]


def serialize_tracks(
    tracks: Sequence[Track], channel: int, family_weights: Float64Array, fold: int = -1
) -> Fields:
    """Return the fields of one channel's tracks, fitted without `fold`, or else on all data."""
    fits = [fit for track in tracks for fit in track.scales.values()]
    baselines = [fit.baselines[fold] for fit in fits]
    means, gains = np.stack([fit.compute_calibration() for fit in fits], axis=1)
    gains *= family_weights / len(fits) * [baseline.is_usable for baseline in baselines]
    level_factors = [baseline.level_factor for baseline in baselines]
    gains[:, LEVEL] *= level_factors
    means[:, LEVEL] /= level_factors
    return {
        "track_heads": [0] * len(tracks),
        "track_channels": [channel] * len(tracks),
        "block_lengths": [track.block_length for track in tracks],
        "first_scales": [min(track.scales) for track in tracks],
        "scale_counts": [len(track.scales) for track in tracks],
        "track_offsets": [track.offset for track in tracks],
        "track_deviations": [track.deviation for track in tracks],
        "band_taps": np.ravel([track.taps for track in tracks]),
        "texture_means": np.ravel([baseline.texture_mean for baseline in baselines]),
        "texture_transforms": np.ravel([baseline.texture_transform for baseline in baselines]),
        "level_means": [baseline.level_mean for baseline in baselines],
        "reference_counts": [len(baseline.references) for baseline in baselines],
        "reference_shapes": np.concatenate([baseline.references.ravel() for baseline in baselines]),
        "distance_means": means.ravel(),
        "distance_gains": gains.ravel(),
    }
