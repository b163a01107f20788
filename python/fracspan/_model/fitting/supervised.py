"""Fits the linear head of a classifier or a regressor."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fracspan._core import native
from fracspan._model.fitting import ridge
from fracspan._model.fitting.calibration import fit_calibration
from fracspan._model.fitting.cases import TrainingCases, sample_stratified
from fracspan._model.fitting.covariance import (
    Band,
    compute_channel_importances,
    select_bands,
    serialize_bands,
)
from fracspan._model.fitting.feature_weighting import choose_weighting
from fracspan._model.fitting.features import FIRST_COVARIANCE_BLOCK, FeatureEncoder
from fracspan._model.fitting.products import combine_rows, compute_gram, compute_inner_products
from fracspan._model.labels import get_unknown_label, serialize_labels
from fracspan._utils.typing import Float32Array, Float64Array, IndexArray

# The fit is exact up to this many cases, and takes linear time beyond.
MAX_LANDMARK_COUNT = 3000
_MAX_VALIDATION_COUNT = 6000
_MAX_BAND_SELECTION_COUNT = 800
_MAX_BLOCK_CASE_COUNT = 512
_EXCLUDED_CLASS_LOGIT = -1e3


class _LinearFit(NamedTuple):
    weights: Float32Array
    biases: Float64Array
    importances: Float64Array
    validation_indices: IndexArray
    validation_weights: Float64Array  # The number of cases that each validation case represents.
    held_out_predictions: Float64Array


class SupervisedFitter:
    """Fits one head to `cases`. `parameters` has the features, apart from the candidate `bands`."""

    def __init__(
        self,
        rng: np.random.Generator,
        cases: TrainingCases,
        parameters: native.ModelParameters,
        bands: list[Band],
    ) -> None:
        self._rng, self._cases, self._bands = rng, cases, bands
        self._thread_count = cases.thread_count
        self._encoder = FeatureEncoder(parameters.replace(**serialize_bands(bands)))

    def fit_classifier(
        self, labels: NDArray[Any], weights: Float64Array, unknown: Any
    ) -> tuple[native.ModelParameters, Float64Array]:
        """Return the parameters and the importances. `labels` and `weights` cover the batch."""
        classes, class_indices = np.unique(labels, return_inverse=True)
        strings, class_type = serialize_labels(classes)
        unknown_label = np.array([get_unknown_label(classes, unknown)])
        [unknown_string], unknown_type = serialize_labels(unknown_label)
        kept = self._cases.batch_indices
        present_classes, codes = np.unique(class_indices[kept], return_inverse=True)
        weights = weights[kept] / weights[kept].mean()

        # A ridge that interpolates ignores the weight of a whole class, so the offsets carry it.
        class_counts = np.bincount(codes).astype(float)
        class_weights = np.bincount(codes, weights) / class_counts
        targets = np.where(codes[:, None] == np.arange(len(present_classes)), 1.0, -1.0)
        is_multichannel = len(self._encoder.parameters["channel_offsets"]) > 1
        fit = self._fit_linear(targets, weights / class_weights[codes], codes, is_multichannel)
        inverse_temperature, offsets = fit_calibration(
            fit.held_out_predictions,
            codes[fit.validation_indices],
            fit.validation_weights * weights[fit.validation_indices],
            class_counts,
            class_weights,
        )

        coefficients = np.zeros((len(classes), fit.weights.shape[1]), np.float32)
        coefficients[present_classes] = inverse_temperature * fit.weights
        biases = np.full(len(classes), _EXCLUDED_CLASS_LOGIT)
        biases[present_classes] = inverse_temperature * fit.biases + offsets
        parameters = self._encoder.parameters.replace(
            classes=strings,
            class_type=class_type,
            unknown_label=unknown_string,
            unknown_type=unknown_type,
            **self._encoder.build_head(coefficients, biases),
        )
        return parameters, fit.importances

    def fit_regressor(
        self, targets: Float64Array, weights: Float64Array
    ) -> tuple[native.ModelParameters, Float64Array]:
        """Return the parameters and the importances. `targets` and `weights` cover the batch."""
        targets, weights = targets[self._cases.batch_indices], weights[self._cases.batch_indices]
        mean = targets.mean()
        scale = np.abs(targets - mean).max() or 1.0
        strata = np.zeros(len(targets), np.intp)
        fit = self._fit_linear((targets[:, None] - mean) / scale, weights, strata, True)
        head = self._encoder.build_head(fit.weights, fit.biases + mean / scale)
        return self._encoder.parameters.replace(target_scale=scale, **head), fit.importances

    def _fit_linear(
        self, targets: Float64Array, weights: Float64Array, strata: IndexArray, try_weighting: bool
    ) -> _LinearFit:
        rng, encoder, thread_count = self._rng, self._encoder, self._thread_count
        problem = ridge.Problem(targets, weights / weights.mean(), self._cases.build_split(strata))
        landmark_count = min(MAX_LANDMARK_COUNT, encoder.get_max_row_count())
        landmarks, multiplicities = sample_stratified(rng, strata, landmark_count)
        landmark_weights = multiplicities * problem.weights[landmarks]
        landmark_problem = problem.select(landmarks)._replace(
            weights=landmark_weights / landmark_weights.mean()
        )
        rows = encoder.fit_transform(encoder.compute_table(self._cases, landmarks))
        if self._bands:
            sample_indices, _ = sample_stratified(rng, strata[landmarks], _MAX_BAND_SELECTION_COUNT)
            self._bands, rows, gram = select_bands(
                encoder, self._bands, rows, landmark_problem, sample_indices, thread_count
            )
        else:
            gram = compute_gram(rows, thread_count)

        choice = None
        if try_weighting and len(landmarks) == len(targets):
            band_columns = encoder.list_band_columns()
            choice = choose_weighting(rng, rows, gram, band_columns, problem, thread_count)
        validation = landmarks, multiplicities
        if len(landmarks) < len(targets) and problem.split.is_leave_one_out:
            validation = sample_stratified(rng, strata, _MAX_VALIDATION_COUNT)
            blocks = self._iter_product_blocks(landmarks, rows, gram)
            projected = ridge.ProjectedRidge(gram, blocks, problem, validation[0])
            solution = projected.solve_by_leave_one_out(validation[1])
        elif len(landmarks) < len(targets):
            # The landmarks cover the groups, so their held-out folds stand in for all cases.
            solution = ridge.solve_exact(gram, landmark_problem)
            penalty = ridge.list_penalties(gram)[solution.penalty_index] * multiplicities.mean()
            blocks = self._iter_product_blocks(landmarks, rows, gram)
            projected = ridge.ProjectedRidge(gram, blocks, problem, landmarks[:0])
            coefficients, biases = projected.solve_at(penalty)
            solution = solution._replace(coefficients=coefficients, biases=biases)
        elif choice:
            gram = choice.weighting.fit_gram(targets, problem.weights)
            solution = ridge.solve_at(gram, problem, choice.penalty_index)
            solution = solution._replace(held_out_predictions=choice.held_out_predictions)
            count = len(choice.validation_indices)
            validation = choice.validation_indices, np.full(count, len(rows) / count)
        else:
            solution = ridge.solve_exact(gram, problem)

        # A column's importance is its coefficient times its covariance with the targets.
        mean = landmark_weights @ landmark_problem.targets / landmark_weights.sum()
        deviations = landmark_weights[:, None] * (landmark_problem.targets - mean)
        products = combine_rows(
            np.hstack([solution.coefficients, deviations]).T, rows, thread_count
        )
        slopes, covariances = np.split(products, 2)
        if choice:
            slopes = choice.weighting.map_slopes(slopes)
        importances = self._compute_importances(slopes, covariances)
        return _LinearFit(
            slopes, solution.biases, importances, *validation, solution.held_out_predictions
        )

    def _iter_product_blocks(
        self, landmarks: IndexArray, rows: Float32Array, gram: Float64Array
    ) -> Iterator[Float64Array]:
        """Yield every case's inner products with the landmarks, in blocks."""
        encoder = self._encoder
        block_size = min(encoder.get_max_row_count() // 8, _MAX_BLOCK_CASE_COUNT)
        gram_indices = np.full(len(self._cases), -1)
        gram_indices[landmarks] = np.arange(len(landmarks))
        for start in range(0, len(gram_indices), block_size):
            indices = gram_indices[start : start + block_size]
            block = gram[indices]
            if len(new_indices := np.flatnonzero(indices < 0)):
                new_rows = encoder.transform(
                    encoder.compute_table(self._cases, start + new_indices)
                )
                block[new_indices] = compute_inner_products(new_rows, rows, self._thread_count)
            yield block

    def _compute_importances(self, slopes: Float32Array, covariances: Float32Array) -> Float64Array:
        """Return a fraction for each feature of `describe_features`."""
        encoder = self._encoder
        slopes, covariances = encoder.expand_columns(slopes), encoder.expand_columns(covariances)
        by_column = np.einsum("kj,kj->j", slopes, covariances).astype(float)
        view_indices = np.repeat(np.arange(len(encoder.view_widths)), encoder.view_widths)
        parts = [
            np.bincount(view_indices, by_column[: len(view_indices)]),
            by_column[encoder.ranked_columns],
        ]
        for index, band in enumerate(self._bands):
            columns = encoder.column_blocks == FIRST_COVARIANCE_BLOCK + index
            parts.append(
                compute_channel_importances(band, slopes[:, columns], covariances[:, columns])
            )
        importances: Float64Array = np.maximum(np.concatenate(parts), 0)
        return importances / (importances.sum() or 1)
