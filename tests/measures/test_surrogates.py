import tracemalloc
from collections import Counter
from functools import partial

import numpy as np
import pandas as pd
import pytest
import xarray
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.signal import butter, lfilter, sosfiltfilt
from scipy.stats import chisquare, kstest, norm, rankdata

import fracspan as fs
from support.signals import (
    make_autoregressive,
    make_signal,
    signals,
)

METHODS = ["iaaft", "aaft", "phase", "shift", "shuffle"]
for_each_method = pytest.mark.parametrize("method", METHODS)


def compute_moduli(x):
    return abs(np.fft.rfft(x - x.mean(axis=-1, keepdims=True)))


@given(signals(4, 300), st.sampled_from(["iaaft", "aaft", "shift", "shuffle"]))
def test_surrogates_preserve_values(x, method):
    assert_array_equal(np.sort(fs.surrogates(x, 3, method, seed=0)), [np.sort(x)] * 3)


@given(signals(4, 300))
def test_phase_preserves_mean_and_moduli(x):
    surrogates = fs.surrogates(x, 2, "phase", seed=0)
    assert_allclose(abs(np.fft.rfft(surrogates)), [abs(np.fft.rfft(x))] * 2, rtol=1e-9, atol=1e-9)
    assert_allclose(surrogates.mean(axis=1), x.mean(), atol=1e-12)


@pytest.mark.parametrize("n", [1000, 1009])
def test_iaaft_approximately_preserves_moduli(n):
    x = np.exp(make_autoregressive(0.7, (n,)) / 2)
    surrogates = fs.surrogates(x, 10, seed=0)
    assert np.linalg.norm(
        compute_moduli(surrogates) - compute_moduli(x), axis=1
    ).max() < 0.06 * np.linalg.norm(compute_moduli(x))
    assert abs(np.corrcoef(x, surrogates)[0, 1:]).max() < 0.3


@pytest.mark.parametrize("n", [64, 101])
@pytest.mark.parametrize("iterations", [1, 5, 100])
def test_iaaft_matches_reference(n, iterations):
    x = make_signal("walk", n)
    expected = fs.surrogates(x, 1, "shuffle", seed=3)[0]
    for _ in range(iterations):
        phases = np.exp(1j * np.angle(np.fft.rfft(expected)))
        expected[np.argsort(np.fft.irfft(abs(np.fft.rfft(x)) * phases, n))] = np.sort(x)
    assert_array_equal(fs.surrogates(x, 1, seed=3, iterations=iterations)[0], expected)


@pytest.mark.parametrize("decimals", [0, 12])
def test_aaft_matches_reference(decimals):
    x = np.exp(make_autoregressive(0.7, (200,))).round(decimals)
    scores = norm.ppf((rankdata(x) - 0.5) / len(x))
    ranks = fs.surrogates(scores, 3, "phase", seed=2).argsort().argsort()
    assert_array_equal(fs.surrogates(x, 3, "aaft", seed=2), np.sort(x)[ranks])


@pytest.mark.parametrize(("method", "outcomes"), [("shuffle", 24), ("shift", 4)])
def test_permutations_are_uniform(method, outcomes):
    counts = Counter(map(tuple, fs.surrogates([0, 1, 2, 3], 6000, method, seed=0).tolist()))
    assert len(counts) == outcomes
    assert chisquare(list(counts.values())).pvalue > 0.001


def test_phases_are_uniform():
    bins = np.fft.rfft(fs.surrogates(make_signal("noise", 8), 2000, "phase", seed=0))
    assert kstest(np.angle(bins[:, 1:4]).ravel(), "uniform", (-np.pi, 2 * np.pi)).pvalue > 0.001
    assert np.mean(bins[:, 4].real > 0) == pytest.approx(0.5, abs=0.04)


@for_each_method
def test_seeds_and_threads(method):
    x = np.tile(make_signal("noise", 2000), (2, 3, 1))
    draw = partial(fs.surrogates, x, method=method, iterations=3)
    single_threaded = draw(9, seed=5, workers=1)
    assert single_threaded.shape == (9, 2, 3, 2000)
    assert len(np.unique(single_threaded[..., :3].reshape(-1, 3), axis=0)) > 50
    for workers in (None, 2, 7):
        assert_array_equal(draw(9, seed=5, workers=workers), single_threaded)
    assert_array_equal(draw(2, seed=5), single_threaded[:2])
    assert (draw(1, seed=6) != single_threaded[:1]).any()
    assert (draw(1) != draw(1)).any()


@for_each_method
@pytest.mark.parametrize("unit", [2.0**-700, 2.0**700])
def test_units(method, unit):
    x = make_signal("walk", 100)
    expected = fs.surrogates(x, 2, method, seed=0) * unit
    assert_array_equal(fs.surrogates(x * unit, 2, method, seed=0), expected)


