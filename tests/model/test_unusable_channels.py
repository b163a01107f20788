import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import fracspan as fs
from fracspan.sklearn import FracspanClassifier

parametrize_faults = pytest.mark.parametrize(
    ("corrupt", "cause"),
    [
        (lambda x: x * np.nan, "has no finite samples"),
        (lambda x: np.where(np.arange(256) % 51 == 0, x, np.inf), "has too few finite samples"),
        (lambda x: 0 * x + 3, "is flat"),
        (lambda x: x * 1e3, "has a range over 100 times larger"),
        (lambda x: x * 1e-3, "has a range over 100 times smaller"),
    ],
)


@parametrize_faults
def test_predict_uses_remaining_channels_when_one_is_unusable(classifier, cases, corrupt, cause):
    X, y = cases[0][30:36].copy(), cases[1][30:36]
    expected = classifier.predict_proba(X)
    X[1, 0], X[2, 1] = corrupt(X[1, 0]), corrupt(X[2, 1])
    with pytest.warns(fs.UndefinedWarning, match=f"2 of 6 .* index 1: ch1 {cause}") as caught:
        actual = classifier.predict_proba(X)
    assert len(caught) == 1
    assert_array_equal(actual[[0, 3, 4, 5]], expected[[0, 3, 4, 5]])
    assert classifier.classes_[actual[1].argmax()] == y[1]
    assert actual[2].max() < 0.6 < expected[2].max()  # The informative channel is unusable.


@parametrize_faults
def test_case_without_usable_channel_is_unknown(classifier, regressor, cases, corrupt, cause):
    X = cases[0][30:32].copy()
    X[1] = corrupt(X[1])
    values, notes, unknown = classifier.model_.assess(X, 1)
    assert_allclose(values[1], 1 / 3)
    assert notes[0] == "" and notes[1].startswith(f"ch1 {cause}")
    assert unknown.tolist() == [False, True]
    with pytest.warns(fs.UndefinedWarning, match="Their label is 'unknown'"):
        assert classifier.predict(X).tolist() == ["white", "unknown"]
    with pytest.warns(fs.UndefinedWarning, match="NaN"):
        assert np.isnan(regressor.predict(X)).tolist() == [False, True]


@parametrize_faults
def test_any_unusable_channel_is_an_alarm(novelty, cases, corrupt, cause):
    X = cases[0][[0, 3]]
    X[1, 1] = corrupt(X[1, 1])
    with pytest.warns(fs.UndefinedWarning, match=f"ch2 {cause}"):
        assert novelty.predict(X).tolist() == [1, -1]
        assert novelty.score_samples(X)[1] == -np.inf


def test_constant_channel_is_usable_if_constant_in_training(cases):
    X, y = cases[0][:12].copy(), np.resize(["on", "off"], 12)
    X[1::2] = 0
    assert_array_equal(FracspanClassifier().fit(X[:8], y[:8]).predict(X[8:]), y[8:])


def test_predict_accepts_any_gain_when_amplitude_is_false(cases):
    X, y, _ = cases
    model = FracspanClassifier(amplitude=False, unknown="?").fit(X[:12], y[:12])
    gains = np.array([[1e6], [1e-9]])
    assert_allclose(
        model.predict_proba((X[30:34] + 5) * gains), model.predict_proba(X[30:34]), 1e-5
    )
    with pytest.warns(fs.UndefinedWarning, match="is flat"):
        assert model.predict(0 * X[:1]) == ["?"]


def test_gaps_are_interpolated_linearly(classifier, cases):
    gapped = cases[0][31].copy()
    gapped[0, :3] = gapped[0, 253:] = gapped[1, 50:56] = np.nan
    t = np.arange(256)
    interpolated = [np.interp(t, t[~np.isnan(x)], x[~np.isnan(x)]) for x in gapped]
    actual = classifier.predict_proba(np.array([gapped, interpolated]))
    assert_allclose(actual[0], actual[1], atol=1e-4)


def test_fit_excludes_cases_without_samples(cases):
    X, y = cases[0][:10].copy(), cases[1][:10]
    X[9] = np.nan
    with pytest.warns(fs.UndefinedWarning, match="excluded from training. The first is at index 9"):
        model = FracspanClassifier().fit(X, y)
    assert model.model_.checksum == FracspanClassifier().fit(X[:9], y[:9]).model_.checksum


@pytest.mark.parametrize("missing_fraction", [0.005, 0.04, 0.3, 0.6])
def test_case_with_gaps_keeps_its_probabilities_or_is_unknown(classifier, cases, missing_fraction):
    X = cases[0][30:].copy()
    expected = classifier.predict_proba(X)
    times = 1 + np.random.default_rng(0).permutation(254)[: int(256 * missing_fraction)]
    X[..., times] = np.nan
    result = classifier.model_.assess(X, 1)
    assert result.unknown.tolist() == [missing_fraction > 0.03] * 30
    assert_allclose(result.values[~result.unknown], expected[~result.unknown], atol=0.05)


def test_gap_limit_follows_training_cases(cases):
    X, y = cases[0][:24, 1:].copy(), cases[1][:24]
    X[..., 1:-1:5] = np.nan
    assert FracspanClassifier(families=["states"]).fit(X[:18], y[:18]).score(X[18:], y[18:]) == 1


def test_longer_case_is_predicted_in_windows_of_training_length(classifier, regressor, cases):
    first, second = cases[0][30:32]
    joined = np.hstack([first, second])
    assert_array_equal(
        classifier.model_.predict_proba([joined[:, :260]]), classifier.predict_proba([first])
    )
    assert_allclose(regressor.model_.predict([joined]), regressor.predict(cases[0][30:32]).mean())


def test_much_shorter_case_is_unknown(classifier, cases):
    case = cases[0][30]
    with pytest.warns(UserWarning, match="differ in length"):
        assert classifier.model_.predict([case[:, :240]]) == ["white"]
    with pytest.warns(fs.UndefinedWarning, match="ch1 is too short"):
        assert classifier.model_.predict([case[:, :128]]) == ["unknown"]
