"""Score FracspanClassifier() on the UCR and UEA archives, and on EEG."""

from collections.abc import Iterator
from itertools import combinations, permutations
from pathlib import Path

import numpy as np

import datasets
import scores
from datasets import Archive, Array, OfficialSplit
from fracspan.sklearn import FracspanClassifier
from scores import Splits, format_percent, print_table


def score_split(split: OfficialSplit, **options: object) -> tuple[float, float]:
    """Return the test accuracy and the calibration error."""
    model = FracspanClassifier(**options).fit(split.X_train, split.y_train)
    probabilities = model.predict_proba(split.X_test)
    is_correct = model.classes_[probabilities.argmax(axis=1)] == split.y_test
    return is_correct.mean(), scores.compute_calibration_error(
        probabilities.max(axis=1), is_correct
    )


def compare_with_published(directory: Path, archive: Archive) -> None:
    names = datasets.list_archive_names(directory, archive)
    results = {
        name: score_split(datasets.load_official_split(directory, archive, name)) for name in names
    }
    methods = datasets.load_published(directory, archive)
    shared = list(methods["HC2"])
    methods["FracspanClassifier"] = {name: results[name][0] for name in shared}
    means = {method: np.mean(list(by_set.values())) for method, by_set in methods.items()}
    rows = [(method, f"{means[method]:.4f}") for method in sorted(means, key=means.get)[::-1]]
    print_table((f"{archive.upper()}, {len(shared)} sets", "Mean accuracy"), rows)
    print(f"Mean calibration error: {np.mean([results[name][1] for name in shared]):.4f}")
    print(f"Mean accuracy on all {len(names)}: {np.mean(list(results.values()), axis=0)[0]:.4f}\n")


def ucr(directory: Path) -> None:
    compare_with_published(directory, "ucr")


def uea(directory: Path) -> None:
    compare_with_published(directory, "uea")


def iter_detection_tasks(directory: Path) -> Iterator[tuple[str, Array, Array, Splits, str]]:
    for duplicates in (True, False):
        X, y = datasets.load_delhi(directory, duplicates)
        for pair in combinations(("ictal", "preictal", "interictal"), 2):
            kept = np.isin(y, pair)
            name = f"Delhi, {'/'.join(pair)}{'' if duplicates else ', without duplicates'}"
            yield name, X[kept], y[kept], scores.split_shuffled(y[kept], 5), pair[0]
    clips = datasets.load_chbmit(directory)
    for name, groups in (("recording", clips.recording), ("patient", clips.patient)):
        yield f"CHB-MIT clips, by {name}", clips.X, clips.y, scores.split_by_group(groups), "ictal"


def eeg(directory: Path) -> None:
    rows = []
    for name, X, y, splits, positive in iter_detection_tasks(directory):
        outcome = scores.predict_held_out(FracspanClassifier(), X, y, splits)
        rows.append((name, *map(format_percent, scores.score_detection(*outcome, positive))))
    X, y = datasets.load_bonn(directory)
    outcome = scores.predict_held_out(FracspanClassifier(), X, y, scores.split_shuffled(y))
    rows.append(("Bonn, 5 classes", format_percent(scores.accuracy(*outcome)), *[""] * 4))
    rows.append(
        ("Bonn, its seizure class", *map(format_percent, scores.score_detection(*outcome, "S")))
    )
    print_table(("Task", *scores.DETECTION_HEADER), rows)


def iter_rare_class_tasks(directory: Path) -> Iterator[OfficialSplit]:
    """Make each of three Bonn classes 2% of 500 windows of another. Other segments test it."""
    X, y = datasets.load_bonn(directory)
    windows = {label: X[y == label, :4096].reshape(100, 16, 256) for label in "ZFS"}
    for common, rare in permutations(windows.values(), 2):
        train = np.concatenate([common[:70, :7].reshape(-1, 256), rare[:10, 0]])
        test = np.concatenate([part[70:, ::4].reshape(-1, 256) for part in (common, rare)])
        yield OfficialSplit(train, np.repeat([0, 1], [490, 10]), test, np.repeat([0, 1], 120))


def rare(directory: Path) -> None:
    rows = []
    for weight in (None, "balanced"):
        results = []
        for task in iter_rare_class_tasks(directory):
            model = FracspanClassifier(class_weight=weight).fit(task.X_train, task.y_train)
            results.append(scores.score_detection(task.y_test, model.predict(task.X_test), 1)[1:3])
        rows.append((weight, *map(format_percent, np.mean(results, axis=0))))
    print_table(("A class of 2%, with class_weight", "Sensitivity", "Specificity"), rows)


def ablation(directory: Path) -> None:
    X, y = datasets.load_bonn(directory)
    splits = datasets.load_published_splits(directory, "ucr").values()
    all_names = FracspanClassifier().families
    rows = []
    for removed in (("states",), ("differences", "spectrum"), ("mtecm", "cmfts")):
        kept = [family for family in all_names if family not in removed]
        outcome = scores.predict_held_out(
            FracspanClassifier(families=kept), X, y, scores.split_shuffled(y)
        )
        archive = np.mean([score_split(split, families=kept)[0] for split in splits])
        rows.append(
            (", ".join(removed), format_percent(scores.accuracy(*outcome)), f"{archive:.4f}")
        )
    print_table(("Without", "Bonn", "UCR"), rows)


if __name__ == "__main__":
    datasets.run_parts(__doc__, ucr, uea, eeg, rare, ablation)
