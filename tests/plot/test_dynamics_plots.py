"""The divergence curve, the correlation sum and the recurrence plot."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import fracspan as fs
from fracspan import plot, simulate
from support.reference import dynamics as reference
from support.signals import make_signal

HENON = simulate.henon_map(1500, seed=0)[0]
NOISE = make_signal("noise", 500)


@pytest.mark.parametrize("options", [{}, {"fit_range": (2, 6), "rate": 50}])
def test_divergence_line_slope_equals_exponent(options):
    curve, line = plot.divergence_curve(HENON, **options).lines
    run, rise = np.diff(line.get_xydata(), axis=0)[0]
    exponent = fs.lyapunov_exponent(HENON, **options)
    assert_allclose(rise / run, exponent)
    assert curve.get_label() == f"exponent {exponent:.3g}"


def test_correlation_line_slope_equals_dimension():
    curve, line = plot.correlation_sum(HENON, m=3).lines
    run, rise = np.diff(np.log(line.get_xydata()), axis=0)[0]
    assert_allclose(rise / run, fs.correlation_dimension(HENON, 3))
    radii, sums = curve.get_data()
    assert_allclose(np.nan_to_num(sums), fs.correlation_sum(HENON, radii, 3))


@pytest.mark.parametrize("draw", [plot.divergence_curve, plot.correlation_sum])
def test_curve_without_fit_shows_cause_in_legend(draw):
    ax = draw(NOISE, label="$noise", ax=draw(HENON))
    assert len(ax.lines[3].get_xdata()) == 0
    assert "undefined: its" in ax.get_legend().texts[1].get_text()
    ax.figure.canvas.draw()


@pytest.mark.parametrize(
    "draw", [plot.divergence_curve, plot.correlation_sum, plot.recurrence_plot]
)
def test_constant_series_and_unknown_option_are_rejected(draw):
    with pytest.raises(fs.UsageError, match="constant"):
        draw(np.ones(200))
    with pytest.raises(TypeError, match="dimension"):
        draw(HENON, dimension=3)


@pytest.mark.parametrize(("max_size", "block_size"), [(1000, 1), (100, 5), (4, 124)])
def test_recurrence_pixels_are_block_means_of_matrix(max_size, block_size):
    ax = plot.recurrence_plot(HENON[:500], delay=3, theiler_window=4, max_size=max_size)
    matrix = reference.recurrence_matrix(
        reference.embed(reference.standardize(HENON[:500]), 3, 3), 4
    )
    starts = np.arange(0, len(matrix), block_size)
    sums = np.add.reduceat(np.add.reduceat(matrix * 1.0, starts), starts, axis=1)
    sizes = np.diff([*starts, len(matrix)])
    assert_array_equal(ax.images[0].get_array(), sums / np.outer(sizes, sizes))
    assert ax.get_xlim() == (-0.5, len(matrix) - 0.5)
