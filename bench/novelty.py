"""Score FracspanNovelty(): on UCR, on bearings run to failure, and by its false alarms."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
from scipy.stats import spearmanr
from sklearn.metrics import roc_auc_score
from sklearn.neighbors import NearestNeighbors

import datasets
from datasets import Array
from fracspan.sklearn import FracspanNovelty
from scores import format_percent, print_table


def ucr(directory: Path) -> None:
    """A set's largest class is healthy, if it has ten training cases."""
    areas = []
    for split in datasets.load_published_splits(directory, "ucr").values():
        labels, counts = np.unique(split.y_train, return_counts=True)
        if counts.max() < 10:
            continue
        healthy = labels[counts.argmax()]
        train = split.X_train[split.y_train == healthy]
        ours = -FracspanNovelty().fit(train).score_samples(split.X_test)
        distances = NearestNeighbors(n_neighbors=1).fit(train).kneighbors(split.X_test)[0][:, 0]
        # An unusable case has an infinite anomaly score.
        results = np.nan_to_num(ours, posinf=1e30), distances
        areas.append([roc_auc_score(split.y_test != healthy, item) for item in results])
    means = (f"{area:.4f}" for area in np.mean(areas, axis=0))
    rows = zip(("FracspanNovelty", "Nearest neighbour"), means, strict=True)
    print_table((f"UCR, {len(areas)} sets", "Mean area under the ROC curve"), rows)


def femto(directory: Path) -> None:
    rows = []
    for name, life in datasets.load_femto(directory).items():
        model = FracspanNovelty().fit(life[: len(life) // 4])
        margins = -model.decision_function(life)
        time = np.arange(len(life))
        trends = (f"{spearmanr(time, item)[0]:.2f}" for item in (margins, life.std(axis=(1, 2))))
        later = format_percent(np.mean(margins[len(life) // 4 :] > 0), 0)
        rows.append((name, np.sum(margins[-3:] > 0), later, *trends))
    header = ("Alarms in the last 3", "After the first quarter", "Rank correlation", "Of the RMS")
    print_table(("FEMTO", *header), rows)


def iter_healthy_sets(directory: Path) -> Iterator[tuple[str, list[tuple[Array, Array]]]]:
    """Yield pairs of healthy cases to fit on, and new ones."""
    rng = np.random.default_rng(0)
    for count in (30, 300):
        pairs = [np.split(rng.standard_normal((count + 600, 256)), [count]) for _ in range(20)]
        yield f"White noise, {count} cases", pairs
    data = datasets.load_cwru(directory)
    recordings = [data.X[data.recording == number] for number in np.unique(data.recording)[::3]]
    yield (
        "CWRU, a recording's halves",
        [(X[: len(X) // 2], X[len(X) // 2 + 1 :]) for X in recordings],
    )
    X, y = datasets.load_bonn(directory)
    classes = [X[y == label, :4096].reshape(100, 8, 512) for label in np.unique(y)]
    halves = [np.split(rng.permutation(windows), 2) for windows in classes]
    yield (
        "Bonn, other segments",
        [(a[:, :4].reshape(-1, 512), b.reshape(-1, 512)) for a, b in halves],
    )


def false_alarms(directory: Path) -> None:
    nominal_rate = (0.01, 0.05)
    rows = []
    for name, pairs in iter_healthy_sets(directory):
        results = []
        for old, new in pairs:
            model = FracspanNovelty().fit(old).model_
            anomaly_scores = -model.score_samples(new)
            thresholds = [model.with_false_alarms(rate).threshold for rate in nominal_rate]
            results.append([np.mean(anomaly_scores > threshold) for threshold in thresholds])
        fractions = np.transpose(results)
        rows.append((name, *(f"{np.mean(item):.3f} ({np.max(item):.2f})" for item in fractions)))
    print_table(
        (
            "Alarms on new healthy cases: mean (worst)",
            *(f"Asked: {fraction}" for fraction in nominal_rate),
        ),
        rows,
    )


if __name__ == "__main__":
    datasets.run_parts(__doc__, ucr, femto, false_alarms)
