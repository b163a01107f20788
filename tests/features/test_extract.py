import json
from datetime import datetime
from pathlib import Path

import edfio
import mne
import numpy as np
import pandas as pd
import pyarrow.parquet
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

import fracspan as fs
from fracspan._data.windows import iter_chunk_windows
from fracspan._jobs.job_result import JobResult

Recording = fs.io.Recording
X = np.random.default_rng(0).standard_normal((2, 1000))


@pytest.fixture(autouse=True)
def working_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@given(st.integers(1, 200), st.integers(1, 300), st.lists(st.integers(0, 1000), max_size=30))
def test_windows_do_not_depend_on_chunking(size, step, split_indices):
    batches = list(iter_chunk_windows(np.split(X, sorted(split_indices), axis=1), size, step))
    starts = [first + step * i for first, batch in batches for i in range(len(batch))]
    assert starts == list(range(0, 1001 - size, step))
    assert_array_equal(np.vstack([batch for _, batch in batches]), fs.windows(X, size, step))


@pytest.mark.parametrize(
    ("data", "sources"),
    [
        (X[0].tolist(), ["0"]),
        (X[:, None], ["0", "1"]),
        ([X[0], X[1, :500]], ["0", "1"]),
        ([X[:, None], "a.npy"], ["0#0", "0#1", "a.npy"]),
        ([Recording.from_array(X[0], name="a.npy"), Path("a.npy")], ["a.npy_2", "a.npy"]),
        (iter([Path("a.npy")]), ["a.npy"]),
    ],
)
def test_source_names(data, sources):
    np.save("a.npy", X[0])
    table = fs.extract(data, "kurtosis")
    assert list(table.source) == sources
    assert table["kurtosis"][0] == fs.kurtosis(X[0])


def test_channels_keep_first_spelling_order_and_unit():
    first = Recording.from_array(X, 100, ["Fz", "Cz"], "uV")
    second = Recording.from_array(X[::-1] / 1e3, 100, ["CZ", "fz"], "mV")
    table = fs.extract([first, second], "rms, mtecm, mutual_information").drop(columns="source")
    assert_allclose(table.iloc[1], table.iloc[0], rtol=1e-9)
    assert table.attrs["units"] == {"Fz": "uV", "Cz": "uV"}


def test_single_channels_share_column_and_unit():
    channels = [("X097", "g", 1), ("X105", "m/s^2", 9.80665), ("X118", "V", 1)]
    data = [Recording.from_array(X[0] * gain, 100, [name], unit) for name, unit, gain in channels]
    with pytest.raises(fs.io.ReadError, match="X118 in V, which cannot be converted to g") as error:
        fs.extract(data, "rms")
    assert_allclose(error.value.table.rms, [fs.rms(X[0])] * 2)


def save_edf(name, unit, gain):
    signal = edfio.EdfSignal(X[0] * gain, 100, label="Fz", physical_dimension=unit)
    start = datetime(2020, 1, 1, 23, 59, 58)
    header = edfio.Recording(startdate=start.date())
    edfio.Edf([signal], recording=header, starttime=start.time()).write(name)


def test_resumed_run_converts_units_to_new_first_file(monkeypatch):
    save_edf("b.edf", "mV", 1)
    with monkeypatch.context() as patch:
        patch.setattr(JobResult, "iter_blocks", lambda self: 1 / 0)
        with pytest.raises(ZeroDivisionError):
            fs.extract("*.edf", "rms", output="out.csv")
    save_edf("a.edf", "uV", 1000)
    assert_allclose(fs.extract("*.edf", "rms", output="out.csv").rms, 1000 * fs.rms(X[0]), 1e-3)


def test_mixed_rates_warn():
    with pytest.warns(UserWarning, match=r"different rates \(100 Hz, 200 Hz\)"):
        fs.extract([Recording.from_array(X, rate) for rate in (100, 200)])


