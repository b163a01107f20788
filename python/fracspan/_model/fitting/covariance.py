"""Fits the spatial covariance features: the whitening of each band, and the choice of bands."""

from collections.abc import Sequence
from itertools import product, starmap
from math import isqrt
from operator import attrgetter
from typing import NamedTuple

import numpy as np

from fracspan._core import native
from fracspan._model.fitting.cases import TrainingCases
from fracspan._model.fitting.features import FIRST_COVARIANCE_BLOCK, FeatureEncoder
from fracspan._model.fitting.products import compute_gram
from fracspan._model.fitting.ridge import Problem, solve_exact
from fracspan._model.predictor import Fields
from fracspan._utils.typing import Float32Array, Float64Array, IndexArray

# In cycles per sample: the full band, and the five highest octaves.
_BANDS = ((0.0, 0.5), *((2.0 ** -(octave + 2), 2.0 ** -(octave + 1)) for octave in range(5)))
_MIN_BIN_COUNT = 2
_MIN_RELATIVE_EIGENVALUE = 1e-6
_SHRINKAGE = 0.1
_MAX_WHITENING_CASE_COUNT = 500
_VARIANCE_FRACTIONS = (0.25, 0.5, 0.9)  # Of the covariance features among all features.
_MAX_ERROR_RATIO = 0.98
_MIN_SUBSET_GAIN = 2.0  # In standard errors, because the best of several bands is partly chance.


class Band(NamedTuple):
    low: float
    high: float
    whitening: Float64Array  # Orthogonal rows, with one column per channel.


def _list_triangle(dimension: int) -> tuple[IndexArray, IndexArray, Float32Array]:
    """Return the row, the column and the factor of each feature of a band."""
    rows, columns = np.triu_indices(dimension)
    return rows, columns, np.where(rows == columns, 1, np.sqrt(2)).astype(np.float32)


def unpack_matrices(features: Float32Array) -> Float32Array:
    """Return the symmetric matrix of each row of one band's features."""
    dimension = isqrt(2 * features.shape[1])
    rows, columns, factors = _list_triangle(dimension)
    indices = np.empty((dimension, dimension), np.intp)
    indices[rows, columns] = indices[columns, rows] = np.arange(len(rows))
    return (features / factors).take(indices, axis=1)


def pack_matrices(matrices: Float32Array) -> Float32Array:
    """Invert `unpack_matrices`."""
    rows, columns, factors = _list_triangle(matrices.shape[-1])
    return matrices[:, rows, columns] * factors


def serialize_bands(bands: Sequence[Band]) -> Fields:
    return {
        "covariance_bands": [(band.low, band.high) for band in bands],
        "covariance_dimensions": [len(band.whitening) for band in bands],
        "covariance_whitening": np.vstack([band.whitening for band in bands]) if bands else (),
        "covariance_shrinkage": _SHRINKAGE,
    }


