"""A recording is read from the version of its files that was opened, or not at all."""

import os
import shutil
from pathlib import Path

import cloudpickle
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from fracspan import io
from fracspan._utils.reporter import Reporter
from fracspan.io._discovery import find_inputs
from support.files import COUNTS, write_edf

CASES = Path(__file__).with_name("cases")
FILES = {
    "time_jump.csv": "time_jump.csv",
    "annotations.edf": "annotations.edf",
    "stale_size.wav": "stale_size.wav",
    "plain.h5": "plain.h5",
    "labview.tdms": "labview.tdms",
    "eeg_raw.fif": "eeg_raw.fif",
    "brainvision.vhdr": "brainvision.eeg",
    "wfdb.hea": "wfdb.dat",
}


def rewrite_file(path):
    """Change the modification time explicitly, because its resolution may be coarse."""
    os.utime(path, ns=(0, path.stat().st_mtime_ns + 10**9))


def copy_case(name, directory):
    for path in CASES.glob(f"{Path(name).stem}.*"):
        shutil.copyfile(path, directory / path.name)
    return directory / name


def assert_change_detected(function):
    with pytest.raises(io.ReadError) as raised:
        function()
    assert raised.value.code == "file-changed"


@pytest.mark.parametrize(("name", "changed_name"), FILES.items())
def test_change_before_read_is_detected(tmp_path, name, changed_name):
    recording = io.read(copy_case(name, tmp_path))
    pickled = cloudpickle.dumps(recording)
    assert_array_equal(cloudpickle.loads(pickled), recording)
    (file,) = find_inputs([str(tmp_path / name)], None, Reporter())
    assert not file.has_changed()
    rewrite_file(tmp_path / changed_name)
    assert file.has_changed()
    assert_change_detected(recording.read)
    assert_change_detected(cloudpickle.loads(pickled).read)


def test_change_during_read_is_detected(tmp_path, monkeypatch):
    monkeypatch.setattr("fracspan._data.chunks.CHUNK_VALUE_COUNT", 2048)
    chunks = io.read(path := write_edf(tmp_path / "a.edf")).chunks()
    next(chunks)
    rewrite_file(path)
    assert_change_detected(lambda: next(chunks))


def test_change_is_reported_in_place_of_parser_error(tmp_path):
    pd.DataFrame(COUNTS.T, columns=["a", "b"]).to_parquet(path := tmp_path / "a.parquet")
    recording = io.read(path)
    path.write_bytes(b"PAR1")
    assert_change_detected(recording.read)


def test_loaded_recording_outlives_its_file(tmp_path):
    np.savez(path := tmp_path / "a.npz", x=COUNTS)
    recording = io.read(path)
    np.savez(path, x=COUNTS[:1])
    assert_array_equal(recording, COUNTS)
