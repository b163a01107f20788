"""Scores of `classify` on new subjects and new runs, and the peak memory of `train`.

python bench/studies.py [eegmat] [eegmmidb] [random-labels] [memory] [--seeds N] [--hours N]
"""

import argparse
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import edfio
import numpy as np

import fracspan as fs
from datasets import add_data_argument
from scores import print_table
from timing import describe_machine

PARTS = ("eegmat", "eegmmidb", "random-labels", "memory")
MOTOR_IMAGERY = {"epochs": ["T1", "T2"], "offset": "0.5s", "window": "3s", "bandpass": (8, 30)}
CHANNEL_COUNT, RATE = 23, 256


def iter_studies(data: Path, parts: list[str]) -> Iterator[tuple[str, Any, dict[str, Any]]]:
    if "eegmat" in parts:
        options = {"label": "task", "window": "4s"}
        yield "eegmat", data / "eegmat", options
        yield 'eegmat, features="eeg"', data / "eegmat", options | {"features": "eeg"}
    if "eegmmidb" in parts:
        yield "eegmmidb", data / "eegmmidb", MOTOR_IMAGERY | {"folds": 6}
    if "random-labels" in parts:
        paths = sorted((data / "eegmat").glob("sub-*/eeg/*.edf"))
        labels = np.random.default_rng(0).permutation(len(paths) // 2).repeat(2) % 2
        options = {"label": labels, "window": "4s"}
        yield "eegmat, random labels", paths, options
        yield 'the same, group="none"', paths, options | {"group": "none"}


def score_study(data: Any, options: dict[str, Any], seed: int) -> list[str]:
    start_time = time.process_time()
    scores = fs.classify(data, seed=seed, **options).cross_validated
    assert scores is not None
    low, high = scores.accuracy_interval
    return [
        f"{scores.accuracy:.3f}",
        f"{low:.2f} to {high:.2f}",
        f"{scores.confidence - scores.accuracy:+.3f}",
        f"{scores.auc:.3f}",
        f"{time.process_time() - start_time:.0f}",
    ]


def write_archive(directory: Path, hour_count: int) -> None:
    """Write one EDF file of noise per hour, each with a rhythm in one annotated minute."""
    rng = np.random.default_rng(0)
    rhythm = 1000 * np.sin(2 * np.pi * 5 * np.arange(60 * RATE) / RATE)
    for hour in range(hour_count):
        samples = rng.integers(-1000, 1000, (CHANNEL_COUNT, 3600 * RATE), np.int16)
        samples[:, 600 * RATE : 660 * RATE] += rhythm.astype(np.int16)
        signals = [
            edfio.EdfSignal.from_digital(
                row, RATE, label=f"E{index}", physical_dimension="uV", physical_range=(-3200, 3200)
            )
            for index, row in enumerate(samples)
        ]
        annotations = [edfio.EdfAnnotation(600, 60, "seizure")]
        edfio.Edf(signals, annotations=annotations).write(directory / f"{hour:02}.edf")


def measure_training(directory: Path, options: dict[str, Any]) -> list[str]:
    """Return the peak resident memory and the CPU time of `train` in a new process."""
    program = (
        f"import fracspan; fracspan.train({str(directory)!r}, **{options!r})\n"
        "print(open('/proc/self/status').read().split('VmHWM:')[1].split()[0])"
    )
    start_time = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    kibibytes = int(subprocess.check_output([sys.executable, "-c", program]))
    seconds = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - start_time
    return [f"{kibibytes * 1024 / 1e9:.2f}", f"{seconds:.0f}"]


def print_memory(hour_count: int) -> None:
    runs = {
        "classes": {"label": "annotations", "window": "4s"},
        "novelty, filtered": {
            "task": "novelty",
            "label": "annotations",
            "window": "4s",
            "bandpass": (1, 40),
        },
    }
    with tempfile.TemporaryDirectory() as directory:
        write_archive(Path(directory), hour_count)
        print_table(
            (f"{hour_count} hours of {CHANNEL_COUNT} channels", "Peak memory, GB", "CPU seconds"),
            ([name, *measure_training(Path(directory), options)] for name, options in runs.items()),
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", choices=PARTS, help="default: all; memory needs Linux")
    parser.add_argument("--seeds", type=int, default=1, help="the number of seeds (1)")
    parser.add_argument("--hours", type=int, default=24, help="the archive's length (24)")
    add_data_argument(parser)
    arguments = parser.parse_args()
    parts = arguments.parts or list(PARTS)
    print(describe_machine())
    if studies := list(iter_studies(arguments.data, parts)):
        print_table(
            ("Study", "Seed", "Accuracy", "95% interval", "Confidence - accuracy", "AUC", "CPU s"),
            (
                [name, seed, *score_study(data, options, seed)]
                for name, data, options in studies
                for seed in range(arguments.seeds)
            ),
        )
    if "memory" in parts:
        print_memory(arguments.hours)


if __name__ == "__main__":
    main()
