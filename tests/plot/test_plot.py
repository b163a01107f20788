import subprocess
import sys
from functools import partial
from types import SimpleNamespace

import matplotlib
import numpy as np
import pandas as pd
import pytest
from matplotlib import pyplot
from numpy.testing import assert_allclose, assert_array_equal

import fracspan as fs
from fracspan import plot

matplotlib.use("agg")

NOISE = np.random.default_rng(0).standard_normal((3, 600))
WITH_GAP = np.where(np.arange(600) == 7, np.nan, NOISE)
SPECIAL_NAMES = ["$x^$", r"_a\$b$_{", "c" * 500]
PLOTS = {
    plot.state_space: NOISE[0],
    plot.transition_network: NOISE[0, :40],
    plot.entropy_by_span: NOISE,
    plot.order_span_contour: NOISE,
    plot.divergence_matrix: NOISE,
    plot.transfer_matrix: NOISE,
    plot.complexity_plane: NOISE,
    partial(plot.among_surrogates, measure="skewness", count=3): NOISE[0],
    plot.importances: {"a": 1.0},
}


def draw_over_time(names, **changes):
    rows = np.random.default_rng(1).standard_normal((5, len(names)))
    arguments = {"signal": NOISE, "starts": 100 * np.arange(5), "rows": rows, "size": 101}
    return plot.features_over_time(**{**arguments, "names": names, **changes})


@pytest.mark.parametrize("draw", PLOTS)
def test_plot_draws_on_passed_axes_and_labels_them(draw):
    figure, ax = pyplot.subplots()
    assert draw(PLOTS[draw], ax=ax) is ax
    assert pyplot.get_fignums() == [figure.number]
    assert ax.has_data()
    assert ax.get_xlabel()
    assert ax.get_ylabel() or not ax.get_frame_on()
    figure.canvas.draw()
    with pytest.raises(TypeError, match="ax must be one matplotlib Axes"):
        draw(PLOTS[draw], ax=figure)


def test_state_space_shows_selected_coordinates():
    ax = plot.state_space(NOISE[0], 0.5, coordinates=(2, 1))
    assert_array_equal(ax.lines[-1].get_xydata().T, fs.state_space(NOISE[0], 0.5)[[2, 1]])
    assert ax.get_xlabel() == "Difference of order 1"


def test_network_has_one_edge_per_transition_up_to_limit():
    network = fs.transition_network(NOISE[0], m=1)
    assert len(plot.transition_network(network).patches) == len(network.count) == 16
    ax = plot.transition_network(NOISE[0], m=1, edges=5)
    assert len(ax.patches) == 5
    assert "5 of 16 transitions" in ax.get_xlabel()


def test_entropy_by_span_averages_a_label_and_sorts_the_spans():
    ax = plot.entropy_by_span(NOISE, spans=[5, 1], labels=["b", "a", "b"])
    entropy = fs.transition_entropy(NOISE, spans=[1, 5])
    assert_array_equal(ax.lines[0].get_xdata(), [1, 5])
    assert_allclose([line.get_ydata() for line in ax.lines], [entropy[::2].mean(0), entropy[1]])
    assert [text.get_text() for text in ax.get_legend().texts] == ["b", "a"]


def test_entropy_by_span_excludes_series_with_gap():
    with pytest.warns(fs.UndefinedWarning):
        ax = plot.entropy_by_span([NOISE[0], WITH_GAP[1]], labels=["a", "a"])
    assert_allclose(ax.lines[0].get_ydata(), fs.transition_entropy(NOISE[0]))


def test_contour_range_equals_range_of_totals():
    ax = plot.order_span_contour(NOISE, [0.9, 0.1, 0.5], spans=4)
    total = fs.mtecm(NOISE, [0.1, 0.5, 0.9], spans=4).total
    bands = ax.figure.axes[1]._colorbar.mappable
    assert_allclose([bands.zmin, bands.zmax], [total.min(), total.max()])
    assert (ax.get_xlim(), ax.get_ylim()) == ((0.1, 0.9), (1, 4))


def test_divergence_matrix_orientation_and_names():
    ax = plot.divergence_matrix(pd.DataFrame(NOISE.T, columns=list("xyz")), span=3)
    assert_allclose(ax.images[0].get_array(), fs.transition_divergence(NOISE)[2])
    assert [label.get_text() for label in ax.get_yticklabels()] == list("xyz")


