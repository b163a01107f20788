import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.signal import butter, iirnotch, sosfilt, sosfilt_zi, sosfiltfilt

import fracspan as fs
from fracspan._data.windows import iter_window_batches
from fracspan._preprocessing import filters
from fracspan._preprocessing.preprocessor import PreprocessingOptions
from fracspan.io import Recording

RATE = 200
X = np.random.default_rng(0).standard_normal((2, 40_000)) + 50
DESIGNS = [
    ({"bandpass": (2, 40)}, butter(4, (2, 40), "bandpass", output="sos", fs=RATE)),
    ({"bandpass": (2, None)}, butter(4, 2, "highpass", output="sos", fs=RATE)),
    ({"bandpass": (0, 40)}, butter(4, 40, "lowpass", output="sos", fs=RATE)),
    ({"notch": [30, 60]}, np.array([np.hstack(iirnotch(hz, 30, RATE)) for hz in (30, 60)])),
]


def make_recording(samples, chunk_count=1, boundaries=()):
    def read_samples(start, stop):
        return iter(np.array_split(samples[:, start:stop], chunk_count, axis=1))

    return Recording.from_array(samples, RATE).derive(read_samples, boundaries=boundaries)


def resolve(recording, causal=False, **options):
    keywords = options or {"bandpass": (2, 40), "notch": 50}
    return PreprocessingOptions.pop_keywords(keywords).resolve(recording.schema, causal=causal)


def apply_filter(recording, causal=False, **options):
    return resolve(recording, causal, **options).filter.apply(recording)


@pytest.mark.parametrize(("options", "sections"), DESIGNS)
def test_zero_phase_filter_equals_scipy_in_any_chunks(monkeypatch, options, sections):
    monkeypatch.setattr(filters, "CHUNK_VALUE_COUNT", 1000)
    actual = apply_filter(make_recording(X, 37), **options).read()
    assert_allclose(actual, sosfiltfilt(sections, X), atol=1e-7)


@pytest.mark.parametrize(("options", "sections"), DESIGNS)
def test_causal_filter_equals_scipy_from_steady_state(options, sections):
    expected = [sosfilt(sections, x, zi=sosfilt_zi(sections) * x[0])[0] for x in X]
    actual = apply_filter(make_recording(X), causal=True, **options).read()
    assert_allclose(actual, expected, atol=1e-9)
    assert_array_equal(apply_filter(make_recording(X, 37), causal=True, **options).read(), actual)


@pytest.mark.parametrize("value", [np.nan, np.inf, 1e30])
def test_gaps_and_fill_values_stay_local_in_any_chunks(monkeypatch, value):
    samples, corrupted = X.copy(), np.r_[0, 9000, 15_000:15_300]
    samples[0, corrupted] = value
    samples[0, 20_000:26_000] = np.nan
    actual = apply_filter(make_recording(samples)).read()
    assert_array_equal(actual[0, corrupted], value)
    assert np.abs(actual[0, np.abs(samples[0]) < 99]).max() < 9
    distant = np.r_[1000:8000, 10_000:14_000, 27_000:40_000]
    assert_allclose(
        actual[:, distant], apply_filter(make_recording(X)).read()[:, distant], atol=1e-6
    )
    monkeypatch.setattr(filters, "CHUNK_VALUE_COUNT", 1000)
    assert_allclose(apply_filter(make_recording(samples, 23)).read(), actual, atol=1e-7)


def test_causal_filter_keeps_gaps_and_restarts_after_long_gap():
    samples = X.copy()
    samples[0, 100], samples[0, 5000:15_000] = np.inf, np.nan
    samples[0, 15_000:] += 1000
    actual = apply_filter(make_recording(samples), causal=True).read()
    assert_array_equal(np.isnan(actual), ~np.isfinite(samples))
    assert np.nanmax(np.abs(actual)) < 9


@pytest.mark.parametrize("causal", [False, True])
def test_range_equals_slice_of_whole_result(causal):
    filtered = apply_filter(make_recording(X, 3, (9000, 20_100)), causal)
    assert_allclose(filtered.read(20_000, 21_000), filtered.read()[:, 20_000:21_000], atol=1e-7)


@pytest.mark.parametrize("causal", [False, True])
def test_filter_restarts_at_boundary(causal):
    samples = np.hstack([X[:, :1500], X[:, 1500:3000] + 1000])
    segments = np.split(samples, 2, axis=1)
    expected = np.hstack([apply_filter(make_recording(x), causal).read() for x in segments])
    assert_allclose(apply_filter(make_recording(samples, 7, (1500,)), causal).read(), expected)


@pytest.mark.parametrize("causal", [False, True])
@pytest.mark.parametrize(("options", "level"), [({"bandpass": (2, 40)}, 0), ({"notch": 50}, 7)])
def test_constant_window_stays_constant(causal, options, level):
    samples = X[:, :2000].copy()
    samples[1, 400:1000] = 7
    recording = make_recording(samples)
    preprocessor = resolve(recording, causal, **options)
    batches = iter_window_batches(preprocessor.apply(recording), 200, 200)
    cases = np.concatenate([preprocessor.finish(batch)[0].cases for batch in batches])
    assert np.argwhere(np.ptp(cases, axis=2) == 0).tolist() == [[2, 1], [3, 1], [4, 1]]
    assert cases[2, 1, 0] == pytest.approx(level, abs=1e-9)


def test_extract_filters_file_with_zero_phase(tmp_path):
    np.save(tmp_path / "a.npy", X)
    table = fs.extract(tmp_path / "a.npy", "rms", 300, 110, rate=RATE, **DESIGNS[0][0])
    expected = fs.rms(fs.windows(sosfiltfilt(DESIGNS[0][1], X), 300, 110))
    assert_allclose(table.iloc[:, 2:], expected, atol=1e-7)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"bandpass": (40, 1)}, "low edge first"),
        ({"bandpass": 40}, "a low and a high edge"),
        ({"notch": -50}, "positive"),
        ({"notch": 50}, "`rate=`"),
        ({"bandpass": (1, 100), "rate": 200}, "below 100 Hz"),
        ({"bandpass": (0.001, 100), "rate": 50_000}, "`resample=`"),
    ],
)
def test_invalid_filter_is_rejected(options, message):
    with pytest.raises(ValueError, match=message):
        fs.extract(X, **options)


@pytest.mark.parametrize("rate", [200, 48_000])
@pytest.mark.parametrize("notches", [(), (25, 50, 99)])
@pytest.mark.parametrize("band", [(0.5, 40), (8, 9), (60, 99), (0.5, None), (None, 90), (None, 1)])
def test_design_is_recovered_from_its_sections(band, notches, rate):
    for design in (filters.FilterDesign(*band, notches), filters.FilterDesign(notches=(60,))):
        sections = filters.compute_filter_coefficients(design, rate).sections
        assert filters.FilterDesign.from_sections(sections, rate) == design
