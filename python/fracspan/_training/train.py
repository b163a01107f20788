"""From recordings to a saved model."""

from typing import Any, Literal

import numpy as np

from fracspan._data.duration import DurationLike
from fracspan._jobs.output import validate_output_path
from fracspan._model.model import Model
from fracspan._model.predictor import TASKS
from fracspan._preprocessing.preprocessor import Preprocessor
from fracspan._training.anomaly import build_anomaly_options, fit_on_recordings
from fracspan._training.cases import (
    build_cases,
    require_two_classes,
    validate_explicit_groups,
)
from fracspan._training.learners import ModelLearner
from fracspan._training.loading import (
    StudyData,
    load_study_data,
    require_recordings,
    resolve_preprocessor,
)
from fracspan._training.study import Study, StudyOptions
from fracspan._training.windowing import plan_windows
from fracspan._utils.errors import JobError, wrap_option_errors
from fracspan._utils.formatting import format_count, format_list
from fracspan._utils.reporter import Reporter
from fracspan._utils.typing import OutputPath
from fracspan._utils.validation import validate_choice


def _require_all_inputs(study: Study, data: StudyData) -> None:
    study.reporter.close(data.input_count)
    if study.reporter.failures:
        raise JobError("no model was fitted, as it would lack those recordings", "failed-inputs")


def _fit_on_cases(
    study: Study, data: StudyData, preprocessor: Preprocessor, learner: ModelLearner
) -> Model:
    """Fit a model of classes, a number or novelty, which all train on cases of one length."""
    is_classifier = study.options.task == "classify"
    if is_classifier and not study.options.has_window_labels and not study.reporter.failures:
        require_two_classes(study, [row.label for row in data.training])
    plan = plan_windows(study, data.training)
    cases = build_cases(study, data.training, plan, preprocessor, "training")
    _require_all_inputs(study, data)
    require_recordings(study, cases.labels.tolist())
    summary = ""
    if is_classifier:
        require_two_classes(study, cases.labels)
        validate_explicit_groups(study, cases)
        counts = zip(*np.unique(cases.labels, return_counts=True), strict=True)
        summary = f": {format_list([f'{label} ({count:,})' for label, count in counts], 20)}"
    result = learner.fit_model(cases, preprocessor)
    for diagnostic in result.diagnostics:
        study.reporter.warn(diagnostic)
    if len(result.outlier_indices):
        outliers = cases.take(result.outlier_indices)
        locations = [
            f"{cases.dataset[row_index].source} at sample {start}"
            for row_index, start in zip(outliers.row_indices, outliers.batch.starts, strict=True)
        ]
        study.warn("outlier-locations", t"the unusual cases are {format_list(locations, 5)}")
    noun = "case" if plan.is_per_recording else "window"
    study.reporter.log_status(t"trained on {format_count(len(cases), noun)}{summary}")
    return result.model


def train(
    data: Any,
    output: OutputPath = None,
    task: Literal["classify", "regress", "novelty", "anomaly"] = "classify",
    window: DurationLike | None = None,
    step: DurationLike | None = None,
    label: Any = None,
    *,
    group: Any = None,
    annotations: Any = None,
    workers: int | None = None,
    seed: int = 0,
    overwrite: bool = False,
    reporter: Reporter | None = None,
    **options: Any,
) -> Model:
    """Fit a model on recordings, which are streamed and need not fit in memory.

    Parameters
    ----------
    data : as for `extract`
    output : path, optional
        The file to save the model to. The name must end in ``.fracspan``.
    task : {"classify", "regress", "novelty", "anomaly"}
        For novelty and anomaly, all of `data` is healthy. Novelty compares whole cases, such as
        snapshots. Anomaly scores each sample of a continuous recording, and takes no `window`.
    window, step : int or str, optional
        Train on windows. By default a case is a whole recording, unless there are too few or their
        lengths differ.
    label, group : str or sequence, optional
        As for `classify`. For novelty and anomaly, ``label="annotations"`` excludes the windows
        that overlap an annotation. Whole groups are held out to choose the penalty, the
        probabilities and the alarm threshold.
    annotations, workers, overwrite, reporter
        As for `extract`.
    seed : int
    **options
        ``reference``, ``bandpass``, ``notch`` and ``reject``, which the model stores and applies to
        new data; ``epochs``, ``offset`` and ``match_channels``; the options of
        `fracspan.io.read_all`; and those of the estimator, such as ``class_weight``, ``amplitude``
        and ``false_alarms``.

    Returns
    -------
    Model

    Raises
    ------
    fracspan.io.ReadError
        If an input cannot be read. No model is fitted without it.
    """
    with wrap_option_errors():
        validate_choice("`task=`", task, TASKS)
        options |= {"window": window, "step": step, "label": label, "group": group}
        options["annotations"] = annotations
        study_options = StudyOptions.pop_keywords(task, options)
        if task == "anomaly":
            anomaly_options = build_anomaly_options(study_options, seed, workers, options)
        else:
            learner = ModelLearner.from_keywords(task, seed, workers, options)
        path = validate_output_path(output, (".fracspan",), overwrite, study_options.table_paths)
    with Study(study_options, reporter or Reporter()) as study:
        study_data = load_study_data(study, path, data)
        preprocessor = resolve_preprocessor(study, study_data)
        if task == "anomaly":
            _require_all_inputs(study, study_data)
            model = fit_on_recordings(study, study_data, preprocessor, anomaly_options)
        else:
            model = _fit_on_cases(study, study_data, preprocessor, learner)
    if path is not None:
        model.save(path)
    return model
