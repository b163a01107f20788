from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose

import fracspan as fs
from fracspan.plot import _recording as plot


@pytest.fixture
def drawn(monkeypatch):
    """The arguments of the function that draws."""
    seen, draw = {}, plot.features_over_time

    def spy(signal, starts, rows, names, **options):
        seen.update(options, signal=signal, starts=starts, rows=rows)
        return draw(signal, starts, rows, names, **options)

    monkeypatch.setattr(plot, "features_over_time", spy)
    return seen


@pytest.mark.parametrize(("name", "mark"), [("a.SVG", b"<svg"), ("a.pdf", b"%PDF")])
def test_extension_selects_format(run_cli, save_samples, drawn, name, mark):
    x = save_samples("a.npy")
    assert run_cli("plot", "a.npy", "-o", name, "--window", "1s", "--rate", 100).status == 0
    assert mark in Path(name).read_bytes()[:400]
    assert_allclose(drawn["rows"], fs.mtecm_features(fs.windows(x, 100)), rtol=1e-12)


def test_real_recording_needs_no_options(run_executable, data):
    result = run_executable("plot", data / "chbmit" / "chb01_03_Seizure.edf", "-o", "a.png")
    assert (result.status, result.err) == (0, "")
    assert Path("a.png").read_bytes().startswith(b"\x89PNG")


def test_long_recording_is_decimated(run_cli, save_samples, drawn, monkeypatch):
    monkeypatch.setattr(plot, "MAX_DRAWN_VALUE_COUNT", 1000)
    x = save_samples("a.npy", (1, 10_000))
    run_cli("plot", "a.npy", "-o", "a.png", "--window", 1000, "--rate", 100)
    assert drawn["signal"].shape == (1, 1000)
    assert (drawn["signal"].min(), drawn["signal"].max()) == (x.min(), x.max())
    assert_allclose(drawn["starts"] / drawn["rate"], np.arange(0, 100, 10))


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["a.npy", "-o", "a.bmp"], ".png"),
        (["a.npy", "-o", "a.png", "--window", 601], "shorter than the window"),
        (["set.npy", "-o", "a.png"], "--case"),
        ([".", "-o", "a.png"], "takes one"),
    ],
)
def test_plot_rejects_invalid_arguments(run_cli, save_samples, arguments, cause):
    save_samples("a.npy")
    save_samples("set.npy", (3, 2, 100))
    result = run_cli("plot", *arguments)
    assert result.status != 0
    assert cause in result.err
    assert not Path("a.png").exists()
