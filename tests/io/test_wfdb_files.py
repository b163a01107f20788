import json
import struct

import numpy as np
import pytest
import wfdb
from numpy.testing import assert_allclose, assert_array_equal

import fracspan as fs
from fracspan import io
from support.files import COUNTS, START_TIME, assert_rejected, mask_samples, truncate_file


@pytest.fixture(autouse=True)
def use_small_chunks(monkeypatch):
    monkeypatch.setattr("fracspan._data.chunks.CHUNK_VALUE_COUNT", 2500)


@pytest.fixture
def header(tmp_path):
    digital = COUNTS.T.astype(int)
    digital[7, 1] = -32768
    fields = {"fmt": ["16"] * 2, "adc_gain": [200, 10], "baseline": [0, 5], "write_dir": tmp_path}
    fields["base_datetime"] = START_TIME.replace(tzinfo=None)
    wfdb.wrsamp("a", 250, ["mV", "mmHg"], ["II", "ABP"], None, digital, **fields)
    return tmp_path / "a.hea"


def write_record(directory, name, gain="1/mV", rate=100, length=3000):
    COUNTS[0].astype("<i2").tofile(directory / f"{name}.dat")
    content = f"{name} 1 {rate} {length}\n{name}.dat 16 {gain} 16 0 0 0 0 II\n"
    (directory / f"{name}.hea").write_text(content)
    return directory / f"{name}.hea"


def write_annotations(path, annotations):
    """Write triples of sample index, type code and auxiliary text in the MIT format."""
    content, previous_index = b"", 0
    for index, code, text in annotations:
        interval, previous_index = index - previous_index, index
        content += struct.pack("<4H", 59 << 10, interval >> 16, interval & 0xFFFF, code << 10)
        if text:
            content += struct.pack("<H", 63 << 10 | len(text)) + text + bytes(len(text) % 2)
    path.write_bytes(content + bytes(2))


def test_physical_values_and_segments(header):
    recording, expected = io.read(header), (COUNTS - [[0], [5]]) / [[200], [10]]
    expected[1, 7] = np.nan
    assert (recording.units, recording.start_time.hour) == (["mV", "mmHg"], 9)
    assert_array_equal(recording, expected)
    assert_array_equal(io.read(header, channels=[2, 1]).read(3, 2000), expected[::-1, 3:2000])

    header.with_name("all.hea").write_text("all/4 2 250 6100\nlayout 0\na 3000\na 3000\n~ 100\n")
    signals = "~ 0 200/mV 16 0 0 0 0 II\n~ 0 10/mmHg 16 0 0 0 0 ABP\n"
    header.with_name("layout.hea").write_text("layout 2 250 0\n" + signals)
    segmented = io.read(header.with_name("all.hea"))
    assert segmented.units == recording.units
    assert_array_equal(segmented, np.hstack([expected, expected, np.full((2, 100), np.nan)]))


def test_segment_units_are_converted_or_rejected(tmp_path):
    write_record(tmp_path, "s1", "1000/mV")
    write_record(tmp_path, "s2", "1/uV")
    (tmp_path / "layout.hea").write_text("layout 1 100 0\n~ 0 1000/mV 16 0 0 0 0 II\n")
    (path := tmp_path / "m.hea").write_text("m/3 1 100 6000\nlayout 0\ns1 3000\ns2 3000\n")
    assert_allclose(io.read(path), np.tile(COUNTS[:1], 2) / 1000)
    write_record(tmp_path, "s2", "1/mmHg")
    assert_rejected(path, "mixed-units", "mmHg")


def test_segments_of_json_header_are_not_inputs(tmp_path):
    segments = [{"record_name": write_record(tmp_path, n).stem, "length": 3000} for n in "ab"]
    fields = {"wfdb_version": "2.0", "record_name": "m", "sampling_frequency": 100}
    fields |= {"number_of_signals": 1, "number_of_frames": 6000, "segments": segments}
    (tmp_path / "m.hea").write_text(json.dumps(fields, indent=1))
    assert len(fs.extract(tmp_path, "rms", 1000)) == 6


def test_signals_of_two_rates(tmp_path):
    signals = "a.dat 16x2 1 16 0 0 0 0 fast\na.dat 16 1 16 0 0 0 0 slow\n"
    (path := tmp_path / "a.hea").write_text("a 2 100\n" + signals)
    np.c_[COUNTS[0].reshape(-1, 2), COUNTS[1, :1500]].astype("<i2").tofile(tmp_path / "a.dat")
    assert_rejected(path, "mixed-rates", "fast: 200 Hz, slow: 100 Hz")
    assert_array_equal(io.read(path, channels="fast").read(3), COUNTS[:1, 3:])


@pytest.mark.parametrize("length", ["", "0", "0 09:30:00"])
def test_unspecified_length(tmp_path, length):
    assert_array_equal(io.read(write_record(tmp_path, "a", length=length)), COUNTS[:1])


def test_corrupted_record_is_rejected(header):
    data_path = header.with_suffix(".dat")
    data_path.write_bytes(b"\1\1" + data_path.read_bytes()[2:])
    assert_rejected(header, "checksum-mismatch", "II")
    truncate_file(data_path, 40)
    assert_rejected(header, "truncated")
    data_path.unlink()
    assert_rejected(header, "missing-companion", "a.dat")


@pytest.mark.parametrize(
    ("suffix", "stored", "expected"),
    [
        (
            ".atr",
            [(10, 28, b"(N"), (1000, 28, b"(AFIB"), (1500, 1, b""), (2000, 28, b"(N")],
            [(1, 99, "(N"), (100, 100, "(AFIB"), (150, 0, "N"), (200, 100, "(N")],
        ),
        (".atr", [(100, 1, b""), (200, 42, b"")], [(10, 0, "N"), (20, 0, "42")]),
        (".apn", [(0, 1, b""), (600, 8, b"")], [(0, 60, "N"), (60, 60, "A")]),
        (".st", [(300, 22, b"W"), (600, 22, b"2")], [(30, 30, "W"), (60, 30, "2")]),
        (".st", [(300, 1, b""), (310, 1, b"")], [(30, 0, "N"), (31, 0, "N")]),
        (
            ".seizures",
            [(100, 32, b""), (500, 33, b""), (2500, 32, b"")],
            [(10, 40, "seizure"), (250, 50, "seizure")],
        ),
    ],
    ids=["rhythms", "custom code", "apnea", "sleep stages", "beats", "seizures"],
)
def test_annotation_durations(tmp_path, suffix, stored, expected):
    path = write_record(tmp_path, "a", rate=10)
    write_annotations(path.with_suffix(suffix), stored)
    assert io.read(path).annotations == expected


def test_bad_span_is_gap(tmp_path):
    path = write_record(tmp_path, "a")
    write_annotations(path.with_suffix(".atr"), [(100, 32, b"BAD_lead"), (200, 33, b"")])
    assert_array_equal(io.read(path), mask_samples(COUNTS[:1], 100, 200))
