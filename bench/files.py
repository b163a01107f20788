"""Time the command line on files, and measure its peak memory. Needs Linux or macOS.

    python bench/files.py [--quick] [--only reading,edf,memory,small,help,dask]
                          [--directory SCRATCH]

Inputs are made in a temporary directory, one at a time; the full run needs 5 GB there.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
from distributed import LocalCluster

import fracspan as fs
from formats import CHANNELS, FORMATS, write_edf
from fracspan._cli import main as run_in_process
from fracspan.io import read
from scores import print_table

WINDOW = 1024
COMMAND = [sys.executable, "-m", "fracspan"]

# A child inherits its parent's peak memory, so a small process starts the command.
PEAK = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True)
peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss
print(peak if sys.platform == "darwin" else peak * 1024)
"""

Row = tuple[str, ...]


def measure_best_seconds(work: Callable[[], object], repeats: int = 3) -> float:
    seconds = []
    for _ in range(repeats):
        start = time.perf_counter()
        work()
        seconds.append(time.perf_counter() - start)
    return min(seconds)


def run_features_command(source: Path, *flags: object) -> list[str]:
    return ["features", str(source), "-o", str(source.with_name("table.csv")), *map(str, flags)]


def time_features_command(arguments: list[str], repeats: int = 3) -> float:
    command = [*COMMAND, *arguments]
    return measure_best_seconds(
        lambda: subprocess.run(command, check=True, stdout=subprocess.DEVNULL), repeats
    )


def measure_edf_overhead(directory: Path, quick: bool) -> Iterator[Row]:
    minutes = 6 if quick else 60
    write_edf(path := directory / "a.edf", minutes)
    windows = fs.windows(read(path).read(), WINDOW)
    call = measure_best_seconds(lambda: fs.mtecm_features(windows))
    command = time_features_command(run_features_command(path, "--window", WINDOW))
    yield (
        f"{minutes} minutes of {CHANNELS}-channel EDF, beyond the call in memory",
        f"{command - call:.2f} s ({command:.2f} s with start-up, against {call:.2f} s)",
    )


def count_samples(path: Path) -> int:
    return sum(chunk.size for chunk in read(path).chunks())


def measure_reading(directory: Path, quick: bool) -> Iterator[Row]:
    for suffix, kind in FORMATS.items():
        kind.write(path := directory / f"a{suffix}", 60 if kind.is_chunked and not quick else 2)
        calls = partial(count_samples, path), partial(kind.read, path)
        ours, peer_results = np.min(
            [[measure_best_seconds(call, 1) for call in calls] for _ in range(4)], axis=0
        )
        speed = count_samples(path) / ours / 1e6
        yield suffix, f"{speed:,.3g}", kind.library, f"{ours / peer_results:.2f}"


def measure_peak_memory(directory: Path, quick: bool) -> Iterator[Row]:
    for suffix, kind in FORMATS.items():
        if not kind.is_chunked:
            continue
        with tempfile.TemporaryDirectory(dir=directory) as fracspan_seconds:
            kind.write(path := Path(fracspan_seconds, f"a{suffix}"), 60 if quick else 24 * 60)
            size = sum(part.stat().st_size for part in Path(fracspan_seconds).iterdir())
            start = time.perf_counter()
            command = [
                sys.executable,
                "-c",
                PEAK,
                *COMMAND,
                *run_features_command(path, "--window", WINDOW),
            ]
            peak = int(subprocess.check_output(command))
            seconds = time.perf_counter() - start
        yield suffix, f"{size / 1e9:.2f}", f"{peak / 1e6:.0f}", f"{seconds:.0f}"


def measure_small_files(directory: Path, quick: bool) -> Iterator[Row]:
    signals = np.random.default_rng(0).normal(size=(500 if quick else 10_000, 1, 1000))
    call = measure_best_seconds(lambda: fs.mtecm_features(signals))
    for suffix, save in ((".npy", np.save), (".csv", np.savetxt)):
        (source := directory / suffix[1:]).mkdir()
        for number, signal in enumerate(signals):
            save(source / f"{number}{suffix}", signal[0])
        seconds = measure_best_seconds(lambda: run_in_process(run_features_command(source)), 2)
        yield (
            f"{len(signals):,} {suffix} files of 1,000 samples: overhead a file",
            f"{(seconds - call) / len(signals) * 1e3:.2f} ms",
        )


def measure_help_time(directory: Path, quick: bool) -> Iterator[Row]:
    yield "`fracspan --help`", f"{time_features_command(['--help'], 7):.2f} s"


def measure_two_workers(directory: Path, quick: bool) -> Iterator[Row]:
    write_edf(path := directory / "a.edf", 20)
    flags = ("--window", WINDOW, "--step", WINDOW // 8, "--workers", 1)
    copies = max(
        2,
        round((5 if quick else 60) / time_features_command(run_features_command(path, *flags), 1)),
    )
    (source := directory / "archive").mkdir()
    for number in range(copies):
        write_edf(source / f"{number}.edf", 20)
    seconds, tables = [], []
    for workers in (1, 2):
        with LocalCluster(
            n_workers=workers,
            threads_per_worker=1,
            host="127.0.0.1",
            dashboard_address="127.0.0.1:0",
            scheduler_kwargs={"dashboard": False},
            local_directory=directory,
        ) as cluster:
            command = run_features_command(source, *flags, "--scheduler", cluster.scheduler_address)
            seconds.append(time_features_command(command, 1))
        tables.append((directory / "table.csv").read_bytes())
    assert tables[0] == tables[1]
    single_seconds, dual_seconds = seconds
    yield (
        "two Dask workers against one",
        f"{single_seconds / dual_seconds:.2f}× ({single_seconds:.0f} s, {dual_seconds:.0f} s)",
    )


PARTS = {
    "reading": measure_reading,
    "edf": measure_edf_overhead,
    "memory": measure_peak_memory,
    "small": measure_small_files,
    "help": measure_help_time,
    "dask": measure_two_workers,
}

HEADERS = {
    "reading": ("Format", "Million samples a second", "Library", "Our time over its"),
    "memory": ("Format", "GB", "Peak MB", "Seconds"),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--quick", action="store_true", help="small sizes, to see that it runs")
    parser.add_argument("--only", default=",".join(PARTS), help="parts to run (%(default)s)")
    parser.add_argument("--directory", help="where to put the temporary directory")
    arguments = parser.parse_args()
    # An installed package has its bytecode cached, so the command is timed that way.
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    pa.set_cpu_count(1)
    pd.set_option("mode.max_threads", 1)
    for part in arguments.only.split(","):
        with tempfile.TemporaryDirectory(dir=arguments.directory) as directory:
            os.environ["PYTHONPYCACHEPREFIX"] = directory
            rows = PARTS[part](Path(directory), arguments.quick)
            print_table(HEADERS.get(part, ("Work", "Measured")), rows)


if __name__ == "__main__":
    main()
