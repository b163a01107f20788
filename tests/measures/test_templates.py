"""Sample, approximate, cross-sample and fuzzy entropy, compared with their references."""

import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import ndimage

import fracspan as fs
from support.reference import measures as reference
from support.signals import (
    NONCONSTANT_KINDS,
    make_signal,
    nonconstant_signals,
)

pytestmark = pytest.mark.filterwarnings("ignore::fracspan.UndefinedWarning")

FUNCTIONS_WITH_R = [
    fs.sample_entropy,
    fs.approximate_entropy,
    fs.fuzzy_entropy,
    fs.cross_sample_entropy,
    fs.multiscale_entropy,
    lambda x, **options: fs.multiscale_entropy(x, measure="fuzzy", **options),
]


def assert_close(actual, expected):
    assert_allclose(actual, expected, rtol=1e-10, atol=1e-11)


@pytest.mark.parametrize("function", FUNCTIONS_WITH_R)
def test_r_is_not_accepted_as_absolute_tolerance(function):
    x = 40 * make_signal("noise", 400)
    with pytest.raises(ValueError, match=r"standard deviations.*at most 2, not 8.*`tolerance=`"):
        function(x, r=8)
    for r in (0.2, 0.3):
        with pytest.raises(ValueError, match=r"`tolerance=`, not both.*standard deviations"):
            function(x, r=r, tolerance=8)
    assert_close(function(x, r=2), function(x, tolerance=2 * x.std(ddof=1)))


@given(
    nonconstant_signals(40, 600),
    st.sampled_from([1, 2, 3, 5]),
    st.sampled_from([0, 0.3, 1]),
    st.integers(2, 7),
)
def test_delay_matches_reference(x, m, tolerance, delay):
    options = {"m": m, "tolerance": tolerance, "delay": delay}
    counts = reference.count_sample_matches(x, **options)
    assert_close(fs.sample_entropy(x, **options), reference.compute_entropy_from_matches(counts))
    assert_close(fs.approximate_entropy(x, **options), reference.approximate_entropy(x, **options))


@pytest.mark.parametrize(
    ("function", "min_length"),
    [
        (fs.sample_entropy, 17),
        (fs.approximate_entropy, 16),
        (fs.fuzzy_entropy, 17),
        (fs.cross_sample_entropy, 17),
    ],
)
def test_minimum_length_with_delay(function, min_length):
    x = make_signal("noise", min_length)
    assert np.isfinite(function(x, 3, tolerance=9, delay=5))
    with pytest.raises(ValueError, match=f"at least {min_length} samples"):
        function(x[1:], 3, delay=5)
    with pytest.raises(ValueError, match="delay must be from 1"):
        function(x, delay=0)


def count_self_matches(templates, tolerance):
    """For templates of non-negative integers, sum their histogram over a box around each."""
    grid = np.zeros(templates.max(axis=0) + 1)
    np.add.at(grid, tuple(templates.T), 1)
    for axis in range(grid.ndim):
        grid = ndimage.convolve1d(grid, np.ones(2 * tolerance + 1), axis, mode="constant")
    return grid[tuple(templates.T)]


@pytest.mark.parametrize(
    ("kind", "m", "delay", "levels", "tolerance"),
    [
        ("noise", 1, 1, 500, 40),
        ("noise", 2, 1, 80, 6),
        ("noise", 3, 2, 24, 2),
        ("walk", 2, 3, 80, 12),
        ("smooth", 3, 9, 24, 4),
        ("flat_stretch", 2, 1, 80, 3),
        ("ties", 2, 1, 6, 1),
        ("binary", 3, 1, 1, 0),
    ],
)
def test_series_long_enough_for_range_counting(kind, m, delay, levels, tolerance):
    x = make_signal(kind, 60_000)
    x = np.round((x - x.min()) / np.ptp(x) * levels).astype(int)
    shorter, longer = (
        count_self_matches(reference.embed(x, k, delay), tolerance) for k in (m, m + 1)
    )
    options = {"m": m, "tolerance": tolerance, "delay": delay}
    expected = np.log(shorter / len(shorter)).mean() - np.log(longer / len(longer)).mean()
    assert_close(fs.approximate_entropy(x, **options), expected)

    last = reference.embed(x, m, delay)[-delay:]  # These have no extension.
    among_last = np.sum(np.abs(last[:, None] - last).max(axis=-1) <= tolerance)
    at_m = shorter.sum() - 2 * shorter[-delay:].sum() + among_last
    pairs = np.array([at_m, longer.sum()]) - len(longer)
    assert fs.sample_entropy(x, **options) == pytest.approx(math.log(pairs[0] / pairs[1]), 1e-14)
    actual = fs.cross_sample_entropy([x, x], **options)[0, 1]
    assert actual == pytest.approx(math.log(at_m / longer.sum()), 1e-14)