def fit_bands(cases: TrainingCases, parameters: native.ModelParameters) -> list[Band]:
    """Return the bands that the cases resolve, each with the whitening of its training mean."""
    min_length = parameters["min_length"]
    edges = [pair for pair in _BANDS if native.count_band_bins(*pair, min_length) >= _MIN_BIN_COUNT]
    channel_count = len(parameters["channel_offsets"])
    parameters = parameters.replace(covariance_bands=edges)
    totals, case_count = np.zeros((len(edges), channel_count, channel_count)), 0
    indices = np.arange(0, len(cases), -(-len(cases) // _MAX_WHITENING_CASE_COUNT))
    for case in cases.iter_cases(indices):
        if (matrices := native.compute_cross_spectra(parameters, case)) is not None:
            totals += matrices
            case_count += 1
    bands = []
    for (low, high), total in zip(edges, totals, strict=True):
        values, vectors = np.linalg.eigh(total / max(case_count, 1))
        # The channels have a range near 1, so a smaller power is rounding.
        is_significant = values > max(_MIN_RELATIVE_EIGENVALUE * values[-1], 1e-24)
        kept = np.flatnonzero(is_significant)[-native.MAX_COVARIANCE_DIMENSION :]
        if len(kept):
            bands.append(Band(low, high, (vectors[:, kept] / np.sqrt(values[kept])).T))
    return bands


def _normalize_gram(gram: Float64Array) -> Float64Array:
    return gram / max(float(np.trace(gram)) / len(gram), 1e-12)


class _Choice(NamedTuple):
    error: float
    band_indices: list[int]
    variance_fraction: float  # Of the bands among all features.
    held_out_predictions: Float64Array


def _choose_bands(
    base_gram: Float64Array | None, band_grams: list[Float64Array], problem: Problem
) -> _Choice:
    """Choose no band, all bands, or the best one or two."""

    def evaluate_choice(band_indices: list[int], fraction: float) -> _Choice:
        gram = np.zeros_like(band_grams[0]) if base_gram is None else (1 - fraction) * base_gram
        for index in band_indices:
            gram += fraction / len(band_indices) * band_grams[index]
        predictions = solve_exact(gram, problem).held_out_predictions
        error = float(problem.compute_error(predictions))
        return _Choice(error, sorted(band_indices), fraction, predictions)

    def find_best_choice(*subsets: list[int]) -> _Choice:
        fractions = (1.0,) if base_gram is None else _VARIANCE_FRACTIONS
        return min(starmap(evaluate_choice, product(subsets, fractions)), key=attrgetter("error"))

    ranking = sorted(range(len(band_grams)), key=lambda index: evaluate_choice([index], 1).error)
    all_bands, few_bands = find_best_choice(ranking), find_best_choice(ranking[:1], ranking[:2])
    if base_gram is not None:
        no_bands = evaluate_choice([], 0)
        max_error = _MAX_ERROR_RATIO * no_bands.error
        if all_bands.error >= max_error:
            return few_bands if few_bands.error < max_error else no_bands
    is_subset_better = problem.has_lower_error(
        few_bands.held_out_predictions, all_bands.held_out_predictions, _MIN_SUBSET_GAIN
    )
    return few_bands if is_subset_better else all_bands


def select_bands(
    encoder: FeatureEncoder,
    bands: list[Band],
    rows: Float32Array,
    problem: Problem,
    sample_indices: IndexArray,
    thread_count: int,
) -> tuple[list[Band], Float32Array, Float64Array]:
    """Keep and weight the bands that lower the held-out error on the rows in `sample_indices`.

    Update `encoder`, and return the kept bands, the rows with only those, and their Gram matrix.
    """
    band_columns = encoder.list_band_columns()
    base_count = band_columns[0].start
    base_gram = compute_gram(rows[:, :base_count], thread_count)
    band_grams = [compute_gram(rows[sample_indices, columns], 1) for columns in band_columns]
    sample_gram = _normalize_gram(base_gram[np.ix_(sample_indices, sample_indices)])
    _, band_indices, fraction, _ = _choose_bands(
        sample_gram if base_count else None, band_grams, problem.select(sample_indices)
    )

    factors = np.append(np.ones(FIRST_COVARIANCE_BLOCK), np.zeros(len(bands)))
    variance = np.trace(base_gram) / len(rows) * fraction / (1 - fraction) if base_count else 1
    for index in band_indices:
        factors[FIRST_COVARIANCE_BLOCK + index] = np.sqrt(variance / len(band_indices))
    bands = [bands[index] for index in band_indices]
    parameters = encoder.parameters.replace(**serialize_bands(bands))
    rows = encoder.reweight_blocks(rows, factors, parameters)
    return bands, rows, base_gram + compute_gram(rows[:, base_count:], thread_count)


def compute_channel_importances(
    band: Band, coefficients: Float32Array, covariances: Float32Array
) -> Float64Array:
    """Divide the sum of ``coefficients * covariances`` over a band's columns among the channels.

    That sum is the trace of a product of two symmetric matrices. In the basis of the channels, the
    diagonal of the product has the same sum.
    """
    matrices = np.array([unpack_matrices(coefficients), unpack_matrices(covariances)])
    rotation = band.whitening / np.linalg.norm(band.whitening, axis=1, keepdims=True)
    importances: Float64Array = np.einsum("kic,kic->c", *(matrices @ rotation))
    return importances
