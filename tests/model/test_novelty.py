import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.signal import lfilter

import fracspan as fs
from fracspan._data.batch import Batch
from fracspan._data.schema import ChannelSchema
from fracspan._model.fitting import novelty
from fracspan._model.fitting.fit import fit_model
from fracspan._model.fitting.options import FitOptions
from fracspan._model.thresholds import compute_threshold, find_outliers
from fracspan.io import Recording
from fracspan.sklearn import FracspanNovelty


def draw_noise(seed, *shape):
    return np.random.default_rng(seed).standard_normal(shape)


def get_alarm_rate(model, X):
    return np.mean(model.predict(X) == -1)


@pytest.fixture(scope="module")
def noise_model():
    return FracspanNovelty().fit(draw_noise(0, 60, 256)).model_


@pytest.mark.parametrize(("score_count", "rate"), [(500, 0.01), (40, 0.05), (30, 0.01)])
def test_threshold_gives_requested_false_alarm_rate(score_count, rate):
    samples = np.random.default_rng(0).exponential(size=(2000, score_count))
    actual = np.mean([np.exp(-compute_threshold(scores, rate)) for scores in samples])
    assert rate / 1.5 < actual < rate * 1.5


def test_heavy_tail_is_not_mistaken_for_outliers():
    samples = np.random.default_rng(0).pareto(3, (200, 300)) + 1
    assert np.mean([find_outliers(scores).mean() for scores in samples]) < 0.001


def test_single_spike_is_alarm(noise_model):
    X = draw_noise(1, 5, 256)
    X[:, 100] = 15
    assert get_alarm_rate(noise_model, X) == 1


@pytest.mark.parametrize("reference_count", [200, 30])
def test_false_alarm_rate_holds_on_new_cases(reference_count, monkeypatch):
    monkeypatch.setattr(novelty, "_REFERENCE_COUNT_RANGE", (reference_count, reference_count))
    noise = draw_noise(1, 400, 64)
    model = FracspanNovelty(false_alarms=0.2).fit(noise[:120])
    assert 0.1 < get_alarm_rate(model, noise[200:]) < 0.4
    assert get_alarm_rate(model, noise[200:220].cumsum(axis=1)) == 1
    expected = model.score_samples(noise[:3]) - model.offset_
    assert_allclose(model.decision_function(noise[:3]), expected)


def test_false_alarm_rate_holds_with_overlapping_windows():
    model = fs.train(draw_noise(0, 4000), task="novelty", window=128, step=8)
    assert get_alarm_rate(model, draw_noise(1, 200, 128)) <= 0.05


def test_threshold_holds_for_new_group():
    X = (draw_noise(0, 20, 1, 1, 64) + 0.5 * draw_noise(1, 20, 6, 1, 64)).reshape(120, 1, 64)
    batch = Batch.from_cases(X[:60], ChannelSchema.from_channel_count(1))
    options = FitOptions(families=["differences"], false_alarms=0.1)
    groups = np.arange(60) // 6
    order = np.random.default_rng(0).permutation(60)
    shuffled = Batch.from_cases(X[order], batch.schema)
    assert get_alarm_rate(fit_model("novelty", shuffled, None, options).model, X[60:]) > 0.7
    model = fit_model("novelty", shuffled, None, options, groups[order]).model
    assert get_alarm_rate(model, X[60:]) < 0.3


@pytest.mark.parametrize("outlier_indices", [[7], [7, 8, 30]])
def test_training_outliers_are_reported_and_hide_no_fault(outlier_indices):
    X = draw_noise(0, 40, 1, 512)
    X[outlier_indices] *= 2
    result = fit_model("novelty", Batch.from_cases(X, ChannelSchema.from_channel_count(1)))
    assert result.outlier_indices.tolist() == outlier_indices
    assert [diagnostic.code for diagnostic in result.diagnostics] == ["training-outliers"]
    assert get_alarm_rate(result.model, 2 * draw_noise(1, 20, 512)) == 1
    assert get_alarm_rate(result.model, draw_noise(2, 50, 512)) <= 0.1


