"""Time FracspanClassifier beside aeon's MiniRocket, on one thread."""

from timing import describe_machine  # isort: skip

from pathlib import Path
from time import perf_counter
from typing import Any

import numpy as np
from aeon.classification.convolution_based import MiniRocketClassifier

import datasets
from datasets import OfficialSplit
from fracspan.sklearn import FracspanClassifier
from scores import print_table


def build_models() -> dict[str, Any]:
    return {
        "FracspanClassifier": FracspanClassifier(n_jobs=1),
        "MiniRocket (aeon)": MiniRocketClassifier(random_state=0),
    }


def fit_and_predict(model: Any, split: OfficialSplit) -> tuple[float, float, float]:
    start = perf_counter()
    model.fit(split.X_train, split.y_train)
    fitted = perf_counter()
    predicted = model.predict(split.X_test)
    return fitted - start, perf_counter() - fitted, np.mean(predicted == split.y_test)


def ucr(directory: Path) -> None:
    splits = datasets.load_published_splits(directory, "ucr")
    for model in build_models().values():
        fit_and_predict(model, splits["Coffee"])  # MiniRocket compiles on first use.
    results = np.array(
        [
            [fit_and_predict(item, split) for item in build_models().values()]
            for split in splits.values()
        ]
    )
    totals = results.sum(axis=0)
    rows = [
        (name, f"{fit:.1f}", f"{predict:.1f}", f"{accuracy / len(splits):.4f}")
        for name, (fit, predict, accuracy) in zip(build_models(), totals, strict=True)
    ]
    print(describe_machine())
    print_table((f"UCR, {len(splits)} sets", "Fit, s", "Predict, s", "Mean accuracy"), rows)
    print(f"MiniRocket takes {totals[1, :2].sum() / totals[0, :2].sum():.2f} times as long.")


def large(directory: Path) -> None:
    """Fit on 3,000 CWRU windows, the largest count for which the ridge is exact."""
    data = datasets.load_cwru(directory)
    indices = np.random.default_rng(0).permutation(len(data.y))[:3000]
    rows = []
    for length in (1024, 256):
        X, y = data.X[indices, :length].astype(float), data.y[indices]
        for model in build_models().values():
            model.fit(X[:50], y[:50])  # MiniRocket compiles on first use.
        times = np.empty((2, 2))
        for round_times in times:
            for index, model in enumerate(build_models().values()):
                start = perf_counter()
                model.fit(X, y)
                round_times[index] = perf_counter() - start
        ours, peer = times.min(axis=0)
        rows.append((f"{length:,}", f"{ours:.1f}", f"{peer:.1f}", f"{peer / ours:.2f}"))
    print_table(("Samples of 3,000 cases", "Fit, s", "MiniRocket, s", "Ratio"), rows)


if __name__ == "__main__":
    datasets.run_parts(__doc__, ucr, large)
