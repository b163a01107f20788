"""Fisher information and the ordinal transition, bubble, slope, attention and phase entropies."""

import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

import fracspan as fs
from support.reference import patterns as reference
from support.signals import KINDS, make_signal, nonconstant_signals, signals

pytestmark = pytest.mark.filterwarnings("ignore::fracspan.MergedValuesWarning")
delays = st.integers(1, 3)


def assert_close(actual, expected):
    assert_allclose(actual, expected, rtol=1e-10, atol=1e-11)


@given(signals(20, 1500), st.integers(2, 7), delays)
def test_fisher_information(x, order, delay):
    expected = reference.fisher_information(x, order, delay)
    assert_close(fs.fisher_information(x, order, delay), expected)


def test_fisher_information_of_first_and_last_pattern_at_highest_order():
    x = np.column_stack([np.arange(18), -np.arange(18)]).ravel()
    assert fs.fisher_information(x, 18, delay=2) == 0.5


@given(
    nonconstant_signals(70, 400),
    st.sampled_from([2, 3, 4, 7, 12, 13, 18]),
    delays,
    st.sampled_from(["plugin", "miller_madow", "chao_shen", "schurmann_grassberger"]),
)
def test_ordinal_transition_entropy(x, order, delay, estimator):
    expected = [reference.ordinal_transition_entropy(x, order, delay, s, estimator) for s in (9, 1)]
    actual = fs.ordinal_transition_entropy(x, order, delay, [9, 1], True, estimator=estimator)
    assert_close(actual * math.log(math.factorial(order)), expected)


@given(signals(125, 500), st.sampled_from([2, 3, 10, 41]), delays)
def test_bubble_entropy(x, m, delay):
    assert_close(fs.bubble_entropy(x, m, delay), reference.bubble_entropy(x, m, delay))


@given(
    nonconstant_signals(30, 1500),
    st.sampled_from([2, 3, 9]),
    delays,
    st.sampled_from([[0], [0.1, 1], [0, 0.01, 0.5, 2]]),
)
def test_slope_entropy(x, m, delay, thresholds):
    expected = reference.slope_entropy(x, m, delay, thresholds)
    actual = fs.slope_entropy(x, m, delay, True, thresholds=thresholds)
    assert_close(actual * (m - 1) * math.log(2 * len(thresholds) + 1), expected)


@pytest.mark.filterwarnings("ignore::fracspan.UndefinedWarning")
@given(nonconstant_signals(6, 300))
def test_attention_entropy(x):
    assert_close(fs.attention_entropy(x), reference.attention_entropy(x))


def test_attention_entropy_needs_four_extrema():
    with pytest.warns(fs.UndefinedWarning, match="four local extrema"):
        assert np.isnan(fs.attention_entropy([0, 1, 0, 1, 0, 0]))
    assert fs.attention_entropy([0, 1, 0, 1, 0, 1]) == 0


@given(signals(7, 1500), st.sampled_from([2, 4, 8, 13, 65_536]), delays)
def test_phase_entropy(x, sectors, delay):
    assert_close(fs.phase_entropy(x, sectors, delay), reference.phase_entropy(x, sectors, delay))


@given(
    st.lists(st.sampled_from(list(KINDS)), min_size=1, max_size=3) | st.just(["noise"] * 11),
    st.sampled_from([(1, 5), (2, 6), (3, 3), (2, 256)]),
    delays,
    st.sampled_from(["normal", "quantile"]),
)
def test_multivariate_dispersion_entropy(kinds, shape, delay, partition):
    x = np.array([make_signal(kind, 61, seed) for seed, kind in enumerate(kinds)])
    expected = reference.multivariate_dispersion_entropy(x, *shape, delay, partition)
    actual = fs.multivariate_dispersion_entropy(x, *shape, delay, partition=partition)
    assert np.shape(actual) == ()
    assert_close(actual, expected)


@pytest.mark.parametrize(
    ("function", "options", "message"),
    [
        (fs.bubble_entropy, {"m": 1}, "m must be from 2 to 1024"),
        (fs.bubble_entropy, {"delay": 10}, "at least 101 samples"),
        (fs.slope_entropy, {"thresholds": []}, "at least one"),
        (fs.slope_entropy, {"thresholds": [1, 1]}, "above the previous one, not 1"),
        (fs.slope_entropy, {"thresholds": [-0.5]}, "at least 0"),
        (fs.slope_entropy, {"m": 15}, r"at most 2\^32, not 5\^14"),
        (fs.phase_entropy, {"sectors": 1}, "sectors must be from 2"),
        (fs.ordinal_transition_entropy, {"spans": 97}, "at least 101 samples"),
        (fs.multivariate_dispersion_entropy, {"m": 7}, r"at most 2\^16, not 6\^7"),
    ],
)
def test_invalid_parameter_raises(function, options, message):
    with pytest.raises(ValueError, match=message):
        function(make_signal("noise", 100), **options)