@pytest.mark.parametrize("suffix", [".csv", ".parquet"])
def test_output_file_equals_returned_table(suffix):
    save_edf("a.edf", "uV", 1)
    table = fs.extract("a.edf", "rms", "4s", "2.5s", "clock", True, output="out" + suffix)
    assert [str(time.time()) for time in table.start] == ["23:59:58", "00:00:00.500000", "00:00:03"]
    if suffix == ".csv":
        saved = pd.read_csv("out.csv", parse_dates=["start"])
    else:
        saved = pd.read_parquet("out.parquet")
        metadata = pyarrow.parquet.read_schema("out.parquet").metadata
        assert fs.FeatureSet(metadata[b"fracspan.features"].decode()) == fs.FeatureSet("rms")
        assert json.loads(metadata[b"fracspan.units"]) == {"Fz": "uV"}
        assert float(metadata[b"fracspan.rate"]) == 100
        assert metadata[b"fracspan.version"].decode() == fs.__version__
    assert saved.iloc[:, :3].equals(table.iloc[:, :3])


@pytest.mark.parametrize(
    ("annotations", "labels"),
    [
        ([(0, 1, "a"), (2, 1.01, "b")], ". b . . ."),
        ([(0, 0.6, "a"), (1, 0.6, "a"), (2, 0.6, "b"), (2, 0.6, "b")], "a . . . ."),
        ([(0, 10, "sleep"), (1.5, 4, "seizure")], "sleep seizure sleep sleep sleep"),
        ([(4, 0, "beat"), (-5, 6.5, "early"), (8.5, 99, "late")], "early . . . late"),
    ],
)
def test_labels_from_annotations(annotations, labels):
    recording = Recording.from_array(X, 100, annotations=annotations)
    table = pd.DataFrame(annotations, columns=["onset", "duration", "trial_type"])
    table.to_csv("sub-1_task-a_events.tsv", sep="\t", index=False)
    np.save("sub-1_task-a_eeg.npy", X)
    for actual in (
        fs.extract(recording, "rms", "2s", with_label="annotations"),
        fs.extract(X, "rms", "2s", rate=100, annotations=table),
        fs.extract("sub-1_task-a_eeg.npy", "rms", "2s", rate=100, annotations="bids"),
    ):
        assert " ".join(actual.label).replace("background", ".") == labels


@pytest.mark.parametrize(
    ("options", "error", "cause"),
    [
        ({"window": "4s"}, fs.io.ReadError, "`rate=`"),
        ({"window": "4s", "rate": 1e308}, fs.io.ReadError, "2\\^48 samples"),
        ({"window": 4.5}, TypeError, "`window=` must be a number of samples"),
        ({"window": "4 parsecs"}, ValueError, "such as '4s'"),
        ({"step": 10}, ValueError, "needs `window=`"),
        ({"start_in": "clock", "rate": 1}, fs.io.ReadError, "no start time"),
        ({"with_label": "yes"}, ValueError, "annotations"),
        ({"with_label": "annotations"}, fs.io.ReadError, "annotations need"),
        ({"annotations": [(0, 1, "a")]}, ValueError, "2 inputs"),
        ({"windwo": 10}, TypeError, "'windwo' is not an option"),
        ({"features": "band_power"}, fs.io.ReadError, "no sampling rate"),
    ],
)
def test_extract_rejects_invalid_options(options, error, cause):
    with pytest.raises(error, match=cause):
        fs.extract([X, X], **options)


def test_file_and_mne_raw_give_same_table(data):
    path = data / "eegmmidb" / "S001R04.edf"
    options = {"window": "2s", "bandpass": (1, 40), "notch": 60, "with_label": "annotations"}
    from_file = fs.extract(path, "rms, hjorth", **options)
    from_raw = fs.extract(mne.io.read_raw_edf(path, verbose="error"), "rms, hjorth", **options)
    assert {"T0", "T1", "T2"} <= set(from_file.label)
    assert list(from_file.label) == list(from_raw.label)
    from_raw[from_raw.filter(like="_rms").columns] *= 1e6
    assert_allclose(from_raw.iloc[:, 2:-1], from_file.iloc[:, 2:-1], rtol=1e-6)


def test_bare_epochs_equal_list_of_epochs():
    info = mne.create_info(["Fz", "Cz"], 100, "eeg")
    metadata = pd.DataFrame({"response_time": [0.3, 0.4], "hand": ["left", None]})
    epochs = mne.EpochsArray(X.reshape(2, 2, 500), info, metadata=metadata, verbose="error")
    actual, expected = (
        fs.extract(data, "hjorth", with_label=True, with_metadata=True)
        for data in (epochs, [epochs])
    )
    assert actual.equals(expected)
    assert (actual.response_time.tolist(), actual.hand.tolist()) == ([0.3, 0.4], ["left", ""])


