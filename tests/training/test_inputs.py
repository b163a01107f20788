"""How `train` and `classify` read, match and preprocess their inputs, and survive failures."""

import tracemalloc
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.signal import butter, sosfilt

import fracspan as fs
from fracspan._training import sample_store
from fracspan.io import Recording

FAST = {"families": ["spectrum"]}
LABELS = list("ab" * 3)
SAMPLES = np.random.default_rng(0).standard_normal((6, 2, 1000))


def make_recordings(samples=SAMPLES, names=("C3", "C4"), rate=100):
    return [Recording.from_array(x, rate, names, "uV") for x in samples]


def read_cases(cases):
    return np.array(cases.batch.select(np.arange(len(cases))).cases)


@pytest.mark.parametrize("suffix", [".npy", ".csv"])
@pytest.mark.parametrize("options", [{}, {"bandpass": (5, 20), "reference": "ch1"}], ids=str)
def test_model_is_same_when_samples_exceed_cache(suffix, options, monkeypatch):
    paths = [f"{index}{suffix}" for index in range(6)]
    for path, samples in zip(paths, SAMPLES, strict=True):
        np.save(path, samples) if suffix == ".npy" else np.savetxt(path, samples.T)
    options = options | FAST | {"label": LABELS, "window": 200, "step": 70, "rate": 100}
    expected = fs.train(paths, **options).predict_proba(SAMPLES[..., :200])
    monkeypatch.setattr(sample_store, "MAX_CACHE_BYTES", 20_000)
    assert_allclose(fs.train(paths, **options).predict_proba(SAMPLES[..., :200]), expected, 1e-3)


@pytest.mark.parametrize("cache_bytes", [0, 1 << 20])
def test_overlapping_windows_share_memory(cache_bytes, folds, monkeypatch):
    monkeypatch.setattr(sample_store, "MAX_CACHE_BYTES", cache_bytes)
    fs.classify(make_recordings(), label=LABELS, window=500, step=10)
    first, second = folds[0].training.batch.select(np.array([0, 1])).cases
    assert np.shares_memory(first, second)
    assert_array_equal(first[:, 10:], second[:, :-10])


def test_samples_beyond_cache_are_not_retained(folds, monkeypatch):
    monkeypatch.setattr(sample_store, "MAX_CACHE_BYTES", 0)

    def make_stream(seed):
        def read_samples(start, stop):
            rng = np.random.default_rng(seed)
            return (rng.standard_normal((1, 10_000)) for _ in range(5))

        return Recording(read_samples, ["x"], [None])

    fs.classify(list(SAMPLES), label=LABELS)  # Imports the modules.
    tracemalloc.start()
    fs.classify([make_stream(seed) for seed in range(40)], label=list("ab" * 20))
    peak_bytes = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak_bytes < 40 * 50_000 * 8 / 3


@pytest.mark.parametrize("label", [None, list("aabbb")])
def test_classify_keeps_results_when_input_fails(label, save_noise, folds):
    for name in ("a/0", "a/1", "b/1", "b/2"):
        save_noise(f"d/{name}.npy")
    Path("d/b/0.npy").touch()
    with pytest.raises(fs.ReadError, match=r"d/b/0\.npy") as raised:
        fs.classify("d", label=label)
    result = raised.value.result
    assert result.cross_validated.true == list("aabb")
    assert [row["source"] for row in result.exclusions] == ["d/b/0.npy"]
    with pytest.raises(fs.ReadError):
        fs.train("d", "a.fracspan", label=label)
    assert not Path("a.fracspan").exists()


def test_predictions_survive_input_with_other_channels():
    new = [*make_recordings(SAMPLES[:1]), *make_recordings(SAMPLES[:1], ("ECG", "EMG"))]
    options = FAST | {"label": LABELS, "predict": new, "folds": 0}
    with pytest.raises(fs.ReadError) as raised:
        fs.classify(make_recordings(), **options)
    assert (raised.value.code, raised.value.table.source.tolist()) == ("missing-channel", ["0"])
    table = fs.classify(make_recordings(), match_channels="index", **options).predictions
    assert table.probability[0] == table.probability[1]


