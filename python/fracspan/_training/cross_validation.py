"""Held-out predictions: of the folds, of a test set, and of unlabelled recordings."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fracspan._model.labels import append_unknown_label, get_unknown_label
from fracspan._training.cases import CaseSet, validate_explicit_groups
from fracspan._training.learners import CaseProbabilities, Classifier, Learner
from fracspan._training.metrics import Scores
from fracspan._training.splits import assign_folds, iter_folds
from fracspan._training.study import Study
from fracspan._utils.errors import UsageError
from fracspan._utils.formatting import format_list
from fracspan._utils.typing import Float64Array, IndexArray


class Predictions(NamedTuple):
    """One row for each window, or for each recording."""

    case_indices: IndexArray  # The first case of each row.
    labels: NDArray[Any]
    probabilities: Float64Array
    notes: list[str]


def predict_cases(
    classifier: Classifier, cases: CaseSet, classes: NDArray[Any]
) -> CaseProbabilities:
    """Return probabilities of all `classes`, of which the classifier may know only some."""
    result = classifier.predict(cases)
    probabilities = np.zeros((len(cases), len(classes)))
    probabilities[:, np.searchsorted(classes, classifier.classes)] = result.probabilities
    return result._replace(probabilities=probabilities)


def aggregate_predictions(
    result: CaseProbabilities, keys: IndexArray, classes: NDArray[Any], unknown: Any
) -> Predictions:
    """Average each run of equal `keys`. Unknown cases count only if the run has no other."""
    firsts = np.flatnonzero(np.diff(keys, prepend=-1))
    lengths = np.diff(firsts, append=len(keys))
    is_unknown = np.logical_and.reduceat(result.is_unknown, firsts)
    weights = (~result.is_unknown | np.repeat(is_unknown, lengths)).astype(float)[:, None]
    means = np.add.reduceat(result.probabilities * weights, firsts)
    means /= np.add.reduceat(weights, firsts)
    choices = classes
    if is_unknown.any():
        choices = append_unknown_label(classes, get_unknown_label(classes, unknown))
    notes = [
        next(filter(None, result.notes[first:stop]), "")
        for first, stop in pairwise([*firsts, len(keys)])
    ]
    return Predictions(firsts, choices[np.where(is_unknown, -1, means.argmax(1))], means, notes)


def build_scores(
    cases: CaseSet,
    result: CaseProbabilities,
    folds: IndexArray,
    classes: NDArray[Any],
    unknown: Any,
    **description: Any,
) -> Scores:
    keys = np.arange(len(cases))
    if cases.plan.is_per_recording:
        keys = cases.row_indices * (folds.max() + 1) + folds
    predictions = aggregate_predictions(result, keys, classes, unknown)
    indices = predictions.case_indices
    rows = [cases.dataset[index] for index in cases.row_indices[indices]]
    return Scores(
        cases.labels[indices].tolist(),
        predictions.labels.tolist(),
        noun=cases.noun,
        classes=classes.tolist(),
        probabilities=predictions.probabilities,
        sources=[row.source for row in rows],
        starts=cases.batch.starts[indices].tolist(),
        groups=[row.group for row in rows],
        folds=folds[indices].tolist(),
        **description,
    )


def _validate_fold_classes(study: Study, cases: CaseSet, trainings: Sequence[IndexArray]) -> None:
    classes = np.unique(cases.labels)
    fold_classes = [np.unique(cases.labels[indices]) for indices in trainings]
    absent = {str(label) for known in fold_classes for label in np.setdiff1d(classes, known)}
    message = (
        t"a class with too few distinct cases cannot be both trained on and held out: "
        t"{format_list(sorted(absent))}"
    )
    if min(map(len, fold_classes)) < 2:
        raise UsageError(message + t". Add recordings, or use a shorter `window=`", "rare-class")
    if absent:
        study.warn("rare-class", message)


def cross_validate(
    study: Study, learner: Learner, cases: CaseSet, max_fold_count: int, seed: int, group_kind: str
) -> Scores:
    validate_explicit_groups(study, cases)
    split, classes = assign_folds(cases, max_fold_count, seed), np.unique(cases.labels)
    folds = list(iter_folds(cases, split.folds))
    _validate_fold_classes(study, cases, [training for training, _ in folds])
    probabilities, is_unknown = np.empty((len(cases), len(classes))), np.empty(len(cases), bool)
    for training, held_out in folds:
        classifier = learner.fit_classifier(cases.take(training))
        result = predict_cases(classifier, cases.take(held_out), classes)
        probabilities[held_out], is_unknown[held_out] = result.probabilities, result.is_unknown
    return build_scores(
        cases,
        CaseProbabilities(probabilities, is_unknown, [""] * len(cases)),
        split.folds,
        classes,
        learner.unknown,
        title="Cross-validated",
        method=split.describe(group_kind),
        split=split.kind,
        group_kind=group_kind,
    )