def test_metadata_columns_have_one_type_and_unique_names():
    recordings = [Recording.from_array(x) for x in X]
    recordings[0].metadata = {
        "subject": "01",
        "age": 30,
        "run": np.int64(1),
        "rms": True,
        "site": 1,
    }
    recordings[1].metadata = {"subject": "02", "run": 2, "rms": False, "site": "B"}
    table = fs.extract(recordings, "rms", 500, with_metadata=True, output="out.parquet")
    expected = {"subject": ["01", "02"], "age": [30, np.nan], "run": [1, 2]}
    expected |= {"rms_2": [True, False], "site": ["1", "B"]}
    pd.testing.assert_frame_equal(table.iloc[::2, 3:], pd.DataFrame(expected, index=[0, 2]))
    assert table.equals(pd.read_parquet("out.parquet"))


def test_long_table_has_values_of_wide_table():
    recordings = [
        Recording.from_array(X, 100, ["Fz", "Cz"]),
        Recording.from_array(X[0], 100, ["rms"]),
    ]
    features = "rms, hjorth, mtecm(spans=1)"
    table = fs.extract(recordings, features, 500, long=True)
    assert list(table) == ["source", "start", "channel", "feature", "value"]
    for source, recording in zip("01", recordings, strict=True):
        wide = fs.extract(recording, features, 500)
        assert_array_equal(table.value[table.source == source], wide.iloc[:, 2:].to_numpy().ravel())
    assert set(table.feature) == {*fs.FeatureSet(features).names(), "between_1"}
    assert table.channel[table.feature == "rms"].tolist() == ["Fz", "Cz"] * 2 + ["rms"] * 2
    assert set(table.channel[table.feature == "within_1"]) == {"", "rms"}


def test_long_table_names_both_channels_of_pair():
    table = fs.extract(
        Recording.from_array(X, 100, ["a", "b"]), "transfer_entropy(spans=[3])", long=True
    )
    assert table[["channel", "partner", "feature"]].values.tolist() == [
        ["a", "b", "transfer_entropy_3"],
        ["b", "a", "transfer_entropy_3"],
    ]


def test_epochs_start_at_offset_and_take_annotation_text():
    annotations = [(1, 0, "a"), (1, 0, "b"), (3, 2, "rest"), (6.5, 0, "a"), (9.9, 0, "a")]
    recording = Recording.from_array(X, 100, annotations=annotations)
    with pytest.warns(UserWarning, match="excluded 1 epoch"):
        table = fs.extract(recording, "rms", "1s", epochs=["a", "b"], offset="-0.2s")
    assert (table.start.tolist(), table.label.tolist()) == ([80, 80, 630], ["a", "b", "a"])
    assert_allclose(table.iloc[:, 2:4], [fs.rms(X[:, start:][:, :100]) for start in table.start])
    with pytest.raises(fs.ReadError) as raised:
        fs.extract(recording, "rms", "1s", epochs="c")
    assert raised.value.code == "no-epochs"


@pytest.mark.filterwarnings("ignore::fracspan.UndefinedWarning")
def test_reject_applies_after_reference_and_reports_fraction():
    samples = np.vstack([X, X[:1, ::-1]])
    samples[:, 100] += 500  # Common to all channels, so the reference removes it.
    samples[0, 700] += 200
    recording = Recording.from_array(samples / 1000, 100, ["Fz", "Cz", "Pz"], "mV")
    with pytest.warns(UserWarning, match=r"1 of 6 channel windows \(16.7%\)"):
        table = fs.extract(recording, "rms", 500, reference="average", reject="100uV")
    expected = fs.rms(fs.windows(samples - samples.mean(axis=0), 500)) / 1000
    expected[1, 0] = np.nan
    assert_allclose(table.iloc[:, 2:], expected)


def test_bad_span_in_annotations_argument_is_gap():
    with pytest.warns(Warning, match="annotated as bad|NaN in"):
        table = fs.extract(X[0], "rms", "2s", rate=100, annotations=[(4.5, 1, "BAD_muscle")])
    assert np.flatnonzero(table.rms.isna()).tolist() == [2]


def test_case_shorter_than_window_is_reported():
    frame = pd.DataFrame({"id": [1] * 900 + [2] * 100, "x": X[0]})
    with pytest.warns(UserWarning, match="1 of 2 cases have no row"):
        assert set(fs.extract(frame, "rms", 300).source) == {"1"}
