"""Time MTECM-FOSS beside the NumPy baseline, and some calls beside others of ours."""

from timing import measure_best_times, describe_machine, format_milliseconds  # isort: skip

import argparse
import subprocess
import sys
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np

import baseline
import datasets
import fracspan as fs
from scores import print_table

Row = tuple[str, str, str, str]
noise = np.random.default_rng(0).standard_normal

BATCHES: list[tuple[int, int, dict[str, float]]] = [
    (1000, 1024, {}),
    (10_000, 100, {}),
    (6000, 173, {}),
    (4000, 257, {}),
    (1000, 999, {}),
    (250, 4097, {}),
    (50, 20_000, {}),
    (1000, 1024, {"m": 2, "classes": 8}),
    (1000, 1024, {"m": 3, "classes": 6, "alpha": 0.7}),
    (1000, 1024, {"m": 6, "classes": 6, "alpha": 0.4}),
    (1000, 1024, {"m": 8, "classes": 3}),
    (1000, 1024, {"spans": 1}),
    (1000, 1024, {"spans": 50}),
    (1, 1024, {}),
    (1, 4_000_000, {}),
    (1, 10_000_000, {}),
]


def time_pair(work: str, first: Callable[[], object], second: Callable[[], object]) -> Row:
    first_seconds, second_seconds = measure_best_times(first, second, seconds=1, min_round_count=3)
    return (
        work,
        format_milliseconds(first_seconds),
        format_milliseconds(second_seconds),
        f"{second_seconds / first_seconds:.2f}",
    )


def compare_with_baseline(x: datasets.Array, options: dict[str, float], source: str = "") -> Row:
    rows, n = x.shape
    calls = [partial(module.transition_entropy, x, **options) for module in (fs, baseline)]
    if n < 10**6:
        np.testing.assert_allclose(calls[0](), calls[1](), atol=1e-9)
    settings = "".join(f", {name}={value}" for name, value in options.items())
    return time_pair(f"{source}{rows:,} x {n:,}{settings}", *calls)


def iter_baseline_rows(directory: Path) -> Iterator[Row]:
    if directory.is_dir():  # The rows of noise need no data.
        cwru, bonn = datasets.load_cwru(directory).X, datasets.load_bonn(directory).X
        for name, x in ("CWRU", cwru[::8]), ("Bonn", bonn[:, :4096].reshape(-1, 1024)):
            yield compare_with_baseline(np.ascontiguousarray(x, float), {}, f"{name}, ")
    for rows, n, options in BATCHES:
        yield compare_with_baseline(noise((rows, n)), options)


def iter_thread_rows() -> Iterator[Row]:
    for work, function, shape in [
        ("`transition_entropy`, 1,000 x 1,024", fs.transition_entropy, (1000, 1024)),
        ("`transition_entropy`, one series of 4 million", fs.transition_entropy, 4_000_000),
        ("`mtecm`, one case of 230 x 1,024", fs.mtecm, (230, 1024)),
        ("`mtecm`, one case of 230 x 10,000", fs.mtecm, (230, 10_000)),
        ("`sample_entropy`, one series of a million", fs.sample_entropy, 10**6),
    ]:
        x = noise(shape)
        yield time_pair(work, *(partial(function, x, workers=count) for count in (2, 1)))


def iter_cost_rows() -> Iterator[Row]:
    within, x = fs.transition_entropy, noise(10**7)
    for function, short, long in (within, 10**6, 10**7), (fs.sample_entropy, 10**6, 4 * 10**6):
        work = f"`{function.__name__}` of {short:,} samples, and of {long:,}"
        yield time_pair(work, partial(function, x[:short]), partial(function, x[:long]))
    for channels in (23, 230):
        cases = noise((920 // channels, channels, 1024))
        work = f"`transition_entropy`, and `mtecm` on {channels} channels"
        yield time_pair(work, partial(within, cases), partial(fs.mtecm, cases))
    batch = x[: 1000 * 1024].reshape(1000, 1024)
    chao_shen = partial(within, batch, estimator="chao_shen")
    yield time_pair("the plug-in estimator, and `chao_shen`", partial(within, batch), chao_shen)
    for prime in (500_009, 4_000_037):
        usual = x[: prime // 1000 * 1000].reshape(-1, 1000)
        work = f"`spectral_entropy` of {prime:,} samples in series of 1,000, and as one"
        yield time_pair(
            work,
            *(partial(fs.spectral_entropy, first_seconds) for first_seconds in (usual, x[:prime])),
        )


def run_python(code: str) -> float:
    return float(subprocess.check_output([sys.executable, "-c", code]))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    datasets.add_data_argument(parser, is_required=False)
    rows = iter_baseline_rows(parser.parse_args().data)
    print(describe_machine())
    print_table(("Work", "ms", "Baseline, ms", "Ratio"), rows)
    print_table(("Work", "Two threads, ms", "One, ms", "Ratio"), iter_thread_rows())
    print_table(("Work", "First, ms", "Second, ms", "Ratio"), iter_cost_rows())
    if sys.platform == "linux":
        peak = run_python(
            "import numpy as np, fracspan as fs\n"
            "def kb(name): return int(open('/proc/self/status').read().split(name)[1].split()[0])\n"
            "before = kb('VmRSS:'); x = np.random.default_rng(0).standard_normal(10**7)\n"
            "fs.transition_entropy(x); print((kb('VmHWM:') - before) * 1024 / x.nbytes)"
        )
        print(
            f"With 10 million samples, peak memory is {peak:.1f} times the input, which it holds."
        )
    timed = (
        "import numpy, time; t = time.time(); from fracspan import mtecm; print(time.time() - t)"
    )
    extra = min(run_python(timed) for _ in range(5))
    print(f"After NumPy, importing a measure takes {format_milliseconds(extra)} ms.")


if __name__ == "__main__":
    main()
