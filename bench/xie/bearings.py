"""Fig. 7 and Table 7: bearing faults."""

from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from sklearn.metrics import ConfusionMatrixDisplay

import datasets
from datasets import Array
from scores import accuracy, format_percent, split_by_load, split_by_time_block, split_shuffled
from xie.figures import save
from xie.pipelines import PAPER, classify, compute_feature_sets, print_accuracies


def _figure_7(path: Path, true: Array, predicted: Array) -> None:
    classes, order = np.unique(true), np.argsort(true, kind="stable")
    expected, results = (
        np.searchsorted(classes, true[order]),
        np.searchsorted(classes, predicted[order]),
    )
    wrong = np.flatnonzero(expected != results)

    figure = Figure(figsize=(10, 4.6), layout="constrained")
    left, right = figure.subplots(1, 2)
    left.plot(np.where(expected == results, results, np.nan), "|", color="#0072B2", label="right")
    left.plot(wrong, results[wrong], "x", color="#D55E00", label="wrong")
    left.set(xlabel="Window, sorted by true class", ylabel="Predicted class")
    left.set_title(
        f"(a) {format_percent(accuracy(true, predicted), 2)} of {len(true):,} windows right"
    )
    left.set_yticks(range(len(classes)), classes)
    left.invert_yaxis()
    left.legend(loc="upper right")
    ConfusionMatrixDisplay.from_predictions(
        true, predicted, ax=right, cmap="Blues", colorbar=False, text_kw={"fontsize": "small"}
    )
    right.tick_params(axis="x", rotation=90)
    right.set(xlabel="Predicted class", ylabel="True class", title="(b) Windows")
    save(figure, path)


def cwru(out: Path, directory: Path) -> None:
    """Fig. 7 and Table 7: CWRU bearings"""
    data = datasets.load_cwru(directory)
    sets, shuffled = compute_feature_sets(data.X), split_shuffled(data.y)
    _figure_7(out / "fig7.png", *classify(sets[PAPER], data.y, shuffled))
    tasks = {
        "Shuffled windows (leaks)": shuffled,
        "Blocks of time": split_by_time_block(data),
        "One load left out (9 classes)": split_by_load(data),
    }
    print_accuracies(sets, data.y, tasks, digits=2)
