"""Embedding, Lyapunov exponent, correlation dimension, recurrence, multivariate sample entropy."""

import neurokit2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial import KDTree

import fracspan as fs
from fracspan import simulate
from support.reference import dynamics as reference
from support.signals import NONCONSTANT_KINDS, make_signal, nonconstant_signals

pytestmark = pytest.mark.filterwarnings("ignore::fracspan.UndefinedWarning")

HENON = simulate.henon_map(5000, seed=1)[0]
LORENZ = simulate.lorenz_system(5000, interval=0.03, seed=1)[0]
NOISE = make_signal("noise", 5000)
SINE = np.sin(np.arange(5000) / 5)

dimensions, delays, theiler_windows = st.integers(1, 6), st.integers(1, 4), st.integers(0, 20)


def assert_close(actual, expected):
    assert_allclose(actual, expected, rtol=1e-9, atol=1e-9)


@given(nonconstant_signals(100, 400))
def test_embedding_delay_matches_reference(x):
    assert_array_equal(fs.embedding_delay(x), reference.embedding_delay(x))


def test_correlation_time_above_256_matches_reference():
    x = make_signal("walk", 20_000, seed=3)
    expected = reference.correlation_time(x)
    assert 256 < expected < 10_000
    assert fs.embedding_delay(x, "autocorrelation", max_delay=10_000) == expected


@given(nonconstant_signals(100, 250), delays, st.sampled_from([0, 0.01, 0.1, 0.3]), theiler_windows)
def test_embedding_dimension_matches_reference(x, delay, false_fraction, theiler_window):
    options = {"false_fraction": false_fraction, "theiler_window": theiler_window}
    assert_array_equal(
        fs.embedding_dimension(x, delay, **options),
        reference.embedding_dimension(x, delay, **options),
    )


@given(nonconstant_signals(110, 400), st.integers(1, 40), dimensions, delays, theiler_windows)
def test_divergence_curve_matches_reference(x, steps, m, delay, theiler_window):
    assert_close(
        fs.divergence_curve(x, steps, m, delay, theiler_window=theiler_window),
        reference.divergence_curve(x, steps, m, delay, theiler_window),
    )


@pytest.mark.parametrize("kind", NONCONSTANT_KINDS)
def test_divergence_curve_matches_reference_with_two_tree_levels(kind):
    x = make_signal(kind, 1100)
    assert_close(
        fs.divergence_curve(x, 3, 3, 2, theiler_window=40),
        reference.divergence_curve(x, 3, 3, 2, 40),
    )


def test_nearest_distances_match_scipy_with_three_tree_levels():
    x = make_signal("noise", 34_000)
    vectors = reference.embed(reference.standardize(x), 2, 1)[:-1]
    expected = np.log(KDTree(vectors).query(vectors, [2])[0]).mean()
    assert_close(fs.divergence_curve(x, 1, 2, 1, theiler_window=0)[0], expected)


@pytest.mark.parametrize("seed", range(4))
def test_neighbor_is_lowest_index_among_chains_of_near_ties(seed):
    rng = np.random.default_rng(seed)
    x = rng.permutation(np.r_[np.arange(100) * 0.01, 0.5 + rng.random(200) * 6e-9 + 0.003])
    assert_allclose(
        fs.divergence_curve(x, 2, 1, 1, theiler_window=0),
        reference.divergence_curve(x, 2, 1, 1, 0),
        atol=1e-6,
    )


@given(nonconstant_signals(100, 400), st.integers(1, 12), dimensions, delays, theiler_windows)
def test_correlation_sum_matches_reference(x, radius_count, m, delay, theiler_window):
    radii = np.geomspace(0.01, 6, radius_count)
    assert_close(
        fs.correlation_sum(x, radii, m, delay, theiler_window=theiler_window),
        reference.correlation_sum(x, radii, m, delay, theiler_window),
    )


@pytest.mark.parametrize("name", ["lyapunov_exponent", "correlation_dimension"])
@pytest.mark.parametrize("m", [2, 5])
@pytest.mark.parametrize(
    "x",
    [HENON, LORENZ[::3], SINE, NOISE, HENON + 0.02 * NOISE, make_signal("periodic", 700)],
    ids=["henon", "lorenz", "sine", "noise", "noisy-henon", "periodic"],
)
def test_automatic_fit_matches_reference(name, m, x):
    assert_close(getattr(fs, name)(x[:700], m), getattr(reference, name)(x[:700], m))


