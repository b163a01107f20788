"""Cross-validates a classifier, scores it on a test set, and labels new recordings."""

import os
from collections.abc import Mapping, Sequence
from types import MappingProxyType
from typing import Any, NamedTuple

import numpy as np

from fracspan._core.build_info import __version__
from fracspan._data.duration import DurationLike
from fracspan._features.feature_set import Features, FeatureSet
from fracspan._jobs.output import TABLE_SUFFIXES, validate_output_path
from fracspan._jobs.result_table import ResultTable
from fracspan._jobs.writers import write_table
from fracspan._training.cases import CaseSet, build_cases, require_two_classes
from fracspan._training.cross_validation import (
    aggregate_predictions,
    build_scores,
    cross_validate,
    predict_cases,
)
from fracspan._training.leakage import (
    exclude_training_copies,
    validate_disjoint_groups,
    validate_test_classes,
)
from fracspan._training.learners import Classifier, Learner, ModelLearner
from fracspan._training.loading import (
    StudyData,
    load_study_data,
    require_recordings,
    resolve_preprocessor,
)
from fracspan._training.metrics import Scores
from fracspan._training.study import Study, StudyOptions
from fracspan._training.svm import SvmLearner
from fracspan._training.windowing import plan_windows
from fracspan._utils.dependencies import require_extra
from fracspan._utils.errors import ReadError, UsageError, wrap_option_errors
from fracspan._utils.options import normalize_options
from fracspan._utils.public import set_public_module
from fracspan._utils.reporter import Reporter
from fracspan._utils.typing import OutputPath
from fracspan._utils.validation import resolve_thread_count, validate_int


class _ClassificationFields(NamedTuple):
    cross_validated: Scores | None
    test: Scores | None
    predictions: Any


@set_public_module()
class Classification(_ClassificationFields):
    """The result of `classify`. It unpacks into its first three attributes.

    Attributes
    ----------
    cross_validated, test : Scores or None
    predictions : pandas.DataFrame or None
        The labels of the inputs of `predict=`.
    inputs : sequence of dict
        For each recording that was read: ``source``, ``role``, ``label``, ``group``,
        ``sample_count`` and ``case_count``.
    exclusions : sequence of dict
        What was not used: ``source``, ``code``, ``reason``, and ``case_count``, which is None for
        a whole recording or file.
    settings : dict
        The options in effect, with the window, channels and version that were used.
    notes : sequence of str
        The warnings and notes of the call.
    """

    # Pickles of 0.2.0 lack these.
    inputs: Sequence[dict[str, Any]] = ()
    exclusions: Sequence[dict[str, Any]] = ()
    settings: Mapping[str, Any] = MappingProxyType({})
    notes: Sequence[str] = ()


def _create_learner(
    features: Any, seed: int, workers: int | None, reporter: Reporter, keywords: dict[str, Any]
) -> Learner:
    if features is None:
        return ModelLearner.from_keywords("classify", seed, workers, keywords)
    with require_extra("sklearn"):
        import sklearn  # noqa: F401
    return SvmLearner(
        FeatureSet(features, **keywords), resolve_thread_count(workers), seed, reporter
    )


def _build_case_sets(
    study: Study, data: StudyData, fold_count: int
) -> tuple[CaseSet, CaseSet, CaseSet]:
    """Return the cases to train on, to score and to predict."""
    if not study.options.has_window_labels:
        require_two_classes(study, [row.label for row in data.training])
    validate_disjoint_groups(study, data.training, data.test)
    test_set = exclude_training_copies(study, data.training, data.test)
    preprocessor = resolve_preprocessor(study, data)
    plan = plan_windows(study, data.training, fold_count)
    training = build_cases(study, data.training, plan, preprocessor, "training")
    require_recordings(study, training.labels.tolist())
    require_two_classes(study, training.labels)
    test = build_cases(study, test_set, plan, preprocessor, "test")
    validate_test_classes(study, training, test)
    return training, test, build_cases(study, data.unlabelled, plan, preprocessor, "predict")


def _score_test_set(classifier: Classifier, cases: CaseSet, unknown: Any, kind: str) -> Scores:
    return build_scores(
        cases,
        predict_cases(classifier, cases, classifier.classes),
        np.zeros(len(cases), np.intp),
        classifier.classes,
        unknown,
        title="Test",
        method="Trained on all inputs, and scored on a separate test set.",
        split="test-set",
        group_kind=kind,
    )


def _predict_table(
    classifier: Classifier, cases: CaseSet, unknown: Any, per_window: bool
) -> ResultTable:
    keys = np.arange(len(cases)) if per_window else cases.row_indices
    result = aggregate_predictions(classifier.predict(cases), keys, classifier.classes, unknown)
    is_numeric = result.labels.dtype.kind in "biuf"
    block = {
        "source": [cases.dataset[index].source for index in cases.row_indices[result.case_indices]],
        "start": cases.batch.starts[result.case_indices],
        "label": result.labels if is_numeric else list(map(str, result.labels)),
        "probability": result.probabilities.max(axis=1),
        "note": result.notes,
    }
    return ResultTable([block])


