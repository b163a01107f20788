from datetime import timedelta

import mne
import numpy as np
import pandas as pd
import pytest
import wfdb

import fracspan as fs
from fracspan import io
from support.files import COUNTS, START_TIME, assert_rejected, write_edf

SUMMARY = """Data Sampling Rate: 256 Hz

File Name: a.edf
Number of Seizures in File: 0

File Name: b.edf
File Start Time: 13:43:04
Number of Seizures in File: 2
Seizure 1 Start Time: 0 seconds
Seizure 1 End Time:  10 seconds
Seizure 2 Start Time: 20 seconds
Seizure 1 End Time: 30 seconds
"""


def get_labels(data, annotations=None):
    table = fs.extract(data, "rms", "10s", with_label="annotations", annotations=annotations)
    return ["-" if label == "background" else label for label in table.label]


@pytest.fixture
def paths(tmp_path):
    return [write_edf(tmp_path / "data" / name) for name in ("a.edf", "b.edf")]


@pytest.mark.parametrize("has_date", [True, False])
def test_hypnogram_counts_from_its_own_start_time(tmp_path, has_date):
    start_time = START_TIME.replace(hour=23, minute=59, second=55)
    path = write_edf(tmp_path / "SC4001E0-PSG.edf", start_time=start_time, has_date=has_date)
    later_time = start_time + timedelta(seconds=10)
    hypnogram = write_edf(tmp_path / "stages.edf", [], [(0, 10, "W")], later_time, has_date)
    assert io.read_annotations(hypnogram) == [(0, 10, "W")]
    assert_rejected(hypnogram, "annotations-only")
    assert get_labels(path, hypnogram) == ["-", "W", "-"]
    hypnogram.rename(tmp_path / "SC4001EC-Hypnogram.edf")
    assert get_labels(tmp_path) == ["-", "W", "-"]


@pytest.mark.parametrize(
    ("origin", "expected"),
    [(None, ["go", "-", "-"]), (START_TIME + timedelta(seconds=20), ["-", "-", "go"])],
)
def test_mne_annotations(origin, expected):
    recording = io.Recording.from_array(COUNTS, 100, start_time=START_TIME)
    assert get_labels(recording, mne.Annotations(0, 10, "go", origin)) == expected


def test_seizure_file_beside_edf(paths):
    directory = paths[0].parent
    wfdb.wrann("b", "seizures", np.array([2560, 5120]), ["[", "]"], fs=256, write_dir=directory)
    seizures = (directory / "b.seizures").rename(directory / "b.edf.seizures")
    assert io.read_annotations(seizures) == [(10, 10, "seizure")]
    assert get_labels(directory) == ["-"] * 4 + ["seizure", "-"]


def test_summary_file_lists_seizures_by_recording(paths):
    (summary := paths[0].with_name("chb01-summary.txt")).write_text(SUMMARY)
    assert get_labels(summary.parent, summary) == ["-"] * 3 + ["seizure", "-", "seizure"]
    assert io.read_annotations(summary, source=paths[0]) == []
    with pytest.raises(io.ReadError, match="source="):
        io.read_annotations(summary)
    summary.write_text(SUMMARY.replace("File: 2", "File: 3"))
    with pytest.raises(io.ReadError, match=r"b\.edf") as raised:
        io.read_annotations(summary)
    assert raised.value.code == "invalid-annotation"


def make_table(sources):
    return pd.DataFrame({"source": sources, "onset": [0, 20], "duration": 10, "text": "sz"})


@pytest.mark.parametrize("pattern", ["{}/data/{}.edf", "data/{1}.edf", "data\\{1}.edf", "{1}"])
def test_source_column_assigns_rows(paths, tmp_path, pattern):
    table = make_table([pattern.format(tmp_path, stem) for stem in "ab"])
    assert get_labels(paths, table) == ["sz", "-", "-", "-", "-", "sz"]
    assert get_labels(paths[1], table) == ["-", "-", "sz"]


@pytest.mark.parametrize(
    ("sources", "code"),
    [(["x.edf", "y.edf"], "unmatched"), (["a.edf", "b.edf"], "ambiguous")],
)
def test_source_that_names_no_single_input_is_rejected(paths, tmp_path, sources, code):
    with pytest.raises(fs.UsageError) as raised:
        get_labels([*paths, write_edf(tmp_path / "other/a.edf")], make_table(sources))
    assert raised.value.code == f"{code}-annotation-source"
