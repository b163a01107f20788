"""Score task="anomaly": on four public benchmarks, by its false alarms, and by its speed."""

import timing  # isort: skip

import sys
import warnings
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy.signal import lfilter

import anomaly_metrics
import datasets
import fracspan as fs
from datasets import Array
from scores import format_percent, print_table

sys.path.append(str(Path(__file__).resolve().parents[1] / "tests"))
from support.reference.anomaly import fit_detector

NOISE_SEED_COUNT, NOISE_TEST_LENGTH = 10, 30_000


class ScoredSeries(NamedTuple):
    values: Array  # (samples, channels)
    labels: Array
    train_length: int
    scores: Array
    threshold: float

    @property
    def test_alarms(self) -> Array:
        return self.scores[self.train_length :] > self.threshold

    @property
    def test_labels(self) -> Array:
        return self.labels[self.train_length :] != 0


def score_benchmark(directory: Path, name: str) -> Iterator[ScoredSeries]:
    paths = sorted((directory / "anomalies" / name).glob("*.npz"))
    if not paths:
        raise SystemExit(f"{directory / 'anomalies' / name} has no series: check --data")
    for path in paths:
        with np.load(path) as file:
            values, labels, length = file["values"], file["labels"], int(file["train_length"])
        model = fs.train(values[:length].T, task="anomaly")
        scores = model.scan(values.T, step=1)["strangeness"].to_numpy()
        yield ScoredSeries(values, labels, length, scores, model.threshold)


def format_vus_pr(results: list[ScoredSeries]) -> str:
    areas = [
        anomaly_metrics.compute_vus_pr(
            item.scores, item.labels, anomaly_metrics.estimate_buffer_length(item.values[:, 0])
        )
        for item in results
    ]
    return f"VUS-PR {np.mean(areas):.3f}"


def format_accuracy(results: list[ScoredSeries]) -> str:
    hits = [
        anomaly_metrics.compute_ucr_accuracy(item.scores, item.labels, item.train_length)
        for item in results
    ]
    return f"top-1 accuracy {np.mean(hits):.3f}"


def format_f1(results: list[ScoredSeries]) -> str:
    f1, false_alarm_rate, _ = anomaly_metrics.compute_skab_metrics(
        np.concatenate([item.test_alarms for item in results]),
        np.concatenate([item.test_labels for item in results]),
    )
    return f"F1 {f1:.3f}, at a false alarm rate of {false_alarm_rate:.3f}"


def detection(directory: Path) -> None:
    metrics = {
        "tsb_u": format_vus_pr,
        "tsb_m": format_vus_pr,
        "ucr": format_accuracy,
        "skab": format_f1,
    }
    rows = []
    for name, format_metric in metrics.items():
        results = list(score_benchmark(directory, name))
        rates = [item.test_alarms[~item.test_labels].mean() for item in results]
        summaries = (format_percent(summarize(rates)) for summarize in (np.median, np.mean))
        rows.append((name, len(results), format_metric(results), *summaries))
    print_table(("Benchmark", "Series", "Result", "Median false alarms", "Mean"), rows)


def false_alarms(directory: Path) -> None:
    generators: dict[str, Callable[[np.random.Generator, int], Array]] = {
        "White noise": lambda rng, n: rng.standard_normal(n),
        "AR(1), 0.95": lambda rng, n: lfilter([1], [1, -0.95], rng.standard_normal(n)),
        "Student's t, 3 degrees": lambda rng, n: rng.standard_t(3, n),
        "Sine and noise": lambda rng, n: np.sin(np.arange(n) / 8) + rng.normal(0, 0.2, n),
        "White noise, 4 channels": lambda rng, n: rng.standard_normal((4, n)),
    }
    train_lengths = 100, 500, 2000, 20_000
    rows = []
    for name, generate in generators.items():
        rates = np.empty((len(train_lengths), NOISE_SEED_COUNT))
        for index, seed in np.ndindex(rates.shape):
            length = train_lengths[index]
            samples = generate(np.random.default_rng(seed), length + NOISE_TEST_LENGTH)
            table = fs.train(samples[..., :length], task="anomaly").scan(samples[..., length:], 1)
            rates[index, seed] = (table["label"] == "alarm").mean()
        rows.append((name, *(f"{row.mean():.1%} ({row.max():.1%})" for row in rates)))
    header = (f"{length:,} training samples" for length in train_lengths)
    print_table(("Alarms at a nominal 1%: mean (worst)", *header), rows)


def time_scoring(channel_count: int, length: int, train_length: int = 8000) -> list[str]:
    rng, time = np.random.default_rng(0), np.arange(train_length + length)
    samples = np.sin(time / 8) + rng.normal(0, 0.2, (channel_count, len(time)))
    train, test = samples[:, :train_length], samples[:, train_length:]
    model = fs.train(train, task="anomaly")
    score_with_numpy, _, _ = fit_detector(train.T)
    *product_times, numpy_time = timing.measure_best_times(
        lambda: model.scan(test, workers=1),
        lambda: model.scan(test, step=1, workers=1),
        lambda: score_with_numpy(test.T),
    )
    cells = [f"{item / test.size * 1e9:.0f} ({numpy_time / item:.1f}x)" for item in product_times]
    return [f"{channel_count} x {length:,}", *cells, f"{numpy_time / test.size * 1e9:.0f}"]


def speed(directory: Path) -> None:
    print(timing.describe_machine())
    header = "Channels x samples", "scan, ns per value", "scan(step=1)", "NumPy reference"
    print_table(header, [time_scoring(1, 200_000), time_scoring(8, 25_000)])


if __name__ == "__main__":
    warnings.simplefilter("ignore", UserWarning)
    warnings.simplefilter("ignore", fs.UndefinedWarning)
    datasets.run_parts(__doc__, detection, false_alarms, speed)
