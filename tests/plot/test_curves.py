"""The plots of DFA's fit and of the envelope's spectrum."""

import numpy as np
import pytest
from matplotlib import pyplot
from numpy.testing import assert_allclose
from scipy import signal

import fracspan as fs
from fracspan.plot._envelope import envelope_spectrum
from fracspan.plot._fluctuations import dfa
from support.signals import make_signal

X = make_signal("walk", 2000)


def test_dfa_line_slope_equals_exponent():
    ax = dfa(X, [50, 5, 200], 2, label="$walk")
    points, line = (np.log(line.get_xydata()) for line in ax.lines)
    assert_allclose(np.exp(points[:, 0]), [5, 50, 200])
    run, rise = line[1] - line[0]
    assert_allclose(rise / run, fs.dfa(X, [5, 50, 200], 2))
    assert dfa(X * 3, [5, 50, 200], 2, ax=ax) is ax
    assert_allclose(ax.lines[2].get_ydata(), 3 * ax.lines[0].get_ydata())
    assert len(ax.get_legend().texts) == 2
    ax.figure.canvas.draw()


def test_envelope_spectrum_matches_scipy():
    envelope = np.abs(signal.hilbert(X - X.mean()))
    frequency, power = signal.welch(envelope, 100, nperseg=301, scaling="spectrum")
    line = envelope_spectrum(X, 100, segment=301).lines[0].get_xydata()
    assert_allclose(line.T, [frequency, np.sqrt(power)], rtol=1e-7)


def test_marks_draw_harmonics_and_set_axis_limit():
    _, ax = pyplot.subplots()
    assert envelope_spectrum(X, 1000, {"_a$": 20, "b": 31}, harmonics=2, ax=ax) is ax
    assert [line[0, 0] for line in ax.collections[1].get_segments()] == [31, 62]
    assert [text.get_text() for text in ax.get_legend().texts] == [r"_a\$, 20 Hz", "b, 31 Hz"]
    assert ax.get_xlim() == (0, 77.5)
    ax.figure.canvas.draw()


@pytest.mark.parametrize(
    ("draw", "message"),
    [
        (lambda: dfa(np.ones(100)), "fewer than two sizes"),
        (lambda: fs.plot.multifractal_spectrum(np.ones(300)), "constant"),
        (lambda: dfa([X, X]), "one series"),
        (lambda: dfa(X[:57]), "at least 58"),
        (lambda: envelope_spectrum(np.append(X, np.nan), 100), "gap"),
        (lambda: envelope_spectrum(X, 100, [-3]), "marks must be a positive, finite frequency"),
        (lambda: envelope_spectrum(X, 100, band=(60, 70)), "contains no frequency"),
    ],
)
def test_invalid_input_creates_no_figure(draw, message):
    with pytest.raises(ValueError, match=message):
        draw()
    assert not pyplot.get_fignums()


def test_multifractal_spectrum_is_legendre_transform():
    q = [-3, 0, 1, 3]
    line = fs.plot.multifractal_spectrum(X, q, label="a").lines[0]
    strengths, dimensions = line.get_data()
    expected = fs.multifractal_dfa(X, q)
    assert_allclose(np.ptp(strengths), expected.width)
    assert_allclose(q * strengths - dimensions, q * expected.hurst - 1)
    assert line.get_label() == f"width {expected.width:.2f}: a"


@pytest.mark.parametrize(
    ("draw", "unit_format"),
    [(dfa, "({} · samples)"), (fs.plot.state_space, "({})"), (envelope_spectrum, "({})")],
)
def test_axis_has_unit_of_recording_or_argument(draw, unit_format):
    recording = fs.io.Recording.from_array(X, 100, units="g")
    assert draw(recording).get_ylabel().endswith(unit_format.format("g"))
    assert draw(recording, unit="$").get_ylabel().endswith(unit_format.format(r"\$"))
    assert "(" not in draw(fs.io.Recording.from_array(X, 100)).get_ylabel()
