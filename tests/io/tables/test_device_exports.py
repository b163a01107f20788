"""Further layouts of the kinds in ``device_cases``, with the same two channels at 100 Hz."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

X = np.random.default_rng(0).normal(size=(2, 300)).round(3)
DATES = pd.date_range("2024-03-14 09:30", periods=300, freq="10ms").astype(str)
SETTINGS = {0: "Record Length,300,", 1: "Sample Interval,1e-2,", 7: "Vertical Units,V,"}

# The lines above the data, the format of a row, and the expected channel names.
EXPORTS = {
    "settings beside each channel": ("", "{setting},{t},{a},,{setting},{t},{b},", ["ch1", "ch2"]),
    "settings beside the header": (
        "X,A,B,Start,Increment,\nSequence,Volt,Volt,-3.0e-03,1.0e-02\n",
        "{index},{a},{b},",
        ["A", "B"],
    ),
    "title wider than the table": (
        "TOA5,station,CR1000,v9,os,program\nTIMESTAMP,RECORD,A,B\nTS,RN,Volts,Deg C\n,,Smp,Avg\n",
        "{date},{index},{a},{b}",
        ["A", "B"],
    ),
    "settings instead of a header": (
        "Interval=\t0.01 s\nChannelTitle=\tA\tB\nTopValue=\t10\t10\n",
        "{t}\t{a}\t{b}",
        ["A", "B"],
    ),
    "time column for each channel": (
        "Samples\t300\t\t300\t\nDelta_X\t0.01\t\t0.01\t\nX_Value\tA\tX_Value\tB\tComment\n",
        "{t}\t{a}\t{t}\t{b}",
        ["A", "B"],
    ),
    "sample counts without time": ("10 msec/sample\nA\tB\n300\t300\n", "{a}\t{b}", ["A", "B"]),
    "rate in the title": (
        "--- Data File Created By Logger v6.1 date format M/d/yyyy at 100 Hz  Filter Normal ---\n"
        "Epoch Period (hh:mm:ss) 00:00:00\n---------\nA,B\n",
        "{a},{b}",
        ["A", "B"],
    ),
    "interval below a title with another rate": (
        "Data File Created By Logger at 500 Hz\nEpoch Period 00:00:00.01\nA,B\n",
        "{a},{b}",
        ["A", "B"],
    ),
    "zeros below the header": ("A,B,Timestamp\n0.0,0.0,0.0\n", "{a},{b},{unix}", ["A", "B"]),
}


@pytest.mark.parametrize("name", EXPORTS)
def test_export_gives_samples_names_and_rate(read, name):
    preamble, row_format, channel_names = EXPORTS[name]
    rows = [
        row_format.format(
            index=index,
            t=index / 100,
            unix=1710408600 + index / 100,
            date=DATES[index],
            setting=SETTINGS.get(index, ",,"),
            a=a,
            b=b,
        )
        for index, (a, b) in enumerate(X.T)
    ]
    recording = read(preamble + "\n".join(rows))
    assert (recording.channel_names, recording.rate) == (channel_names, 100)
    assert_array_equal(recording, X)


def test_integer_first_row_is_sample_if_it_is_not_row_count(read):
    rows = "".join(f"{a},{b}\n" for a, b in X.T)
    assert_array_equal(read(f"Rate: 100 Hz\nA,B\n20,20\n{rows}"), np.c_[[20, 20], X])


def test_preamble_gives_start_time_but_no_rate_from_filter(read):
    title = "File created by Logger, notch at 50 Hz\nRecording on: 2025-02-21 11:05:38\nA,B\n"
    recording = read(title + "".join(f"{a},{b}\n" for a, b in X.T))
    assert (recording.rate, str(recording.start_time)) == (None, "2025-02-21 11:05:38")
