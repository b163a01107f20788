from datetime import datetime

import edfio
import numpy as np
import pyedflib
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from fracspan import io
from support.files import COUNTS, assert_rejected, get_warning_codes, mask_samples, write_edf

CLASSES = {".edf": (edfio.Edf, edfio.EdfSignal), ".bdf": (edfio.Bdf, edfio.BdfSignal)}


def write_sines(path, rates=(100, 100), labels=("a", "b")):
    file_class, signal_class = CLASSES[path.suffix]
    signals = [
        signal_class(np.sin(np.arange(8 * rate) / rate * (index + 2)), rate, label=label)
        for index, (rate, label) in enumerate(zip(rates, labels, strict=True))
    ]
    file_class(signals, annotations=[edfio.EdfAnnotation(0.5, None, "start")]).write(path)
    return path


def overwrite_bytes(path, offset, replacement):
    content = bytearray(path.read_bytes())
    content[offset : offset + len(replacement)] = replacement
    path.write_bytes(content)


@pytest.fixture(params=CLASSES)
def path(request, tmp_path, monkeypatch):
    monkeypatch.setattr("fracspan._data.chunks.CHUNK_VALUE_COUNT", 777)
    return write_sines(tmp_path / f"x{request.param}")


def test_values_match_pyedflib(path):
    recording = io.read(path)
    assert (recording.channel_names, recording.rate, recording.length) == (["a", "b"], 100, 800)
    with pyedflib.EdfReader(str(path)) as file:
        assert_allclose(recording.read(), [file.readSignal(0), file.readSignal(1)], atol=1e-12)
    assert_array_equal(recording.read(150, 431), recording.read()[:, 150:431])


def test_real_file_with_duplicate_label(data):
    path = data / "chbmit" / "chb01_03_Seizure.edf"
    recording = io.read(path)
    assert recording.channel_names[14::8] == ["T8-P8", "T8-P8_2"]
    assert_array_equal(recording.read(), [signal.data for signal in edfio.read_edf(path).signals])


def test_units_start_time_and_annotations_match_pyedflib(data):
    path = data / "eegmmidb" / "S001R04.edf"
    recording = io.read(path)
    with pyedflib.EdfReader(str(path)) as file:
        assert recording.start_time == file.getStartdatetime()
        assert recording.units == [file.getPhysicalDimension(index) for index in range(64)]
        assert recording.annotations == list(zip(*file.readAnnotations(), strict=True))


@pytest.mark.parametrize("has_date", [True, False])
def test_subsecond_start_time(tmp_path, has_date):
    start_time = datetime(2024, 3, 5, 9, 30, 1, 250000)
    path = write_edf(tmp_path / "a.edf", ["a"], [(2, 1, "go")], start_time, has_date)
    assert io.read(path).start_time == (start_time if has_date else None)
    assert io.read(path).annotations == [(2, 1, "go")]


def test_pause_is_gap(path):
    expected = np.full((2, 2000), np.nan)
    expected[:, np.r_[:600, 900:1000, 1900:2000]] = io.read(path).read()
    content = path.read_bytes().replace(b"DF+C", b"DF+D")
    content = content.replace(b"+7\x14\x14\0", b"+19\x14\x14").replace(b"+6\x14\x14", b"+9\x14\x14")
    path.write_bytes(content)
    assert_array_equal(io.read(path).read(), expected)
    assert_array_equal(io.read(path).read(650, 950), expected[:, 650:950])


def test_overlapping_records_are_rejected(path):
    content = path.read_bytes().replace(b"DF+C", b"DF+D")
    path.write_bytes(content.replace(b"+6\x14\x14", b"+2\x14\x14"))
    assert_rejected(path, "overlapping-records", "record 7")


@pytest.mark.parametrize("size", [-1, 300, 20])
def test_truncated_file_is_rejected(path, size):
    path.write_bytes(path.read_bytes()[:size])
    assert_rejected(path, "truncated")


def test_bdf_named_edf_is_rejected(tmp_path):
    path = write_sines(tmp_path / "x.bdf").rename(tmp_path / "x.edf")
    assert_rejected(path, "wrong-extension", "BDF")


def test_channels_of_several_rates(tmp_path):
    path = write_sines(tmp_path / "x.edf", (200, 50, 200, 1), ("a", "b", "c", "Status"))
    assert_rejected(path, "mixed-rates", "a: 200 Hz, b: 50 Hz.*resample=")
    assert io.read(path, channels="b").rate == 50
    expected = np.sin(np.outer([2, 3, 4], np.arange(800) / 100))
    assert_allclose(io.read(path, resample=100).read()[:, 30:-30], expected[:, 30:-30], atol=5e-3)


