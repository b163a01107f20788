import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import fracspan as fs
from fracspan import io
from support.files import (
    COUNTS,
    START_TIME,
    assert_rejected,
    get_warning_codes,
    mask_samples,
    truncate_file,
)

VOLTS = COUNTS * [[0.5e-6], [2e-3]]
FIRST_SEGMENT = "New Segment,,1,1,0,20240305093000000000"


@pytest.fixture
def write_header(tmp_path, monkeypatch):
    monkeypatch.setattr("fracspan._data.chunks.CHUNK_VALUE_COUNT", 2500)

    def write_header(*markers, encoding="utf-8", ascii_settings="", **overrides):
        prefix = "Brain Vision Data Exchange {} File Version 1.0\n[Common Infos]\n"
        prefix += f"Codepage={'UTF-8' if encoding == 'utf-8' else 'ANSI'}\n"
        settings = {"DataFile": "a.eeg", "MarkerFile": "a.vmrk", "DataFormat": "BINARY"}
        settings |= {"DataOrientation": "MULTIPLEXED", "NumberOfChannels": 2, "DataPoints": 3000}
        settings |= {"SamplingInterval": 2000} | overrides
        (tmp_path / "a.vhdr").write_text(
            prefix.format("Header")
            + "".join(f"{key}={value}\n" for key, value in settings.items())
            + f"[Binary Infos]\nBinaryFormat=INT_16\n[ASCII Infos]\nSkipLines=0\n{ascii_settings}"
            + "[Channel Infos]\nCh1=Fz,,0.5,µV\nCh2=Cz ref,,2,mV\n",
            encoding,
        )
        lines = "".join(f"Mk{number}={marker}\n" for number, marker in enumerate(markers, 1))
        content = f"{prefix.format('Marker')}[Marker Infos]\n{lines}"
        (tmp_path / "a.vmrk").write_text(content, encoding)
        COUNTS.T.astype("<i2").tofile(tmp_path / "a.eeg")
        return tmp_path / "a.vhdr"

    return write_header


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_samples_start_time_and_markers(write_header, encoding):
    header = write_header(FIRST_SEGMENT, r"Comment,öffnen\1 los,501,250,0", encoding=encoding)
    recording = io.read(header)
    assert (recording.rate, recording.units, recording.start_time) == (500, ["V"] * 2, START_TIME)
    assert recording.annotations == [(1, 0.5, "Comment/öffnen, los")]
    assert_allclose(recording, VOLTS)
    assert_array_equal(io.read(header.with_suffix(".eeg")).read(5, 9), recording.read(5, 9))


@pytest.mark.parametrize("byte_count", [1, 400])
def test_truncated_or_missing_data_file_is_rejected(write_header, byte_count):
    header = write_header()
    truncate_file(header.with_suffix(".eeg"), byte_count)
    assert_rejected(header, "truncated")
    header.with_suffix(".eeg").unlink()
    assert_rejected(header, "missing-companion", "a.eeg")


def test_missing_marker_file_gives_warning(write_header):
    header = write_header()
    header.with_suffix(".vmrk").unlink()
    assert get_warning_codes(io.read(header)) == ["missing-marker-file"]


def test_renamed_files_are_found_by_stem_unless_ambiguous(write_header):
    header = write_header("Comment,go,1,1,0", DataFile="old.eeg", MarkerFile="old.vmrk")
    assert_allclose(io.read(header), VOLTS)
    assert len(io.read(header).annotations) == 1
    header.with_name("old.eeg").write_bytes(bytes(12000))
    assert_rejected(header, "ambiguous-companion", "old.eeg")


def test_pause_is_gap_that_shifts_later_markers(write_header):
    resumption = "New Segment,,1501,1,0,20240305093005000000"
    recording = io.read(write_header(FIRST_SEGMENT, resumption, "Stimulus,S 1,2001,0,0"))
    expected = np.hstack([VOLTS[:, :1500], np.full((2, 1000), np.nan), VOLTS[:, 1500:]])
    assert_allclose(recording, expected)
    for start, stop in [(1400, 1600), (1600, 1700), (1600, 2600), (2600, 4000)]:
        assert_allclose(recording.read(start, stop), expected[:, start:stop])
    assert recording.annotations[-1] == (6, 0, "Stimulus/S 1")


@pytest.mark.parametrize("timestamp", ["", "20240305093000000000", "20250305093000000000"])
def test_pause_of_unusable_length_is_boundary(write_header, timestamp):
    header = write_header(FIRST_SEGMENT, f"New Segment,,1501,1,0,{timestamp}")
    assert_allclose(io.read(header), VOLTS)
    assert io.read(header).boundaries == (1500,)


def test_epochs_are_labelled_cases(write_header):
    markers = [
        marker
        for start, code in [(1, 7), (1001, 8), (2001, 7)]
        for marker in (
            f"New Segment,,{start},1,0",
            f"Time 0,,{start + 100},0,0",
            f"Stimulus,S {code},{start + 100},0,0",
        )
    ]
    header = write_header(*markers, SegmentationType="MARKERBASED", SegmentDataPoints=1000)
    cases = io.read_all(header)
    assert [case.label for case in cases] == ["Stimulus/S 7", "Stimulus/S 8", "Stimulus/S 7"]
    assert cases[2].annotations[0] == (0.2, 0, "Time 0/")
    assert_allclose(np.hstack(cases), VOLTS)
    assert len(fs.extract(header, "rms", 600)) == 3


def test_bad_interval_is_gap(write_header):
    header = write_header("Bad Interval,Userdefined,101,50,0")
    assert_allclose(io.read(header), mask_samples(VOLTS, 100, 150))


@pytest.mark.parametrize("decimal", [".", ","])
@pytest.mark.parametrize("skipped_count", [0, 1])
@pytest.mark.parametrize("orientation", ["MULTIPLEXED", "VECTORIZED"])
def test_ascii_data(write_header, orientation, skipped_count, decimal):
    settings = f"DecimalSymbol={decimal}\nSkipColumns={skipped_count}\n"
    header = write_header(DataFormat="ASCII", DataOrientation=orientation, ascii_settings=settings)
    rows, names = (COUNTS, ["Fz", "Cz ref"]) if orientation[0] == "V" else (COUNTS.T, range(3000))
    lines = [
        " ".join(map(str, [name] * skipped_count + row.tolist())).replace(".", decimal)
        for name, row in zip(names, rows, strict=True)
    ]
    header.with_suffix(".eeg").write_text("\n".join(lines) + "\n")
    assert_allclose(io.read(header), VOLTS)


@pytest.mark.parametrize(
    ("settings", "code"),
    [
        ({"UseBigEndianOrder": "YES"}, "unsupported"),
        ({"DataType": "FREQUENCYDOMAIN"}, "unsupported"),
        ({"DataOrientation": "VECTORIZED", "DataPoints": 2000}, "invalid-header"),
    ],
)
def test_layout_that_mne_would_misread_is_rejected(write_header, settings, code):
    assert_rejected(write_header(**settings), code)
