"""Splits, scores and tables that the benchmarks share."""

from collections.abc import Iterable, Sequence
from math import sqrt
from typing import Any, NamedTuple

import numpy as np
from sklearn.base import clone
from sklearn.model_selection import LeaveOneGroupOut, RepeatedStratifiedKFold
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from datasets import CWRU_WINDOW, Array, Bearings

# The indices to train on and to test on, as scikit-learn's `cv=` takes them.
type Splits = list[tuple[Array, Array]]


def split_shuffled(y: Array, repeats: int = 1) -> Splits:
    """Split at random into five stratified folds, with seed 0."""
    return list(RepeatedStratifiedKFold(n_splits=5, n_repeats=repeats, random_state=0).split(y, y))


def split_by_group(groups: Array) -> Splits:
    """Test on each group, such as a patient, after training on the others."""
    return list(LeaveOneGroupOut().split(groups, groups=groups))


def split_by_time_block(data: Bearings, folds: int = 5) -> Splits:
    """Test on one stretch of every recording, and train on the windows that do not overlap it."""
    tested = np.zeros((folds, len(data.y)), dtype=bool)
    overlapping = tested.copy()
    for recording in np.unique(data.recording):
        members = np.flatnonzero(data.recording == recording)
        for fold, block in enumerate(np.array_split(members, folds)):
            distances = np.abs(data.start[members, None] - data.start[block])
            tested[fold, block] = True
            overlapping[fold, members] = distances.min(axis=1) < CWRU_WINDOW
    return [(np.flatnonzero(~overlapping[k]), np.flatnonzero(tested[k])) for k in range(folds)]


def split_by_load(data: Bearings) -> Splits:
    """Test on each load after training on the others. Normal has one load, so it is in neither."""
    faults = np.flatnonzero(data.y != "normal")
    return [(faults[train], faults[test]) for train, test in split_by_group(data.load[faults])]


def build_paper_svm() -> Pipeline:
    """Return the learner that stands in for Xie et al.'s, whose settings are not published."""
    return make_pipeline(StandardScaler(), SVC(C=10))


def predict_held_out(model: Any, X: Array, y: Array, splits: Splits) -> tuple[Array, Array]:
    """Return the true and the predicted labels of all test folds, one after another."""
    predicted = [clone(model).fit(X[train], y[train]).predict(X[test]) for train, test in splits]
    return np.concatenate([y[test] for _, test in splits]), np.concatenate(predicted)


def accuracy(true: Array, predicted: Array) -> float:
    return float(np.mean(true == predicted))


def compute_calibration_error(confidence: Array, is_correct: Array, bins: int = 10) -> float:
    """Return the mean gap between confidence and accuracy, within equal bins of confidence."""
    decimal_count = np.minimum(confidence * bins, bins - 1).astype(int)
    return float(
        np.abs(np.bincount(decimal_count, confidence - is_correct)).sum() / len(is_correct)
    )


class Detection(NamedTuple):
    accuracy: float
    sensitivity: float
    specificity: float
    g_mean: float  # sqrt(sensitivity * specificity), the usual one.
    paper_g_mean: float  # sqrt(precision * specificity), as Xie et al. define it.


DETECTION_HEADER = ("Accuracy", "Sensitivity", "Specificity", "G-mean", "Paper's G-mean")


def score_detection(true: Array, predicted: Array, positive: str) -> Detection:
    """Score the class `positive` against all others. Precision is 0 if it is never predicted."""
    present, is_flagged = true == positive, predicted == positive
    if present.all() or not present.any():
        raise ValueError(f"the true labels must include {positive!r} and another class")
    sensitivity, specificity = (
        float(is_flagged[present].mean()),
        float((~is_flagged[~present]).mean()),
    )
    precision = float(present[is_flagged].mean()) if is_flagged.any() else 0.0
    g_means = sqrt(sensitivity * specificity), sqrt(precision * specificity)
    return Detection(accuracy(present, is_flagged), sensitivity, specificity, *g_means)


def format_percent(fraction: float, digits: int = 1) -> str:
    return f"{fraction:.{digits}%}"


def print_table(header: Sequence[object], rows: Iterable[Sequence[object]]) -> None:
    """Print a Markdown table with aligned columns, and a blank line after it."""
    cells = [[str(cell) for cell in row] for row in (header, *rows)]
    widths = [max(3, *map(len, column)) for column in zip(*cells, strict=True)]
    for row in (cells[0], ["-" * width for width in widths], *cells[1:]):
        print(f"| {' | '.join(map(str.ljust, row, widths, strict=True))} |")
    print(flush=True)
