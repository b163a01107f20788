"""Measure how each measure's value and scatter depend on the length of a series."""

import argparse
import warnings
from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
from scipy.signal import lfilter

import datasets
import fracspan as fs
from datasets import Array
from scores import print_table

LENGTHS = (32, 64, 128, 256, 512, 1024, 2048, 4096)
TRIALS = 100

# The standard deviation allowed where the mean is near 0. Elsewhere it is a tenth of the mean.
ABSOLUTE = {
    "dfa": 0.1,
    "multifractal_dfa": 0.1,
    "fisher_information": 0.01,
    "higuchi_fd": 0.05,
    "petrosian_fd": 0.005,
    "skewness": 0.2,
    "kurtosis": 0.2,
    "stationary_order": 0.1,
    "transfer_entropy": 0.01,
    "mutual_information": 0.01,
}
# Each takes (trials, 2, n), and gives one value per trial.
MEASURES: dict[str, Callable[[Array], Array]] = {
    name: lambda x, name=name: getattr(fs, name)(x[:, 0])
    for name in (
        *("sample_entropy", "approximate_entropy", "fuzzy_entropy", "permutation_entropy"),
        *("dispersion_entropy", "shannon_entropy", "lempel_ziv", "statistical_complexity"),
        *("forbidden_patterns", "spectral_entropy", "svd_entropy", "dfa", "higuchi_fd", "katz_fd"),
        *("petrosian_fd", "rms", "line_length", "crest_factor", "skewness", "kurtosis"),
        *("fisher_information", "bubble_entropy", "slope_entropy", "attention_entropy"),
        "phase_entropy",
    )
} | {
    "zero_crossings": lambda x: fs.zero_crossings(x[:, 0], normalize=True),
    "hjorth": lambda x: fs.hjorth(x[:, 0]).mobility,
    "band_power": lambda x: fs.band_power(x[:, 0], 256, [(13, 30)])[:, 0],
    "multiscale_entropy": lambda x: fs.multiscale_entropy(x[:, 0], [10])[:, 0],
    "stationary_order": lambda x: fs.stationary_order(x[:, 0].cumsum(axis=-1), 0.05),
    "transition_entropy": lambda x: fs.transition_entropy(x[:, 0], spans=1)[:, 0],
    "relative transition_entropy": lambda x: fs.transition_entropy(
        x[:, 0], spans=1, relative_to_chance=True
    )[:, 0],
    "ordinal_transition_entropy": lambda x: fs.ordinal_transition_entropy(x[:, 0], spans=1)[:, 0],
    "multifractal_dfa": lambda x: fs.multifractal_dfa(x[:, 0]).width,
    "multivariate_dispersion_entropy": fs.multivariate_dispersion_entropy,
    "transition_divergence": lambda x: fs.transition_divergence(
        np.stack([x[:, 0], np.diff(x[:, 1], prepend=0)], axis=1), spans=1
    )[:, 0, 0, 1],
    "recurrence_quantification": lambda x: (
        fs.recurrence_quantification(x[:, 0], recurrence_rate=0.05).determinism
    ),
    "multivariate_sample_entropy": fs.multivariate_sample_entropy,
    "cross_sample_entropy": lambda x: fs.cross_sample_entropy(x)[:, 0, 1],
    "transfer_entropy": lambda x: fs.transfer_entropy(x, spans=1)[:, 0, 0, 1],
    "mutual_information": lambda x: fs.mutual_information(x)[:, 0, 1],
}


def find_stable_length(name: str, x: Array) -> list[str]:
    """Return the minimum length with a small deviation, and the mean there and at the end."""
    results: list[tuple[int, float]] = []
    for n in reversed(LENGTHS):
        try:
            values = MEASURES[name](x[..., :n])
        except ValueError:  # Too short.
            break
        if not values.std() <= ABSOLUTE.get(name, 0.1 * abs(values.mean())):
            break
        results.append((n, values.mean()))
    if not results:
        return [name, f"over {LENGTHS[-1]:,}", ""]
    return [name, f"{results[-1][0]:,}", f"{results[-1][1]:z.2f} → {results[0][1]:z.2f}"]


def iter_estimator_rows(signals: dict[str, Array], lengths: tuple[int, ...]) -> Iterator[list[str]]:
    measures = {
        "`transition_entropy`": partial(fs.transition_entropy, spans=1),
        "`shannon_entropy`": partial(fs.shannon_entropy, bins=None),
    }
    for measure, function in measures.items():
        for name, x in signals.items():
            # Symbols are made once, since bins between the extremes would move with the length.
            samples = x if "transition" in measure else fs.symbolize(x, m=1, classes=64)
            for estimator in ("plugin", "chao_shen"):
                means = (function(samples[:, :n], estimator=estimator).mean() for n in lengths)
                yield [measure, name, estimator, *(f"{mean:.2f}" for mean in means)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    datasets.add_data_argument(parser)
    eeg = datasets.load_bonn(parser.parse_args().data).X
    warnings.simplefilter("ignore")
    noise = np.random.default_rng(0).standard_normal((TRIALS, 2, LENGTHS[-1] + 100))
    x = lfilter([1], [1, -0.7], noise)[..., 100:]
    header = ("Measure", "Steady from", f"Mean there → at {LENGTHS[-1]:,}")
    print_table(header, (find_stable_length(name, x) for name in MEASURES))

    chaos = fs.simulate.logistic_map(LENGTHS[-1], count=TRIALS, seed=0)
    signals = {"white noise": noise[:, 0], "logistic map": chaos, "Bonn EEG": eeg}
    lengths = (128, 256, 1024, 4096)
    header = ("Measure", "Signal", "Estimator", *(f"n = {n:,}" for n in lengths))
    print_table(header, iter_estimator_rows(signals, lengths))


if __name__ == "__main__":
    main()
