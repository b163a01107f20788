"""Builds the C++ monitor for the oldest processors, and compares it with Python."""

import os
import shlex
import shutil
import subprocess
import sysconfig
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose

import fracspan as fs
from fracspan.sklearn import FracspanNovelty

CPP = Path(__file__).parents[2] / "cpp"
COMPILER = shutil.which(os.environ.get("CXX", "c++"))
PREFIXES = (Path(sysconfig.get_path("purelib"), "cmeel.prefix"), Path("/usr"))
EIGEN = next((path for prefix in PREFIXES for path in prefix.glob("include/eigen3")), None)
SCALE, WINDOW = 0.001, 512

pytestmark = pytest.mark.skipif(not (COMPILER and EIGEN), reason="it needs a compiler and Eigen")


def build_monitor(directory):
    """Return the monitor's command. MONITOR_COMMAND names one that was built for another system."""
    if command := os.environ.get("MONITOR_COMMAND"):
        return shlex.split(command)
    source = CPP / "examples" / "condition_monitor.cpp"
    flags = ["-std=c++17", "-pthread", "-I", CPP / "include", "-isystem", EIGEN]
    subprocess.run([COMPILER, *flags, source, "-o", directory / "monitor"], check=True)
    return [directory / "monitor"]


def test_monitor_agrees_with_python(tmp_path):
    t = np.arange(70 * WINDOW)
    signal = np.sin(t / [[12], [7]]) + np.random.default_rng(0).normal(0, 0.6, (2, len(t)))
    signal[0] += (t >= 64 * WINDOW) * 5 * np.exp(-(t % 97) / 9) * np.cos(t % 97)
    signal[1, 69 * WINDOW :] = 0
    counts = (signal / SCALE).astype(np.int16)
    windows = (counts * SCALE).reshape(2, -1, WINDOW).swapaxes(0, 1)
    model = FracspanNovelty().fit(windows[:60])
    model.save(tmp_path / "model")
    counts[:, 60 * WINDOW :].T.tofile(tmp_path / "samples")

    command = [*build_monitor(tmp_path), "model", "samples", str(SCALE)]
    lines = subprocess.check_output(command, cwd=tmp_path, text=True).splitlines()

    starts, scores, states = zip(*(line.split(" ", 2) for line in lines), strict=True)
    with pytest.warns(fs.UndefinedWarning):
        expected = -model.score_samples(windows[60:])
    assert [int(start) for start in starts] == list(range(0, 10 * WINDOW, WINDOW))
    assert_allclose(np.array(scores, dtype=float), expected, rtol=1e-6)
    assert states[:9] == ("ok",) * 4 + ("ALARM",) * 5
    assert states[9].startswith("ALARM: channel 2 is flat")

    event_lines = subprocess.check_output([*command, "--events"], cwd=tmp_path, text=True)
    (event,) = (line.split() for line in event_lines.splitlines())
    assert (int(event[2]), int(event[4])) == (4 * WINDOW, 6 * WINDOW)
    assert subprocess.run([*command, "--diagnose", "1,2"], capture_output=True).returncode == 2

    (tmp_path / "model").write_bytes((tmp_path / "model").read_bytes()[:1000])
    rejected = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert rejected.returncode == 1 and "truncated" in rejected.stderr
