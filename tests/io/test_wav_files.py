import struct

import pytest
import soundfile
from numpy.testing import assert_array_equal

from fracspan import io
from support.files import COUNTS, mask_samples

SAMPLES = COUNTS / 1024


def pack_chunk(name, content):
    return name + struct.pack("<I", len(content)) + content + bytes(len(content) % 2)


@pytest.mark.parametrize("subtype", ["PCM_16", "PCM_24", "FLOAT"])
@pytest.mark.parametrize("size", [0, 600, 0xFFFFFFFF])
def test_wrong_data_size_is_corrected(tmp_path, monkeypatch, subtype, size):
    monkeypatch.setattr("fracspan._data.chunks.CHUNK_VALUE_COUNT", 2500)
    soundfile.write(path := tmp_path / "a.wav", SAMPLES.T, 8000, subtype)
    content = path.read_bytes()
    offset = content.index(b"data") + 4
    path.write_bytes(content[:offset] + struct.pack("<I", size) + content[offset + 4 :])
    assert_array_equal(io.read(path), SAMPLES)


@pytest.mark.parametrize(("text", "gap_length"), [("knock", 0), ("BAD_cable", 100)])
def test_cues_and_start_time_after_samples(tmp_path, text, gap_length):
    soundfile.write(path := tmp_path / "a.wav", SAMPLES.T, 1000)
    labels = pack_chunk(b"labl", struct.pack("<I", 9) + text.encode() + b"\0")
    labels += pack_chunk(b"ltxt", struct.pack("<2I", 9, 100))
    trailer = pack_chunk(b"cue ", struct.pack("<7I", 1, 9, 0, 0, 0, 0, 500))
    trailer += pack_chunk(b"LIST", b"adtl" + labels)
    trailer += pack_chunk(b"bext", (bytes(320) + b"2024-03-0509:30:00").ljust(602, b"\0"))
    path.write_bytes(path.read_bytes() + trailer)
    recording = io.read(path)
    assert (recording.annotations, recording.start_time.hour) == ([(0.5, 0.1, text)], 9)
    assert_array_equal(recording, mask_samples(SAMPLES, 500, 500 + gap_length))
