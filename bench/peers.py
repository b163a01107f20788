"""Time each measure beside its fastest peer, on one thread. It needs the `peers` extra."""

from timing import measure_best_times, describe_machine, format_milliseconds  # isort: skip

import argparse
import warnings
from collections.abc import Iterator
from functools import partial
from importlib import import_module
from pathlib import Path
from pkgutil import iter_modules

import numpy as np
from scipy import fft

import contests
import datasets
import fracspan as fs
from contests import Contest
from datasets import Array
from scores import print_table

SHAPES = {"1k": (1000,), "10k": (10_000,), "100k": (100_000,), "1,000 x 1,000": (1000, 1000)}


def signals(directory: Path) -> dict[str, Array]:
    """Return a million samples of each kind."""
    eeg = datasets.load_bonn(directory).X
    shapes = datasets.load_ucr(directory, "Strawberry")
    smooth = np.concatenate([shapes.X_train, shapes.X_test]).astype(float).ravel()
    noise = np.random.default_rng(0).standard_normal(10**6)
    # The spectra are too few, so they repeat, with a little noise to keep the copies apart.
    return {
        "noise": noise,
        "EEG": eeg.ravel()[: 10**6],
        "smooth": np.resize(smooth, 10**6) + 1e-4 * noise,
    }


def take_shape(samples: Array, shape: tuple[int, ...]) -> Array:
    return samples[: np.prod(shape)].reshape(shape)


def run_contest(contest: Contest, signals: list[Array]) -> list[str]:
    """Each cell is for the signal on which our speed-up is smallest."""
    cells, winners = [], {}
    for shape in SHAPES.values():
        if contest.channels > 1:
            cases = (size // contest.channels for size in shape[:-1])
            shape = (*cases, contest.channels, shape[-1])
        if np.prod(shape) > contest.max_sample_count:
            cells.append("")
            continue
        results = []
        for samples in signals:
            x = take_shape(samples, shape)
            peers = [prepare(x) for prepare in contest.peers.values()]
            ours, *peer_results = measure_best_times(partial(contest.ours, x), *peers, seconds=0.1)
            winners[list(contest.peers)[np.argmin(peer_results)]] = None
            results.append((min(peer_results) / ours, format_milliseconds(ours)))
        cells.append("{:.1f}x ({})".format(*min(results)))
    return [contest.name, ", ".join(winners), *cells]


def iter_cmfts_rows(
    kinds: dict[str, Array], peers: dict[str, contests.Peer]
) -> Iterator[list[str]]:
    for kind, samples in kinds.items():
        for n in (150, 512, 1500):
            x = samples[:n]
            ours, *peer_results = measure_best_times(
                partial(fs.cmfts, x), *(peer(x) for peer in peers.values())
            )
            yield [
                kind,
                str(n),
                format_milliseconds(ours),
                *(f"{time / ours:.1f}x" for time in peer_results),
            ]


def iter_growth_rows(samples: Array) -> Iterator[list[str]]:
    for n in (10**4, 10**5, 10**6):
        calls = (partial(f, samples[:n]) for f in (fs.sample_entropy, fs.cmfts, fs.lempel_ziv))
        yield [f"{n:,}", *map(format_milliseconds, measure_best_times(*calls))]


def iter_fft_rows(samples: Array) -> Iterator[list[str]]:
    """Compare fracdiff, two transforms of 2n points, with SciPy's transforms alone."""
    for n in (1024, 10_000, 100_000):
        x = samples[: 10**6 // n * n].reshape(-1, n)
        padded = np.pad(x, [(0, 0), (0, n)])
        times = measure_best_times(
            partial(fs.fracdiff, x, 0.4), lambda p=padded: fft.irfft(fft.rfft(p))
        )
        yield [f"{2 * n:,}", *(f"{time / len(x) * 1e6:,.1f}" for time in times)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    datasets.add_data_argument(parser)
    parser.add_argument("--only", default="", help="time the measures whose names hold this text")
    subjects = [module.name for module in iter_modules(contests.__path__)]
    parser.add_argument("--subject", choices=subjects, help="time one module of bench/contests")
    parser.add_argument("--signal", choices=["noise", "EEG", "smooth"], help="time on one kind")
    arguments = parser.parse_args()
    warnings.simplefilter("ignore")
    kinds = signals(arguments.data)
    print(describe_machine())
    print("The fastest peer's time over ours, and ours in ms.\n")
    selected = [
        contest
        for subject in ([arguments.subject] if arguments.subject else subjects)
        for contest in import_module(f"contests.{subject}").CONTESTS
        if arguments.only in contest.name
    ]
    timed_signals = [kinds[arguments.signal]] if arguments.signal else list(kinds.values())
    rows = (run_contest(contest, timed_signals) for contest in selected)
    print_table(("Measure", "Fastest peer", *SHAPES), rows)
    if arguments.subject not in (None, "classic"):
        return
    if arguments.only in "cmfts":
        from contests.classic import CATCH22

        print_table(("Signal", "n", "cmfts, ms", *CATCH22), iter_cmfts_rows(kinds, CATCH22))
        header = ("Samples of noise", "sample_entropy, ms", "cmfts, ms", "lempel_ziv, ms")
        print_table(header, iter_growth_rows(kinds["noise"]))
    if arguments.only in "fft":
        header = ("Real FFT and its inverse, points", "Within fracdiff, us", "scipy.fft, us")
        print_table(header, iter_fft_rows(kinds["noise"]))


if __name__ == "__main__":
    main()
