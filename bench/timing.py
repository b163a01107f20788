"""Timing that the benchmarks share. Import it first: it limits every library to one thread."""

import os
import platform
from collections.abc import Callable
from pathlib import Path
from time import perf_counter

for _library in ("OMP", "OPENBLAS", "MKL", "NUMBA", "RAYON"):
    os.environ[f"{_library}_NUM_THREADS"] = "1"
os.environ["POLARS_MAX_THREADS"] = "1"


def measure_best_times(
    *calls: Callable[[], object], seconds: float = 0.3, min_round_count: int = 2
) -> list[float]:
    """Return the minimum seconds of each call. They alternate, so noise affects all equally."""
    first_values = []
    for call in calls:
        start = perf_counter()
        call()
        first_values.append(perf_counter() - start)
    best = list(first_values)
    rounds = max(5 if sum(first_values) < 1 else 0, min_round_count)
    for _ in range(rounds):
        for index, call in enumerate(calls):
            if first_values[index] > 5:
                continue  # One run is long enough to be stable.
            deadline = perf_counter() + seconds / rounds
            repeats = max(1, int(2e-4 / best[index]))
            while True:
                start = perf_counter()
                for _ in range(repeats):
                    call()
                end = perf_counter()
                best[index] = min(best[index], (end - start) / repeats)
                if end > deadline:
                    break
    return best


def format_milliseconds(seconds: float) -> str:
    return f"{float(f'{seconds * 1e3:.3g}'):,g}"


def describe_machine() -> str:
    import numpy as np

    import fracspan as fs

    info = Path("/proc/cpuinfo")
    lines = info.read_text().splitlines() if info.exists() else []
    names = [line.partition(": ")[2] for line in lines if line.startswith("model name")]
    return (
        f"{names[0] if names else platform.processor()}, {os.cpu_count()} cores; fracspan "
        f"{fs.__version__} ({fs.instruction_set()}), NumPy {np.__version__}, "
        f"Python {platform.python_version()}\n"
    )