def test_current_named_id_is_signal_and_speed_gives_warning(tmp_path):
    recording = io.read(write_edf(tmp_path / "a.edf", ["Id", "Iq", "rpm"]))
    assert recording.channel_names == ["Id", "Iq"]
    assert get_warning_codes(recording) == ["excluded-signal"]


@pytest.mark.parametrize(
    ("offset", "field"),
    [
        (1, bytes(7)),
        (168, b"31.02.xx"),
        (184, b"256     "),
        (236, b"        "),
        (236, b"-1      "),
        (244, b"1,000\0\0\0"),
        (252, b"3\0\0\0"),
        (256, b"a\0junk"),
        (256 + 120 * 3, b"-32768.0"),
    ],
)
def test_header_defects_are_repaired(tmp_path, offset, field):
    path = write_sines(tmp_path / "x.edf")
    expected = io.read(path).read()
    overwrite_bytes(path, offset, field)
    assert (io.read(path).channel_names, io.read(path).rate) == (["a", "b"], 100)
    assert_array_equal(io.read(path), expected)


@pytest.mark.filterwarnings("error")
def test_uncalibrated_channel_has_stored_integers(tmp_path):
    path = write_edf(tmp_path / "a.edf")
    overwrite_bytes(path, 256 + 104 * 2, b"32767   ")
    assert get_warning_codes(io.read(path)) == ["uncalibrated-channel"]
    assert_array_equal(io.read(path), COUNTS)


@pytest.mark.parametrize("encoding", ["utf-8", "latin-1"])
def test_non_ascii_units_and_annotations(path, encoding):
    path.write_bytes(path.read_bytes().replace(b"start", "Tür".encode(encoding).ljust(5)))
    overwrite_bytes(path, 256 + 96 * 3, "µV".encode(encoding).ljust(8))
    recording = io.read(path)
    assert (recording.units, recording.annotations) == (["uV", None], [(0.5, 0, "Tür")])


def test_invalid_limit_is_named(path):
    overwrite_bytes(path, 256 + 104 * 3, b"low     ")
    assert_rejected(path, "invalid-header", "physical minimum of signal 1 is 'low'")


@given(st.integers(0, 1023), st.text("0123456789-+., e\0x", min_size=1, max_size=8))
def test_fuzzed_header_raises_no_unexpected_error(tmp_path_factory, offset, text):
    path = write_sines(tmp_path_factory.getbasetemp() / "fuzzed.edf")
    overwrite_bytes(path, offset, text.encode())
    try:
        assert io.read(path).read().size
    except io.ReadError as error:
        assert error.code != "unexpected-reader-error"


@pytest.mark.parametrize(
    ("text", "is_gap"),
    [("BAD", True), ("BAD_muscle", True), ("bad_eye", True), ("badminton", False)],
)
def test_bad_span_is_gap(tmp_path, text, is_gap):
    recording = io.read(write_edf(tmp_path / "a.edf", annotations=[(4, 6, text)]))
    expected = mask_samples(COUNTS, 400, 1000) if is_gap else COUNTS
    assert_array_equal(recording, expected)
    assert_array_equal(recording.read(900, 1100), expected[:, 900:1100])
    assert get_warning_codes(recording) == ["bad-spans"] * is_gap


def test_boundary_exported_by_mne(tmp_path):
    path = write_edf(tmp_path / "a.edf", annotations=[(9.5, 0, "EDGE boundary")])
    assert io.read(path).boundaries == (950,)


@pytest.mark.parametrize("idle_level", [0, 0x1C0000, 0x1CFF00, -0x800000])
def test_bdf_status_gives_triggers(tmp_path, monkeypatch, idle_level):
    monkeypatch.setattr("fracspan._data.chunks.CHUNK_VALUE_COUNT", 777)
    status = np.full(3000, float(idle_level))
    status[200:700] += 5
    status[2990:] += 2
    status[1500:] += 1 << 16  # A change of the amplifier's state.
    signals = [
        edfio.BdfSignal(COUNTS[0], 100, label="A1"),
        edfio.BdfSignal(status, 100, label="Status", physical_range=(-(2**23), 2**23 - 1)),
    ]
    edfio.Bdf(signals).write(tmp_path / "a.bdf")
    recording = io.read(tmp_path / "a.bdf")
    assert (recording.channel_names, recording.annotations) == (
        ["A1"],
        [(2, 5, "5"), (29.9, 0.1, "2")],
    )
