"""Time every feature through each interface and on unusual inputs, on one thread."""

from timing import measure_best_times, describe_machine, format_milliseconds  # isort: skip

import argparse
import os
import subprocess
import sys
import tempfile
import warnings
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import fracspan as fs
from datasets import Array
from fracspan._measures._registry import get_registry
from fracspan.sklearn import FeatureTransformer
from scores import print_table

SET_NAMES = {entry.function.__name__: name for name, entry in get_registry().items()}
FEATURES = ("fracdiff", "state_space", "symbolize", "transition_divergence", "mtecm", *SET_NAMES)
CASE_MEASURES = (
    "transition_divergence", "mtecm", "mtecm_features", "cross_sample_entropy", "transfer_entropy",
    "mutual_information", "multivariate_dispersion_entropy", "multivariate_sample_entropy",
)  # fmt: skip
QUADRATIC_MEASURES = (
    "fuzzy_entropy", "embedding_delay", "embedding_dimension", "lyapunov_exponent",
    "correlation_dimension", "recurrence_quantification", "multivariate_sample_entropy",
)  # fmt: skip
REQUIRED = {
    "fracdiff": {"alpha": 0.4},
    "band_power": {"rate": 256},
    "velocity_rms": {"rate": 2048, "unit": "g"},
}
LARGE_PARAMETERS: list[tuple[str, dict[str, Any]]] = [
    ("fracdiff", {"memory": 300, "inverse": True}),
    ("transition_entropy", {"m": 16}),
    ("transition_entropy", {"m": 2, "classes": 1000}),
    ("transition_entropy", {"spans": 200}),
    ("transition_entropy", {"estimator": "chao_shen"}),
    ("mtecm", {"m": 10}),
    ("mtecm", {"pseudocount": 0}),
    ("sample_entropy", {"m": 20}),
    ("multiscale_entropy", {"scales": 20, "refined": True}),
    ("permutation_entropy", {"order": 12}),
    ("dispersion_entropy", {"m": 8}),
    ("lempel_ziv", {"threshold": "median"}),
    ("lempel_ziv", {"threshold": None}),
    ("shannon_entropy", {"word": 6}),
    ("dfa", {"order": 3}),
    ("higuchi_fd", {"kmax": 100}),
    ("svd_entropy", {"order": 30}),
    ("band_power", {"envelope": True}),
    ("transfer_entropy", {"m": 3}),
]
noise = np.random.default_rng(1).standard_normal


def function(name: str) -> Callable[..., Any]:
    return partial(getattr(fs, name), **REQUIRED.get(name, {}))


def build_cpp(directory: Path) -> Path:
    options = [
        "-DFRACSPAN_BENCH=ON",
        "-DCMAKE_BUILD_TYPE=Release",
        "-DCMAKE_CXX_FLAGS=-march=native",
    ]
    for step in (
        ["-S", Path(__file__).parents[1], "-B", directory, *options],
        ["--build", directory],
    ):
        subprocess.run(["cmake", *step], check=True, stdout=subprocess.DEVNULL)
    return directory / "fracspan_breadth"


def time_interfaces(name: str, x: Array, program: Path) -> list[str]:
    """x has shape (cases, channels, n)."""
    cases, channels, n = x.shape
    raw, saved = program.with_name("x.raw"), program.with_name("x.npy")
    recording = np.concatenate(x, axis=-1)
    x.tofile(raw)
    np.save(saved, recording)
    calls = {"function": partial(function(name), x)}
    try:
        calls["function"]()
    except ValueError:  # The series are too short for it.
        return [""] * (5 + (cases > 1))
    if name in SET_NAMES:
        text = str(fs.FeatureSet(SET_NAMES[name], **REQUIRED.get(name, {})))
        calls["estimator"] = partial(FeatureTransformer(text).fit(x).transform, x)
        calls["stream"] = partial(fs.Stream(n, n, channels, text).push, recording)
        calls["extract"] = partial(fs.extract, recording, text, n)
    times = dict(zip(calls, measure_best_times(*calls.values(), seconds=0.2), strict=True))
    times["cpp"] = float(subprocess.check_output([program, name, raw, *map(str, x.shape)]))
    if name in SET_NAMES and cases > 1:
        command = [sys.executable, "-m", "fracspan", "features", saved, "--window", str(n)]
        command += ["--set", text, "-o", program.with_name("table.csv")]
        run = partial(subprocess.run, command, check=True, capture_output=True)
        times["command"] = measure_best_times(run, seconds=0)[0]
    order = ("cpp", "function", "estimator", "stream", "extract", "command")[: 5 + (cases > 1)]
    return [format_milliseconds(times[key]) if key in times else "" for key in order]