@for_each_method
def test_constant_series_and_gaps(method):
    x = np.array([make_signal("noise", 50), np.full(50, 0.1), make_signal("noise", 50)])
    x[2, 3] = np.inf
    with pytest.warns(fs.UndefinedWarning, match="1 of 3 series.*index 2.*gap"):
        surrogates = fs.surrogates(x, 4, method)
    assert np.isfinite(surrogates[:, 0]).all()
    assert (surrogates[:, 1] == 0.1).all()
    assert np.isnan(surrogates[:, 2]).all()


def test_layouts():
    x = np.round(make_autoregressive(0.5, (2, 60)) * 20)
    draw = partial(fs.surrogates, count=3, seed=0)
    expected = draw(x)
    assert_array_equal(draw(x.astype(">i2")), expected)
    assert_array_equal(draw(x.tolist()), expected)
    assert_array_equal(draw(x.T, axis=0), expected.mT)
    assert_array_equal(draw(pd.DataFrame(x.T)), expected.mT)
    assert draw(x[:0]).shape == (3, 0, 60)
    with pytest.warns(fs.UndefinedWarning, match="index 2.*too short"):
        ragged = draw([x[0, :40], x[1], [1, 2]])
    assert_array_equal([one[1] for one in ragged], expected[:, 1])


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"x": [1, 2, 3]}, ValueError, "at least 4 samples, not 3"),
        ({"count": 0}, ValueError, "count must be at least 1"),
        ({"count": 10**15}, MemoryError, "allocate"),
        ({"method": "wavelet"}, ValueError, "method must be one of 'iaaft'"),
        ({"seed": -1}, ValueError, "seed must be"),
        ({"seed": 0.5}, TypeError, "seed must be"),
        ({"iterations": 0}, ValueError, "iterations must be from 1"),
    ],
)
def test_invalid_argument_raises(options, error, message):
    with pytest.raises(error, match=message):
        fs.surrogates(**{"x": make_signal("noise", 20), "count": 2} | options)


@pytest.mark.parametrize("unit", [1, 1e200])
def test_surrogate_test_matches_reference(unit):
    def measure(x, first):
        return np.where(x[first:5] > 1, np.nan, x[first:5]) * unit

    x = make_signal("noise", 100)
    actual = fs.surrogate_test(x, measure, 70, method="shuffle", seed=4, first=1)
    surrogate_values = (
        np.array([measure(one, 1) for one in fs.surrogates(x, 70, "shuffle", seed=4)]) / unit
    )
    value = x[1:5]
    rank = np.minimum(
        (surrogate_values >= value).sum(axis=0), (surrogate_values <= value).sum(axis=0)
    )
    assert_allclose(actual.value, value * unit)
    assert_allclose(
        actual.p, np.minimum(1, 2 * (1 + rank) / (np.isfinite(surrogate_values).sum(axis=0) + 1))
    )
    assert_allclose(
        actual.z, (value - np.nanmean(surrogate_values, 0)) / np.nanstd(surrogate_values, 0, ddof=1)
    )


def test_preserved_statistic_is_not_significant():
    actual = fs.surrogate_test(make_signal("noise", 200), "kurtosis", 19, seed=0)
    assert type(actual.p) is np.float64
    assert actual.p == 1
    assert np.isnan(actual.z)


def test_undefined_and_infinite_values():
    x = np.arange(50.0)

    def measure(y):
        return [np.nan, 1, np.inf, 0] if (y == x).all() else [1, np.nan, y[0], np.inf]

    with pytest.warns(fs.UndefinedWarning, match="1 of 4 values are NaN for every surrogate"):
        actual = fs.surrogate_test(x, measure, 19, method="shuffle", seed=0)
    assert_array_equal(actual.p, [np.nan, np.nan, 0.1, 0.1])
    assert np.isnan(actual.z).all()


def test_gap_warns_once():
    with pytest.warns(fs.UndefinedWarning, match="gap") as caught:
        actual = fs.surrogate_test(
            [make_signal("noise", 50), [np.nan] * 50], "permutation_entropy", 19
        )
    assert len(caught) == 1
    assert np.isnan(actual.p).tolist() == [False, True]


@pytest.mark.filterwarnings("ignore::fracspan.UndefinedWarning")
def test_false_positive_rate_is_nominal():
    x = make_autoregressive(0.7, (300, 128))
    p = fs.surrogate_test(x, "permutation_entropy", 39, method="iaaft", seed=0).p
    assert 0.02 < np.mean(p <= 0.05) < 0.09
    pairs = make_autoregressive(0.95, (600, 2, 512))
    p = fs.surrogate_test(pairs, "mutual_information", 39, seed=0).p[:, 0, 1]
    assert 0.025 < np.mean(p <= 0.05) < 0.08


