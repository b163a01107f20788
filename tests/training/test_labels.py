"""Labels and groups from rules, metadata, annotations and epochs."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import fracspan as fs
from fracspan.io import Recording

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

FAST = {"families": ["spectrum"]}
NOISE = np.random.default_rng(0).standard_normal((12, 6000))


@pytest.fixture
def patient_files(save_noise):
    for number in range(6):
        for label in "ab":
            save_noise(f"d/{label}/p{number // 2}_{number}.npy")


@pytest.mark.parametrize(
    "labels",
    [[1, 2], [True, False], ["1", "2"], np.array([3, -1], np.int8), pd.Series(["x", "y"])],
    ids=repr,
)
def test_labels_keep_their_type(labels):
    cases, expected = list(NOISE[:4, :64]), sorted(np.asarray(labels).tolist())
    labels = [*labels] * 2
    result = fs.classify(cases, label=labels, predict=cases[0], **FAST)
    for actual in (
        fs.train(cases, label=labels, **FAST).classes_.tolist(),
        sorted(set(result.cross_validated.true)),
    ):
        assert repr(actual) == repr(expected)
    assert result.predictions.label.tolist()[0] in expected


@pytest.mark.parametrize("rule", [r"(p\d)_", "d/people.csv:Patient", Path("two.txt")])
def test_group_rule_keeps_patients_together(rule, patient_files, assert_disjoint):
    rows = "".join(f"P{n // 2}_{n}.NPY;7{n};{'pP'[n % 2]}{n // 2}\n" for n in range(6))
    if "people" in str(rule):
        Path("d/people.csv").write_text("Ward 3\n\nfile;age;patient\n" + rows, encoding="utf-16")
    Path("two.txt").write_text("".join(f"p{n // 2}_{n} {n // 2}\n" for n in range(6)))
    fs.classify("d", group=rule)
    assert_disjoint(lambda row: row.path.name[:2])


def test_sequence_items_may_be_tuples_or_rows(folds):
    groups = [("site", index // 2) for index in range(4)]
    result = fs.classify(list(NOISE[:4]), label=np.array([[0], [1], [0], [1]]), group=groups)
    assert result.cross_validated.true == [0, 1, 0, 1]
    assert result.cross_validated.by_group.group.tolist() == ["site/0", "site/1"]


def test_nested_directories_need_a_rule(save_noise, assert_disjoint):
    for number in range(8):
        save_noise(f"d/{'ab'[number // 4]}/p{number // 2}/{number}.npy")
    with pytest.raises(fs.UsageError) as raised:
        fs.classify("d")
    assert raised.value.code == "nested-directories"
    assert fs.classify("d", group="folder").cross_validated.classes == ["a", "b"]
    assert_disjoint(lambda row: row.path.parent)


@pytest.mark.parametrize(
    ("options", "code"),
    [
        ({"label": "(npy)"}, "single-class"),
        ({"group": "patient"}, "unmatched-pattern"),
        ({"group": "("}, "invalid-pattern"),
        ({"group": "absent.csv"}, "os-error"),
        ({"group": "few.csv"}, "missing-group"),
        ({"group": "few.csv:ward"}, "missing-column"),
        ({"group": [None, 1] * 6}, "missing-group"),
        ({"group": 3}, "invalid-option-type"),
        ({"label": [0.5 + index for index in range(12)]}, "continuous-labels"),
        ({"label": ["a", "b"]}, "value-count"),
        ({"label": "annotations"}, "invalid-option"),
        ({"label": "annotations", "window": 50}, "missing-rate"),
        ({"offset": "1s"}, "invalid-option"),
        ({"folds": 1}, "invalid-option"),
        ({"output": "a.csv"}, "invalid-option"),
        ({"match_channels": "position"}, "invalid-option"),
        ({"windows": 50}, "invalid-option-type"),
    ],
    ids=str,
)
def test_invalid_options_are_rejected(options, code, patient_files, folds):
    Path("few.csv").write_text("p0_0.npy,a\n")
    with pytest.raises(fs.UsageError) as raised:
        fs.classify("d", **options)
    assert (raised.value.code, folds) == (code, [])


def test_participants_column_is_label_and_missing_value_excludes(save_noise, assert_disjoint):
    for subject in range(5):
        save_noise(f"d/sub-{subject}/eeg/sub-{subject}_task-rest_eeg.npy")
    Path("d/dataset_description.json").write_text("{}")
    rows = [f"sub-{subject}\t{value}\n" for subject, value in enumerate([0, 1, 0, 1, "n/a"])]
    Path("d/participants.tsv").write_text("participant_id\tpatient\n" + "".join(rows))
    with pytest.warns(UserWarning, match="excluded 1 recording"):
        result = fs.classify("d", label="patient")
    assert result.cross_validated.true == [0, 1, 0, 1]
    assert [row["code"] for row in result.exclusions] == ["missing-label"]


def test_epochs_start_at_offset_and_take_annotation_text(folds):
    annotations = [(5 * index + 1, 0, "LRX"[index % 3]) for index in range(9)]
    recordings = [Recording.from_array(x, 100, annotations=annotations) for x in NOISE[:3]]
    options = {"epochs": ["L", "R"], "offset": "0.5s", "window": "2s"}
    result = fs.classify([*recordings, Recording.from_array(NOISE[3], 100)], **options)
    scores = result.cross_validated
    assert scores.starts == [150, 650, 1650, 2150, 3150, 3650] * 3
    assert scores.true == list("LR" * 9)
    assert [row["code"] for row in result.exclusions] == ["no-epochs"]
    held_out = folds[0].held_out
    expected = NOISE[held_out.row_indices[1], 650:850]
    np.testing.assert_array_equal(held_out.batch.select(np.array([1])).cases[0][0], expected)


def test_bad_span_is_neither_class_nor_case(folds):
    annotations = [(10, 20, "knock"), (40.2, 5, "BAD_muscle")]
    recording = Recording.from_array(NOISE[0], 100)
    scores = fs.classify(recording, window="1s", annotations=annotations).cross_validated
    assert (scores.classes, len(scores.true)) == (["background", "knock"], 55)


def test_label_column_can_have_a_class_named_bad(tmp_path):
    labels = np.repeat(["GOOD", "BAD"] * 3, 1000)
    pd.DataFrame({"x": NOISE[0], "label": labels}).to_csv(tmp_path / "a.csv", index=False)
    model = fs.train(tmp_path / "a.csv", rate=100, window="1s", label="annotations", **FAST)
    assert list(model.classes_) == ["BAD", "GOOD"]


@pytest.mark.parametrize("duration", [0, 0.3])
def test_novelty_excludes_windows_with_any_annotation(duration):
    samples, onsets = NOISE[0].copy(), range(5, 60, 5)
    for onset in onsets:
        samples[100 * onset + 4 : 100 * onset + 34 : 3] += 8
    annotations = [(0, 60, "bckg"), *((onset + 0.04, duration, "knock") for onset in onsets)]
    recording = Recording.from_array(samples, 100, annotations=annotations)
    model = fs.train(recording, task="novelty", window="1s", label="annotations", **FAST)
    table = model.scan(recording)
    assert (table.label[table.start.isin(onsets)] == "alarm").all()


def test_regression_parses_decimal_commas_and_rejects_words():
    cases = [gain * x[:300] for gain, x in zip(np.linspace(1, 4, 12), NOISE, strict=True)]
    labels = [f"{gain:.2f}".replace(".", ",") for gain in np.linspace(1, 4, 12)]
    model = fs.train(cases, task="regress", label=labels, **FAST)
    np.testing.assert_allclose(model.predict([cases[0], cases[-1]]), [1, 4], atol=0.5)
    with pytest.raises(fs.UsageError) as raised:
        fs.train(cases, task="regress", label=[*labels[1:], "1,000"])
    assert raised.value.code == "non-numeric-label"
