"""Measure the models' time, memory and files, on noise and one thread. It needs Linux."""

from timing import describe_machine  # isort: skip

import argparse
import os
import re
import subprocess
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from resource import RUSAGE_SELF, getrusage
from tempfile import TemporaryDirectory
from time import process_time
from typing import Any

import numpy as np

import fracspan as fs
from fracspan.sklearn import FracspanClassifier, FracspanNovelty
from scores import print_table

LENGTH = 1024
KINDS = {"10 classes": FracspanClassifier, "novelty": FracspanNovelty}
JOBS = [
    ("10 classes", 1000, 1),
    ("10 classes", 3000, 1),
    ("10 classes", 10_000, 1),
    ("10 classes", 100_000, 1),
    ("10 classes", 200, 23),
    ("10 classes", 200, 256),
    ("novelty", 100_000, 1),
    ("novelty", 200, 23),
]


def noise(cases: int, channels: int) -> tuple[Any, Any]:
    X = np.random.default_rng(0).standard_normal((cases, channels, LENGTH), dtype=np.float32)
    return X, np.arange(cases) % 10


def measure_cost(kind: str, cases: int, channels: int) -> tuple[str, ...]:
    X, y = noise(cases, channels)
    before = int(re.findall(r"VmRSS:\s*(\d+)", Path("/proc/self/status").read_text())[0])
    start = process_time()
    model = KINDS[kind]().fit(X, y)
    seconds = process_time() - start
    memory = (getrusage(RUSAGE_SELF).ru_maxrss - before) * 1024
    with TemporaryDirectory() as directory:
        model.save(path := Path(directory, "model.fracspan"))
        size = path.stat().st_size
    return f"{seconds:.1f}", f"{memory / 1e9:.2f}", f"{size / 1e6:.1f}"


def print_fitting_costs(max_value: int) -> None:
    rows = []
    for kind, cases, channels in (job for job in JOBS if job[1] <= max_value):
        with ProcessPoolExecutor(1) as pool:  # A separate process has its own peak memory.
            costs = pool.submit(measure_cost, kind, cases, channels).result()
        rows.append((kind, f"{cases:,}", channels, *costs))
    print_table(("Task", "Cases", "Channels", "Fit, s", "Memory, GB", "File, MB"), rows)


def print_window_costs(eigen: str) -> None:
    rows = []
    with TemporaryDirectory() as directory:
        program, path = Path(directory, "model_window"), Path(directory, "model.fracspan")
        source = Path(__file__).with_name("model_window.cpp")
        flags = ["-std=c++17", "-O3", "-DNDEBUG", "-march=native", "-pthread", "-isystem", eigen]
        compiler = os.environ.get("CXX", "c++").split()
        subprocess.run(
            [*compiler, *flags, "-I", fs.get_include(), source, "-o", program], check=True
        )
        for name, kind in KINDS.items():
            kind().fit(*noise(100, 1)).save(path)
            rows.append((name, f"{float(subprocess.check_output([program, path])):.2f}"))
    print_table(("One window in C++", "ms"), rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=("fitting", "window"))
    parser.add_argument("--most", type=int, default=100_000, help="skip jobs of more cases")
    parser.add_argument("--eigen", default="/usr/include/eigen3", help="the directory of Eigen")
    arguments = parser.parse_args()
    print(describe_machine())
    if arguments.only != "window":
        print_fitting_costs(arguments.most)
    if arguments.only != "fitting":
        print_window_costs(arguments.eigen)


if __name__ == "__main__":
    main()