@pytest.mark.filterwarnings("ignore:The cases differ in length")
@pytest.mark.parametrize("length", [232, 255, 257, 400, 512])
def test_healthy_case_of_other_length_is_no_alarm(noise_model, length):
    assert get_alarm_rate(noise_model, list(draw_noise(1, 50, length))) <= 0.1


def test_fault_at_end_of_long_case_is_alarm(noise_model):
    case = draw_noise(1, 1000)
    case[-100:] *= 4
    assert get_alarm_rate(noise_model, [case]) == 1


def test_scan_false_alarms_moves_threshold_without_refit(noise_model):
    samples = draw_noise(1, 256 * 100)
    default, table = noise_model.scan(samples), noise_model.scan(samples, false_alarms=0.3)
    refitted = FracspanNovelty(false_alarms=0.3).fit(draw_noise(0, 60, 256)).model_
    assert set(table.threshold) == {refitted.threshold}
    assert noise_model.with_false_alarms(0.3).checksum == refitted.checksum
    assert_array_equal(table.strangeness, default.strangeness)
    assert (default.label == "alarm").mean() < 0.1 < (table.label == "alarm").mean() < 0.5


def test_false_alarms_and_update_reject_other_tasks(classifier, noise_model, cases):
    with pytest.raises(fs.UsageError, match="above 0"):
        noise_model.scan(draw_noise(0, 512), false_alarms=0)
    for call in (
        lambda: classifier.scan(cases[0], false_alarms=0.1),
        lambda: classifier.model_.update(cases[0]),
    ):
        with pytest.raises(fs.UsageError) as caught:
            call()
        assert caught.value.code == "wrong-task"


def test_update_accepts_both_conditions_and_nothing_between(noise_model, tmp_path):
    def simulate(seed, pole, count=40):
        return lfilter([1], [1, -pole], draw_noise(seed, count, 256))

    assert get_alarm_rate(noise_model, simulate(1, 0.9)) == 1
    noise_model.update(simulate(2, 0.9).ravel()).save(tmp_path / "updated.fracspan")
    updated = fs.load(tmp_path / "updated.fracspan")
    assert get_alarm_rate(updated, simulate(1, 0.9)) <= 0.1
    assert get_alarm_rate(updated, simulate(3, 0.45)) >= 0.9
    original = draw_noise(4, 40, 256)
    assert np.all(updated.score_samples(original) >= noise_model.score_samples(original))
    assert updated.with_false_alarms(0.01).threshold == pytest.approx(noise_model.threshold)
    assert get_alarm_rate(noise_model.update(simulate(2, 0.9, 20)), simulate(1, 0.9)) <= 0.15


@pytest.mark.filterwarnings("error")
def test_filter_transient_is_no_alarm_and_hides_no_fault():
    def simulate(seed, gain=1):
        mains = 30 * np.sin(2 * np.pi * 50 * np.arange(256 * 20) / 256 + seed)
        return Recording.from_array(gain * draw_noise(seed, len(mains)) + mains, 256)

    model = fs.train(
        simulate(0), task="novelty", window="1s", notch=50, families=["differences", "spectrum"]
    )
    for current, gain in ((model, 1), (model.update(simulate(1, 3)), 3)):
        labels = current.scan(simulate(2, gain)).label
        assert labels[0] == "background" and (labels == "alarm").mean() <= 0.1
        assert get_alarm_rate(current, simulate(2, gain).read().reshape(-1, 256)) <= 0.1
    assert (model.scan(simulate(3, 2)).label[1:] == "alarm").mean() >= 0.9
    with pytest.raises(fs.UsageError) as caught:
        model.scan(simulate(2), bandpass=(1, 40))
    assert caught.value.code == "model-has-filter"
