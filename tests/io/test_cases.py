"""Files that imitate the exports of devices. ``expected.json`` has their values."""

import gzip
import json
import re
import sys
from datetime import datetime
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from fracspan import io

CASES = {
    case["file"]: case | {"path": index.with_name(case["file"])}
    for index in sorted(Path(__file__).parent.glob("*cases/expected.json"))
    for case in json.loads(index.read_bytes())
}
REJECTED = [name for name, case in CASES.items() if "refused" in case] + ["cut_after_list.wav"]
HDF5_CASES = ("plain.h5", "eeglab_v73.set")


def assert_samples_match(values, expected):
    is_gap = np.zeros((len(expected["mean"]), expected["samples"]), bool)
    for row, spans in zip(is_gap, expected.get("gaps", ()), strict=False):
        for start, stop in spans:
            row[start:stop] = True
    assert_array_equal(np.isnan(values), is_gap, strict=True)
    scale = np.abs(expected["mean"]) + expected["std"]
    assert_allclose(np.nanmean(values, axis=1) / scale, expected["mean"] / scale, atol=1e-6)
    assert_allclose(np.nanstd(values, axis=1) / scale, expected["std"] / scale, atol=1e-6)


def assert_recording_matches(recording, expected, rate_tolerance):
    assert_samples_match(recording.read(), expected)
    actual = {
        "channel_names": [re.sub(r" \(.*\)$", "", name) for name in recording.channel_names],
        "units": recording.units,
        "name": recording.name.rpartition("#")[2],
    }
    assert actual == {key: expected.get(key, value) for key, value in actual.items()}
    if "rate" in expected:
        tolerance = expected.get("rate_tolerance", rate_tolerance)
        assert recording.rate == pytest.approx(expected["rate"], rel=tolerance)
    if "note" in expected:
        assert re.search("|".join(expected["note"]), " ".join(recording.notes))
    if "start_time" in expected:
        start_time = datetime.fromisoformat(expected["start_time"])
        assert recording.start_time.replace(tzinfo=start_time.tzinfo) == start_time
    if "annotations" in expected:
        assert recording.annotations == [
            (pytest.approx(event["onset"]), event["duration"], event["text"])
            for event in expected["annotations"]
        ]


@pytest.mark.parametrize("name", [name for name in CASES if name not in REJECTED])
def test_read_all_returns_written_values(name, tmp_path):
    case, path = CASES[name], CASES[name]["path"]
    if name in HDF5_CASES and sys.version_info >= (3, 15):
        pytest.skip("h5py has no build for Python 3.15")
    if case.get("unpack"):
        path = tmp_path / path.stem
        path.write_bytes(gzip.decompress(case["path"].read_bytes()))
    if case["call"] == "read_labelled":
        assert list(io.read_labelled(path)[1]) == case["labels"]
    for recording, expected in zip(io.read_all(path), case["recordings"], strict=True):
        assert_recording_matches(recording, expected, rate_tolerance=1e-11)


@pytest.mark.parametrize("name", REJECTED)
def test_read_rejects_file_with_cause(name):
    case = CASES[name]
    words = case.get("refused", case.get("or_refused")) or ["in no format"]
    with pytest.raises(io.ReadError, match=f"{name}: .*({'|'.join(words)})"):
        io.read(case["path"]).read()


def test_split_time_of_real_bearing_test_gives_rate(data):
    path = data / "formats" / "acc_00001.csv"
    recording = io.read(path)
    assert recording.rate == 25600
    assert_array_equal(recording.read(), np.loadtxt(path, delimiter=",").T[4:])