@pytest.mark.parametrize(
    ("x", "rate", "m", "exponent", "dimension"),
    [(HENON, 1, 2, 0.419, 1.22), (LORENZ, 1 / 0.03, 3, 0.906, 2.05), (SINE, 1, 2, 0, 1)],
    ids=["henon", "lorenz", "sine"],
)
def test_known_systems_give_published_values(x, rate, m, exponent, dimension):
    assert fs.embedding_dimension(x) == m
    assert fs.lyapunov_exponent(x, rate=rate) == pytest.approx(exponent, rel=0.2, abs=1e-3)
    assert fs.correlation_dimension(x) == pytest.approx(dimension, rel=0.07)


@pytest.mark.parametrize(
    ("function", "x", "options", "cause"),
    [
        (fs.lyapunov_exponent, NOISE, {}, "no linear region"),
        (fs.correlation_dimension, NOISE, {"m": 2}, "fills the embedding"),
        (fs.correlation_dimension, make_signal("periodic", 500), {}, "no scaling region"),
        (fs.lyapunov_exponent, make_signal("walk", 500), {}, "too short"),
        (fs.embedding_dimension, NOISE[:500], {}, "neighbors are false"),
        (fs.embedding_delay, SINE, {"max_delay": 2}, "max_delay"),
        (fs.divergence_curve, np.r_[np.zeros(199), 1], {"steps": 2}, "no delay vector"),
        (fs.recurrence_quantification, NOISE[:50], {"r": 0}, "no two vectors recur"),
        (fs.recurrence_quantification, NOISE[:500], {"min_length": 99}, "min_length"),
    ],
)
def test_undefined_result_is_nan_and_names_its_cause(function, x, options, cause):
    with pytest.warns(fs.UndefinedWarning, match=cause):
        assert np.isnan(function(x, **options)).any()


thresholds = st.sampled_from(
    [{"r": r} for r in (0, 0.2, 1, 2)] + [{"recurrence_rate": p} for p in (1e-6, 0.03, 0.5, 1)]
)


@settings(max_examples=100)
@given(nonconstant_signals(42, 200), dimensions, delays, thresholds, theiler_windows, dimensions)
def test_recurrence_matches_reference(x, m, delay, threshold, theiler_window, min_length):
    vectors = reference.embed(reference.standardize(x), m, delay)
    matrix = reference.recurrence_matrix(vectors, theiler_window, **threshold)
    actual = fs.recurrence_quantification(
        x, m, delay=delay, theiler_window=theiler_window, min_length=min_length, **threshold
    )
    assert_close(actual, reference.recurrence_quantification(matrix, theiler_window, min_length))


@pytest.mark.parametrize("kind", ["walk", "ties", "flat_stretch"])
def test_recurrence_on_state_space_matches_reference(kind):
    x = make_signal(kind, 640)  # 2560 values, so only every second prefix set is stored.
    vectors = reference.standardize(fs.state_space(x, 0.3, 4)).T
    matrix = reference.recurrence_matrix(vectors, 70, recurrence_rate=0.1)
    assert_close(
        fs.recurrence_quantification(x, 4, alpha=0.3, recurrence_rate=0.1, theiler_window=70),
        reference.recurrence_quantification(matrix, 70),
    )


@given(
    st.lists(st.sampled_from(NONCONSTANT_KINDS), min_size=1, max_size=4),
    st.integers(30, 150),
    st.integers(1, 3),
    delays,
    st.sampled_from([0, 0.5, 1]),
)
def test_multivariate_sample_entropy_matches_reference(kinds, n, m, delay, tolerance):
    x = np.array([make_signal(kind, n, seed) for seed, kind in enumerate(kinds)])
    assert_close(
        fs.multivariate_sample_entropy(x, m, tolerance=tolerance, delay=delay),
        reference.multivariate_sample_entropy(x, m, tolerance, delay),
    )