def print_interface_table() -> None:
    header = ("C++", "Function", "Estimator", "Stream", "extract")
    with tempfile.TemporaryDirectory() as directory:
        program = build_cpp(Path(directory))
        rows = []
        for name in FEATURES:
            channels = 4 if name in CASE_MEASURES else 1
            small, large = (noise((cases, channels, n)) for cases, n in ((1, 509), (1000, 1009)))
            rows.append(
                [
                    name,
                    *time_interfaces(name, small, program),
                    *time_interfaces(name, large, program),
                ]
            )
    print("Milliseconds for one case of 509 samples, then for 1,000 cases of 1,009.\n")
    print_table(("Feature", *header, *header, "Command"), rows)


def make_unusual_inputs(leading_shape: tuple[int, ...]) -> Iterator[tuple[str, Any]]:
    """`leading_shape` is the channel axis, if there is one."""
    typical = noise((200, *leading_shape, 1000))
    yield "usual", typical
    yield "prime", noise((200, *leading_shape, 997))
    yield "float32", typical.astype(np.float32)
    yield "strided", np.asfortranarray(typical)
    yield "ragged", [case[..., : 600 + 2 * i] for i, case in enumerate(typical)]
    yield "frame", pd.DataFrame(noise((1000, 23)) if leading_shape else typical.T)
    yield "tiny", noise((5000, *leading_shape, 43))
    yield "huge", noise((*leading_shape, 500_009))
    yield "constant", np.ones_like(typical)
    yield "periodic", np.resize([0.0, 1, 3, 1, 2, 0, 5], typical.shape)
    yield "spike", np.where(np.arange(1000) == 500, 1e9, typical)


def measure_nanoseconds_per_sample(name: str, x: Any, **options: Any) -> float:
    samples = sum(case.size for case in x) if isinstance(x, list) else x.size
    try:
        return (
            measure_best_times(partial(function(name), x, **options), seconds=0.1)[0]
            / samples
            * 1e9
        )
    except ValueError:  # The series are too short for it.
        return np.nan


def print_input_table() -> None:
    costs = {
        name: {
            # Quadratic measures get a tenth of the huge series.
            kind: measure_nanoseconds_per_sample(
                name, x[..., :50_000] if name in QUADRATIC_MEASURES and kind == "huge" else x
            )
            for kind, x in make_unusual_inputs((4,) * (name in CASE_MEASURES))
        }
        for name in FEATURES
    }
    print("Nanoseconds a sample through the function.\n")
    rows = (
        [name, *(f"{cost:,.3g}" if cost < 100 else f"{cost:,.0f}" for cost in by.values())]
        for name, by in costs.items()
    )
    print_table(("Feature", *costs["cmfts"]), rows)
    gaps = [
        (cost / by["usual"], name, kind) for name, by in costs.items() for kind, cost in by.items()
    ]
    gaps = [gap for gap in gaps if np.isfinite(gap[0])]
    worst = [(name, kind, f"{gap:.1f}") for gap, name, kind in sorted(gaps, reverse=True)[:5]]
    print_table(("Worst five", "Input", "Times the usual cost"), worst)

    large = []
    for name, options in LARGE_PARAMETERS:
        x = noise((50, *(4,) * (name in CASE_MEASURES), 1000))
        settings = ", ".join(f"{key}={value}" for key, value in options.items())
        large.append((name, settings, f"{measure_nanoseconds_per_sample(name, x, **options):.3g}"))
    print_table(("Feature", "Parameters", "Nanoseconds a sample"), large)


def print_memory_growth() -> None:
    """Show whether a million calls of varied lengths grow the process (Linux)."""
    x, rng = noise(3000), np.random.default_rng(0)
    calls = (fs.spectral_entropy, fs.transition_entropy, fs.permutation_entropy, fs.lempel_ziv)
    rows = []
    for completed in range(250_000, 1_000_001, 250_000):
        for i, n in enumerate(rng.integers(20, 3000, 250_000)):
            calls[i % len(calls)](x[:n])
        resident = Path("/proc/self/status").read_text().split("VmRSS:")[1].split()[0]
        rows.append((f"{completed:,}", f"{int(resident) / 1000:.0f}"))
    print_table(("Calls", "Resident MB"), rows)


def main() -> None:
    parts = {
        "growth": print_memory_growth,
        "interfaces": print_interface_table,
        "inputs": print_input_table,
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=parts, default=list(parts))
    warnings.simplefilter("ignore")
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # An installed command has its bytecode.
    selected = parser.parse_args().only
    print(describe_machine())
    for name in selected:
        parts[name]()


if __name__ == "__main__":
    main()
