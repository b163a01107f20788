import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.lib.stride_tricks import sliding_window_view
from numpy.testing import assert_allclose, assert_array_equal
from scipy.signal import fftconvolve, lfilter

import fracspan as fs
from support.reference import mtecm as reference
from support.signals import (
    make_signal,
    signals,
)

memories = st.none() | st.integers(0, 8) | st.integers(40, 300)


@given(signals(1, 700), st.floats(-3, 3) | st.integers(-3, 3), memories)
def test_fracdiff_matches_direct_sum(x, alpha, memory):
    expected = reference.fracdiff(x, alpha, memory).astype(float)
    size = reference.fracdiff(np.full(len(x), np.abs(x).max()), -abs(alpha), memory).max()
    assert_allclose(fs.fracdiff(x, alpha, memory=memory), expected, rtol=0, atol=1e-13 * size)


@pytest.mark.parametrize("n", [*range(49, 1300, 16), 4099, 20_000, 65_537, 600_011])
def test_every_fft_size_matches_scipy(n):
    x = make_signal("noise", n)
    k = np.arange(1, n)
    w = np.concatenate([[1], np.cumprod((k - 1.4) / k)])
    assert_allclose(fs.fracdiff(x, 0.4), fftconvolve(x, w)[:n], atol=1e-12)


@given(signals(1, 900), st.floats(-1, 1), memories)
def test_inverse_restores_input(x, alpha, memory):
    difference = fs.fracdiff(x, alpha, memory=memory)
    restored = fs.fracdiff(difference, alpha, memory=memory, inverse=True)
    assert_allclose(restored, x, rtol=0, atol=1e-9 * np.abs(x).max())


@pytest.mark.parametrize("memory", [None, 5000])
@pytest.mark.parametrize("alpha", [-4.5, 30.5])
def test_early_outputs_are_accurate_when_late_outputs_are_large(alpha, memory):
    x = make_signal("noise", 100_000)
    expected = reference.fracdiff(x[:10], alpha).astype(float)
    assert_allclose(fs.fracdiff(x, alpha, memory=memory)[:10], expected, rtol=1e-9)


def test_integer_orders_are_exact():
    x = make_signal("ties", 1000)
    assert_array_equal(fs.fracdiff(x, 0), x)
    assert_array_equal(fs.fracdiff(x, 2), lfilter([1, -2, 1], 1, x))
    assert_array_equal(fs.fracdiff(x, -1), x.cumsum())


def test_outputs_before_gap_are_unchanged():
    x = make_signal("noise", 300)
    x[200] = np.nan
    with pytest.warns(fs.UndefinedWarning, match="gap"):
        y = fs.fracdiff(x, 0.3)
    assert_allclose(y[:200], fs.fracdiff(x[:200], 0.3))
    assert np.isnan(y[200:]).all()


def compute_trailing_maximum(x, memory):
    filter_length = len(x) if memory is None else memory + 1
    return sliding_window_view(np.pad(np.abs(x), (filter_length - 1, 0)), filter_length).max(axis=1)


# A segment's start index, length and base-10 scale exponent.
scaled_segments = st.tuples(
    st.integers(0, 900), st.integers(1, 400), st.integers(-90, 90) | st.integers(3, 8)
)


@given(
    signals(500, 900),
    st.floats(0, 4) | st.integers(0, 3),
    memories,
    st.lists(scaled_segments, max_size=3),
)
def test_error_is_bounded_by_local_maximum(x, alpha, memory, segments):
    for first, length, power in segments:
        x[first : first + length] *= 10.0**power
    error = fs.fracdiff(x, alpha, memory=memory) - reference.fracdiff(x, alpha, memory)
    assert (np.abs(error) <= 1e-9 * compute_trailing_maximum(x, memory)).all()


@pytest.mark.parametrize("fill", [1e30, -1e308])
@pytest.mark.parametrize("memory", [None, 5, 500])
def test_fill_value_affects_only_dependent_outputs(fill, memory):
    x = make_signal("noise", 20_000) * 1e-20
    expected = fs.fracdiff(x, 0.4, memory=memory)
    x[7000] = fill
    is_unaffected = compute_trailing_maximum(x, memory) < 1 if memory else np.arange(len(x)) < 7000
    assert_allclose(
        fs.fracdiff(x, 0.4, memory=memory)[is_unaffected],
        expected[is_unaffected],
        rtol=0,
        atol=1e-33,
    )


@pytest.mark.parametrize("memory", [None, 500])
def test_fill_value_does_not_affect_earlier_inverse_outputs(memory):
    x = make_signal("noise", 3000)
    y = fs.fracdiff(x, 0.4, memory=memory)
    y[2000] = 1e30
    assert_allclose(fs.fracdiff(y, 0.4, memory=memory, inverse=True)[:2000], x[:2000], atol=1e-11)


def test_exponential_growth_over_float64_range():
    x = np.geomspace(1e-300, 1e300, 2000)
    assert_allclose(fs.fracdiff(x, 0.5), reference.fracdiff(x, 0.5).astype(float), rtol=1e-9)


@given(
    signals(600, 600),
    st.sampled_from([0.4, -0.6, 1.7, 0, 2]),
    memories,
    st.lists(st.integers(0, 599), min_size=1, max_size=5),
    st.sampled_from([np.nan, np.inf]),
)
def test_gap_affects_only_dependent_outputs(x, alpha, memory, indices, gap):
    expected = reference.fracdiff(x, alpha, memory).astype(float)
    filter_length = np.count_nonzero(reference.fracdiff(np.eye(1, 600)[0], alpha, memory))
    size = np.abs(expected).max() + np.abs(x).max()
    for index in indices:
        x[index], expected[index : index + filter_length] = gap, np.nan
    with pytest.warns(fs.UndefinedWarning, match="gap"):
        assert_allclose(fs.fracdiff(x, alpha, memory=memory), expected, rtol=0, atol=1e-12 * size)


def test_truncated_inverse_is_nan_after_gap():
    with pytest.warns(fs.UndefinedWarning, match="gap"):
        actual = fs.fracdiff([1, 1, np.nan, 1, 1, 1], 0.5, memory=1, inverse=True)
    assert_array_equal(actual, [1, 1.5] + [np.nan] * 4)


def test_overflow_is_reported():
    with pytest.warns(fs.UndefinedWarning, match="overflows"):
        y = fs.fracdiff(np.ones(100_000), 1e18)
    assert_allclose(y[:2], [1, -1e18])
    assert np.isnan(y[-1])


@pytest.mark.parametrize("unit", [1e-300, 1e306])
def test_extreme_units(unit):
    x = make_signal("noise", 500)
    assert_allclose(fs.fracdiff(x * unit, 0.5) / unit, fs.fracdiff(x, 0.5), atol=1e-13)


def test_unstable_inverse_raises():
    with pytest.raises(ValueError, match=r"alpha must be from -1 to 1.*1\.5"):
        fs.fracdiff([1, 2, 3], 1.5, memory=2, inverse=True)


def test_result_preserves_time_axis():
    x = make_signal("noise", 600).reshape(100, 2, 3)
    assert_array_equal(fs.fracdiff(x, 0.5, axis=0)[:, 1, 2], fs.fracdiff(x[:, 1, 2], 0.5))


def test_unequal_lengths_return_list():
    first, second = fs.fracdiff([[1, 3], [1, 3, 6]], 1)
    assert (first.tolist(), second.tolist()) == ([1, 2], [1, 2, 3])
