"""Matching of channel names, units and rates in an estimator."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import fracspan as fs
from fracspan.sklearn import FeatureTransformer, MTECMTransformer

Recording = fs.io.Recording
X = np.random.default_rng(0).standard_normal((2, 400)) * [[1], [5]]
RMS = [np.sqrt((X**2).mean(axis=1))]


@pytest.fixture
def fitted():
    return FeatureTransformer("rms").fit([Recording.from_array(X, 100, ["Fz", "Cz"], "uV")])


@pytest.mark.parametrize(
    "new",
    [
        Recording.from_array(X[::-1], 100, ["CZ", "fz"]),
        Recording.from_array(X * [[1e-3], [1e-6]], 100.01, ["Fz", "Cz"], ["mV", "V"]),
        Recording.from_array(X[[1, 1, 0]], None, ["ECG", "Cz", "Fz"], ["g", "µV", "uV"]),
        Recording.from_array(X, 100),
        pd.DataFrame({"Cz": X[1], "Fz": X[0]}),
        pd.DataFrame({"time": np.arange(400) / 100, "Cz (mV)": X[1] / 1e3, "Fz (uV)": X[0]}),
        pd.DataFrame(X.T),
        X,
    ],
    ids=["swapped", "units", "extra", "nameless", "frame", "timed", "numbered", "array"],
)
def test_new_data_is_converted_to_fitted_schema(fitted, new):
    assert_allclose(fitted.transform([new]), RMS, rtol=1e-12)
    assert list(fitted.get_feature_names_out()) == ["Fz_rms", "Cz_rms"]


def test_disjoint_names_are_rejected(fitted):
    with pytest.raises(ValueError, match="match_channels='index'"):
        fitted.transform(Recording.from_array(X, 100, ["a", "b"]))


@pytest.mark.parametrize(
    "names", [["EEG CZ-REF", "EEG Fz-REF"], ["Cz..", "Fz.."], ["cz-LE", " fz"]]
)
def test_names_match_without_prefix_suffix_and_padding(fitted, names):
    assert_allclose(fitted.transform(Recording.from_array(X[::-1], 100, names)), RMS)


def test_bipolar_channel_does_not_match_its_first_electrode(fitted):
    with pytest.raises(ValueError, match="lacks the channel Cz"):
        fitted.transform(Recording.from_array(X, 100, ["Fz", "Cz-Pz"]))


def test_higher_rate_is_resampled():
    def tone(rate):
        return Recording.from_array(np.sin(np.arange(8 * rate) * (30 / rate)), rate)

    fitted = FeatureTransformer("line_length").fit([tone(100)])
    assert_allclose(fitted.transform([tone(250)]), fitted.transform([tone(100)]), rtol=2e-3)


@pytest.mark.parametrize(
    ("new", "cause"),
    [
        (Recording.from_array(X, 100, ["Fz", "Pz"]), "lacks the channel Cz"),
        (Recording.from_array(X, 100, ["Fz", "Cz"], "g"), "Fz in g.*uV"),
        (
            Recording.from_array(X, 50, ["Fz", "Cz"]),
            "50 Hz, below the model's training rate of 100",
        ),
        (Recording.from_array(X[:1], 100), "1 channel, but 2"),
    ],
)
def test_incompatible_schema_is_rejected(fitted, new, cause):
    with pytest.raises(ValueError, match=cause):
        fitted.transform([new])


def test_fit_uses_first_declared_unit():
    given = [(1, None), (1, "mV"), (1e3, "uV")]
    cases = [Recording.from_array(X * size, None, None, unit) for size, unit in given]
    assert_allclose(FeatureTransformer("rms").fit_transform(cases), RMS * 3)


@pytest.mark.parametrize(
    ("other", "cause"),
    [(Recording.from_array(X, 200), "resample"), (Recording.from_array(X[0], 100), "channels=")],
)
def test_fit_rejects_incompatible_recordings(other, cause):
    with pytest.raises(ValueError, match=cause):
        MTECMTransformer().fit([Recording.from_array(X, 100), other])


def test_transposed_batch_is_rejected():
    with pytest.raises(ValueError, match=r"transpose\(0, 2, 1\)"):
        MTECMTransformer().fit(np.ones((4, 500, 3)))
    with pytest.warns(UserWarning, match="500 channels of 23 samples"):
        MTECMTransformer().fit(np.ones((4, 500, 23)))


def test_transformer_needs_no_fit_to_name_its_output():
    table = MTECMTransformer(spans=1, m=1).set_output(transform="pandas").transform(X)
    assert list(table) == ["within_1", "log_variance_1"]
    assert_array_equal(table, fs.mtecm_features(X[:, None], spans=1, m=1))


@pytest.mark.parametrize("fill", [1e30, -9999])
@pytest.mark.parametrize("place", [0, 1000])
def test_spike_stays_local_in_resampling(fill, place):
    x = np.random.default_rng(0).standard_normal(4000)
    spoilt = np.where(np.arange(4000) == place, fill, x)
    clean, actual = (
        fs.extract(one, "rms", 300, rate=200, resample=150, missing=False).rms
        for one in (x, spoilt)
    )
    assert (np.abs(actual / clean - 1) > 1e-3).sum() == 1
