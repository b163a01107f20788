"""The same samples and options give the same result through every interface and input form."""

import mne
import numpy as np
import pandas as pd
import pytest
import xarray as xr
from numpy.testing import assert_allclose
from scipy.signal import resample_poly

import fracspan as fs
from fracspan.io import Recording
from fracspan.sklearn import FeatureTransformer, FracspanClassifier

pytestmark = pytest.mark.filterwarnings("ignore::fracspan.UndefinedWarning")

RATE, WINDOW, FILL_VALUE = 128, 128, -5.0
NAMES = ["Fz", "Cz"]
FEATURES = fs.FeatureSet("rms, permutation_entropy, band_power(bands=[(8, 13)])")
MODEL_OPTIONS = {"families": ["spectrum"], "random_state": 0}
LABELS = [1, 2, 1, 2]
FORMS = ["array", "recording", "mne", "xarray", "pandas", "npy", "csv", "parquet"]


def make_samples(seed):
    samples = np.random.default_rng(seed).standard_normal((2, 8 * WINDOW))
    samples[1, 300] = FILL_VALUE
    return samples


def resample(samples):
    offset = samples[:, :1]
    return resample_poly(samples - offset, 1, 2, axis=1, padtype="edge") + offset


# Each option, with its effect on the samples in plain NumPy or SciPy, and the resulting rate.
OPTIONS = {
    "default": ({}, lambda samples: samples, RATE),
    "missing": ({"missing": FILL_VALUE}, lambda x: np.where(x == FILL_VALUE, np.nan, x), RATE),
    "channels": ({"channels": [2]}, lambda samples: samples[1:], RATE),
    "resample": ({"resample": RATE / 2}, resample, RATE / 2),
}


def convert(samples, form, path=None):
    times = np.arange(samples.shape[1]) / RATE
    frame = pd.DataFrame({"time (s)": times, **dict(zip(NAMES, samples, strict=True))})
    match form:
        case "array":
            return samples
        case "recording":
            return Recording.from_array(samples, RATE, NAMES)
        case "mne":
            return mne.io.RawArray(samples, mne.create_info(NAMES, RATE, "eeg"), verbose="error")
        case "xarray":
            return xr.DataArray(samples, {"channel": NAMES, "time": times})
        case "pandas":
            return frame
    path = path.with_suffix(f".{form}")
    if form == "npy":
        np.save(path, samples)
    else:
        getattr(frame, f"to_{form}")(path, index=False)
    return path


@pytest.mark.parametrize("option", OPTIONS)
@pytest.mark.parametrize("form", FORMS)
def test_extract_equals_feature_set_stream_and_transformer(form, option, tmp_path):
    options, transform, rate = OPTIONS[option]
    samples = transform(make_samples(0))
    windows = fs.windows(samples, WINDOW)
    expected = FEATURES(windows, rate=rate)

    data = convert(make_samples(0), form, tmp_path / "a")
    table = fs.extract(data, FEATURES, WINDOW, rate=RATE, **options)
    stream = fs.Stream(WINDOW, WINDOW, len(samples), FEATURES, rate=rate)
    cases = [Recording.from_array(window, rate) for window in windows]
    assert_allclose(table.iloc[:, 2:], expected, rtol=1e-9)
    assert_allclose(stream.push(samples)[1], expected, rtol=1e-9)
    assert_allclose(FeatureTransformer(FEATURES).fit_transform(cases), expected, rtol=1e-9)
    assert_allclose(table.filter(like="rms"), fs.rms(windows), rtol=1e-9)


@pytest.mark.parametrize("form", ["array", "recording", "mne", "xarray"])
def test_functions_accept_objects(form):
    samples = make_samples(0)
    assert_allclose(fs.band_power(convert(samples, form), RATE), fs.band_power(samples, RATE))
    assert_allclose(FEATURES(convert(samples, form), rate=RATE), FEATURES(samples, rate=RATE))


@pytest.mark.parametrize("form", ["recording", "mne"])
@pytest.mark.parametrize("compute", [fs.band_power, FEATURES], ids=["function", "feature_set"])
def test_conflicting_rate_is_rejected(compute, form):
    with pytest.raises(fs.UsageError) as raised:
        compute(convert(make_samples(0), form), rate=250)
    assert raised.value.code == "conflicting-rate"


@pytest.mark.parametrize("option", OPTIONS)
@pytest.mark.parametrize("form", FORMS)
def test_train_scan_and_classify_equal_estimator(form, option, tmp_path):
    options, transform, rate = OPTIONS[option]
    options = options | {"rate": RATE}
    cases = [Recording.from_array(transform(make_samples(seed)), rate) for seed in range(5)]
    estimator = FracspanClassifier(**MODEL_OPTIONS).fit(cases[:4], LABELS)
    expected = estimator.predict_proba(cases[4:])

    *training, new = (convert(make_samples(i), form, tmp_path / f"r{i}") for i in range(5))
    window = cases[0].length
    model = fs.train(training, window=window, label=LABELS, **MODEL_OPTIONS, **options)
    assert model.classes_.tolist() == [1, 2]
    assert_allclose(model.scan(new, **options)[["p_1", "p_2"]], expected, atol=1e-5)

    reference = fs.classify(cases[:4], label=LABELS, window=window, folds=2)
    result = fs.classify(training, label=LABELS, window=window, folds=2, **options)
    assert result.cross_validated.confusion == reference.cross_validated.confusion


def test_fill_value_in_labelled_set_is_gap(tmp_path):
    cases, path = np.random.default_rng(0).standard_normal((4, 100)), tmp_path / "A_TRAIN.tsv"
    cases[0, 20] = -9999
    np.savetxt(path, np.c_[[0, 1, 0, 1], cases], "%.6g", "\t")
    with pytest.warns(UserWarning, match="-9999"):
        assert fs.extract(path, "rms").rms.isna().tolist() == [True, False, False, False]


@pytest.mark.parametrize(
    "compute",
    [fs.rms, lambda raw: fs.extract(raw, "rms"), FeatureTransformer("rms").fit_transform],
    ids=["function", "extract", "estimator"],
)
def test_excluded_signal_gives_warning(compute):
    info = mne.create_info(["Cz", "HEOG"], RATE, ["eeg", "eog"])
    with pytest.warns(UserWarning, match="HEOG"):
        compute(mne.io.RawArray(make_samples(0), info, verbose="error"))


@pytest.mark.parametrize("annotation", [(1.5, 0, "stimulus"), (1500, 3000, "seizure")])
def test_annotations_that_label_no_window_give_warning(annotation):
    recording = Recording.from_array(make_samples(0), RATE, annotations=[annotation])
    with pytest.warns(UserWarning, match="annotations label no window"):
        fs.extract(recording, "rms", WINDOW, with_label="annotations")


def test_long_table_gives_one_pandas_row_per_id():
    samples = make_samples(0)
    frame = pd.DataFrame({"id": np.repeat([0, 1], samples.shape[1]), "x": samples.ravel()})
    transformer = FeatureTransformer("rms").set_output(transform="pandas")
    assert_allclose(transformer.fit_transform(frame)["rms"], fs.rms(samples))
