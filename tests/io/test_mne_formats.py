"""FIF and EEGLAB files, and the boundaries, triggers and metadata of MNE objects."""

import struct
import sys
import warnings
from concurrent.futures import ThreadPoolExecutor

import mne
import numpy as np
import pandas as pd
import pytest
import scipy.io
from numpy.testing import assert_allclose, assert_array_equal

import fracspan as fs
from fracspan import io
from fracspan._input.convert import to_recordings
from fracspan._input.options import ReadOptions
from support.files import (
    COUNTS,
    START_TIME,
    assert_rejected,
    mask_samples,
    truncate_file,
    write_matlab_hdf5,
)


@pytest.fixture(autouse=True)
def use_small_chunks_and_quiet_writers(monkeypatch):
    monkeypatch.setattr("fracspan._data.chunks.CHUNK_VALUE_COUNT", 2500)
    with mne.use_log_level("error"):
        yield


def make_raw(samples=COUNTS, types="eeg", first_sample=0):
    return mne.io.RawArray(samples, mne.create_info(["a", "b"], 100, types), first_sample)


@pytest.mark.parametrize("name", ["a_raw.fif", "a_raw.fif.gz"])
def test_continuous_fif(tmp_path, name):
    raw = make_raw(first_sample=700)
    raw.set_annotations(mne.Annotations([2, 5], [1, 0], ["bad move", "go"]))
    raw.set_meas_date(START_TIME).save(path := tmp_path / name)
    recording = io.read(path)
    assert recording.annotations == [(2, 1, "bad move"), (5, 0, "go")]
    assert (recording.start_time - START_TIME).seconds == 7
    assert_array_equal(recording, mask_samples(COUNTS, 200, 300))


@pytest.mark.parametrize("byte_count", [30, 5000, 816 * 5 + 56])
def test_truncated_fif_is_rejected(tmp_path, byte_count):
    make_raw().save(path := tmp_path / "a_raw.fif")
    truncate_file(path, byte_count)
    assert_rejected(path, "truncated")


def test_fif_without_final_tag_is_complete(tmp_path):
    make_raw().save(path := tmp_path / "a_raw.fif")
    truncate_file(path, 16)
    assert_array_equal(io.read(path), COUNTS)


def test_epochs_keep_their_metadata(tmp_path):
    metadata = pd.DataFrame({"delay": [0.5, np.nan, 2], "hand": ["left", "right", "left"]})
    epochs = mne.EpochsArray(COUNTS.reshape(3, 2, -1), make_raw().info, metadata=metadata)
    epochs.save(path := tmp_path / "sub-07-epo.fif")
    assert_array_equal(io.read_all(path), COUNTS.reshape(3, 2, -1))
    for cases in (io.read_all(path), to_recordings(epochs, ReadOptions())):
        assert cases[0].metadata == {"delay": 0.5, "hand": "left"}
        assert cases[1].metadata == {"delay": None, "hand": "right"}


@pytest.mark.parametrize("has_file_name", [True, False])
def test_split_fif_is_one_input(tmp_path, has_file_name):
    make_raw(np.tile(COUNTS, 8)).save(path := tmp_path / "a_raw.fif", split_size=2**20 + 90_000)
    if not has_file_name:
        content = bytearray(path.read_bytes())
        offset = content.rindex(b"a_raw-1.fif")
        content[offset - 16 : offset - 12] = struct.pack(">i", 108)  # FIFF_NOP.
        path.write_bytes(content)
    assert len(list(tmp_path.iterdir())) == 3
    assert len(fs.extract(tmp_path, "rms", 3000)) == 8
    (tmp_path / "a_raw-2.fif").unlink()
    assert_rejected(path, "missing-companion", "a_raw-2.fif")


def test_concurrent_reads_leave_global_state_unchanged(tmp_path):
    def is_readable(path):
        try:
            return io.read(path).read().shape == COUNTS.shape
        except io.ReadError:
            return False

    make_raw().save(valid := tmp_path / "valid_raw.fif")
    (truncated := tmp_path / "truncated_raw.fif").write_bytes(valid.read_bytes()[:20_000])
    is_readable(valid)  # Imports may add warning filters.
    filters, switch_interval = list(warnings.filters), sys.getswitchinterval()
    sys.setswitchinterval(1e-4)
    try:
        with mne.use_log_level("info"), ThreadPoolExecutor(4) as pool:
            level = mne.utils.logger.level
            assert list(pool.map(is_readable, [valid, truncated] * 12)) == [True, False] * 12
            assert (mne.utils.logger.level, warnings.filters) == (level, filters)
    finally:
        sys.setswitchinterval(switch_interval)