def test_channels_are_matched_by_normalized_name(folds):
    swapped = make_recordings(SAMPLES[3:, ::-1], ("EEG C4-REF", "c3.."))
    fs.classify([*make_recordings(SAMPLES[:3]), *swapped], label=LABELS)
    for _, held_out in folds:
        assert_array_equal(read_cases(held_out), SAMPLES[held_out.row_indices])


@pytest.mark.parametrize("function", [fs.train, fs.classify])
@pytest.mark.parametrize(
    ("others", "code", "remedy"),
    [
        (
            make_recordings(SAMPLES[3:], ("ECG", "EMG")),
            "missing-channel",
            {"match_channels": "index"},
        ),
        (make_recordings(SAMPLES[3:], rate=200), "mixed-rates", {"resample": 100, "window": 500}),
        (make_recordings(SAMPLES[3:], rate=None), "mixed-rates", {"rate": 100}),
    ],
)
def test_incompatible_training_recordings_are_rejected(function, others, code, remedy):
    recordings = [*make_recordings(SAMPLES[:3]), *others]
    with pytest.raises(fs.UsageError) as raised:
        function(recordings, label=LABELS)
    assert raised.value.code == code
    function(recordings, label=LABELS, **remedy, **FAST)


def test_windows_are_referenced_and_causally_filtered(folds):
    samples = np.pad(SAMPLES, [(0, 0), (0, 0), (1, 0)])  # The steady state of 0 is no state.
    fs.classify(
        make_recordings(samples), label=LABELS, window=500, reference="average", bandpass=(5, 20)
    )
    held_out = folds[0].held_out
    referenced = (samples - samples.mean(axis=1, keepdims=True))[held_out.row_indices[0]]
    expected = sosfilt(butter(4, (5, 20), "band", fs=100, output="sos"), referenced)
    assert_allclose(read_cases(held_out)[1], expected[:, 500:1000], atol=1e-9)


def test_reject_masks_channels_and_excludes_empty_windows(folds):
    samples = SAMPLES.copy()
    samples[0, 0, 50] = samples[0, :, 150] = 200
    with pytest.warns(UserWarning) as caught:
        result = fs.classify(make_recordings(samples), label=LABELS, window=100, reject="0.1mV")
    assert "3 of 120" in str(caught[0].message)
    assert result.cross_validated.starts[:3] == [0, 200, 300]
    assert [(row["source"], row["case_count"]) for row in result.exclusions] == [("0", 1)]
    first = next(read_cases(cases)[0] for _, cases in folds if cases.row_indices[0] == 0)
    assert np.isnan(first).all(axis=1).tolist() == [True, False]


def test_filter_start_up_raises_no_alarm():
    noise = np.random.default_rng(0).standard_normal((2, 30_000))
    training, new = noise + 0.1 * noise[::-1].cumsum(axis=1)
    options = {"window": "1s", "bandpass": (1, 40), "rate": 100}
    fs.train(training, "a.fracspan", "novelty", **options, **FAST)
    model = fs.load("a.fracspan")
    assert (model.scan(new).label == "alarm").mean() < 0.04
    assert (model.predict(new.reshape(-1, 100)) < 0).mean() < 0.06


def test_longer_recording_gets_one_prediction_from_training_length():
    gains = np.array([1, 3] * 3)[:, None, None]
    new = [3 * SAMPLES[0, :, 500:], SAMPLES[1, :, 200:]]
    options = FAST | {"label": LABELS, "predict": new, "folds": 0}
    training = list(gains * SAMPLES[..., :200])
    assert fs.classify(training, **options).predictions.label.tolist() == ["b", "a"]
    table = fs.classify(training, per_window=True, **options).predictions
    assert table.start.tolist() == [0, 200, 0, 200, 400, 600]


def test_output_does_not_replace_label_table(save_noise):
    for index in range(4):
        save_noise(f"d/{index}.npy")
    Path("labels.csv").write_text(content := "0,a\n1,a\n2,b\n3,b\n")
    with pytest.raises(fs.UsageError) as raised:
        fs.classify("d", label="labels.csv", predict="d", output="labels.csv")
    assert (raised.value.code, Path("labels.csv").read_text()) == ("output-is-input", content)
