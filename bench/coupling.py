"""Measure the bias of the measures of coupling, their false alarms, and the time for each pair."""

from timing import measure_best_times, describe_machine  # isort: skip

from collections.abc import Iterator
from functools import partial
from itertools import combinations

import numpy as np
from scipy.signal import lfilter

import fracspan as fs
from datasets import Array
from scores import format_percent, print_table

LENGTHS = (256, 1024, 4096)


def simulate_autoregressive(a: float, *shape: int, seed: int = 0) -> Array:
    noise = np.random.default_rng(seed).standard_normal((*shape[:-1], shape[-1] + 1000))
    return lfilter([1], [1, -a], noise)[..., 1000:]


def compute_transfer_entropy(x: Array, span: int = 1, **options: bool) -> Array:
    return fs.transfer_entropy(x, spans=[span], **options)[:, 0]


def iter_bias_rows() -> Iterator[list[str]]:
    for name, measure, a in [
        ("Transfer, span 1", partial(compute_transfer_entropy, span=1), 0),
        ("Transfer, span 10", partial(compute_transfer_entropy, span=10), 0.99),
        ("Mutual", fs.mutual_information, 0),
        ("Mutual", fs.mutual_information, 0.99),
    ]:
        cells = []
        for n in LENGTHS:
            x = simulate_autoregressive(a, 200, 2, n)
            plain, corrected = measure(x, corrected=False)[:, 0, 1], measure(x)[:, 0, 1]
            cells.append(f"{plain.mean():.3f} → {corrected.mean():z.3f} ({corrected.std():.3f})")
        yield [name, str(a), *cells]


def iter_nonlinearity_rows() -> Iterator[list[str]]:
    rough = simulate_autoregressive(0.7, 400, 512)
    smooth = lfilter([1], [1, -1.8, 0.9], simulate_autoregressive(0, 400, 712))[:, 200:]
    chaos = np.array([fs.simulate.logistic_map(512, seed=seed) for seed in range(400)])
    for name, x in {
        "AR(1), a = 0.7": rough,
        "The cube of that AR(1)": rough**3,
        "Smooth AR(2), coefficients 1.8 and −0.9": smooth,
        "That AR(2), rounded to a tenth of its deviation": np.round(10 * smooth / smooth.std()),
        "The exponential of that AR(2)": np.exp(0.7 * smooth / smooth.std()),
        "Logistic map with 50% noise": chaos / chaos.std()
        + simulate_autoregressive(0, 400, 512) / 2,
    }.items():
        results = (
            fs.surrogate_test(x, measure, 39, method=method, seed=0).p
            for measure in ("permutation_entropy", "sample_entropy")
            for method in (None, "iaaft")
        )
        yield [name, *(format_percent(np.mean(p[~np.isnan(p)] <= 0.05)) for p in results)]


def iter_false_alarm_rows() -> Iterator[list[str]]:
    noise = simulate_autoregressive(0, 1000, 2, 512)
    for name, x in {
        "Independent AR(1), a = 0.95": simulate_autoregressive(0.95, 1000, 2, 512),
        "Independent random walks": noise.cumsum(axis=-1),
        "Two noisy views of one AR(1)": 2 * noise
        + simulate_autoregressive(0.9, 1000, 1, 512, seed=1),
    }.items():
        for measure, options in ("mutual_information", {}), ("transfer_entropy", {"spans": 1}):
            p = fs.surrogate_test(x, measure, 39, seed=0, **options).p[..., 0, 1]
            yield [name, f"`{measure}`", format_percent(np.mean(p <= 0.05))]


def iter_time_rows() -> Iterator[list[str]]:
    for n in (1000, 10_000):
        # Both calls take the same 506 ordered pairs.
        x = simulate_autoregressive(0.9, 23, n)
        independent = np.array(list(combinations(x, 2)))
        times = measure_best_times(
            *(partial(fs.transfer_entropy, item) for item in (independent, x)), seconds=1
        )
        yield [f"{n:,}", *(f"{time / 506 * 1e6:.0f}" for time in times)]


def main() -> None:
    print(describe_machine())
    print_table(("Samples", "2 channels, µs a pair", "23 channels, µs a pair"), iter_time_rows())
    print_table(("Quantity", "a", *(f"n = {n:,}" for n in LENGTHS)), iter_bias_rows())
    header = "Signals", "Permutation entropy", "IAAFT only", "Sample entropy", "IAAFT only"
    print_table(header, iter_nonlinearity_rows())
    print_table(("Signals", "Measure", "p ≤ 0.05"), iter_false_alarm_rows())


if __name__ == "__main__":
    main()