def test_reading_prints_nothing(tmp_path, capsys):
    make_raw().set_annotations(mne.Annotations(2, 1, "BAD")).save(path := tmp_path / "a_raw.fif")
    with mne.use_log_level("info"):
        io.read(path).read()
    assert capsys.readouterr() == ("", "")


def test_no_window_spans_concatenation():
    raw = mne.concatenate_raws([make_raw(COUNTS[:, :950]), make_raw(COUNTS[:, 950:2000])])
    assert set(fs.extract(raw, "rms", 200).start) == set(range(0, 2000, 200)) - {800}


@pytest.mark.parametrize("channel_type", ["eog", "eeg"])
def test_excluded_signal_gives_warning(channel_type):
    raw = make_raw(types=["eeg", channel_type])
    raw.info["bads"] = ["b"] if channel_type == "eeg" else []
    with pytest.warns(UserWarning, match="excluded b"):
        assert fs.rms(raw).shape == (1,)


@pytest.mark.filterwarnings("error")
def test_stimulus_channel_gives_annotations_if_there_are_none():
    triggers = np.zeros(3000)
    triggers[1020:1030], triggers[1030:1035] = 5, 7
    raw = make_raw(np.stack([COUNTS[0], triggers]), ["eeg", "stim"])
    assert fs.rms(raw).shape == (1,)
    assert to_recordings(raw, ReadOptions())[0].annotations == [(10.2, 0.1, "5"), (10.3, 0.05, "7")]
    raw.set_annotations(mne.Annotations(10.2, 0, "go"))
    assert to_recordings(raw, ReadOptions())[0].annotations == [(10.2, 0, "go")]


def make_eeglab_struct(data, events=(), **fields):
    event_type = [(name, object) for name in ("type", "latency", "duration")]
    return {
        "data": data,
        "srate": 100,
        "xmin": 0,
        "nbchan": 2,
        "pnts": data.shape[1],
        "trials": data.shape[2] if data.ndim == 3 else 1,
        "chanlocs": np.array([("O1",), ("O2",)], [("labels", object)]),
        "event": np.array(events, event_type) if events else [],
    } | fields


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(("name", "unit", "scale"), [("a.mat", "uV", 1), ("a.set", "V", 1e-6)])
def test_eeglab_events_and_boundaries(tmp_path, name, unit, scale):
    events = [("go", 101, 50), (7, 301, 0), ("boundary", 1000.5, 1000)]
    dataset = make_eeglab_struct(COUNTS, events, times=np.arange(3000) * 10.0, icawinv=np.eye(8))
    scipy.io.savemat(path := tmp_path / name, {"EEG": dataset}, appendmat=False)
    recording = io.read(path)
    assert (recording.channel_names, recording.units) == (["O1", "O2"], [unit] * 2)
    assert recording.annotations == [(1, 0.5, "go"), (3, 0, "7"), (9.995, 0, "boundary")]
    assert_allclose(recording, COUNTS * scale)
    assert list(fs.extract(path, "rms", 400).start) == [0, 400, 1200, 1600, 2000, 2400]


def test_eeglab_with_data_file(tmp_path):
    dataset = make_eeglab_struct(COUNTS) | {"data": "a.fdt"}
    scipy.io.savemat(path := tmp_path / "a.set", {"EEG": dataset}, appendmat=False)
    COUNTS.T.astype("<f4").tofile(tmp_path / "a.fdt")
    assert_allclose(io.read(path), COUNTS * 1e-6)
    truncate_file(tmp_path / "a.fdt", 80)
    assert_rejected(path, "truncated")


def test_eeglab_trials_are_cases(tmp_path):
    trials = COUNTS.reshape(2, 100, 30)
    dataset = make_eeglab_struct(trials, xmax=0.99, epoch=[])
    scipy.io.savemat(tmp_path / "a.set", dataset, appendmat=False)
    assert_allclose(io.read_all(tmp_path / "a.set"), trials.transpose(2, 0, 1) * 1e-6)


def test_eeglab_in_matlab_73_form(tmp_path):
    empty = (np.zeros(2, "u8"), {"MATLAB_empty": np.uint8(1)})
    dataset = make_eeglab_struct(COUNTS, xmax=29.99) | {"chanlocs": empty, "event": empty}
    assert_allclose(io.read(write_matlab_hdf5(tmp_path / "a.set", dataset)), COUNTS * 1e-6)
