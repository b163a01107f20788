import numpy as np
import pytest
import soundfile
from numpy.testing import assert_allclose, assert_array_equal
from scipy.signal import resample_poly

from fracspan import io
from fracspan._data import chunks as _chunks
from fracspan._preprocessing import resampling as _resample


@pytest.fixture
def table(tmp_path):
    (tmp_path / "a.csv").write_text("time,Fp1,Fp2,Cz,Cz,rpm\n0,1,2,3,4,5\n1,1,2,3,4,5\n")
    return tmp_path / "a.csv"


@pytest.mark.parametrize(
    ("channels", "values"),
    [
        (None, [1, 2, 3, 4]),
        ("fp2", [2]),
        ("Fp*", [1, 2]),
        (["Cz_2", 1], [4, 1]),
        (np.array([3, 2]), [3, 2]),
        ("2-4", [2, 3, 4]),
        ("rpm", [5]),
    ],
)
def test_channels_option_selects_channels(table, channels, values):
    assert io.read(table, channels=channels).read()[:, 0].tolist() == values


@pytest.mark.parametrize("channels", ["Oz", 5, 0, "2-9"])
def test_missing_channel_lists_those_present(table, channels):
    with pytest.raises(io.ReadError, match="Fp1, Fp2, Cz, Cz_2"):
        io.read(table, channels=channels)


@pytest.mark.parametrize(
    "option", [{"rate": 0}, {"resample": np.nan}, {"decimal": ";"}, {"delimiter": "ab"}]
)
def test_invalid_option_is_rejected_by_name(table, option):
    with pytest.raises(ValueError, match=next(iter(option))):
        io.read(table, **option)


def test_declared_rate_overrides_rate_option(tmp_path):
    soundfile.write(tmp_path / "a.wav", np.zeros(10), 8000)
    recording = io.read(tmp_path / "a.wav", rate=100)
    assert recording.rate == 8000
    assert "8000 Hz" in recording.notes[0]


def resample(directory, values, rate, target):
    np.save(directory / "a.npy", values)
    return io.read(directory / "a.npy", rate=rate, resample=target).read()


@pytest.mark.parametrize(("up", "down"), [(1, 4), (3, 1), (125, 128), (160, 147)])
@pytest.mark.parametrize("chunk", [61, 1 << 20])
def test_resampling_in_chunks_equals_resampling_whole(tmp_path, monkeypatch, up, down, chunk):
    monkeypatch.setattr(_chunks, "CHUNK_VALUE_COUNT", chunk)
    monkeypatch.setattr(_resample, "CHUNK_VALUE_COUNT", chunk)
    x = np.random.default_rng(0).normal(size=(2, 3001))
    expected = resample_poly(x - x[:, :1], up, down, axis=1, padtype="edge") + x[:, :1]
    assert_allclose(resample(tmp_path, x, down, up), expected, rtol=0, atol=1e-12)


def test_resampling_removes_what_would_alias(tmp_path):
    tone = np.sin(2 * np.pi * 400 * np.arange(4000) / 1000)
    assert np.abs(resample(tmp_path, tone, 1000, 250)[0, 20:-20]).max() < 2e-3


def test_resampling_preserves_constant_signal_and_gap_position(tmp_path):
    x = np.full(2000, 1e6)
    x[1000] = np.nan
    y = resample(tmp_path, x, 200, 300)[0]
    assert np.isnan(y[1500])
    assert_array_equal(np.r_[y[:1470], y[1530:]], 1e6)


def test_resampling_needs_a_rate(tmp_path):
    with pytest.raises(io.ReadError, match="rate="):
        resample(tmp_path, np.ones(9), None, 100)