def _describe_inputs(case_sets: Sequence[CaseSet]) -> list[dict[str, Any]]:
    return [
        {
            "source": row.source,
            "role": role,
            "label": row.label.item() if isinstance(row.label, np.generic) else row.label,
            "group": row.group or None,
            "sample_count": row.length,
            "case_count": int(case_count),
        }
        for role, cases in zip(("training", "test", "predict"), case_sets, strict=True)
        for row, case_count in zip(
            cases.dataset, np.bincount(cases.row_indices, minlength=len(cases.dataset)), strict=True
        )
    ]


def _describe_settings(keywords: dict[str, Any], study: Study, cases: CaseSet) -> dict[str, Any]:
    """Return the options that were set, and what followed from them and from the inputs."""
    settings = {name: value for name, value in keywords.items() if value is not None}
    for name in settings.keys() & {"label", "group", "annotations"}:
        is_rule = isinstance(settings[name], str | os.PathLike)
        settings[name] = os.fspath(settings[name]) if is_rule else "(values)"
    schema, plan = cases.batch.schema, cases.plan
    return normalize_options(settings) | {
        "window_length": plan.length,
        "step_length": plan.step if plan.length and not study.options.epochs else None,
        "channel_names": schema.labels,
        "sampling_rate": schema.rate,
        "version": __version__,
    }


def classify(
    data: Any,
    *,
    test: Any = None,
    predict: Any = None,
    label: Any = None,
    group: Any = None,
    window: DurationLike | None = None,
    step: DurationLike | None = None,
    features: Features | None = None,
    folds: int = 5,
    seed: int = 0,
    per_window: bool = False,
    output: OutputPath = None,
    overwrite: bool = False,
    return_table: bool = True,
    workers: int | None = None,
    reporter: Reporter | None = None,
    **options: Any,
) -> Classification:
    """Cross-validate a classifier on recordings, holding out whole subjects or files.

    Parameters
    ----------
    data : as for `extract`
    test, predict : as `data`, optional
        Fit on all of `data`, and score or label these.
    label, group : str or sequence, optional
        Each recording's class, and the group that stays on one side of every split: ``"folder"``,
        a metadata column such as ``"task"``, a regular expression on the path, a table of files
        (``"TABLE:COLUMN"``), or a value for each recording of `data` and then `test`.
        ``label="annotations"`` labels each window as `extract` does, and ``group="none"`` makes
        all recordings independent. By default the class is the case's own label or its directory,
        and the group is the subject or else the file.
    window, step : int or str, optional
        Train on windows, not whole recordings.
    features : str or FeatureSet, optional
        Replace the model with a support vector machine on these features.
    folds : int
        The maximum number of folds, or 0 for no cross-validation.
    seed : int
    per_window : bool
        Label each window of `predict`, not each recording. Labels from annotations imply it.
    output, overwrite, return_table, workers, reporter
        As for `extract`. The table is that of the predictions.
    **options
        As for `train`: ``annotations``, ``epochs``, ``offset``, ``reference``, ``bandpass``,
        ``notch``, ``reject``, ``match_channels``, and the options of reading and of the estimator.

    Returns
    -------
    Classification

    Raises
    ------
    fracspan.io.ReadError
        If an input fails. Its `result` is the `Classification` of the other inputs.
    """
    reporter = reporter or Reporter()
    options |= {"window": window, "step": step, "label": label, "group": group}
    keywords = options | {"folds": folds, "seed": seed}
    with wrap_option_errors():
        study_options = StudyOptions.pop_keywords("classify", options)
        if validate_int("`folds=`", folds) < 2 and (folds or (test is None and predict is None)):
            raise ValueError("`folds=` must be at least 2, or 0 along with `test=` or `predict=`")
        if (output or per_window) and predict is None:
            raise ValueError("`output=` and `per_window=True` are for the table of `predict=`")
        learner = _create_learner(features, seed, workers, reporter, options)
        path = validate_output_path(output, TABLE_SUFFIXES, overwrite, study_options.table_paths)

    cross_validated = test_scores = frame = None
    with Study(study_options, reporter) as study:
        study_data = load_study_data(study, path, data, test, predict)
        training, test_cases, unlabelled = case_sets = _build_case_sets(study, study_data, folds)
        needs_classifier = bool(len(test_cases) or len(unlabelled))
        try:
            if folds:
                kind = study_data.group_kind
                cross_validated = cross_validate(study, learner, training, folds, seed, kind)
        except UsageError as error:
            if not needs_classifier:
                raise
            study.warn("no-cross-validation", t"no cross-validation: {error}")
        if needs_classifier:
            classifier = learner.fit_classifier(training)
        if len(test_cases):
            kind = study_data.test_group_kind
            test_scores = _score_test_set(classifier, test_cases, learner.unknown, kind)
        if len(unlabelled):
            per_window = per_window or study_options.has_window_labels
            table = _predict_table(classifier, unlabelled, learner.unknown, per_window)
            if output is not None:
                write_table(path, table, overwrite, reporter)
            frame = table.to_pandas() if return_table else None

    result = Classification(cross_validated, test_scores, frame)
    result.inputs = _describe_inputs(case_sets)
    result.settings = learner.settings | _describe_settings(keywords, study, training)
    result.exclusions = study.exclusions + reporter.describe_failures()
    try:
        reporter.close(study_data.input_count)
    except ReadError as error:
        error.table, error.result = frame, result
        raise
    finally:
        result.notes = reporter.notes
    return result
