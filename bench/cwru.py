"""Classify the CWRU bearing faults as Xie et al. (2024) do, and time the features.

python bench/cwru.py [--data PATH] [--workers N]
"""

import argparse
import timeit
from functools import partial

import fracspan as fs
from datasets import add_data_argument, load_cwru
from scores import (
    accuracy,
    build_paper_svm,
    format_percent,
    predict_held_out,
    print_table,
    split_shuffled,
)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add_data_argument(parser)
    parser.add_argument("--workers", type=int, default=1, help="threads (default: 1)")
    arguments = parser.parse_args()
    data = load_cwru(arguments.data)

    rows = []
    for amplitude in ("variance", "log_variance"):
        features = partial(
            fs.mtecm_features, data.X[:, None], amplitude=amplitude, workers=arguments.workers
        )
        seconds = min(timeit.repeat(features, number=1, repeat=5))
        score = accuracy(
            *predict_held_out(build_paper_svm(), features(), data.y, split_shuffled(data.y))
        )
        rows.append((amplitude, format_percent(score, 2), f"{len(data.y) / seconds:,.0f}"))
    print(f"CWRU: {len(data.y):,} windows, {len(set(data.y))} classes, SVM, five shuffled folds")
    print(f"Instruction set: {fs.instruction_set()}; threads: {arguments.workers}\n")
    print_table(("Amplitude", "Accuracy", "Windows a second (features, best of 5)"), rows)


if __name__ == "__main__":
    main()