@pytest.mark.parametrize(
    "measure", ["transfer_entropy", fs.mutual_information, partial(fs.transfer_entropy, spans=1)]
)
def test_coupling_is_tested_against_shifts_in_any_layout(measure):
    x = make_autoregressive(0.5, (2, 200))
    test = partial(fs.surrogate_test, measure=measure, count=9, seed=0)
    expected = test(x, method="shift")
    assert_array_equal(test(x), expected)
    assert_array_equal(test(x.T, axis=0), expected)
    assert_array_equal(test(pd.DataFrame(x.T)), expected)


def test_data_array_dimensions_identify_channels():
    x = xarray.DataArray(make_autoregressive(0.5, (2, 100, 3)), dims=("channel", "time", "epoch"))
    actual = fs.surrogate_test(x, "mutual_information", 3).value
    assert_array_equal(actual, fs.mutual_information(x.values.transpose(2, 0, 1)))


def test_memory_is_bounded_for_many_surrogates():
    x = make_signal("noise", 20_000)
    fs.surrogate_test(x, np.mean, 1, method="shift")
    tracemalloc.start()
    fs.surrogate_test(x, lambda y: y[:2], 400, method="shift")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 40 * x.nbytes


def test_unknown_measure_raises():
    with pytest.raises(ValueError, match=r"measure must be one of .* or a function, not 'sampen'"):
        fs.surrogate_test(make_signal("noise", 50), "sampen")


@pytest.mark.parametrize(
    ("method", "measure"),
    [("phase", lambda x: fs.permutation_entropy(x)), ("iaaft", "permutation_entropy")],
)
def test_false_positive_rate_is_nominal_for_smooth_linear_noise(method, measure):
    walks = np.random.default_rng(0).standard_normal((100, 2000)).cumsum(axis=-1)
    x = sosfiltfilt(butter(4, (1, 40), "band", fs=256, output="sos"), walks)[:, 800:1056]
    with pytest.warns(fs.UndefinedWarning, match="Remove the trend"):
        p = fs.surrogate_test(x, measure, 39, method=method, seed=0).p
    assert np.isnan(p).mean() < 0.3
    assert np.mean(p[~np.isnan(p)] <= 0.05) < 0.12


@pytest.mark.filterwarnings("ignore::fracspan.UndefinedWarning")
@pytest.mark.parametrize(("denominator", "power"), [([1, -1.8, 0.9], 1), ([1, -0.7], 3)])
def test_default_does_not_reject_noise_for_which_iaaft_is_biased(denominator, power):
    noise = np.random.default_rng(0).standard_normal((40, 712))
    x = lfilter([1], denominator, noise)[:, 200:] ** power
    p = fs.surrogate_test(x, "permutation_entropy", 39, seed=0).p
    assert np.mean(p <= 0.05) <= 0.1


def test_default_returns_least_significant_method():
    x = fs.simulate.logistic_map(300, seed=0) + 0.3 * make_signal("noise", 300)
    test = partial(fs.surrogate_test, x, "permutation_entropy", 39, seed=0)
    _, p, z = np.transpose([test(method=method) for method in ("iaaft", "aaft", "phase")])
    assert z.max() < 0
    assert_allclose(test()[1:], [p.max(), z.max()])


def test_end_matching_selects_whole_periods():
    x = np.sin(2 * np.pi * np.arange(400) / 37)
    segment = fs.surrogate_test(x, lambda y: y, 1, method="phase").value
    assert len(segment) == 370


@pytest.mark.parametrize(
    "to_input", [np.asarray, lambda x: xarray.DataArray(x, dims=("ch", "time"))]
)
def test_end_matching_keeps_channels_aligned(to_input):
    x = make_autoregressive(0.9, (2, 400))
    actual = fs.surrogate_test(to_input(x), lambda y: y[0] - y[1], 1, method="phase").value
    assert any(np.array_equal(actual, (x[0] - x[1])[start:][: len(actual)]) for start in range(21))


def test_end_matching_of_batch_equals_that_of_each_series():
    x = make_autoregressive(0.9, (3, 400))
    expected = [fs.surrogate_test(series, "rms", 1).value for series in x]
    assert_array_equal(fs.surrogate_test(x, "rms", 1).value, expected)
    assert_array_equal(fs.surrogate_test([*x, x[0, :300]], "rms", 1).value[:3], expected)


def test_series_with_trend_is_untestable():
    noise = make_signal("noise", 400)
    with pytest.warns(fs.UndefinedWarning, match="1 of 2 cases"):
        result = fs.surrogate_test([noise, noise + np.arange(400)], "permutation_entropy", 5)
    assert np.isfinite(result).tolist() == [[True, True], [True, False], [True, False]]