def test_transfer_matrix_rows_are_sources():
    frame = pd.DataFrame({"cause": NOISE[0], "effect": np.roll(NOISE[0], 2), "gapped": WITH_GAP[2]})
    with pytest.warns(fs.UndefinedWarning):
        ax = plot.transfer_matrix(frame, span=2)
    matrix = ax.images[0].get_array()
    assert_array_equal(np.argwhere(~matrix.mask), [[0, 1], [1, 0]])
    assert matrix[0, 1] > 1 > 0.05 > matrix[1, 0]
    assert ax.get_yticklabels()[0].get_text() == "cause →"
    assert ax.get_xticklabels()[1].get_text() == "→ effect"


@pytest.mark.parametrize("order", [3, 6, 12])
def test_complexity_plane_points_are_within_bounds(order):
    x = [NOISE[0], NOISE[1].cumsum(), fs.simulate.logistic_map(600, seed=0)]
    ax = plot.complexity_plane(x, order, labels=["noise", "noise", "chaos"])
    points = np.vstack([line.get_xydata() for line in ax.lines])
    assert_allclose(points[:, 0], fs.permutation_entropy(x, order, normalize=True))
    assert_allclose(points[:, 1], fs.statistical_complexity(x, order))
    outline = ax.patches[0].get_xy()
    turn = outline[:, 0].argmax()
    assert (points[:, 1] < np.interp(points[:, 0], *outline[: turn + 1].T) + 1e-3).all()
    assert (points[:, 1] > np.interp(points[:, 0], *outline[:turn:-1].T) - 1e-3).all()


def test_ramp_with_one_descent_is_on_upper_bound():
    ax = plot.complexity_plane([1, 2, 3, 4, 5, 6, 5.5])
    upper = ax.patches[0].get_xy()[:200]
    ((entropy, complexity),) = ax.lines[0].get_xydata()
    assert complexity == pytest.approx(np.interp(entropy, *upper.T), abs=1e-3)


def test_surrogate_plot_matches_surrogate_test():
    options = {"seed": 1, "spans": 2}
    ax = plot.among_surrogates(NOISE, "transfer_entropy", 39, index=(1, 0, 2), **options)
    value, p, z = np.array(fs.surrogate_test(NOISE, "transfer_entropy", 39, **options))[:, 1, 0, 2]
    assert sum(bar.get_height() for bar in ax.patches) == 39
    assert ax.lines[0].get_xdata()[0] == value
    assert ax.lines[0].get_label() == f"Measured: p = {p:.2g}, z = {z:.1f}"


def test_importances_accepts_estimator_mapping_or_series():
    named = {"a": 0.1, "b": 0.6, "c": 0.3}
    for source in (named, pd.Series(named), SimpleNamespace(importances=lambda: named)):
        ax = plot.importances(source, top=2)
        assert [bar.get_width() for bar in ax.patches] == [0.6, 0.3]
        assert [label.get_text() for label in ax.get_yticklabels()] == ["b", "c"]
        assert ax.yaxis_inverted()


def test_feature_family_shares_panel_at_window_centers():
    axes = draw_over_time(["within_1", "within_2", "skewness"], rate=10)
    assert [len(ax.lines) for ax in axes] == [3, 2, 1]
    assert_allclose(axes[2].lines[0].get_xdata(), [5, 15, 25, 35, 45])
    assert axes[-1].get_xlabel() == "Time (s)"


def test_many_features_give_scale_invariant_heat_map():
    rows = np.outer([1, 2, 3, 4, 5], np.logspace(-200, 200, 300))
    rows[:, 0], rows[:, 1], rows[0, 2] = 7, np.nan, np.inf
    axes = draw_over_time([f"f{i}" for i in range(300)], rows=rows)
    scores = axes[1].collections[0].get_array().reshape(300, 5)
    assert_allclose(scores[3:], np.tile(np.arange(-2, 3) / np.sqrt(2), (297, 1)), atol=1e-12)
    assert_array_equal(scores[0], 0)
    assert scores.mask.sum() == 6


def test_axes_count_selects_panels_or_heat_map():
    for count, meshes in ((2, 1), (3, 0)):
        axes = pyplot.subplots(count)[1]
        assert draw_over_time(["a", "b"], axes=axes) == list(axes)
        assert len(axes[1].collections) == meshes


