"""The features of Baldán and Benítez with a random forest. bench/reproduce.py runs it."""

import warnings
from pathlib import Path

import numpy as np
from sklearn.ensemble import RandomForestClassifier
from sklearn.pipeline import make_pipeline

import datasets
import fracspan as fs
from datasets import Array
from imputer import FiniteImputer
from scores import print_table

# The default of R's randomForest. scikit-learn's other defaults agree with it.
TREES = 500


def _interpolate_gaps(series: Array) -> Array:
    """Drop the NaN at the ends, and linearly interpolate the others."""
    known = np.flatnonzero(np.isfinite(series))
    return np.interp(np.arange(known[0], known[-1] + 1), known, series[known])


def _compute_features(X: Array) -> Array:
    with warnings.catch_warnings():
        # The imputer fills the features that short or constant series leave undefined.
        warnings.simplefilter("ignore", fs.UndefinedWarning)
        return fs.cmfts([_interpolate_gaps(series) for series in X])


def _compute_test_accuracy(split: datasets.OfficialSplit) -> float:
    model = make_pipeline(FiniteImputer(), RandomForestClassifier(TREES, random_state=0))
    model.fit(_compute_features(split.X_train), split.y_train)
    return float(model.score(_compute_features(split.X_test), split.y_test))


def ucr(out: Path, directory: Path) -> None:
    """CMFTS with a random forest on the UCR sets"""
    fracspan_scores = {
        name: _compute_test_accuracy(datasets.load_official_split(directory, "ucr", name))
        for name in datasets.list_archive_names(directory, "ucr")
    }
    print_table(
        ("Set", "Accuracy"), ((name, f"{score:.3f}") for name, score in fracspan_scores.items())
    )
    print(
        f"Mean over all {len(fracspan_scores)} sets: "
        f"{np.mean(list(fracspan_scores.values())):.3f}\n"
    )

    methods = {
        "CMFTS and a random forest": fracspan_scores,
        **datasets.load_published(directory, "ucr"),
    }
    shared = [
        name for name in fracspan_scores if all(name in scores for scores in methods.values())
    ]
    print_table(
        ("Method", f"Mean over the {len(shared)} sets with published figures"),
        ((method, f"{np.mean([s[name] for name in shared]):.3f}") for method, s in methods.items()),
    )
