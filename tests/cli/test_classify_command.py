import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest


def parse_accuracy(text, title):
    return float(re.search(title + r" accuracy: ([\d.]+)%", text)[1])


@pytest.fixture
def save_classes():
    """Save noise and random walks, in a directory for each."""
    rng = np.random.default_rng(1)

    def save(root, count, length=128):
        for label, transform in (("noise", np.asarray), ("walk", np.cumsum)):
            Path(root, label).mkdir(parents=True)
            for number in range(count):
                samples = transform(rng.standard_normal(length))
                np.save(f"{root}/{label}/p{number // 2}_{number}.npy", samples)

    return save


def test_classify_scores_and_predicts_directories(run_cli, save_classes):
    save_classes("train", 6)
    save_classes("test", 2)
    result = run_cli(
        "classify", "train", "--folds", 2, "--test", "test", "--predict", "test", "-o", "a.csv"
    )
    assert parse_accuracy(result.out, "Cross-validated") == 100
    assert parse_accuracy(result.out, "Test") == 100
    assert re.search(r"noise +walk\n +noise +6 +0\n +walk +0 +6\n", result.out)
    table = pd.read_csv("a.csv")
    assert list(table.label) == [Path(source).parent.name for source in table.source]
    assert len(table) == 4


def test_predictions_are_only_content_of_standard_output(run_cli, save_classes):
    save_classes("train", 2, 256)
    command = ["classify", "train", "--folds", 2, "--window", 64, "--predict", "train/walk"]
    assert list(run_cli(*command).table.label) == ["walk"] * 2
    assert list(run_cli(*command, "--per-window").table.start) == [0, 64, 128, 192] * 2


def test_unequal_lengths_and_gaps_are_reported_once(run_cli, save_classes):
    save_classes("d", 2)
    np.save("d/noise/long.npy", np.insert(np.random.default_rng(0).normal(size=199), 100, np.nan))
    result = run_cli("classify", "d", "--folds", 2)
    assert result.status == 0
    gaps, lengths = result.err.splitlines()
    assert "128 to 200 samples" in lengths
    assert "d/noise/long.npy" in gaps


def test_labelled_set_is_scored_on_its_test_split(run_cli, data):
    training, test = (data / "formats" / f"BasicMotions_{part}.ts" for part in ("TRAIN", "TEST"))
    result = run_cli("classify", training, "--test", test, "--folds", "0")
    assert parse_accuracy(result.out, "Test") >= 95
    assert "Badminton" in result.out


def test_summary_has_interval_and_scores_by_group(run_cli, save_classes):
    save_classes("d", 6)
    result = run_cli("classify", "d", "--group", r"(p\d)_", "--set", "permutation_entropy")
    assert "3 folds: no group is on both sides." in result.out
    assert "95% interval" in result.out
    assert re.search(r"Accuracy by group:\n +p0 +[\d.]+% +4 recordings\n", result.out)


@pytest.mark.parametrize(
    ("arguments", "flag"),
    [
        (["d/noise"], "--label"),
        (["d", "--test", "d/walk"], "--test"),
        (["d", "--group", "noise|walk"], "--group"),
        (["d", "--folds", 1], "--folds"),
        (["d", "-o", "a.csv"], "--predict"),
    ],
)
def test_usage_error_names_flag(run_cli, save_classes, arguments, flag):
    save_classes("d", 4)
    result = run_cli("classify", *arguments)
    assert result.status == 2
    assert flag in result.err


def test_failed_file_is_named_and_others_are_scored(run_cli, save_classes):
    save_classes("d", 4)
    Path("d/walk/empty.npy").touch()
    result = run_cli("classify", "d", "--folds", 2)
    assert result.status == 1
    assert "empty.npy: is empty" in result.err
    assert "of 8 recordings" in result.out
