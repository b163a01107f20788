"""The paper's features, those that it compares them with, and their scores under its SVM."""

from collections.abc import Mapping

import numpy as np
from sklearn.pipeline import make_pipeline

import fracspan as fs
from datasets import Array
from imputer import FiniteImputer
from scores import Splits, accuracy, build_paper_svm, format_percent, predict_held_out, print_table

PAPER = "MTECM-FOSS, as published"


def compute_paper_features(cases: Array) -> Array:
    """Take (cases, samples) or (cases, channels, samples)."""
    return fs.mtecm_features(_add_channel_axis(cases), amplitude="variance")


def _add_channel_axis(cases: Array) -> Array:
    return cases.reshape(len(cases), -1, cases.shape[-1])


def compute_feature_sets(cases: Array) -> dict[str, Array]:
    """Return each set by name. The multiscale entropies are averaged over the channels."""
    x = _add_channel_axis(cases)
    default, entropies = fs.mtecm_features(x), fs.mtecm_features(x, amplitude=None)
    log_variances = default[:, entropies.shape[1] :]
    rcmde = fs.multiscale_entropy(x, measure="dispersion", refined=True).mean(axis=1)
    return {
        PAPER: compute_paper_features(x),
        "MTECM-FOSS, log variances": default,
        "Its entropies alone": entropies,
        "Its log variances alone": log_variances,
        "MSE": fs.multiscale_entropy(x).mean(axis=1),
        "MDE": fs.multiscale_entropy(x, measure="dispersion").mean(axis=1),
        "RCMDE": rcmde,
        "RCMDE and the log variances": np.hstack([rcmde, log_variances]),
    }


def classify(features: Array, y: Array, splits: Splits) -> tuple[Array, Array]:
    """Return the true and the predicted labels of the test folds."""
    return predict_held_out(make_pipeline(FiniteImputer(), build_paper_svm()), features, y, splits)


def print_accuracies(
    sets: Mapping[str, Array], y: Array, tasks: Mapping[str, Splits], digits: int = 1
) -> None:
    def row(features: Array) -> list[str]:
        return [format_percent(accuracy(*classify(features, y, s)), digits) for s in tasks.values()]

    print_table(("Features", *tasks), ((name, *row(features)) for name, features in sets.items()))