def test_decimation_preserves_spikes_and_gaps():
    signal = np.zeros(2_000_000, np.float32)
    signal[[12_345, 1_999_999]], signal[500_000:600_000] = (9, -4), np.nan
    times, values = draw_over_time(["a"], signal=signal)[0].lines[0].get_data()
    assert len(values) <= 4000
    assert (np.nanmax(values), np.nanmin(values)) == (9, -4)
    assert_array_equal(np.isnan(values), (times >= 500_000) & (times < 600_000))


def test_constant_and_missing_channels_and_single_window_are_drawn():
    signal = [np.ones(600), np.full(600, np.nan), WITH_GAP[0] * 1e307]
    axes = draw_over_time(["a"], signal=signal, starts=[0], rows=[1.5])
    assert_array_equal(axes[0].lines[0].get_ydata(), 0)
    assert np.nanmax(np.abs(axes[0].lines[2].get_ydata() - 2)) < 0.5
    assert axes[1].lines[0].get_marker() == "."


def test_user_text_is_not_parsed_as_mathtext():
    for ax in (
        plot.entropy_by_span(NOISE, labels=SPECIAL_NAMES),
        plot.divergence_matrix(NOISE, channel_names=SPECIAL_NAMES),
        plot.complexity_plane(NOISE, labels=SPECIAL_NAMES),
        plot.importances(dict.fromkeys(SPECIAL_NAMES, 1)),
        draw_over_time(SPECIAL_NAMES, channel_names=SPECIAL_NAMES)[0],
    ):
        ax.figure.canvas.draw()
        texts = [text.get_text() for text in ax.figure.findobj(matplotlib.text.Text)]
        assert {r"\$x^\$", r"_a\\$b\$_{"} <= set(texts)


@pytest.mark.filterwarnings("ignore::fracspan.UndefinedWarning")
@pytest.mark.parametrize(
    ("draw", "message"),
    [
        (lambda: plot.state_space(NOISE), "one series"),
        (lambda: plot.state_space(WITH_GAP[0]), "gap"),
        (lambda: plot.state_space(NOISE[0], m=1), "m must be at least 2"),
        (lambda: plot.state_space(NOISE[0], coordinates=(0, 4)), "from 0 to 3"),
        (lambda: plot.transition_network(fs.transition_network(NOISE[0]), m=2), "takes no m"),
        (lambda: plot.entropy_by_span(NOISE, labels=["a"]), "each of the 3 series"),
        (lambda: plot.entropy_by_span(NOISE[None]), "3-D"),
        (lambda: plot.order_span_contour(NOISE, 0.1), "two orders"),
        (lambda: plot.order_span_contour(WITH_GAP), "gap"),
        (lambda: plot.divergence_matrix(WITH_GAP), "gap"),
        (lambda: plot.divergence_matrix(NOISE[None]), "one case"),
        (lambda: plot.transfer_matrix(NOISE[0]), "two channels"),
        (lambda: plot.transfer_matrix(WITH_GAP), "without a gap"),
        (lambda: plot.complexity_plane(NOISE[None]), "one series or a list"),
        (lambda: plot.among_surrogates(NOISE, "skewness"), r"one of the measure's \(3,\)"),
        (lambda: plot.among_surrogates(WITH_GAP[0], "skewness"), "nan"),
        (lambda: plot.importances([0.5]), "mapping"),
        (lambda: plot.importances({"a": np.nan}), "finite"),
        (lambda: draw_over_time(["a"], starts=[0]), "shapes"),
        (lambda: draw_over_time(["a"], starts=[4, 3, 2, 1, 0]), "ascending"),
        (lambda: draw_over_time(["a"], signal=NOISE.T), "600 channels and 3 samples"),
        (lambda: draw_over_time(["a"], rate=0), "rate=` must"),
        (lambda: draw_over_time(["a"], rows=np.ones((5, 2))), "each of the 2 features"),
        (lambda: draw_over_time(["a"], axes=[]), "2 Axes"),
    ],
)
def test_invalid_input_raises_before_figure_is_created(draw, message):
    with pytest.raises((TypeError, ValueError), match=message):
        draw()
    assert not pyplot.get_fignums()


def test_missing_matplotlib_error_names_extra():
    program = "import sys; sys.modules['matplotlib'] = None; import fracspan.plot"
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert "fracspan[plot]" in done.stderr
