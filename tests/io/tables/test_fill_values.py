import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from fracspan import io

NOISE = np.random.default_rng(0).normal(size=5000).round(3)
INDICES = np.arange(5000)


@pytest.fixture(params=[".npy", ".csv"])
def read_samples(request, tmp_path):
    """Save samples in a seekable or a sequential format, and open the file."""

    def read_samples(values, **options):
        path = tmp_path / f"a{request.param}"
        if request.param == ".npy":
            np.save(path, values)
        else:
            pd.DataFrame({"x": values.astype(np.float64)}).to_csv(path, index=False)
        return io.read(path, **options)

    return read_samples


@pytest.mark.parametrize("fill", [-999, -9999, 9999, -999.9, -32768, 32767, -1e30, 9.96921e36])
@pytest.mark.parametrize("dtype", ["f4", "f8"])
def test_fill_value_is_gap_from_any_start(read_samples, fill, dtype):
    values, gaps = (20 + NOISE).astype(dtype), np.r_[0, 1000:3500, 4999]
    values[gaps] = fill
    recording = read_samples(values)
    assert_array_equal(np.flatnonzero(np.isnan(recording.read())), gaps)
    assert [diagnostic.code for diagnostic in recording.diagnostics] == ["fill-value"]
    assert_array_equal(recording.read(3400, 3510), recording.read()[:, 3400:3510])
    assert_array_equal(read_samples(values, missing=False), [values])


def add_impacts(amplitudes):
    values = np.round(20 + 3 * NOISE)
    values[100::1500] = amplitudes
    return values


SIGNALS = {
    "near 999": np.round(1000 + 5 * NOISE),
    "ramp through -9999": INDICES - 12000.0,
    "clipped": np.clip(np.round(NOISE * 30000), -32768, 32767),
    "briefly clipped low": np.where(INDICES // 10 == 70, -32768, np.round(300 * NOISE)),
    "briefly clipped high": np.where(INDICES // 10 == 70, 32767, np.round(300 * NOISE)),
    "full scale square wave": np.where(NOISE > 0, 32767.0, -32768),
    "fast square wave": np.where(NOISE > 1, 9999.0, 0),
    "slow square wave": np.where(INDICES < 2500, 9999.0, 0),
    "slow bipolar square wave": np.where(INDICES < 2500, 9999.0, -9999),
    "three levels": np.array([0, 5000, 9999.0])[INDICES // 1700],
    "impact of 999": add_impacts([999, 930, 1080, 1010]),
    "impact of -9999": add_impacts([-9300, -10800, -9999, -9100]),
    "large unit": NOISE * 1e15,
    "huge unit": NOISE * 1e200,
    "constant": np.full(50, 1e6),
}


@pytest.mark.parametrize("name", SIGNALS)
def test_real_sample_equal_to_fill_value_is_kept(read_samples, name):
    assert_array_equal(read_samples(SIGNALS[name]), [SIGNALS[name]])


def test_fill_value_is_compared_with_its_own_section(read_samples, monkeypatch):
    monkeypatch.setattr("fracspan._preprocessing.missing_values._SECTION_LENGTH", 2048)
    values = 20 + NOISE
    values[[100, 1500, 3000]] = 999, 950, 999
    assert_array_equal(np.flatnonzero(np.isnan(read_samples(values).read())), [3000])


def test_missing_option_replaces_detection(read_samples):
    values = np.array([0.1, 3, -1, -9999, 2], "f4")
    assert_array_equal(read_samples(values, missing=[-1, 0.1]), [[np.nan, 3, np.nan, -9999, 2]])
