"""A name that was decoded with ``surrogateescape`` has lone surrogates, which are escaped."""

import numpy as np
import pandas as pd
import pytest

import fracspan as fs

NAMES = ["caf\udce9", "b"]
SAMPLES = np.random.default_rng(0).normal(size=(2, 300))


def test_feature_set_escapes_channel_name():
    columns = fs.FeatureSet("rms").columns(NAMES)
    assert [column.name for column in columns] == [r"caf\udce9_rms", "b_rms"]


@pytest.mark.parametrize("channels", [None, NAMES])
def test_recording_and_frame_escape_channel_name(channels):
    recording = fs.io.Recording.from_array(SAMPLES, channel_names=NAMES)
    for data in recording, pd.DataFrame(SAMPLES.T, columns=pd.Index(NAMES, object)):
        table = fs.extract(data, "rms", channels=channels)
        assert list(table)[2:] == [r"caf\udce9_rms", "b_rms"]
