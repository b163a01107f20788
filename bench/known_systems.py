"""Compare the default Lyapunov exponent and correlation dimension with published values."""

import argparse
import warnings
from collections.abc import Iterator

import numpy as np
from scipy.signal import lfilter

import datasets
import fracspan as fs
from datasets import Array
from fracspan import simulate
from scores import print_table

LENGTH, RUN_COUNT = 5000, 8


def iter_systems() -> Iterator[tuple[str, Array, float]]:
    """Yield each system's name, the first coordinate of its runs, and its sampling interval."""
    options = {"count": RUN_COUNT, "seed": 0}
    rng = np.random.default_rng(0)
    noise = rng.standard_normal((RUN_COUNT, LENGTH))
    periods = rng.uniform(20, 50, (RUN_COUNT, 1))
    yield "Logistic map, r = 4", simulate.logistic_map(LENGTH, 4, **options), 1
    yield "Hénon map", simulate.henon_map(LENGTH, **options)[:, 0], 1
    yield "Lorenz, interval 0.03", simulate.lorenz_system(LENGTH, 0.03, **options)[:, 0], 0.03
    yield "Rössler, interval 0.25", simulate.rossler_system(LENGTH, 0.25, **options)[:, 0], 0.25
    yield "Sine", np.sin(2 * np.pi * np.arange(LENGTH) / periods), 1
    yield "White noise", noise, 1
    yield "AR(1), 0.9", lfilter([1], [1, -0.9], noise), 1


def format_runs(values: Array, digits: int) -> str:
    """Return the median and the range of the defined values, and the number that are NaN."""
    defined = values[~np.isnan(values)]
    if len(defined) == 0:
        return "NaN"
    median, low, high = (f"{value:z.{digits}f}" for value in np.quantile(defined, [0.5, 0, 1]))
    text = median if low == high else f"{median} ({low} to {high})"
    return text if len(defined) == len(values) else f"{text}; {len(values) - len(defined)} NaN"


def format_row(name: str, x: Array, interval: float) -> list[str]:
    return [
        name,
        format_runs(fs.lyapunov_exponent(x, rate=1 / interval), 3),
        format_runs(fs.correlation_dimension(x), 2),
        format_runs(fs.embedding_dimension(x), 0),
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    datasets.add_data_argument(parser)
    eeg = datasets.load_bonn(parser.parse_args().data).X
    warnings.simplefilter("ignore", fs.UndefinedWarning)
    systems = [*iter_systems(), (f"Bonn EEG, {len(eeg)} segments", eeg, 1 / 173.61)]
    header = ("System", "Exponent", "Correlation dimension", "Embedding dimension")
    print_table(header, (format_row(*system) for system in systems))


if __name__ == "__main__":
    main()
