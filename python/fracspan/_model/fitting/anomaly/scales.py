"""Fits the three distances of one window length, and calibrates them on held-out folds."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from fracspan._core import native
from fracspan._model.fitting.anomaly.bands import find_complete_windows
from fracspan._utils.typing import BoolArray, Float32Array, Float64Array, IndexArray

WINDOW_LENGTHS: list[int] = native.ANOMALY_LAYOUT["window_lengths"]
TEXTURE, SHAPE, LEVEL = range(3)

_REFERENCE_COUNT, _CANDIDATE_COUNT = 512, 8192
_SELECTION_ROUND_COUNT = 8
_MIN_WINDOW_COUNT = 4  # To fit a distance, and to calibrate it.
_VARIANCE_FLOOR = 0.02
_DRIFT_WEIGHT, _DRIFT_BLOCK_COUNT = 16.0, 5
_MIN_DEVIATION = 1e-3


class Windows(NamedTuple):
    """Windows of one length in time order. A texture or a shape that reads a gap is NaN."""

    starts: IndexArray
    textures: Float32Array
    shapes: Float32Array
    levels: Float32Array

    def select(self, is_selected: BoolArray) -> Windows:
        return Windows._make(field[is_selected] for field in self)


class Baseline(NamedTuple):
    """A description of healthy windows. A family that had too few windows is not usable."""

    texture_mean: Float32Array
    texture_transform: Float32Array
    references: Float32Array
    level_mean: float
    level_factor: float
    is_usable: BoolArray

    def compute_distances(self, windows: Windows) -> Float64Array:
        """Return an array of shape (windows, families), with NaN where it is undefined."""
        whitened = (windows.textures - self.texture_mean) @ self.texture_transform
        distances = np.empty((len(whitened), len(self.is_usable)))
        distances[:, TEXTURE] = np.sqrt(
            np.einsum("ij,ij->i", whitened, whitened) / whitened.shape[1]
        )
        distances[:, SHAPE] = native.compute_shape_distances(windows.shapes, self.references)
        distances[:, LEVEL] = np.abs(windows.levels - self.level_mean) * self.level_factor
        distances[:, ~self.is_usable] = np.nan
        return distances


class ScaleFit(NamedTuple):
    """`baselines` has one entry for each held-out fold, and then one for all the data."""

    baselines: list[Baseline]
    held_out_starts: IndexArray
    held_out_distances: Float64Array

    def compute_calibration(self) -> tuple[Float64Array, Float64Array]:
        """Return the mean and the reciprocal deviation of each family, or 0 if it is unknown."""
        means, gains = np.zeros((2, self.held_out_distances.shape[1]))
        for family, column in enumerate(self.held_out_distances.T):
            if len(values := column[np.isfinite(column)]) >= _MIN_WINDOW_COUNT:
                means[family], gains[family] = values.mean(), 1 / (values.std() + _MIN_DEVIATION)
        return means, gains


def _fit_whitening(textures: Float32Array) -> tuple[Float32Array, Float32Array]:
    mean = textures.mean(axis=0, dtype=np.float64).astype(np.float32)
    centered = textures - mean
    covariance = (centered.T @ centered).astype(np.float64) / len(textures)
    deviations = np.sqrt(covariance.diagonal()) + _VARIANCE_FLOOR
    regularized = covariance + np.diag(_VARIANCE_FLOOR * deviations**2)
    return mean, np.linalg.inv(np.linalg.cholesky(regularized)).T.astype(np.float32)


def _fit_level(levels: Float32Array) -> tuple[float, float]:
    """Return the mean and the reciprocal spread, which grows with the drift between time blocks."""
    values = levels.astype(np.float64)
    drift = np.var(
        [block.mean() for block in np.array_split(values, min(_DRIFT_BLOCK_COUNT, len(values)))]
    )
    floor = _VARIANCE_FLOOR * (values.std() + _VARIANCE_FLOOR) ** 2
    return float(values.mean()), float((values.var() + floor + _DRIFT_WEIGHT * drift) ** -0.5)


def _select_references(shapes: Float32Array) -> Float32Array:
    """Choose half of the references at random, and the rest where those leave the widest gaps.

    A purely random choice omits rare healthy shapes, which then raise false alarms. `shapes` must
    be in random order.
    """
    if len(shapes) <= _REFERENCE_COUNT:
        return shapes
    count = _REFERENCE_COUNT // (2 * _SELECTION_ROUND_COUNT)
    selections, distances = (
        [shapes[: _REFERENCE_COUNT // 2]],
        np.full(len(shapes), np.inf, np.float32),
    )
    for _ in range(_SELECTION_ROUND_COUNT):
        distances = np.minimum(distances, native.compute_shape_distances(shapes, selections[-1]))
        # The farthest shapes are often shifts of one event, so only a random quarter is taken.
        farthest = np.argpartition(-distances, 4 * count)[: 4 * count]
        selections.append(shapes[np.sort(farthest)[:count]])
    return np.vstack(selections)


def _fit_baseline(windows: Windows, references: Float32Array) -> Baseline:
    textures = windows.textures[np.isfinite(windows.textures[:, 0])]
    counts = np.array([len(textures), len(references), len(windows.levels)])

    def pad_if_empty(rows: Float32Array) -> Float32Array:
        return rows if len(rows) else np.zeros((1, *rows.shape[1:]), np.float32)

    return Baseline(
        *_fit_whitening(pad_if_empty(textures)),
        pad_if_empty(references),
        *_fit_level(pad_if_empty(windows.levels)),
        is_usable=counts >= _MIN_WINDOW_COUNT,
    )


def fit_scale(
    series: Float32Array,
    scale: int,
    textures: tuple[IndexArray, Float32Array],
    fold_edges: IndexArray,
    seed: int,
) -> ScaleFit:
    """Fit without each fold in turn. `textures` is an entry of `native.extract_textures`."""
    length = WINDOW_LENGTHS[scale]
    windows = Windows(*textures, *native.extract_shapes(series, scale, textures[0]))
    windows = windows.select(np.isfinite(windows.levels))
    # References start at any offset, so that every phase of a periodic signal is represented.
    candidates = np.random.default_rng(seed).permutation(find_complete_windows(series, length))[
        :_CANDIDATE_COUNT
    ]
    shapes, _ = native.extract_shapes(series, scale, candidates)

    def fit_without(start: float, stop: float) -> Baseline:
        def is_disjoint(starts: IndexArray) -> BoolArray:
            return (starts + length <= start) | (starts >= stop)

        references = _select_references(shapes[is_disjoint(candidates)])
        return _fit_baseline(windows.select(is_disjoint(windows.starts)), references)

    centers, baselines, distances = windows.starts + length // 2, [], []
    for start, stop in pairwise(fold_edges):
        baselines.append(fit_without(start - length // 2, stop + length // 2))
        is_held_out = (centers >= start) & (centers < stop)
        distances.append(baselines[-1].compute_distances(windows.select(is_held_out)))
    baselines.append(fit_without(np.inf, np.inf))
    return ScaleFit(baselines, windows.starts, np.concatenate(distances))