@pytest.mark.parametrize(
    ("function", "n"),
    [(fs.sample_entropy, 60_000), (fs.approximate_entropy, 60_000), (fs.fuzzy_entropy, 4000)],
)
def test_result_is_bitwise_identical_for_any_thread_count(function, n):
    x = make_signal("noise", n)
    assert function(x, workers=3) == function(x, workers=1)


@given(
    st.lists(st.sampled_from(NONCONSTANT_KINDS), min_size=2, max_size=3),
    st.integers(30, 500),
    st.integers(1, 3),
    st.integers(1, 3),
    st.sampled_from([None, 0, 1]),
)
def test_cross_sample_entropy(kinds, n, m, delay, tolerance):
    x = np.array([make_signal(kind, n, n + i) + np.eye(1, n)[0] for i, kind in enumerate(kinds)])
    options = {"r": 0.31} if tolerance is None else {"tolerance": tolerance}
    actual = fs.cross_sample_entropy(x, m, delay=delay, **options)
    assert_array_equal(actual, actual.T)
    assert_array_equal(np.diag(actual), fs.sample_entropy(x, m, delay=delay, **options))
    if tolerance is None:
        x, tolerance = (x - x.mean(1, keepdims=True)) / x.std(1, ddof=1, keepdims=True), 0.31
    for i, j in zip(*np.triu_indices(len(x), 1), strict=True):
        counts = reference.count_cross_matches(x[i], x[j], m, tolerance, delay)
        assert_close(actual[i, j], reference.compute_entropy_from_matches(counts))


def test_gap_affects_one_row_and_column_of_cross_sample_entropy():
    x = make_signal("noise", 900).reshape(3, 300)
    expected = fs.cross_sample_entropy(x)
    x[1, 7] = expected[1] = expected[:, 1] = np.nan
    with pytest.warns(fs.UndefinedWarning, match="gap"):
        assert_array_equal(fs.cross_sample_entropy(x), expected)


@given(
    nonconstant_signals(20, 1200),
    st.sampled_from([1, 2, 3, 6]),
    st.sampled_from([0.3, 2]),
    st.sampled_from([1, 1, 2, 0.5, 3.5]),
    st.integers(1, 3),
)
def test_fuzzy_entropy(x, m, r, power, delay):
    integration_order = reference.sum_fuzzy_similarities(x, m, r * x.std(ddof=1), power, delay)
    actual = fs.fuzzy_entropy(x, m, r, power=power, delay=delay)
    # Below 1, the power magnifies the rounding of a distance that should be 0.
    tolerance = 1e-10 if power >= 1 else 1e-5
    assert_allclose(
        actual,
        reference.compute_entropy_from_matches(integration_order),
        rtol=tolerance,
        atol=tolerance,
    )


@pytest.mark.parametrize("spike", [100, 1e4, 1e30])
def test_fuzzy_entropy_with_spike(spike):
    x = make_signal("noise", 1300)
    x[600] = spike
    expected = reference.compute_entropy_from_matches(reference.sum_fuzzy_similarities(x, 2, 0.2))
    assert_close(fs.fuzzy_entropy(x, tolerance=0.2), expected)


def test_fuzzy_entropy_when_similarity_underflows():
    assert fs.fuzzy_entropy([0, 0, 1400], 1, tolerance=1) == pytest.approx(700)
    assert fs.fuzzy_entropy([0, 0, 1480], 1, tolerance=1) == pytest.approx(740)
    with pytest.warns(fs.UndefinedWarning, match="infinite"):
        assert fs.fuzzy_entropy([0, 0, 1500], 1, tolerance=1) == math.inf
    with pytest.warns(fs.UndefinedWarning, match="undefined"):
        assert math.isnan(fs.fuzzy_entropy([0, 0, 1500, 0], tolerance=1))


@pytest.mark.parametrize("name", ["r", "tolerance", "power"])
def test_fuzzy_entropy_rejects_zero(name):
    with pytest.raises(ValueError, match=f"{name} must be .*above 0, not 0"):
        fs.fuzzy_entropy(make_signal("noise", 50), **{name: 0})
