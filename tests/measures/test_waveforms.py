"""Fractal dimensions, Hjorth's parameters, and the amplitude measures."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import stats

import fracspan as fs
from support.reference import series as reference
from support.signals import (
    NONCONSTANT_KINDS,
    make_signal,
    signals,
)

ignore_undefined_warning = pytest.mark.filterwarnings("ignore::fracspan.UndefinedWarning")


@ignore_undefined_warning
@given(
    signals(300, 900, NONCONSTANT_KINDS),
    st.sets(st.integers(0, 280), min_size=2),
    st.integers(0, 16),
)
def test_dfa_with_any_sizes_and_order(x, extras, order):
    sizes = [order + 2 + extra for extra in extras]
    assert_allclose(fs.dfa(x, sizes, order), reference.dfa(x, sizes, order), atol=1e-7)


@pytest.mark.parametrize("order", [1, 4])
@pytest.mark.parametrize("n", [100, 20_001])
def test_dfa_default_sizes(n, order):
    x = make_signal("walk", n)
    sizes = {int(4 * 1.2**i) for i in range(60) if 4 * 1.2**i <= n / 10}
    assert_allclose(fs.dfa(x, order=order), reference.dfa(x, sizes, order), rtol=1e-9)


def test_dfa_excludes_sizes_at_rounding_level():
    stairs = np.repeat(make_signal("noise", 100), 4)
    assert fs.dfa(stairs, [4, 6, 9]) == fs.dfa(stairs, [6, 9])
    with pytest.warns(fs.UndefinedWarning, match="regular"):
        assert np.isnan(fs.dfa(np.arange(500) / 7, order=2))


@ignore_undefined_warning
@given(signals(200, 700, NONCONSTANT_KINDS), st.integers(2, 100))
def test_higuchi_with_any_kmax(x, kmax):
    assert_allclose(fs.higuchi_fd(x, kmax), reference.higuchi_fd(x, kmax), rtol=1e-10)
    shortest = x[: 2 * kmax] + make_signal("noise", 2 * kmax)
    assert_allclose(fs.higuchi_fd(shortest, kmax), reference.higuchi_fd(shortest, kmax), atol=1e-10)


@given(signals(200, 500, NONCONSTANT_KINDS), st.integers(2, 12), st.integers(1, 17), st.booleans())
def test_svd_entropy_with_any_window(x, order, delay, center):
    expected = reference.svd_entropy(x - center * x.mean(), order, delay)
    assert_allclose(fs.svd_entropy(x, order, delay, center=center), expected, atol=1e-6)


def test_svd_entropy_of_a_singular_matrix():
    sine = np.sin(np.arange(3000) * 0.3)
    assert_allclose(fs.svd_entropy(sine, 60), reference.svd_entropy(sine, 60, 1), atol=1e-6)


@ignore_undefined_warning
@given(signals(4, 100) | signals(4090, 8200))
def test_amplitude_and_moment_measures_match_numpy(x):
    n, steps = len(x), np.diff(x)
    assert_allclose(fs.rms(x), np.sqrt(np.mean(x**2)), rtol=1e-13)
    assert_allclose(fs.line_length(x), np.abs(steps).mean(), rtol=1e-13)
    for level in (0, 1):
        assert fs.zero_crossings(x, level) == reference.count_changes(x < level)
    turns = reference.count_changes(steps < 0)
    assert_allclose(fs.petrosian_fd(x), np.log(n) / np.log(n**2 / (n + 0.4 * turns)), rtol=1e-13)
    if steps.any():
        assert fs.zero_crossings(x, "mean") == reference.count_changes(
            x < x.mean() - 1e-9 * x.std()
        )
        assert_allclose(fs.crest_factor(x), np.abs(x).max() / fs.rms(x), rtol=1e-13)
        assert_allclose(fs.kurtosis(x), stats.kurtosis(x), rtol=1e-11, atol=1e-11)
        assert_allclose(fs.skewness(x), stats.skew(x), rtol=1e-11, atol=1e-11)
    if steps.std() > 0:
        s0, s1, s2 = (np.diff(x, k).std() for k in range(3))
        assert_allclose(fs.hjorth(x, 50), [50 * s1 / s0, s2 * s0 / s1**2], rtol=1e-11)


@pytest.mark.parametrize("unit", [1e-310, 1e-200, 1e-160, 1e160, 1e200, 4e307])
def test_amplitudes_at_extreme_scales(unit):
    x = make_signal("noise", 300)
    for f in (fs.rms, fs.line_length):
        assert_allclose(f(x * unit) / unit, f(x), rtol=1e-12)
    for f in (fs.crest_factor, fs.svd_entropy, fs.zero_crossings, fs.higuchi_fd, fs.kurtosis):
        assert_allclose(f(x * unit), f(x), rtol=1e-11)
    assert fs.zero_crossings(x * unit, "mean") == fs.zero_crossings(x, "mean")


def test_line_length_overflow_warns():
    with pytest.warns(fs.UndefinedWarning, match="overflows"):
        assert fs.line_length([1e308, -1e308]) == np.inf


@pytest.mark.parametrize(
    "f", [fs.rms, fs.crest_factor, fs.line_length, fs.zero_crossings, fs.petrosian_fd,
          fs.higuchi_fd, fs.kurtosis, fs.skewness],
)  # fmt: skip
@pytest.mark.parametrize("gap", [np.nan, np.inf, -np.inf])
def test_gap_is_detected_at_every_index(f, gap):
    x = np.tile(make_signal("noise", 171), (171, 1))
    np.fill_diagonal(x, gap)
    with pytest.warns(fs.UndefinedWarning, match="171 of 171.*gap"):
        assert np.isnan(f(x)).all()


@pytest.mark.parametrize("level", [0.1, -0.7, 1e300, 5e-324])
def test_constant_series(level):
    x = np.full(333, level)
    assert (fs.rms(x), fs.crest_factor(x), fs.petrosian_fd(x)) == (abs(level), 1, 1)
    assert fs.line_length(x) == fs.zero_crossings(x, "mean") == 0
    for f in (fs.dfa, fs.higuchi_fd, fs.katz_fd, fs.hjorth, lambda x: fs.crest_factor(0 * x)):
        with pytest.warns(fs.UndefinedWarning, match="constant"):
            assert np.isnan(f(x)).all()


def test_value_equal_to_threshold_is_not_below_it():
    assert fs.zero_crossings([1, -0.0, 1, 0, 1]) == 0
    assert fs.zero_crossings(np.array([1, 2, 1, 2, 3, 3]) * 0.1, "mean") == 3
    assert fs.zero_crossings(2.0**52 + np.array([0, 0, 1, 0, 0]), "mean") == 2


@pytest.mark.parametrize(
    ("f", "options", "message"),
    [
        (fs.dfa, {"sizes": [8]}, "number of sizes must be at least 2, not 1"),
        (fs.dfa, {"sizes": [8, 5, 8]}, "distinct, not 8 twice"),
        (fs.dfa, {"sizes": [4, 9], "order": 3}, "sizes must be from 5 to .*, not 4"),
        (fs.dfa, {"sizes": [4, 101]}, "at least 101 samples"),
        (fs.dfa, {"sizes": [4.5, 9]}, "sizes must be integers, not 4.5"),
        (fs.higuchi_fd, {"kmax": 1}, "kmax must be from 2"),
        (fs.higuchi_fd, {"kmax": 51}, "at least 102 samples"),
        (fs.svd_entropy, {"order": 11, "delay": 9}, "at least 101 samples"),
        (fs.hjorth, {"rate": 0}, "rate must be finite and above 0, not 0"),
        (fs.zero_crossings, {"threshold": "median"}, "'mean' or a number, not 'median'"),
        (fs.zero_crossings, {"threshold": np.nan}, "threshold must be finite"),
    ],
)
def test_invalid_parameter_raises(f, options, message):
    with pytest.raises((TypeError, ValueError), match=message):
        f(make_signal("noise", 100), **options)
