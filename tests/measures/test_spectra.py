"""Welch's spectrum, in `band_power` and `spectral_entropy`."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import signal, stats

import fracspan as fs
from fracspan._measures._kernel import get_kernel
from fracspan._measures.band_power import EEG_BANDS
from support.reference import series as reference
from support.signals import (
    make_signal,
    signals,
)

BROADBAND_KINDS = ("noise", "walk", "smooth", "ties", "spike")
HALVES = [(0, 0.2501), (0.2501, np.inf)]


@given(signals(300, 1200, BROADBAND_KINDS), st.integers(4, 300))
def test_any_segment_matches_scipy(x, segment):
    expected = reference.band_power(x, 1, HALVES, segment)
    actual = fs.band_power(x, 1, HALVES, relative=False, segment=segment)
    assert_allclose(actual, expected, rtol=1e-9)
    assert_allclose(fs.band_power(x, 1, HALVES, segment=segment), expected / expected.sum())
    entropy = stats.entropy(signal.welch(x, nperseg=segment)[1])
    assert_allclose(fs.spectral_entropy(x, segment=segment), entropy, atol=1e-10)


@given(signals(64, 1200, BROADBAND_KINDS), st.sampled_from([True, (0.1001, 0.3001), (0.3001, 7)]))
def test_any_envelope_matches_scipy(x, band):
    envelope = reference.compute_envelope(x, 1, *((0, 1) if band is True else band))
    expected = reference.band_power(envelope, 1, HALVES, 64)
    actual = fs.band_power(x, 1, HALVES, relative=False, envelope=band, segment=64)
    assert_allclose(actual, expected, rtol=1e-8, atol=1e-14 * x.var())


@pytest.mark.parametrize(
    ("rate", "n", "segment"),
    [(64, 3000, 256), (256, 3000, 1024), (257, 3000, 2048), (256, 999, 999)],
)
def test_default_segment_length(rate, n, segment):
    x = make_signal("noise", n)
    assert_array_equal(fs.band_power(x, rate), fs.band_power(x, rate, EEG_BANDS, segment=segment))


@pytest.mark.parametrize("n", [65_537, 65_538, 77_777, 131_071, 300_007])
@pytest.mark.parametrize("kind", ["walk", "periodic", "spike"])
def test_long_series_with_large_prime_factors(kind, n):
    x = make_signal(kind, n)
    power = signal.periodogram(x)[1]
    assert_allclose(fs.spectral_entropy(x), stats.entropy(power), rtol=0, atol=1e-12)
    bands = [(0, 0.1234567), (0.1234567, 0.4999), (0.4999, 1)]
    expected = reference.band_power(x, 1, bands, n)
    actual = fs.band_power(x, 1, bands, relative=False, segment=n)
    assert_allclose(actual, expected, rtol=1e-9, atol=1e-20 * expected.sum())


def test_frequency_on_edge_belongs_to_upper_band():
    sine = np.sin(2 * np.pi * 0.3 * np.arange(100))
    # A Hann window spreads a sine over three bins, in the ratio 1 : 4 : 1.
    actual = fs.band_power(sine, 1, [(0, 0.1 + 0.2), (0.1 + 0.2, 0.5)])
    assert_allclose(actual, [1 / 6, 5 / 6])
    assert_allclose(fs.band_power(np.resize([1, -1], 100), 1, [(0.4, 0.5)]), [1])


def test_envelope_power_detects_impact_rate():
    t = np.arange(24_000) / 12_000
    ringing = np.exp(-900 * (t % (1 / 107))) * np.sin(2 * np.pi * 3000 * t)
    x = ringing + 5 * np.sin(2 * np.pi * 30 * t) + 0.1 * make_signal("noise", len(t))
    assert fs.band_power(x, 12_000, [(105, 109)]) < 0.001
    assert fs.band_power(x, 12_000, [(105, 109)], envelope=(2000, 4000)) > 0.3


def test_zero_total_power_gives_nan():
    constant = np.full(600, 0.1)
    assert not fs.band_power(constant, 256, relative=False).any()
    late = np.append(constant, 5.0)
    sine = np.sin(2 * np.pi * np.arange(600) / 20)
    for call in (
        lambda: fs.band_power(late, 256, segment=200),
        lambda: fs.spectral_entropy(late, segment=200),
        lambda: fs.band_power(sine, 256, envelope=True),
    ):
        with pytest.warns(fs.UndefinedWarning, match="total power is 0"):
            assert np.isnan(call()).all()


@pytest.mark.parametrize("unit", [1e-200, 1e200])
def test_extreme_units(unit):
    x = make_signal("noise", 600)
    expected = fs.band_power(x, 256, envelope=True)
    assert_allclose(fs.band_power(x * unit, 256, envelope=True), expected, rtol=1e-12)
    with pytest.warns(fs.UndefinedWarning, match="overflows or underflows"):
        fs.band_power(x * unit, 256, relative=False)


def test_series_too_short_for_band_gives_nan_in_list():
    x = make_signal("noise", 2000)
    with pytest.warns(fs.UndefinedWarning, match="index 1.*too short"):
        actual = fs.band_power([x, x[:20]], 256)
    assert_array_equal(actual, [fs.band_power(x, 256), np.full(5, np.nan)])
    with pytest.raises(ValueError, match="contains no frequency"):
        fs.band_power([x, x[:20]], 256, [(10.1, 10.2)])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"rate": 50}, r"gamma from 30 to 100 Hz.*0\.195312 Hz apart.*highest is 25 Hz"),
        ({"rate": 12_000}, "delta.*20 Hz apart.*more samples"),
        ({"segment": 32}, "delta.*8 Hz apart.*longer `segment=`"),
        ({"segment": 3}, "segment must be from 4"),
        ({"segment": 601}, "at least 601 samples"),
        ({"rate": -1}, "rate must be finite and above 0"),
        ({"rate": None}, "rate must be the sampling rate in Hz, not None"),
        ({"bands": (8, 13)}, r"bands must be a sequence.*not \[8, 13\]"),
        ({"bands": []}, "bands must be at least one"),
        ({"bands": [(13, 8)]}, r"0 <= low < high, not \(13, 8\)"),
        ({"bands": [(np.nan, 8)]}, "0 <= low < high"),
        ({"bands": {"a": ("1", 8)}}, "bands must be frequencies in Hz, not '1'"),
        ({"envelope": "yes"}, r"envelope must be True, False or \(low, high\)"),
        ({"envelope": (200, 300)}, "envelope's band from 200 to 300 Hz"),
    ],
)
def test_invalid_parameter_raises(options, message):
    with pytest.raises((TypeError, ValueError), match=message):
        fs.band_power(make_signal("noise", 600), **{"rate": 256} | options)


def test_column_names_contain_bands():
    def get_column_names(**options):
        kernel = get_kernel("band_power", {"rate": 256, "envelope": False} | options)
        return [column[0] for column in kernel.measure.get_columns(["Cz"])]

    assert get_column_names()[2] == "band_power_alpha"
    assert get_column_names(bands=[(0.5, 12)]) == ["band_power_0.5-12Hz"]
    assert get_column_names(bands={"outer": (100, 110)}, envelope=True) == ["envelope_power_outer"]
