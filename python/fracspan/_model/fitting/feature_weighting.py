"""Reweights the features by their relation to the targets, if that predicts better.

It helps where few features matter: in regression, or where only some channels or spatial directions
separate the classes. A weighting depends on every target, so each fold of the comparison refits it.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from typing import NamedTuple, override

import numpy as np

from fracspan._model.fitting.covariance import pack_matrices, unpack_matrices
from fracspan._model.fitting.products import combine_rows, compute_gram
from fracspan._model.fitting.ridge import Problem, predict_fold
from fracspan._model.fitting.splits import Fold
from fracspan._utils.typing import Float32Array, Float64Array, IndexArray

_FOLD_COUNT = 5
_MIN_CASE_COUNT = 20
_SUFFICIENT_VALIDATION_COUNT = 1000  # Further folds are skipped.
# In standard errors. The comparison is noisy, so a weighting could win it by chance.
_MIN_GAIN = 1.0


class Weighting(ABC):
    """A symmetric linear map A of the centered `rows`, which preserves their total variance."""

    def __init__(self, rows: Float32Array, thread_count: int) -> None:
        self._rows, self._thread_count = rows, thread_count

    @abstractmethod
    def fit_gram(self, targets: Float64Array, weights: Float64Array) -> Float64Array:
        """Fit A to the cases that have weight, and return the Gram matrix of all mapped rows."""

    @abstractmethod
    def map_slopes(self, slopes: Float32Array) -> Float32Array:
        """Return ``slopes @ A @ A``, so that a fit to mapped rows applies to unmapped rows."""

    def _compute_covariances(
        self, columns: slice, targets: Float64Array, weights: Float64Array
    ) -> Float32Array:
        deviations = targets - weights @ targets / weights.sum()
        deviations /= np.sqrt(weights @ deviations**2) + 1e-12
        return combine_rows(deviations.T * weights, self._rows[:, columns], self._thread_count)


class ColumnWeighting(Weighting):
    """Scales each column by its correlation with the targets."""

    def __init__(self, rows: Float32Array, thread_count: int) -> None:
        super().__init__(rows, thread_count)
        self._column_squares = np.einsum("ij,ij->j", rows, rows) + np.float32(1e-20)

    @override
    def fit_gram(self, targets: Float64Array, weights: Float64Array) -> Float64Array:
        covariances = self._compute_covariances(slice(None), targets, weights)
        self._squared_factors = self._fit_squared_factors(
            np.square(covariances).sum(axis=0) + 1e-20
        )
        return compute_gram(self._rows, self._thread_count, np.sqrt(self._squared_factors))

    @override
    def map_slopes(self, slopes: Float32Array) -> Float32Array:
        return slopes * self._squared_factors

    def _fit_squared_factors(self, strengths: Float32Array) -> Float32Array:
        """`strengths` are the squared covariances of the leading columns with the targets."""
        squares = self._column_squares
        factors: Float32Array = strengths / squares[: len(strengths)]
        return factors * np.float32(squares.sum() / strengths.sum())


class BlendedWeighting(ColumnWeighting):
    """Gives half of the variance to the unweighted rows, and half to the weighted leading columns.

    On small sets this predicts better than a choice between the two.
    """

    def __init__(self, rows: Float32Array, thread_count: int, leading_count: int) -> None:
        super().__init__(rows, thread_count)
        self._leading_count = leading_count

    @override
    def _fit_squared_factors(self, strengths: Float32Array) -> Float32Array:
        factors = np.full_like(strengths, 0.5)
        leading_factors = super()._fit_squared_factors(strengths[: self._leading_count])
        factors[: self._leading_count] += leading_factors / 2
        return factors


class SpatialWeighting(Weighting):
    """Maps each band's log-covariance matrix L to S L S, a soft form of common spatial patterns.

    S is the sum over the outputs of the squared covariance of L with the output. It emphasizes the
    bands and the spatial directions whose power depends on the targets.
    """

    def __init__(
        self, rows: Float32Array, thread_count: int, gram: Float64Array, bands: Sequence[slice]
    ) -> None:
        """`bands` are the columns of each band, which end the rows."""
        super().__init__(rows, thread_count)
        self._bands = bands
        band_gram = compute_gram(rows[:, bands[0].start :], thread_count)
        self._other_gram, self._band_trace = gram - band_gram, np.trace(band_gram)

    @override
    def fit_gram(self, targets: Float64Array, weights: Float64Array) -> Float64Array:
        covariances = (self._compute_covariances(band, targets, weights) for band in self._bands)
        filters = [
            (matrices @ matrices).sum(axis=0) for matrices in map(unpack_matrices, covariances)
        ]
        scale = max(map(np.trace, filters)) + np.float32(1e-20)
        self._filters = [spatial_filter / scale for spatial_filter in filters]
        gram = np.zeros_like(self._other_gram)
        for columns, spatial_filter in zip(self._bands, self._filters, strict=True):
            matrices = spatial_filter @ unpack_matrices(self._rows[:, columns]) @ spatial_filter
            gram += compute_gram(pack_matrices(matrices), self._thread_count)
        self._squared_gain = float(self._band_trace / (np.trace(gram) + 1e-20))
        return self._other_gram + self._squared_gain * gram

    @override
    def map_slopes(self, slopes: Float32Array) -> Float32Array:
        slopes = slopes.copy()
        for columns, spatial_filter in zip(self._bands, self._filters, strict=True):
            square = spatial_filter @ spatial_filter
            matrices = square @ unpack_matrices(slopes[:, columns]) @ square
            slopes[:, columns] = self._squared_gain * pack_matrices(matrices)
        return slopes


class WeightingChoice(NamedTuple):
    weighting: Weighting
    penalty_index: int
    validation_indices: IndexArray
    held_out_predictions: Float64Array


def _list_folds(rng: np.random.Generator, problem: Problem) -> list[Fold]:
    case_count = len(problem.targets)
    if problem.split.is_leave_one_out:  # Stratify by the targets.
        ranks = np.argsort(np.lexsort((rng.random(case_count), *problem.targets.T)))
        split = problem.split.with_folds(ranks % _FOLD_COUNT)
    else:
        split = problem.split.merge_folds(_FOLD_COUNT)
    folds: list[Fold] = []
    for fold in split.iter_folds():
        validation_count = sum(len(other.validation_indices) for other in folds)
        if validation_count < _SUFFICIENT_VALIDATION_COUNT and (~fold.is_excluded).sum() > 1:
            folds.append(fold)
    return folds


def choose_weighting(
    rng: np.random.Generator,
    rows: Float32Array,
    gram: Float64Array,
    bands: Sequence[slice],
    problem: Problem,
    thread_count: int,
) -> WeightingChoice | None:
    """Return the default weighting, or one with a lower held-out error. None is no weighting."""
    if len(rows) < _MIN_CASE_COUNT or not rows.size or not (folds := _list_folds(rng, problem)):
        return None
    is_independent, is_regression = problem.split.is_leave_one_out, problem.targets.shape[1] == 1
    blended_count = bands[0].start if bands else rows.shape[1]
    default: Weighting | None = None
    if is_independent and not is_regression and blended_count:
        default = BlendedWeighting(rows, thread_count, blended_count)
    candidates = [default, ColumnWeighting(rows, thread_count)]
    if bands:
        candidates.append(SpatialWeighting(rows, thread_count, gram, bands))

    def iter_predictions(weighting: Weighting | None) -> Iterator[Float64Array]:
        for fold in folds:
            weights = np.where(fold.is_excluded, 0, problem.weights)
            fold_gram = weighting.fit_gram(problem.targets, weights) if weighting else gram
            yield predict_fold(fold_gram, problem, fold)

    paths = np.array([np.hstack(list(iter_predictions(item))) for item in candidates])
    indices = np.concatenate([fold.validation_indices for fold in folds])
    validation = problem.select(indices)
    errors = validation.compute_error(paths)
    penalty_indices = errors.argmin(axis=1)
    predictions = paths[np.arange(len(paths)), penalty_indices]
    best = int(errors.min(axis=1).argmin())
    min_gain = 0 if is_independent and is_regression else _MIN_GAIN
    if not validation.has_lower_error(predictions[best], predictions[0], min_gain):
        best = 0
    if (weighting := candidates[best]) is None:
        return None
    return WeightingChoice(weighting, int(penalty_indices[best]), indices, predictions[best])
