"""Tables 6 and 8, on epilepsy, and the same pipelines on the Bonn segments."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
from sklearn.model_selection import StratifiedGroupKFold

import datasets
import fracspan as fs
from datasets import Array
from scores import (
    DETECTION_HEADER,
    Splits,
    format_percent,
    print_table,
    score_detection,
    split_by_group,
    split_shuffled,
)
from xie.pipelines import (
    PAPER,
    classify,
    compute_feature_sets,
    compute_paper_features,
    print_accuracies,
)

REPEATS, WINDOW = 5, 1024

# The first class of a pair is the one to detect.
DELHI_PAIRS = (("ictal", "interictal"), ("ictal", "preictal"), ("preictal", "interictal"))


def _print_detection(features: Array, y: Array, tasks: Mapping[str, tuple[Splits, str]]) -> None:
    """Take each task as its splits and the class to detect."""
    print(f"{PAPER}:\n")
    print_table(
        ("Task", *DETECTION_HEADER),
        (
            (name, *map(format_percent, score_detection(*classify(features, y, splits), positive)))
            for name, (splits, positive) in tasks.items()
        ),
    )


def _split_into_windows(segments: Array, step: int) -> tuple[Array, Array]:
    """Return the windows of all segments, and the segment that each comes from."""
    windows = fs.windows(segments, WINDOW, step)
    return np.concatenate(windows), np.tile(np.arange(len(segments)), len(windows))


def _make_pair_folds(y: Array, pair: tuple[str, str]) -> Splits:
    members = np.flatnonzero(np.isin(y, pair))
    return [(members[train], members[test]) for train, test in split_shuffled(y[members], REPEATS)]


def delhi(out: Path, directory: Path) -> None:
    """Table 6: Delhi EEG"""
    for duplicates in (True, False):
        X, y = datasets.load_delhi(directory, duplicates)
        print(f"{'With' if duplicates else 'Without'} the duplicates, {len(y)} segments:\n")
        sets = compute_feature_sets(X)
        tasks = {" / ".join(pair): (_make_pair_folds(y, pair), pair[0]) for pair in DELHI_PAIRS}
        print_accuracies(sets, y, {name: splits for name, (splits, _) in tasks.items()})
        _print_detection(sets[PAPER], y, tasks)


def bonn(out: Path, directory: Path) -> None:
    """Bonn EEG, which the paper does not use"""
    X, y = datasets.load_bonn(directory)
    sets, folds = compute_feature_sets(X), split_shuffled(y, REPEATS)
    print_accuracies(sets, y, {"Five classes": folds})
    _print_detection(sets[PAPER], np.where(y == "S", y, "-"), {"Seizure / the rest": (folds, "S")})

    windows, segment = _split_into_windows(X, WINDOW // 2)
    labels = y[segment]
    by_segment = StratifiedGroupKFold(shuffle=True, random_state=0).split(windows, labels, segment)
    print(f"Five classes, in {len(windows):,} windows that overlap by half:\n")
    tasks = {"Shuffled windows (leaks)": split_shuffled(labels), "By segment": list(by_segment)}
    print_accuracies({PAPER: compute_paper_features(windows)}, labels, tasks)


def chbmit(out: Path, directory: Path) -> None:
    """Table 8, in small: CHB-MIT EEG"""
    clips = datasets.load_chbmit(directory)
    windows, clip = _split_into_windows(clips.X, WINDOW)
    sets, y = compute_feature_sets(windows), clips.y[clip]
    tasks = {
        "Shuffled windows (leaks)": split_shuffled(y, REPEATS),
        "By recording": split_by_group(clips.recording[clip]),
        "By patient": split_by_group(clips.patient[clip]),
    }
    print(f"Ictal / preictal, in {len(y)} windows of {len(clips.y)} clips:\n")
    print_accuracies(sets, y, tasks)
    _print_detection(sets[PAPER], y, {name: (splits, "ictal") for name, splits in tasks.items()})
