import threading

import numpy as np
import pytest
import scipy.linalg  # noqa: F401  (It loads a second BLAS library.)
from numpy.testing import assert_allclose
from scipy.special import softmax
from threadpoolctl import threadpool_info, threadpool_limits

from fracspan._core import native
from fracspan._data.batch import Batch
from fracspan._data.schema import ChannelSchema
from fracspan._data.windows import view_windows
from fracspan._model.fitting import supervised
from fracspan._model.fitting.blas import limit_blas_threads
from fracspan._model.fitting.calibration import fit_calibration
from fracspan._model.fitting.cases import sample_stratified
from fracspan._model.fitting.features import FeatureEncoder
from fracspan._model.fitting.fit import fit_model
from fracspan._model.fitting.options import FitOptions
from fracspan.sklearn import FracspanClassifier, FracspanRegressor

FAST_OPTIONS = FitOptions(families=["differences"])


def make_batch(X):
    return Batch.from_cases(X, ChannelSchema.from_channel_count(X.shape[1]))


def test_calibration_recovers_inverse_temperature():
    rng = np.random.default_rng(0)
    scores = rng.standard_normal((4000, 3))
    labels = (3 * scores + rng.gumbel(size=scores.shape)).argmax(axis=1)
    factor, offsets = fit_calibration(
        scores, labels, np.ones(4000), np.bincount(labels), np.ones(3)
    )
    assert factor == pytest.approx(3, rel=0.05)
    assert_allclose(softmax(offsets), 1 / 3, atol=0.02)


@pytest.mark.parametrize("groups", [None, np.arange(45) // 9])
def test_fit_through_landmarks_is_accurate(cases, groups, monkeypatch):
    monkeypatch.setattr(supervised, "MAX_LANDMARK_COUNT", 15)
    monkeypatch.setattr(supervised, "_MAX_VALIDATION_COUNT", 24)
    monkeypatch.setattr(supervised, "_MAX_BLOCK_CASE_COUNT", 16)
    X, y, orders = cases
    classifier = fit_model("classify", make_batch(X[:45]), y[:45], groups=groups).model
    assert classifier.predict(X[45:]).tolist() == y[45:].tolist()
    regressor = fit_model("regress", make_batch(X[:45]), orders[:45], groups=groups).model
    assert np.mean((regressor.predict(X[45:]) - orders[45:]) ** 2) < 0.2 * orders.var()


def test_table_size_respects_memory_limit(classifier, monkeypatch):
    encoder = FeatureEncoder(classifier.model_.predictor.parameters)
    monkeypatch.setattr(native, "get_memory_limit", lambda: 400 << 20)
    assert 90 << 20 < 4 * encoder.column_count * encoder.get_max_row_count() <= 100 << 20


def test_stratified_sample_keeps_rare_class():
    strata = np.repeat([0, 1], [9995, 5])
    indices, multiplicities = sample_stratified(np.random.default_rng(0), strata, 100)
    assert np.bincount(strata[indices]).tolist() == [95, 5]
    assert multiplicities.sum() == pytest.approx(10000)


@pytest.mark.parametrize("landmark_count", [3000, 60])
def test_groups_prevent_confidence_in_uninformative_labels(landmark_count, monkeypatch):
    monkeypatch.setattr(supervised, "MAX_LANDMARK_COUNT", landmark_count)
    rng = np.random.default_rng(0)
    X = (rng.standard_normal((30, 1, 1, 64)) + 0.5 * rng.standard_normal((30, 6, 1, 64))).reshape(
        180, 1, 64
    )
    groups = np.arange(120) // 6

    def compute_confidence(fit_groups):
        result = fit_model("classify", make_batch(X[:120]), groups % 2, FAST_OPTIONS, fit_groups)
        return result.model.predict_proba(X[120:]).max(axis=1).mean()

    assert compute_confidence(groups) < 0.62 < 0.7 < compute_confidence(None)


def test_overlapping_windows_of_one_recording_per_class_give_no_confidence():
    noise = np.random.default_rng(0).standard_normal((3, 1, 1600))
    windows = [view_windows(recording, 64, 16) for recording in noise]
    labels = np.repeat([0, 1], len(windows[0]))
    starts = np.tile(16 * np.arange(len(windows[0])), 2)
    batch = Batch(np.concatenate(windows[:2]), ChannelSchema.from_channel_count(1), labels, starts)
    model = fit_model("classify", batch, labels, FitOptions(families=["states"])).model
    assert model.predict_proba(windows[2]).max(axis=1).mean() < 0.6


def test_regressor_is_equivariant_to_target_unit(regressor, cases):
    X, _, orders = cases
    assert regressor.score(X[30:], orders[30:]) > 0.9
    other = FracspanRegressor().fit(X[:30], 1e-60 * (orders[:30] + 1e6))
    assert_allclose(other.predict(X[30:35]) * 1e60 - 1e6, regressor.predict(X[30:35]), atol=1e-5)


def test_weights_raise_probability_of_class():
    noise = np.random.default_rng(0).standard_normal((160, 64))
    y = np.resize([0, 0, 0, 1], 160)
    X = noise + 0.15 * y[:, None]

    def predict_second_class(sample_weight=None, **options):
        model = FracspanClassifier(**options).fit(X[:80], y[:80], sample_weight=sample_weight)
        return model.predict_proba(X[80:])[:, 1]

    balanced = predict_second_class(class_weight="balanced")
    assert predict_second_class().mean() + 0.1 < balanced.mean()
    assert balanced.mean() < predict_second_class(class_weight={1: 30}).mean() - 0.1
    assert_allclose(predict_second_class(sample_weight=1 + 2 * y[:80]), balanced, atol=1e-5)
    assert predict_second_class(sample_weight=1 - y[:80]).max() == 0


def test_case_with_zero_weight_is_excluded(cases):
    X, y, _ = cases
    model = FracspanClassifier().fit(X[:12], y[:12], sample_weight=np.arange(12) < 9)
    assert model.model_.checksum == FracspanClassifier().fit(X[:9], y[:9]).model_.checksum


def test_interleaved_fits_restore_blas_thread_count():
    def get_thread_counts():
        return {info["num_threads"] for info in threadpool_info() if info["user_api"] == "blas"}

    has_entered, may_exit = threading.Event(), threading.Event()

    def hold_limit():
        with limit_blas_threads():
            has_entered.set()
            may_exit.wait()

    with threadpool_limits(2, "blas"):
        thread = threading.Thread(target=hold_limit)
        with limit_blas_threads():
            thread.start()
            has_entered.wait()
            counts_while_held = get_thread_counts()
        may_exit.set()
        thread.join()
        assert (counts_while_held, get_thread_counts()) == ({1}, {2})
