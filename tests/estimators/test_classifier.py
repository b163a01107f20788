import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.feature_selection import SelectFromModel

import fracspan as fs
from fracspan.sklearn import FracspanClassifier

rng = np.random.default_rng(0)
Y = np.resize(["white", "pink", "blue"], 60)
ORDER = {"white": 0, "pink": -0.45, "blue": 0.6}
# Only the second channel separates the classes.
X = np.array(
    [[rng.standard_normal(300), fs.fracdiff(rng.standard_normal(300), ORDER[y])] for y in Y]
)
TRAIN, TEST = slice(30), slice(30, None)


@pytest.fixture(scope="module")
def fitted():
    return FracspanClassifier().fit(X[TRAIN], Y[TRAIN])


def test_classifier_predicts_string_labels(fitted):
    assert_array_equal(fitted.predict(X[TEST]), Y[TEST])
    probabilities = fitted.predict_proba(X[TEST])
    assert probabilities.min() >= 0
    assert_allclose(probabilities.sum(axis=1), 1)
    assert fitted.predict(X[:0]).shape == (0,)


def test_importances_identify_informative_channel(fitted):
    importances = fitted.importances()
    assert sum(importances.values()) == pytest.approx(1)
    assert not any(name.startswith("ch1_") for name in list(importances)[:10])
    assert {"ch1_alpha0.4_within_1", "alpha0.1_between_10", "ch2_hurst"} <= set(importances)
    assert len(importances) == len(fitted.feature_importances_)
    assert len(fs.plot.importances(fitted).patches) > 5
    assert fitted.importances("channel")["ch2"] > 0.6
    assert set(fitted.importances("family")) == set(fitted.families)
    for by in ("channel", "family", "scale"):
        assert sum(fitted.importances(by).values()) == pytest.approx(1)


def test_scales_are_in_hertz_if_rate_is_known():
    hum = np.sin(2 * np.pi * 90 * np.arange(300) / 1000)
    signals = X[:, 0] + np.outer(Y == "pink", hum)
    recordings = [fs.io.Recording.from_array(signal, rate=1000) for signal in signals]
    model = FracspanClassifier(families=["spectrum"]).fit(recordings, Y == "pink")
    scales = model.importances("scale")
    assert max(scales.keys() - {"all scales"}, key=scales.get) == "62.5–125 Hz"
    ticks = fs.plot.importances(model, by="scale").get_yticklabels()
    assert [tick.get_text() for tick in ticks] == list(scales)
    assert list(scales)[:2] == ["250–500 Hz", "125–250 Hz"]


def test_select_from_model_is_rejected():
    selector = SelectFromModel(FracspanClassifier(families=["mtecm"]))
    with pytest.raises(ValueError, match="cannot select columns of X"):
        selector.fit_transform(X[:9, 1], Y[:9])


@pytest.mark.parametrize("units", [[1e-6, 1e-6], [1e200, 1e-200]])
def test_predictions_are_invariant_to_units(fitted, units):
    x = X * np.array(units)[:, None]
    other = FracspanClassifier().fit(x[TRAIN], Y[TRAIN])
    assert_allclose(other.predict_proba(x[TEST]), fitted.predict_proba(X[TEST]), atol=1e-6)


def test_fit_is_reproducible(fitted):
    expected = fitted.predict_proba(X[TEST])
    assert_array_equal(pickle.loads(pickle.dumps(fitted)).predict_proba(X[TEST]), expected)
    for seed in (0, 1):
        refitted = FracspanClassifier(random_state=seed, n_jobs=2).fit(X[TRAIN], Y[TRAIN])
        assert np.array_equal(refitted.predict_proba(X[TEST]), expected) == (seed == 0)


def test_fit_accepts_unequal_lengths_padding_gaps_and_constant_series():
    ragged = [case[:, : 300 - 2 * (i % 30)].copy() for i, case in enumerate(X)]
    ragged[0][1, 50:55] = ragged[40][1, :3] = ragged[2][0] = np.nan
    ragged[1][0] = ragged[42][0] = 7
    ragged[43][1, 9] = np.inf
    padded = np.full(X.shape, np.nan)
    for row, case in zip(padded, ragged, strict=True):
        row[:, : case.shape[1]] = case
    before = padded.copy()
    with pytest.warns(UserWarning, match="differ in length"):
        models = [FracspanClassifier().fit(x[TRAIN], Y[TRAIN]) for x in (ragged, padded)]
        assert_allclose(
            models[0].predict_proba(ragged[TEST]), models[1].predict_proba(padded[TEST])
        )
        assert models[0].score(ragged[TEST], Y[TEST]) > 0.9
    assert_array_equal(padded, before)


def test_length_crops_the_cases():
    cropped = FracspanClassifier(length=100).fit(X[:9], Y[:9])
    assert cropped.model_.window == 100
    assert_array_equal(
        cropped.predict_proba(X[9:12]),
        FracspanClassifier().fit(X[:9, :, :100], Y[:9]).predict_proba(X[9:12, :, :100]),
    )


def test_constant_series_are_classified_by_level():
    levels = np.repeat([1e-9, 2e-9], 5)
    x = np.tile(levels[:, None], 50)
    assert_array_equal(FracspanClassifier().fit(x, levels > 1e-9).predict(x), levels > 1e-9)


def test_families_select_features():
    model = FracspanClassifier(families=["spectrum"]).fit(X[TRAIN], Y[TRAIN])
    assert all("spectrum" in name for name in model.feature_names_)
    with pytest.raises(ValueError, match=r"families must be one of.*'wavelets'"):
        FracspanClassifier(families=["wavelets"]).fit(X, Y)


def test_classifier_detects_seizures_in_real_eeg(data):
    with np.load(data / "delhi" / "delhi.npz") as segments:
        x = np.concatenate([segments["ictal"][:24], segments["interictal"][:24]])
    y = np.repeat(["ictal", "interictal"], 24)
    assert FracspanClassifier().fit(x[::2], y[::2]).score(x[1::2], y[1::2]) > 0.95
