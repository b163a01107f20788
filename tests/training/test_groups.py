"""No subject, file, copy or overlapping window is on both sides of a split."""

from pathlib import Path

import mne
import numpy as np
import pandas as pd
import pytest
from scipy.signal import lfilter

import fracspan as fs
from fracspan.io import Recording

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def draw_noise(seed, *shape):
    return np.random.default_rng(seed).standard_normal(shape)


def get_error_code(*arguments, function=fs.classify, **options):
    with pytest.raises(fs.UsageError) as raised:
        function(*arguments, **options)
    return raised.value.code


@pytest.fixture
def subject_files(save_noise):
    for subject in range(6):
        for run in range(3):
            save_noise(f"d/{'ab'[subject % 2]}/sub-{subject:02}_run-{run}_eeg.npy")


def test_subject_in_path_is_default_group(subject_files, assert_disjoint):
    scores = fs.classify("d").cross_validated
    assert_disjoint(lambda row: row.path.name[:6])
    assert (scores.split, scores.group_kind) == ("groups", "subject")
    assert scores.method == "3 folds: no subject is on both sides."
    assert scores.by_group.group.tolist() == [f"{subject:02}" for subject in range(6)]


def test_group_none_makes_recordings_independent(subject_files, folds):
    scores = fs.classify("d", group="none").cross_validated
    assert (len(set(scores.groups)), len(folds), scores.group_kind) == (18, 5, "recording")


def test_metadata_entity_is_label_or_group(subject_files, assert_disjoint):
    assert fs.classify("d", label="run").cross_validated.classes == ["0", "1", "2"]
    scores = fs.classify("d", group="run").cross_validated
    assert scores.by_group.group.tolist() == ["0", "1", "2"]


