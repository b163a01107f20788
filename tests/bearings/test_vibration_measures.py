import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.signal import hilbert, welch

import fracspan as fs
from fracspan.io import Recording
from fracspan.sklearn import FeatureTransformer

RATE = 4000
TIMES = np.arange(2 * RATE) / RATE
NOISE = np.random.default_rng(0).standard_normal((2, len(TIMES)))


def test_velocity_of_tones_equals_analytic_value():
    tones = {3: 5.0, 50: 2.0, 400: 1.0, 1500: 9.0}  # Only 50 and 400 Hz are within the band.
    acceleration = 9.81 + sum(a * np.sin(2 * np.pi * hz * TIMES) for hz, a in tones.items())
    expected = 1000 * np.hypot(2 / 50, 1 / 400) / (2 * np.pi) / np.sqrt(2)
    assert fs.velocity_rms(acceleration, RATE, "m/s²") == pytest.approx(expected, rel=1e-3)


def test_velocity_takes_unit_from_recording_on_every_route():
    recording = Recording.from_array(NOISE, RATE, units="g")
    expected = fs.velocity_rms(9.80665 * NOISE, RATE, "m/s^2")
    stream = fs.Stream(len(TIMES), len(TIMES), 2, "velocity_rms(unit='g')", rate=RATE)
    assert_allclose(fs.velocity_rms(recording), expected)
    assert_allclose(fs.FeatureSet("velocity_rms")(recording), expected)
    assert_allclose(fs.extract(recording, "velocity_rms").iloc[0, 2:].astype(float), expected)
    assert_allclose(FeatureTransformer("velocity_rms").fit_transform([recording])[0], expected)
    assert_allclose(stream.push(NOISE)[1][0], expected)


@pytest.mark.parametrize(
    ("units", "features", "code"),
    [
        (None, "velocity_rms", "missing-unit"),
        ("mm/s", "velocity_rms", "incompatible-unit"),
        (["g", "m/s^2"], "velocity_rms", "incompatible-unit"),
        ("g", "velocity_rms(unit='m/s^2')", "incompatible-unit"),
    ],
)
def test_velocity_rejects_unknown_or_conflicting_unit(units, features, code):
    with pytest.raises(fs.FracspanError) as raised:
        fs.extract(Recording.from_array(NOISE, RATE, units=units), features)
    assert raised.value.code == code


def test_velocity_rejects_rate_below_its_band():
    with pytest.raises(ValueError, match="twice `high=`"):
        fs.velocity_rms(NOISE, 1000, "g")


def test_spectral_kurtosis_equals_numpy():
    samples = NOISE[0] + 20 * (np.arange(len(TIMES)) % 500 == 250) * np.sin(
        2.5 * np.arange(len(TIMES))
    )
    spectrum, expected = np.fft.fft(samples), []
    for octave in range(3):
        band = spectrum[len(samples) >> (octave + 2) : len(samples) >> (octave + 1)]
        power = np.abs(np.fft.ifft(band, len(samples)))[400:-400] ** 2
        expected.append(np.mean(power**2) / np.mean(power) ** 2 - 2)
    assert expected[0] > 3
    assert_allclose(fs.spectral_kurtosis(samples, 3), expected, rtol=0.01, atol=0.01)


def test_envelope_spectrum_equals_scipy():
    envelope = np.abs(hilbert(NOISE - NOISE.mean(axis=1, keepdims=True)))
    frequency, power = welch(envelope, RATE, nperseg=500, scaling="spectrum")
    actual = fs.envelope_spectrum(NOISE, RATE, segment=500)
    assert_allclose(actual.frequency, frequency)
    assert_allclose(actual.amplitude, np.sqrt(power), rtol=1e-8)


@pytest.mark.parametrize("function", [fs.rms, fs.crest_factor])
def test_center_removes_offset(function):
    centered = NOISE - NOISE.mean(axis=1, keepdims=True)
    assert_allclose(function(NOISE + 1e4, center=True), function(centered), rtol=1e-9)
