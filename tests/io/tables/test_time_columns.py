from datetime import UTC, datetime, timedelta, timezone

import numpy as np
import pandas as pd
import pytest
import scipy.io
from numpy.testing import assert_array_equal

from fracspan import io

ROW_COUNT = 3000
ROWS = np.arange(ROW_COUNT)
X = np.random.default_rng(0).normal(size=ROW_COUNT).round(3)
NOISE = np.random.default_rng(1).uniform(-1, 1, ROW_COUNT)


def make_table(times, name="time (s)"):
    return pd.DataFrame({name: times, "x": X[: len(times)]})


def mask_samples(is_kept):
    return np.where(is_kept, X[: len(is_kept)], np.nan)[None]


# Timestamps, and their rate.
TIME_COLUMNS = {
    "exact": (ROWS / 100, 100),
    "10% jitter": ((ROWS + 0.1 * NOISE) / 100, 100),
    "30% jitter": ((ROWS + 0.3 * NOISE) / 100, 100),
    "70% jitter": ((ROWS + 0.7 * NOISE) / 100, 100),
    **{f"{r} Hz in ms": (np.round(ROWS / r, 3), r) for r in (256, 360, 512, 800, 960, 1024, 2000)},
    "whole seconds": (ROWS // 10, 10),
    "packets of twelve": ((ROWS // 12 * 12 + NOISE[ROWS // 12]) / 256 + ROWS % 12 * 1e-5, 256),
    "delays without loss": (
        np.maximum(ROWS, ROWS // 400 * 400 + 6.0 * (ROWS > 99)) / 50,
        50,
    ),
    "Unix time": (1.7e9 + ROWS / 500, 500),
}


@pytest.mark.parametrize("variant", TIME_COLUMNS)
def test_jitter_inserts_no_gap(read, block_length, variant):
    times, rate = TIME_COLUMNS[variant]
    recording = read(make_table(times))
    assert recording.rate == rate
    assert_array_equal(recording, [X])


@pytest.mark.parametrize("variant", [name for name in TIME_COLUMNS if "packets" not in name])
def test_time_jump_inserts_gap(read, block_length, variant):
    times, rate = TIME_COLUMNS[variant]
    is_kept = ~(((ROWS >= 180) & (ROWS < 240)) | ((ROWS >= 2520) & (ROWS < 2760)))
    recording = read(make_table(times)[is_kept])
    assert recording.rate == pytest.approx(rate, rel=2e-3)
    assert_array_equal(recording, mask_samples(is_kept))
    assert "line 182" in recording.notes[-1]


@pytest.mark.parametrize("variant", ["exact", "10% jitter", "256 Hz in ms"])
@pytest.mark.parametrize("fraction", [0.001, 0.2])
def test_single_lost_rows_become_gaps(read, block_length, variant, fraction):
    is_kept = np.random.default_rng(2).random(ROW_COUNT) > fraction
    is_kept[[0, -1]], is_kept[[1, -2]] = True, False
    recording = read(make_table(TIME_COLUMNS[variant][0])[is_kept])
    assert recording.rate == TIME_COLUMNS[variant][1]
    assert_array_equal(recording, mask_samples(is_kept))


@pytest.mark.parametrize("length", [8, 20, 40, 100])
def test_short_tables_with_jitter_keep_their_rate(read, length):
    for seed in range(8):
        jitter = np.random.default_rng(seed).uniform(-0.15, 0.15, length)
        recording = read(make_table((ROWS[:length] + jitter) / 100))
        assert recording.rate == pytest.approx(100, rel=0.3 / length)
        assert_array_equal(recording, [X[:length]])


@pytest.mark.parametrize("factor", [0.1, 0.5, 0.9, 1.024, 1.3, 2])
@pytest.mark.parametrize("row", [300, 2400])
def test_rate_change_is_rejected_with_line_number(read, block_length, factor, row):
    times = np.where(row >= ROWS, ROWS, row + (ROWS - row) * factor) / 100
    with pytest.raises(io.ReadError, match=f"line {row + 3}: .*changes its rate.*time='none'"):
        read(make_table(times)).read()


@pytest.mark.parametrize(
    ("times", "cause"),
    [
        (ROWS - 40 * (ROWS >= 2500), "line 2502: .* decreases"),
        (ROWS % 1000, "line 1002: .* decreases.*`id=`"),
        (ROWS[::-1], "line 3: .* decreases"),
        (ROWS - (ROWS >= 2500), "line 2502: .* repeats"),
        (ROWS + 1e13 * (ROWS >= 2500), "gaps of 1e.13 samples.*line 2502"),
    ],
    ids=["decrease", "restarts", "newest first", "duplicate row", "gap limit"],
)
def test_invalid_time_is_rejected_unless_ignored(read, block_length, times, cause):
    with pytest.raises(io.ReadError, match=cause):
        read(make_table(times / 100)).read()
    recording = read(make_table(times / 100), time=False, rate=100)
    assert_array_equal(recording, [X])


def test_uneven_times_give_no_rate(read):
    beats = 0.8 + 0.1 * np.sin(ROWS / 23) + 0.03 * NOISE
    recording = read(make_table(np.cumsum(beats)))
    assert (recording.rate, "not evenly spaced" in recording.notes[0]) == (None, True)
    assert_array_equal(recording, [X])


def test_missing_timestamps_are_extrapolated(read, block_length):
    recording = read(make_table(np.where(ROWS % 10 == 3, ROWS / 100, np.nan)))
    assert recording.rate == 100
    assert_array_equal(recording, [X])


@pytest.mark.parametrize(
    ("name", "step", "rate"),
    [
        ("Time [h]", 0.25, 1 / 900),
        ("time_hours", 2, 1 / 7200),
        ("Elapsed Time (minutes)", 0.5, 1 / 30),
        ("t (d)", 0.5, 1 / 43200),
        ("TimeStamp(µs)", 40, 25000),
        ("millis", 20, 50),
        ("Dauer [ms]", 4, 250),
        ("X_Value", 0.25, 4),
        ("timer", 0.25, 4),
        ("Time (years)", 0.25, None),
    ],
)
def test_time_unit_is_read_from_name(read, name, step, rate):
    recording = read(make_table(ROWS[:50] * step, name))
    assert (recording.rate, recording.channel_names) == (rate, ["x"])


START = datetime(2024, 1, 31, 23, 59, 30)
DATES = pd.Series(pd.date_range(START, periods=90, freq="s"))


@pytest.mark.parametrize(
    ("date_format", "start"),
    [
        ("%Y-%m-%dT%H:%M:%S", START),
        ("%Y-%m-%d %H:%M:%S.%fZ", START.replace(tzinfo=UTC)),
        ("%Y-%m-%dT%H:%M:%S+02:00", START.replace(tzinfo=timezone(timedelta(hours=2)))),
        ("%Y/%m/%d %H:%M:%S", START),
        ("%d/%m/%Y %H:%M:%S", START),
        ("%m/%d/%y %I:%M:%S %p", START),
        ("%d.%m.%Y %H:%M:%S,000", START),
        ("%d-%b-%Y %H:%M:%S", START),
        ("%B %d, %Y %H:%M:%S", START),
        ("%a, %d %b %Y %H:%M:%S GMT", START.replace(tzinfo=UTC)),
        ("%d %m %Y %H:%M:%S", START),
        ("%Y %m %d %H:%M:%S", START),
        ("%Y%m%dT%H%M%S", START),
        ("%d.%m.%Y %H.%M.%S", START),
        ("%Y-%m-%d %H:%M:%S CET", START.replace(tzinfo=timezone(timedelta(hours=1)))),
        ("%Y-%m-%d %H:%M:%S IST", START),
        ("%Y-%m-%d %H:%M:%S+0000 [Europe/London]", START.replace(tzinfo=UTC)),
        ("%Y-%m-%d %H:%M:%S Asia/Tokyo", START.replace(tzinfo=timezone(timedelta(hours=9)))),
        ("%H:%M:%S", None),
        ("%M:%S.0", None),
    ],
)
def test_timestamp_formats_are_parsed(read, date_format, start):
    is_kept = (ROWS[:90] < 50) | (ROWS[:90] > 52)
    recording = read(make_table(DATES.dt.strftime(date_format), "when")[is_kept])
    assert (recording.rate, recording.start_time) == (1, start)
    assert_array_equal(recording, mask_samples(is_kept))


@pytest.mark.parametrize("date_format", ["%d/%m/%Y %H:%M", "%m/%d/%Y %H:%M"])
def test_date_change_resolves_day_month_order(read, block_length, date_format):
    dates = pd.Series(pd.date_range("2024-02-03", periods=ROW_COUNT, freq="min"))
    recording = read(make_table(dates.dt.strftime(date_format), "when"))
    assert recording.rate == 1 / 60
    assert recording.start_time in (datetime(2024, 2, 3), None)
    assert_array_equal(recording, [X])
    assert read(make_table(dates[:99].dt.strftime(date_format), "when")).start_time is None


@pytest.mark.parametrize(
    ("step", "date_format"),
    [
        ("D", "%Y%m%d"),
        ("h", "%Y%m%d%H%M"),
        ("s", "%Y%m%d%H%M%S"),
        ("s", "%H%M%S"),
        ("h", "Excel"),
        ("s", "Excel"),
        ("min", "MATLAB"),
    ],
)
def test_numeric_dates_are_parsed(read, step, date_format):
    dates = pd.Series(
        pd.date_range("2024-01-31 22:59", periods=90, freq=step, normalize=step == "D")
    )
    days = (dates - datetime(1899, 12, 30)) / timedelta(1)
    numbers = {"Excel": days, "MATLAB": days + 693960}.get(
        date_format, dates.dt.strftime(date_format)
    )
    recording = read(make_table(numbers, "time"))
    assert recording.rate == 1 / (dates[1] - dates[0]).total_seconds()
    assert recording.start_time == (None if date_format == "%H%M%S" else dates[0])
    assert_array_equal(recording, [X[:90]])


@pytest.mark.parametrize("scale", [1, 10**3, 10**6, 10**9])
def test_unix_time_unit_is_detected(read, scale):
    recording = read(make_table((1_700_000_000 + ROWS[:50] * 2) * scale, "timestamp"))
    assert (recording.rate, recording.start_time.timestamp()) == (0.5, 1_700_000_000)


FIELDS = {
    name: getattr(DATES.dt, name) for name in ["year", "month", "day", "hour", "minute", "second"]
}


@pytest.mark.parametrize(
    ("fields", "header", "start"),
    [
        (FIELDS, True, START),
        (FIELDS, False, START),
        (dict(list(FIELDS.items())[3:]), True, None),
        (dict(list(FIELDS.items())[3:]), False, None),
        ({"Date": DATES.dt.date, "Time": DATES.dt.time}, True, START),
        ({"Date": DATES.dt.date, "Time": DATES.dt.time}, False, START),
        (
            {"date": DATES.dt.floor("min"), "t (ms)": ROWS[:90] * 1000},
            True,
            START - timedelta(seconds=30),
        ),
        ({"sec": ROWS[:90] + 5, "nsec": 250}, True, None),
    ],
)
def test_time_fields_in_several_columns_are_combined(read, fields, header, start):
    recording = read(pd.DataFrame(fields).assign(x=X[:90]).to_csv(index=False, header=header))
    assert (recording.rate, recording.start_time) == (1, start)
    assert_array_equal(recording, [X[:90]])


def test_time_option_selects_column(read):
    frame = make_table(ROWS[:50] / 100).assign(**{"device clock (ms)": ROWS[:50] * 4})
    assert read(frame, time="Device Clock (ms)").rate == 250
    with pytest.raises(io.ReadError, match="no column 'tick'"):
        read(frame, time="tick")


@pytest.mark.parametrize("extension", [".parquet", ".mat", ".npz"])
def test_time_jump_in_binary_file_inserts_gap(tmp_path, extension):
    is_kept, path = (ROWS < 2000) | (ROWS > 2010), tmp_path / f"a{extension}"
    frame = make_table(ROWS / 100, "t")[is_kept]
    arrays = {name: column.to_numpy() for name, column in frame.items()}
    {
        ".parquet": lambda: frame.to_parquet(path, row_group_size=700),
        ".mat": lambda: scipy.io.savemat(path, arrays),
        ".npz": lambda: np.savez(path, **arrays),
    }[extension]()
    assert io.read(path).rate == 100
    assert_array_equal(io.read(path), mask_samples(is_kept))
    assert_array_equal(io.read(path).read(1990, 2020), mask_samples(is_kept)[:, 1990:2020])


@pytest.mark.parametrize(
    ("zone", "start"),
    [("Europe/Berlin", "03-31"), ("Europe/Berlin", "10-27"), ("America/Chicago", "11-03")],
)
def test_daylight_saving_change_inserts_no_gap(read, zone, start):
    dates = pd.date_range(f"2024-{start}", periods=300, freq="min", tz=zone)
    recording = read(make_table(dates.strftime("%Y-%m-%d %H:%M:%S %Z"), "time"))
    assert recording.rate == 1 / 60
    assert_array_equal(recording, [X[:300]])


def test_change_between_unknown_time_zones_is_rejected(read):
    cells = DATES.dt.strftime("%Y-%m-%d %H:%M:%S ") + np.where(ROWS[:90] < 50, "ABC", "XYZ")
    with pytest.raises(io.ReadError) as raised:
        read(make_table(cells, "time")).read()
    assert raised.value.code == "unknown-time-zone"


@pytest.mark.parametrize("interval", [0.95, 1.02, 1.047, 1.1, 1.3])
def test_whole_second_timestamps_of_drifting_logger_insert_no_gap(read, block_length, interval):
    times = np.floor(np.cumsum(interval + 0.02 * X))
    recording = read(make_table(times))
    assert recording.rate == pytest.approx(1 / interval, rel=0.005)
    assert_array_equal(recording, [X])


@pytest.mark.parametrize("name", ["temperature", "distance (mm)"])
def test_named_ramp_is_signal_with_warning(read, name):
    recording = read(make_table(20 + ROWS * 1e-4, name))
    assert (recording.rate, recording.channel_names) == (None, [name, "x"])
    assert [item.code for item in recording.diagnostics] == ["ramp-as-signal"]


def test_second_time_column_is_excluded(read):
    frame = make_table(ROWS / 250).assign(host=1_700_000_000_000 + ROWS * 4, copy=ROWS / 250)
    assert read(frame).channel_names == ["x"]


def test_channels_with_different_time_columns_are_rejected(read):
    frame = pd.concat([make_table(ROWS / 100, "X_Value"), make_table(ROWS / 50, "X_Value")], axis=1)
    with pytest.raises(io.ReadError) as raised:
        read(frame)
    assert raised.value.code == "conflicting-time-columns"


def test_recordings_of_one_file_share_gap_limit(read_all):
    frame = make_table(ROWS[:200] / 100 + 4e4 * (ROWS[:200] >= 100))
    assert sum(chunk.size for chunk in read_all(frame)[0].chunks()) == 4_000_200
    with pytest.raises(io.ReadError) as raised:
        read_all(pd.concat([frame.assign(id=index) for index in range(40)]))[0].read()
    assert raised.value.code == "gap-limit"
