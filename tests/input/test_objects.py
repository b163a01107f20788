"""MNE, xarray and long tables."""

import subprocess
import sys
from datetime import UTC, datetime

import mne
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import xarray as xr
from numpy.testing import assert_allclose, assert_array_equal

import fracspan as fs
from fracspan.sklearn import FeatureTransformer
from support.measures import ALL_MEASURES, KERNELS

X = np.random.default_rng(0).standard_normal((3, 2, 300))


@pytest.fixture
def raw():
    info = mne.create_info(["Fz", "STI", "Pz", "Cz"], 100, ["eeg", "stim", "eeg", "eeg"])
    info["bads"] = ["Pz"]
    made = mne.io.RawArray(np.hstack(X)[[0, 0, 0, 1]], info, first_samp=500, verbose="error")
    made.set_meas_date(datetime(2020, 1, 1, tzinfo=UTC))
    return made.set_annotations(mne.Annotations([3, 7], [2, 0.5], ["task", "BAD_blink"]))


def test_mne_raw_keeps_metadata(raw):
    with pytest.warns(fs.UndefinedWarning, match="1 of 3 rows"):
        table = fs.extract(raw, "rms", "3s", start_in="clock", with_label="annotations")
    assert_array_equal(table[["Fz_rms", "Cz_rms"]], [*fs.rms(X[:2]), [np.nan] * 2])
    assert list(table.label) == ["background", "task", "background"]
    assert table.start[1] == datetime(2020, 1, 1, 0, 0, 8, tzinfo=UTC)
    assert (table.attrs["units"], table.attrs["rate"]) == ({"Fz": "V", "Cz": "V"}, 100)


def test_epochs_are_cases_and_an_evoked_is_one(raw):
    raw.set_annotations(None)
    epochs = mne.make_fixed_length_epochs(raw, 3, verbose="error")
    assert_array_equal(fs.rms(epochs), fs.rms(X))
    assert_array_equal(FeatureTransformer("rms").fit_transform(epochs), fs.rms(X))
    assert list(fs.extract(epochs, "rms").source) == ["0", "1", "2"]
    assert_allclose(fs.rms(epochs.average()), fs.rms(X.mean(axis=0)))
    assert_array_equal(fs.rms([raw, raw]), [fs.rms(np.hstack(X))] * 2)


LABELLED = xr.DataArray(
    X,
    {"trial": [7, 8, 9], "channel": ["Fz", "Cz"], "time": np.arange(300) / 100},
    attrs={"units": "µV"},
).transpose("channel", "time", "trial")


@pytest.mark.filterwarnings("ignore::fracspan.UndefinedWarning")
@pytest.mark.parametrize(
    "name",
    [
        name
        for name in ALL_MEASURES
        if name not in ("hjorth", "multifractal_dfa", "recurrence_quantification", "velocity_rms")
    ],
)
def test_function_keeps_the_other_dimensions(name):
    actual = ALL_MEASURES[name](LABELLED)
    kept = ["trial"] if KERNELS[name].has_channels else ["trial", "channel"]
    own = [dimension for dimension in actual.dims if dimension not in kept]
    assert_array_equal(actual.transpose(*kept, *own), ALL_MEASURES[name](X))
    assert list(actual.trial) == [7, 8, 9]


def test_named_tuple_result_keeps_batch_dimensions():
    assert fs.hjorth(LABELLED).mobility.sel(trial=8, channel="Cz") == fs.hjorth(X[1, 1]).mobility


@pytest.mark.parametrize(
    "time",
    [
        np.arange(300) / 100,
        pd.date_range("2020-01-01", periods=300, freq="10ms"),
        pd.to_timedelta(np.arange(300) * 10, "ms"),
        ("time", np.arange(300) * 10, {"units": "ms"}),
    ],
)
def test_data_array_converts_to_recordings(time):
    table = fs.extract(LABELLED.assign_coords(time=time), "rms")
    assert_array_equal(table[["Fz_rms", "Cz_rms"]], fs.rms(X))
    assert list(table.source) == ["7", "8", "9"]
    assert (table.attrs["units"]["Cz"], table.attrs["rate"]) == ("uV", pytest.approx(100))


def test_data_array_time_jump_is_gap():
    with pytest.warns(fs.UndefinedWarning):
        table = fs.extract(LABELLED.isel(trial=0, time=np.r_[:110, 150:300]), "rms", "1s")
    assert_array_equal(table.Fz_rms, [fs.rms(X[0, 0, :100]), np.nan, fs.rms(X[0, 0, 200:])])


def test_data_array_without_time_is_rejected():
    with pytest.raises(ValueError, match="dimension named 'time'"):
        fs.rms(LABELLED.rename(time="t"))


@pytest.mark.parametrize("kind", [pd.DataFrame, pl.DataFrame, pa.table])
def test_long_table_is_a_recording_for_each_id(kind):
    columns = {"time": np.tile(np.arange(300) / 100, 3), "a": X[:, 0].ravel(), "b": X[:, 1].ravel()}
    ids = np.repeat(["s2", "s1", "s3"], 300)
    table = fs.extract(kind({"who": ids, **columns}), "rms", id="who")
    assert list(table.source) == ["s2", "s1", "s3"]
    assert_array_equal(table[["a_rms", "b_rms"]], fs.rms(X))
    long = kind({"subject_id": ids, **columns})
    assert_array_equal(FeatureTransformer("rms").fit_transform(long), fs.rms(X))


def test_unused_optional_packages_are_not_imported():
    program = """
import sys, numpy, fracspan
fracspan.FeatureSet("eeg")(fracspan.io.Recording.from_array(numpy.sin(range(999)), 100))
print(*{"mne", "xarray", "pandas", "polars", "pyarrow", "scipy"} & sys.modules.keys())
"""
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "\n"