@pytest.mark.parametrize("column", ["subject_id", "Patient", "machine"])
def test_subject_column_is_default_group(column, assert_disjoint):
    frames = [
        pd.DataFrame({column: index // 3, "trial": index % 3, "label": "ab"[index // 3 % 2]}, [0])
        .loc[[0] * 100]
        .assign(x=draw_noise(index, 100))
        for index in range(18)
    ]
    pd.concat(frames).to_csv("study.csv", index=False)
    assert fs.classify("study.csv").cross_validated.group_kind == "subject"
    assert_disjoint(lambda row: row.recording.metadata["subject"])


def test_files_of_one_subject_are_groups(save_noise, assert_disjoint):
    for run in range(6):
        save_noise(f"d/{'ab'[run % 2]}/sub-01_run-{run}_eeg.npy")
    assert fs.classify("d", window=50).cross_validated.split == "groups"
    assert_disjoint(lambda row: row.path)


@pytest.mark.parametrize("form", ["npy", "fif", "mne"])
def test_epochs_of_one_input_are_one_group(form, save_noise, assert_disjoint):
    info, inputs = mne.create_info(["Cz"], 100, "eeg"), []
    events = np.c_[100 * np.arange(4), np.zeros(4, int), [1, 2, 1, 2]]
    for index in range(4):
        samples = save_noise(f"d/{'ab'[index % 2]}/{index}.npy", (4, 1, 100))
        inputs.append(mne.EpochsArray(samples, info, events, verbose="error"))
        inputs[-1].save(f"{index}-epo.fif", verbose="error")
    scores = fs.classify({"npy": "d", "fif": "*.fif", "mne": inputs}[form]).cross_validated
    assert scores.group_kind == "file"
    assert_disjoint(lambda row: row.input_name)


def test_metadata_of_epochs_gives_labels_and_subjects(folds):
    metadata = pd.DataFrame({"condition": list("xy" * 6), "subject": np.arange(12) // 4})
    info = mne.create_info(["Cz"], 100, "eeg")
    epochs = mne.EpochsArray(draw_noise(0, 12, 1, 100), info, metadata=metadata, verbose="error")
    scores = fs.classify(epochs, label="condition").cross_validated
    assert (scores.classes, scores.by_group.group.tolist()) == (["x", "y"], ["0", "1", "2"])
    assert fs.classify(epochs[:4], label="condition").cross_validated.split == "time-blocks"


def test_cases_of_labelled_array_are_independent(folds):
    scores = fs.classify(draw_noise(0, 20, 1, 50), label=[0, 1] * 10).cross_validated
    assert (scores.split, len(set(scores.groups)), len(folds)) == ("groups", 20, 5)


def test_sequence_may_have_one_value_per_input(assert_disjoint):
    inputs = list(draw_noise(0, 4, 3, 1, 50))
    fs.classify(inputs, label=list("aabb"), group=np.array([1, 2, 1, 2]))
    assert_disjoint(lambda row: int(row.input_name) % 2)


def test_subject_traits_do_not_raise_accuracy_of_random_labels(save_noise):
    rng = np.random.default_rng(0)
    for subject in range(20):
        poles = rng.uniform(0.7, 0.95, 3) * np.exp(1j * rng.uniform(0.2, 2.8, 3))
        runs = lfilter([1], np.poly([*poles, *poles.conj()]).real, rng.standard_normal((4, 500)))
        for run, samples in enumerate(runs[:, 200:]):
            save_noise(f"d/{'ab'[subject % 2]}/sub-{subject}_run-{run}_eeg.npy", samples=samples)
    features = "band_power(rate=100), hjorth, rms"
    grouped, ungrouped = (
        fs.classify("d", features=features, group=group).cross_validated.accuracy
        for group in (None, "none")
    )
    assert grouped < min(0.7, ungrouped - 0.15)


COPIES = {
    "exact": lambda x: x.copy(),
    "float32": lambda x: x.astype(np.float32),
    "six decimals": lambda x: x.round(6),
    "one decimal": lambda x: x.round(1),
    "four digits": lambda x: np.vectorize(lambda value: float(f"{value:.4g}"))(x),
    "int16": lambda x: (x * 300).astype(np.int16),
    "other unit": lambda x: x * 1e-6,
    "padded": lambda x: np.pad(x, [(0, 0), (0, 12)]),
}


@pytest.mark.parametrize("convert", COPIES.values(), ids=COPIES)
@pytest.mark.parametrize("pole", [0, 0.99])
def test_copies_are_one_group(convert, pole, folds):
    originals = list(lfilter([1], [1, -pole], draw_noise(0, 8, 2, 500)))
    with pytest.warns(UserWarning, match="8 duplicate recordings"):
        result = fs.classify([*originals, *map(convert, originals)], label=list("ab" * 8))
    assert [row["group"] for row in result.inputs] == list("01234567" * 2)


DISTINCT_SERIES = {
    "common trend": lambda seed: np.linspace(0, 1e4, 500) + draw_noise(seed, 500),
    "common offset": lambda seed: 1e9 + draw_noise(seed, 500),
    "common sine": lambda seed: np.sin(np.arange(500) / 9) + 0.02 * draw_noise(seed, 500),
    "shifted step": lambda seed: (np.arange(500) > 250 + seed).astype(float),
    "silent start": lambda seed: np.r_[np.zeros(5000), draw_noise(seed, 100)],
    "counts": lambda seed: np.random.default_rng(seed).poisson(0.05, 500).astype(float),
}


@pytest.mark.parametrize("make_series", DISTINCT_SERIES.values(), ids=DISTINCT_SERIES)
def test_similar_recordings_are_not_copies(make_series, folds):
    result = fs.classify([make_series(seed) for seed in range(12)], label=list("ab" * 6))
    assert len({row["group"] for row in result.inputs}) == 12


def test_copy_merges_explicit_groups(folds):
    cases = list(draw_noise(0, 8, 100))
    result = fs.classify([*cases, cases[0]], label=list("ababababa"), group=list("ppqqrrsss"))
    assert [row["group"] for row in result.inputs] == list("ppqqrrppp")


@pytest.mark.parametrize("options", [{}, {"window": 100, "step": 10}])
@pytest.mark.parametrize("other_count", [1, 3])
@pytest.mark.parametrize("copy_count", [0, 1])
def test_class_of_one_recording_is_split_into_time_blocks(options, other_count, copy_count, folds):
    single, *others = draw_noise(0, 1 + other_count, 2000)
    recordings = [single, *[single.round(4)] * copy_count, *others]
    labels = ["a"] * (1 + copy_count) + ["b"] * other_count
    scores = fs.classify(recordings, label=labels, **options).cross_validated
    assert scores.split == ("time-blocks" if other_count == 1 else "groups-and-time-blocks")
    assert "time blocks" in str(scores)
    assert len(folds) > 2
    for training, held_out in folds:
        starts, held_out_starts = (c.batch.starts[c.labels == "a"] for c in (training, held_out))
        assert np.abs(starts[:, None] - held_out_starts).min() >= training.plan.length
        assert np.ptp(held_out_starts) < 2000 / len(folds) + training.plan.length


def test_single_annotated_event_reaches_every_training_set(folds):
    recording = Recording.from_array(draw_noise(0, 6000), 100, annotations=[(20, 10, "knock")])
    scores = fs.classify(recording, label="annotations", window="1s", step="0.5s").cross_validated
    assert scores.split == "time-blocks"
    assert all(set(fold.training.labels) == {"background", "knock"} for fold in folds)


@pytest.mark.parametrize("function", [fs.classify, fs.train])
def test_class_in_one_explicit_group_is_rejected(function):
    options = {"label": list("aabb"), "group": [1, 1, 2, 3], "function": function}
    assert get_error_code(list(draw_noise(0, 4, 100)), **options) == "class-in-one-group"


def test_unequal_recordings_are_cut_to_one_length(folds):
    cases = [draw_noise(index, 400 + 400 * (index % 2) + index) for index in range(10)]
    with pytest.warns(UserWarning, match="400 to 809 samples"):
        scores = fs.classify(cases, label=list("ab" * 5)).cross_validated
    assert (scores.noun, len(scores.true)) == ("recording", 10)
    for training, held_out in folds:
        assert set(training.batch.lengths) == set(held_out.batch.lengths) == {400}
        assert np.bincount(training.labels == "a", training.weights).tolist() == [4, 4]


def test_very_short_recording_does_not_set_window_length(folds):
    result = fs.classify([draw_noise(9, 20), *draw_noise(0, 6, 500)], label=list("aababab"))
    assert result.settings["window_length"] == 500
    assert [(row["source"], row["code"]) for row in result.exclusions] == [("0", "too-short")]


def test_labelled_set_keeps_its_lengths(folds):
    rows = [f"{','.join(map(str, draw_noise(n, 20 + n)))}:{'ab'[n % 2]}\n" for n in range(6)]
    Path("set.ts").write_text("@classLabel true a b\n@data\n" + "".join(rows))
    fs.classify("set.ts")
    assert sorted(length for fold in folds for length in fold.held_out.batch.lengths) == [
        *range(20, 26)
    ]


def test_copies_of_training_recordings_are_excluded_from_test_score(save_noise, folds):
    for index in range(8):
        samples = save_noise(f"test/{'ab'[index % 2]}/{index}.npy")
        if index < 6:
            save_noise(f"train/{'ab'[index % 2]}/{index}.npy", samples=samples.round(3))
    with pytest.warns(UserWarning, match="excluded 6 recordings"):
        result = fs.classify("train", test="test", folds=0)
    assert result.test.sources == ["test/a/6.npy", "test/b/7.npy"]
    assert [row["code"] for row in result.exclusions] == ["test-copies"] * 6


def test_labelled_test_set_keeps_its_copies(folds):
    cases = draw_noise(0, 8, 1, 100)
    with pytest.warns(UserWarning, match="keeps its copies of 2"):
        result = fs.classify(cases[:6], test=cases[4:], label=[0, 1] * 5, folds=0)
    assert len(result.test.true) == 4


def test_file_or_subject_on_both_sides_is_rejected(subject_files, folds):
    training, test = "d/*/*run-[01]*.npy", "d/*/*run-2*.npy"
    assert get_error_code("d", test="d/a") == "test-overlap"
    assert get_error_code(training, test=test) == "test-overlap"
    assert get_error_code(training, test=test, group="subject") == "test-overlap"
    assert len(fs.classify(training, test=test, group="run").test.true) == 6
