"""Data frames follow the rules of tables in files."""

import subprocess
import sys
from datetime import UTC, datetime
from pathlib import Path

import dask.dataframe as dd
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_array_equal

import fracspan as fs
from fracspan import io
from fracspan._input.convert import to_recordings
from fracspan._input.from_dataframe import (
    has_id_column,
)
from fracspan._input.options import ReadOptions
from fracspan._input.tables.column_values import validate_signal_columns

CASES = Path(__file__).parents[1] / "cases"
X = np.random.default_rng(0).normal(size=(2, 60))
FRAME = pd.DataFrame({"a": X[0], "b": X[1]})


@pytest.fixture(params=[pd.DataFrame, pl.from_pandas, pa.table], ids=["pandas", "polars", "arrow"])
def convert(request):
    return request.param


def read_frame(table, **options):
    return to_recordings(table, ReadOptions.from_keywords(**options))


@pytest.mark.parametrize(
    "name",
    [
        "stacked",
        "long_table",
        "time_jump",
        "event_rows",
        "month_names",
        "fill_9999",
        "units_in_names",
    ],
)
def test_frame_equals_its_file(convert, name):
    path = CASES / f"{name}.csv"
    for actual, expected in zip(
        read_frame(convert(pd.read_csv(path))), io.read_all(path), strict=True
    ):
        assert_array_equal(actual, expected)
        for key in ("part", "channel_names", "units", "rate", "start_time", "annotations"):
            assert getattr(actual, key) == getattr(expected, key)


def test_time_zone_and_nulls_are_preserved(convert):
    when = pd.date_range("2024-03-05 10:00", periods=60, freq="4ms", tz="Europe/Berlin")
    frame = FRAME.assign(when=when, n=pd.array([None, *X[0, 1:].round()], "Int8"), ok=True)
    (recording,) = read_frame(convert(frame))
    assert (recording.rate, recording.start_time) == (250, datetime(2024, 3, 5, 9, tzinfo=UTC))
    assert (recording.length, recording.seekable) == (60, True)
    assert_array_equal(recording, [*X, [np.nan, *X[0, 1:].round()]])


@pytest.mark.parametrize(
    ("index", "rate"),
    [
        (pd.date_range("2024", periods=60, freq="10ms"), 100),
        (pd.timedelta_range(0, periods=60, freq="10ms"), 100),
        (pd.Index(np.arange(60) * 10, name="time (ms)"), 100),
        (pd.Index(np.arange(60) / 100, name="t"), 100),
        (pd.Index(np.argsort(X[0])), None),
    ],
)
def test_pandas_index_gives_rate(index, rate):
    (recording,) = read_frame(FRAME.set_axis(index))
    assert (recording.rate, recording.channel_names) == (rate, ["a", "b"])


def test_index_level_separates_recordings():
    index = pd.MultiIndex.from_product([[4, 9], np.arange(30) / 10], names=["subject", "time"])
    assert has_id_column(FRAME.set_axis(index))
    assert [(r.part, r.rate) for r in read_frame(FRAME.set_axis(index))] == [("4", 10), ("9", 10)]


def test_has_id_column_requires_repeated_values(convert):
    assert has_id_column(convert(FRAME.assign(id=np.arange(60) // 20)))
    assert not has_id_column(convert(FRAME.assign(id=np.arange(60))))
    assert has_id_column(convert(FRAME), id="a")


def test_validate_signal_columns_rejects_metadata():
    rows = np.arange(60)
    named = {"Time (s)": rows / 10, "t": rows / 10, "Counter": rows % 16, "subject_id": rows // 20}
    for name, values in {**named, "Unnamed: 0": rows}.items():
        with pytest.raises(ValueError, match="not a signal"):
            validate_signal_columns(["a", name], np.c_[X[0], values])
    names = ["ramp", "a", "T", "X097_DE_time", "Id", 7]
    assert validate_signal_columns(names, np.c_[rows, rows, X.T, X.T]) is None


def test_importing_io_imports_no_table_library():
    code = "import sys, fracspan.io; print({'pandas', 'polars', 'pyarrow'} & {*sys.modules})"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


class FrameSubclass(pd.DataFrame):
    pass


@pytest.mark.parametrize(
    "wrap",
    [
        FrameSubclass,
        lambda frame: dd.from_pandas(frame, 2),
        lambda frame: pl.from_pandas(frame).lazy(),
    ],
    ids=["subclass", "dask", "lazy"],
)
def test_subclass_and_lazy_frames_have_series_in_columns(wrap):
    assert_array_equal(fs.rms(wrap(FRAME)), fs.rms(FRAME))
    (recording,) = read_frame(wrap(FRAME.assign(time=np.arange(60) / 10)))
    assert recording.rate == 10
    assert_array_equal(recording, X)


def test_arrow_dictionary_nulls_stay_null():
    labels = pa.array(["x"] * 20 + [None] * 20 + ["y"] * 20).dictionary_encode()
    values = pa.array([1.5, None, 2.5] * 20).dictionary_encode()
    (recording,) = read_frame(pa.table({"a": X[0], "b": values, "label": labels}), rate=10)
    assert recording.annotations == [(0, 2, "x"), (4, 2, "y")]
    assert_array_equal(recording, [X[0], [1.5, np.nan, 2.5] * 20])


def test_arrow_backed_pandas_column_keeps_time_zone():
    dates = pd.date_range("2024-03-05 09:30", periods=60, freq="s", tz="Europe/Berlin")
    (recording,) = read_frame(FRAME.assign(time=dates).convert_dtypes(dtype_backend="pyarrow"))
    assert recording.start_time == dates[0]


def test_parquet_null_is_gap(tmp_path):
    pd.DataFrame({"x": pd.array([3, None, 1], "Int16")}).to_parquet(tmp_path / "a.parquet")
    assert_array_equal(io.read(tmp_path / "a.parquet"), [[3, np.nan, 1]])