def test_fixed_fits_match_neurokit():
    x = LORENZ[:600]
    expected, _ = neurokit2.complexity_lyapunov(x, 4, 3, separation=20, len_trajectory=16)
    assert_close(fs.lyapunov_exponent(x, 3, 4, theiler_window=20, fit_range=(0, 15)), expected)
    expected, info = neurokit2.fractal_correlation(x, 4, 3)
    radii = info["Radius"] / x.std(ddof=1)
    assert_close(fs.correlation_dimension(x, 3, 4, theiler_window=0, radii=radii), expected)


def test_multivariate_sample_entropy_of_one_channel_is_sample_entropy():
    assert_close(fs.multivariate_sample_entropy([LORENZ]), fs.sample_entropy(LORENZ))


def test_delay_embedding_copies_gaps_and_keeps_unequal_lengths():
    series = [np.array([1, np.nan, 3, 4, 5, 6]), np.arange(9.0)]
    for actual, x in zip(fs.delay_embedding(series, 3, 2), series, strict=True):
        assert_array_equal(actual, reference.embed(x, 3, 2).T)


def test_estimated_delay_and_dimension_are_accepted_as_arguments():
    x = LORENZ[:2000]
    m, delay = fs.embedding_dimension(x), fs.embedding_delay(x)
    assert_array_equal(fs.delay_embedding(x, m, delay), fs.delay_embedding(x, int(m), int(delay)))


@pytest.mark.parametrize(
    ("function", "options", "message"),
    [
        (fs.lyapunov_exponent, {"m": np.nan}, "m must be an integer"),
        (fs.lyapunov_exponent, {"delay": 1.5}, "delay must be an integer"),
        (fs.lyapunov_exponent, {"fit_range": (3, 3)}, "end of fit_range"),
        (fs.lyapunov_exponent, {"fit_range": 3}, "fit_range must be a pair"),
        (fs.lyapunov_exponent, {"fit_range": (0, 200)}, "at least 226 samples"),
        (fs.correlation_sum, {"radii": [0.2, 0.1]}, "strictly increasing"),
        (fs.correlation_dimension, {"radii": [0.2]}, "at least 2"),
        (fs.embedding_dimension, {"false_fraction": 2}, "false_fraction"),
        (fs.recurrence_quantification, {"r": 0.2, "recurrence_rate": 0.1}, "only one"),
        (fs.recurrence_quantification, {"tolerance": 1, "recurrence_rate": 0.1}, "only one"),
        (fs.recurrence_quantification, {"recurrence_rate": 5}, "at most 1"),
        (fs.recurrence_quantification, {"alpha": 0.5, "delay": 2}, "delay must be 1"),
        (fs.multivariate_sample_entropy, {"r": 0.2, "tolerance": 1}, "not both"),
    ],
)
def test_invalid_option_is_rejected(function, options, message):
    with pytest.raises(ValueError, match=message):
        function(NOISE[:200], **options)


QUADRATIC_MEASURES = [
    "embedding_delay",
    "embedding_dimension",
    "lyapunov_exponent",
    "correlation_dimension",
    "recurrence_quantification",
    "multivariate_sample_entropy",
    "fuzzy_entropy",
    "multiscale_entropy(measure='fuzzy')",
]


@pytest.mark.parametrize("text", QUADRATIC_MEASURES)
def test_series_above_length_limit_is_rejected(text):
    x = np.arange(500_001.0)[None]
    for job_input in (x, [x[:, :200], x]):
        with pytest.raises(ValueError, match="at most 500000 samples, not 500001"):
            fs.FeatureSet(text)(job_input)
    with pytest.raises(ValueError, match="at most 500000 samples"):
        fs.Stream(500_001, 1, features=text)


@pytest.mark.parametrize(
    "function", [fs.sample_entropy, fs.approximate_entropy, fs.cross_sample_entropy]
)
def test_long_templates_have_length_limit(function):
    with pytest.raises(ValueError, match="at most 10000000 samples"):
        function(np.arange(10_000_001.0), 4)


def test_multivariate_length_limit_counts_all_channels():
    with pytest.raises(ValueError, match="at most 500000 samples, not 600000"):
        fs.multivariate_sample_entropy(np.zeros((6, 100_000)))


@pytest.mark.parametrize("text", QUADRATIC_MEASURES[1:4])
def test_result_is_independent_of_thread_count(text):
    features = fs.FeatureSet(text)
    assert_array_equal(features([LORENZ], workers=1), features([LORENZ], workers=4))
