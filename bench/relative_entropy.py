"""Compare the transition entropy relative to chance with the plain one: bias and time."""

from timing import describe_machine, measure_best_times  # isort: skip

import argparse
from collections.abc import Iterator
from functools import partial

import numpy as np

import datasets
import fracspan as fs
from datasets import Array
from scores import print_table

ORDERS = (0.1, 0.8)
LENGTHS = (256, 1024, 4096)


def iter_length_rows(signals: dict[str, Array]) -> Iterator[list[str]]:
    for alpha in ORDERS:
        for name, x in signals.items():
            means = (
                fs.transition_entropy(x[:, :n], alpha, relative_to_chance=is_relative).mean()
                for is_relative in (False, True)
                for n in LENGTHS
            )
            yield [name, str(alpha), *(f"{mean:.2f}" for mean in means)]


def iter_time_rows(signals: dict[str, Array]) -> Iterator[list[str]]:
    for alpha in ORDERS:
        for name, x in signals.items():
            windows = x[:, :4096].reshape(-1, 1024)
            compute = partial(fs.transition_entropy, windows, alpha, workers=1)
            plain, relative = measure_best_times(compute, partial(compute, relative_to_chance=True))
            yield [name, str(alpha), f"{plain / len(windows) * 1e6:.1f}", f"{relative / plain:.2f}"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    datasets.add_data_argument(parser)
    signals = {
        "white noise": np.random.default_rng(0).standard_normal((100, 4096)),
        "logistic map": fs.simulate.logistic_map(4096, count=100, seed=0),
        "Bonn EEG": datasets.load_bonn(parser.parse_args().data).X,
    }
    print(describe_machine())
    columns = (f"{kind}, n = {n:,}" for kind in ("Plain", "Relative") for n in LENGTHS)
    print_table(("Signal", "alpha", *columns), iter_length_rows(signals))
    header = ("Signal", "alpha", "Plain, µs per window of 1,024", "Relative time over plain")
    print_table(header, iter_time_rows(signals))


if __name__ == "__main__":
    main()
