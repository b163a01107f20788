from datetime import timedelta

import numpy as np
import pytest
from nptdms import ChannelObject, TdmsWriter
from numpy.testing import assert_array_equal

from fracspan import io
from support.files import COUNTS, START_TIME, assert_rejected, get_warning_codes, truncate_file

START = np.datetime64("2024-03-05T09:30:00")
WAVEFORM = {"wf_increment": 0.01, "wf_start_time": START, "unit_string": "g"}


@pytest.fixture
def write_tdms(tmp_path, monkeypatch):
    monkeypatch.setattr("fracspan._data.chunks.CHUNK_VALUE_COUNT", 2500)

    def write_tdms(*segments, **options):
        with TdmsWriter(str(tmp_path / "a.tdms"), **options) as writer:
            for segment in segments:
                writer.write_segment([ChannelObject(*channel) for channel in segment])
        return tmp_path / "a.tdms"

    return write_tdms


def test_each_group_is_recording(write_tdms):
    times = START + np.arange(3000) * np.timedelta64(20, "ms")
    segments = [
        [
            ("fast", "x", COUNTS[0, part], WAVEFORM),
            ("fast", "y", COUNTS[1, part], WAVEFORM),
            ("slow", "when", times[part]),
            ("slow", "z", COUNTS[0, part]),
        ]
        for part in (slice(1000), slice(1000, None))
    ]
    fast, slow = io.read_all(path := write_tdms(*segments))
    assert (fast.part, fast.rate, fast.units) == ("fast", 100, ["g"] * 2)
    assert (slow.part, slow.rate) == ("slow", 50)
    assert fast.start_time == slow.start_time == START_TIME
    assert_array_equal(fast.read(900, 2900), COUNTS[:, 900:2900])
    assert_array_equal(slow, COUNTS[:1])
    truncate_file(path, 800)
    assert_rejected(path, "truncated")


def test_stale_index_is_ignored(write_tdms):
    write_tdms([("rig", "x", COUNTS[0, :1000])], index_file=True)
    assert_array_equal(io.read(write_tdms([("rig", "x", COUNTS[0, 1000:])], mode="a")), COUNTS[:1])


@pytest.mark.parametrize(
    "delay", [{"wf_start_time": START + np.timedelta64(5, "s")}, {"wf_start_offset": 5.0}]
)
def test_channels_keep_their_start_times(write_tdms, delay):
    path = write_tdms(
        [("rig", "x", COUNTS[0], WAVEFORM), ("rig", "y", COUNTS[1], WAVEFORM | delay)]
    )
    gap = np.full(500, np.nan)
    assert io.read(path).start_time == START_TIME
    assert_array_equal(io.read(path), [np.r_[COUNTS[0], gap], np.r_[gap, COUNTS[1]]])
    assert io.read(path, channels="y").start_time == START_TIME + timedelta(seconds=5)
    assert_array_equal(io.read(path, channels="y"), COUNTS[1:])


def test_distant_start_times_are_rejected(write_tdms):
    later = WAVEFORM | {"wf_start_offset": 1e8}
    path = write_tdms([("rig", "x", COUNTS[0], WAVEFORM), ("rig", "y", COUNTS[1], later)])
    assert_rejected(path, "gap-limit", "channels=")


@pytest.mark.parametrize(("scale_type", "unit"), [("Linear", "g"), ("Reciprocal", None)])
def test_unsupported_scale_has_no_unit(write_tdms, scale_type, unit):
    scale = {"NI_Scaling_Status": "unscaled", "NI_Number_Of_Scales": 1}
    scale |= {"NI_Scale[0]_Scale_Type": scale_type, "NI_Scale[0]_Linear_Slope": 2.0}
    scale["NI_Scale[0]_Linear_Y_Intercept"] = 0.0
    recording = io.read(write_tdms([("rig", "x", COUNTS[0].astype("i2"), WAVEFORM | scale)]))
    assert recording.units == [unit]
    assert get_warning_codes(recording) == ([] if unit else ["uncalibrated-channel"])
    assert_array_equal(recording, COUNTS[:1] * (2 if unit else 1))


def test_unfinished_file_ends_where_all_channels_have_samples(write_tdms):
    parts = np.split(COUNTS, 3, axis=1)
    path = write_tdms(*([("rig", "x", x), ("rig", "y", y)] for x, y in parts))
    content = bytearray(path.read_bytes())
    offset = content.rindex(b"TDSm")
    content[offset + 12 : offset + 20] = b"\xff" * 8
    path.write_bytes(content[:-800])
    assert get_warning_codes(io.read(path)) == ["incomplete-last-block"]
    assert_array_equal(io.read(path), COUNTS[:, :2900])
