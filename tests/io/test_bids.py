import numpy as np
import pytest
from numpy.testing import assert_array_equal

import fracspan as fs
from fracspan import io
from fracspan._input.options import ReadOptions
from fracspan._utils.reporter import Reporter
from fracspan.io._inputs import collect_inputs
from support.files import COUNTS, assert_rejected, get_warning_codes, mask_samples, write_edf

STEM = "sub-01/ses-a/eeg/sub-01_ses-a_task-rest_run-2"
ENTITIES = {"subject": "01", "session": "a", "task": "rest", "run": "2"}


def write_table(path, *rows, newline="\n", encoding="utf-8"):
    path.write_text("".join(row.replace("|", "\t") + newline for row in rows), encoding, newline="")


@pytest.fixture
def path(tmp_path):
    (tmp_path / "dataset_description.json").write_text("{}")
    return write_edf(tmp_path / f"{STEM}_eeg.edf", ["Fz", "Cz", "ECG"], [(1, 1, "embedded")])


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        (f"{STEM}_eeg.npy", ENTITIES),
        ("sub-P7/healthy/1.npy", {"subject": "P7"}),
        ("sub-1/sub-2_task-walk.npy", {"subject": "2", "task": "walk"}),
        ("sub-1/../a.npy", {}),
        ("pub-sub-1/sub-band-2.npy", {}),
    ],
)
def test_entities_in_any_path(tmp_path, name, expected):
    (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
    np.save(tmp_path / name, COUNTS)
    assert io.read(tmp_path / name).metadata == expected
    (named_object,) = collect_inputs(io.Recording.from_array(COUNTS, name=name), None, Reporter())
    assert named_object.open(ReadOptions())[0].metadata == expected


@pytest.mark.parametrize(("newline", "encoding"), [("\n", "utf-8"), ("\r\n", "utf-8-sig")])
def test_participant_columns_keep_their_types(path, tmp_path, newline, encoding):
    rows = ["participant_id|age|weight|site|hand|task", "sub-02|n/a|70.5|010|L|x", ""]
    rows.append("sub-01|34|80|007|n/a|x")
    write_table(tmp_path / "participants.tsv", *rows, newline=newline, encoding=encoding)
    metadata = io.read(path).metadata
    assert metadata == ENTITIES | {"age": 34, "weight": 80, "site": "007", "hand": None}
    assert (type(metadata["age"]), type(metadata["weight"])) == (int, float)


def test_real_dataset(data):
    recording = io.read(data / "eegmat/sub-01/eeg/sub-01_task-rest_eeg.edf")
    expected = {"subject": "01", "task": "rest", "age": 18, "sex": "F", "count_quality": 1}
    assert recording.metadata == expected


@pytest.mark.parametrize("stem", [STEM, "sub-01/sub-01_task-rest", "task-rest"])
def test_channel_table_is_inherited(path, tmp_path, stem):
    rows = ["name|type|units|Status", "Fz|EEG|µV|good", "CZ|EEG|µV|Bad", "ECG|ECG|mV"]
    write_table(tmp_path / f"{stem}_channels.tsv", *rows)
    recording = io.read(path)
    assert recording.channel_names == ["Fz"]
    assert get_warning_codes(recording) == ["excluded-signal"]
    assert_array_equal(io.read(path, channels="Cz"), COUNTS[1:])


def test_sidecar_of_other_recording_is_ignored(path, tmp_path):
    write_table(tmp_path / "task-walk_channels.tsv", "name|status", "Fz|bad")
    assert io.read(path).channel_names == ["Fz", "Cz", "ECG"]


def test_invalid_channel_table_is_reported(path, tmp_path):
    write_table(tmp_path / f"{STEM}_channels.tsv", "name|status", "Oz|bad")
    assert get_warning_codes(io.read(path)) == ["unknown-bad-channel"]
    write_table(tmp_path / f"{STEM}_channels.tsv", "name,status", "Fz,bad")
    assert_rejected(path, "invalid-sidecar", "channels.tsv")


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("annotations", [None, "bids"])
def test_event_table_gives_labels_and_gaps(path, tmp_path, annotations):
    rows = ["onset|duration|trial_type", "0|10|bckg", "10|10|sz", "25|1|BAD_move"]
    write_table(tmp_path / f"{STEM}_events.tsv", *rows)
    assert [annotation.text for annotation in io.read(path).annotations] == [
        "bckg",
        "sz",
        "BAD_move",
    ]
    assert_array_equal(io.read(path).read()[:2], mask_samples(COUNTS, 2500, 2600))
    table = fs.extract(tmp_path, "rms", "10s", with_label="annotations", annotations=annotations)
    assert list(table.label) == ["background", "sz", "background"]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("has_description", [True, False])
def test_search_skips_sidecars_and_copies(path, tmp_path, has_description):
    if not has_description:
        (tmp_path / "dataset_description.json").unlink()
    sidecars = [f"{STEM}_{end}" for end in ("eeg.json", "events.tsv", "electrodes.tsv")]
    for name in [*sidecars, "participants.tsv", "README", "CHANGES", "sub-01/sub-01_scans.tsv"]:
        (tmp_path / name).touch()
    write_edf(tmp_path / "sourcedata/a.edf")
    derivative = write_edf(tmp_path / f"derivatives/clean/{STEM}_eeg.edf")
    assert [file.path for file in collect_inputs(tmp_path, None, Reporter())] == [path]
    (file,) = collect_inputs(tmp_path / "derivatives", None, Reporter())
    assert file.path == derivative
