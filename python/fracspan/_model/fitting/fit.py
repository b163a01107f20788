"""Fits a model of any window task to a batch."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fracspan._core import native
from fracspan._data.batch import Batch
from fracspan._model.diagnostics import describe_length_range
from fracspan._model.fitting.blas import limit_blas_threads
from fracspan._model.fitting.cases import TrainingCases
from fracspan._model.fitting.channels import fit_channels, fit_lengths
from fracspan._model.fitting.covariance import fit_bands
from fracspan._model.fitting.features import select_measures
from fracspan._model.fitting.filter_banks import draw_filter_banks
from fracspan._model.fitting.novelty import (
    RANK_OVERSHOOT,
    add_novelty_head,
    describe_outliers,
    fit_novelty,
)
from fracspan._model.fitting.options import FitOptions
from fracspan._model.fitting.supervised import SupervisedFitter
from fracspan._model.model import Model
from fracspan._model.predictor import TASKS, LinearPredictor, Task, serialize_input
from fracspan._utils.diagnostics import Diagnostic
from fracspan._utils.errors import UsageError
from fracspan._utils.typing import Float64Array, IndexArray
from fracspan._utils.validation import validate_choice

_MAX_ISOLATED_CASE_COUNT = 400


class FitResult(NamedTuple):
    model: Model
    importances: Float64Array  # One per feature of `describe_features`. Empty for novelty.
    outlier_indices: IndexArray  # The cases that a novelty model does not treat as healthy.
    diagnostics: tuple[Diagnostic, ...]


def _fit_features(
    rng: np.random.Generator,
    task: Task,
    cases: TrainingCases,
    parameters: native.ModelParameters,
    options: FitOptions,
) -> native.ModelParameters:
    """Add the conditioning, the measures and the filter banks to `parameters`."""
    channel_count = len(cases.max_missing_fractions)
    parameters = parameters.replace(
        max_missing_fractions=cases.max_missing_fractions,
        **fit_channels(cases.statistics, options.amplitude),
        **fit_lengths(cases.statistics),
        **select_measures(options.families, channel_count, use_length=task != "novelty"),
    )
    if "states" in options.families:
        parameters = parameters.replace(**draw_filter_banks(rng, cases, parameters))
    return parameters


def fit_model(
    task: Task,
    batch: Batch,
    targets: NDArray[Any] | None = None,
    options: FitOptions | None = None,
    groups: NDArray[Any] | None = None,
    weights: Float64Array | None = None,
    isolated_batch: Batch | None = None,
) -> FitResult:
    """Fit a model. It issues no warning: the caller reports the diagnostics of the result.

    Parameters
    ----------
    task : {"classify", "regress", "novelty"}
    batch : Batch
        The cases after `options.preprocessing`. They are read through `select`, in blocks.
    targets : ndarray, optional
        Each case's label or number. Novelty has none.
    options : FitOptions, optional
    groups : ndarray, optional
        Each case's group, by default its recording. Held-out estimates keep groups whole.
    weights : ndarray, optional
        Each case's weight. A case with a weight of 0 is excluded.
    isolated_batch : Batch, optional
        For novelty with a filter: the windows of `batch`, each filtered from its own first sample.
        The model then also accepts the filter's start-up transient.
    """
    validate_choice("task", task, ("classify", "regress", "novelty"))
    options = options or FitOptions()
    rng = np.random.default_rng(options.seed)
    groups = batch.recording_indices if groups is None else np.asarray(groups)
    weights = np.ones(len(batch)) if weights is None else weights
    parameters = native.ModelParameters(
        task=TASKS.index(task),
        trims_padding=int(options.padding),
        crop_length=options.length or 0,
        keeps_amplitude=int(options.amplitude),
        **serialize_input(batch.schema, options.preprocessing),
    )
    cases = TrainingCases(batch, groups, weights > 0, parameters, options.thread_count)
    importances, outlier_indices = np.empty(0), np.empty(0, np.intp)
    with limit_blas_threads():
        parameters = _fit_features(rng, task, cases, parameters, options)
        has_covariance = task != "novelty" and "covariance" in options.families
        bands = fit_bands(cases, parameters) if has_covariance and len(batch.schema) > 1 else []
        if not bands and set(options.families) == {"covariance"}:
            raise UsageError(
                "`families=` has only 'covariance', which needs classification or regression on "
                "cases of several channels that vary",
                "no-features",
            )
        if task == "novelty":
            rate = float(options.false_alarms)
            parameters = parameters.replace(rank_overshoot=RANK_OVERSHOOT, false_alarm_rate=rate)
            parameters, outlier_indices = fit_novelty(rng, cases, parameters)
            if isolated_batch is not None:
                indices = np.setdiff1d(cases.batch_indices, outlier_indices)
                indices = rng.permutation(indices)[:_MAX_ISOLATED_CASE_COUNT]
                is_selected = np.isin(np.arange(len(batch)), indices)
                isolated_cases = TrainingCases(
                    isolated_batch, groups, is_selected, parameters, options.thread_count
                )
                parameters = add_novelty_head(rng, isolated_cases, parameters).parameters
                # A recording's first window is an outlier only because of the transient.
                outlier_indices = outlier_indices[batch.starts[outlier_indices] > 0]
        else:
            assert targets is not None
            fitter = SupervisedFitter(rng, cases, parameters, bands)
            if task == "classify":
                parameters, importances = fitter.fit_classifier(targets, weights, options.unknown)
            else:
                parameters, importances = fitter.fit_regressor(targets.astype(float), weights)

    model = Model(LinearPredictor(parameters))
    diagnostics = (
        *cases.diagnostics,
        *describe_length_range(*model.lengths),
        *describe_outliers(outlier_indices, len(batch)),
    )
    return FitResult(model, importances, outlier_indices, diagnostics)
