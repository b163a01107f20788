from datetime import UTC, datetime

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import fracspan as fs
from fracspan import io
from fracspan._input.from_dataframe import read_data_frame_annotations

EVENTS = [(1.5, 0.5, "left hand"), (3, 0, "7"), (1200.25, 2, "rest")]
BIDS = "onset,duration,trial_type,value\n1.5,0.5,left hand,1\n3,n/a,n/a,7\n1200.25,2,rest,2\n"
BIDS = BIDS.replace(",", "\t")
START = datetime(2024, 3, 5, 9, 30)


@pytest.fixture
def save_text(tmp_path):
    def save_text(text):
        (tmp_path / "events.csv").write_text(text)
        return tmp_path / "events.csv"

    return save_text


def get_window_labels(annotations, start_time):
    samples = np.random.default_rng(0).normal(size=400)
    recording = io.Recording.from_array(samples, 10, start_time=start_time)
    options = {"annotations": annotations, "with_label": "annotations"}
    return list(fs.extract(recording, "rms", window="10s", **options).label)


@pytest.mark.parametrize(
    "text",
    [
        BIDS,
        "Events of run 1, by start time\n\n" + BIDS.replace("\t", ",") + "\n,,,\n",
        BIDS.replace("\t", ";").replace(".", ",").replace("onset", "Onset (s)"),
        BIDS.replace("onset", "Latency (s)"),
        "onset;duration;text\ns;ms;\n1,5;500;left hand\n3;0;7\n1.200,25;2000;rest\n",
        "Label,Start (ms),End (ms)\nleft hand,1500,2000\n7,3000,\nrest,1200250,1202250\n",
        "onset duration what\n0:00:01.5 0.5 left hand\n0:00:03 0 7\n0:20:00.25 2 rest\n",
        BIDS.replace("\t", ",").replace("1200.25", '"1,200.25"'),
    ],
    ids=range(8),
)
def test_read_annotations_is_independent_of_dialect(save_text, text):
    assert io.read_annotations(save_text(text)) == EVENTS


@pytest.mark.parametrize(
    ("text", "code", "cause"),
    [
        ("1,2,go\n", "missing-onset-column", "no line that names its columns"),
        ("onset,duration,text\n1,2,a\nsoon,2,b\n", "invalid-number", "line 3: 'soon'"),
        ("onset,duration,text\n1,-2,a\n", "invalid-duration", "line 2 has a duration of -2"),
        ("onset,duration,text\nn/a,2,a\n", "missing-onset", "line 2 has no onset"),
        ("Latency\tType\n150\tcue\n", "ambiguous-onset-unit", "'Latency' may count samples"),
        ("onset (samples),text\n150,cue\n", "ambiguous-onset-unit", "may count samples"),
        ("onset,text\n03/04/2024 09:30,a\n", "ambiguous-date", "day from month"),
        ("onset,end,text\n2024-03-05 09:30,90,a\n", "invalid-timestamp", "line 2"),
        ("onset,text\n2024-03-05 09:30,a\n90,b\n", "invalid-timestamp", "line 3"),
        ("onset,text\n2024-03-05 09:30,a\n", "missing-start-time", "start_time="),
    ],
)
def test_invalid_annotations_are_rejected(save_text, text, code, cause):
    with pytest.raises(io.ReadError, match=cause) as raised:
        io.read_annotations(save_text(text))
    assert raised.value.code == code


@pytest.mark.parametrize("convert", [pd.DataFrame, pl.from_pandas, pa.table])
def test_annotations_are_read_from_frame(save_text, convert):
    frame = pd.read_csv(save_text(BIDS), sep="\t").assign(source="a.edf")
    table = read_data_frame_annotations(convert(frame))
    assert (table.annotations, table.sources) == (EVENTS, ["a.edf"] * 3)
    with pytest.raises(io.ReadError, match="no column named onset"):
        read_data_frame_annotations(convert(frame.drop(columns="onset")))


def test_label_variants_get_one_spelling(save_text):
    path = save_text("onset,text\n1,Rest.\n2,rest\n3,rest\n4,a\n5,A\n")
    assert [item.text for item in io.read_annotations(path)] == ["rest", "rest", "rest", "a", "A"]


def test_source_column_and_protective_apostrophes_are_read(save_text):
    path = save_text("File,onset,duration,text\n'-a.edf,1,2,'-ve spike\nb.edf,3,4,'tis\n")
    assert io.read_annotations(path, source="-a.edf") == [(1, 2, "-ve spike")]
    assert io.read_annotations(path, source="b.edf") == [(3, 4, "'tis")]


@pytest.mark.parametrize(
    ("text", "start_time"),
    [
        ("Start time: 2024-03-05 09:30:20\nonset,duration,text\n0,10,W\n", START),
        ("start,end,text\n2024-03-05 09:30:20,2024-03-05 09:30:30,W\n", START),
        ("onset (ms),duration,text\n5 Mar 2024 09:30:20,10,W\n", START),
        ("onset,duration,text\n2024-03-05T10:30:20+01:00,10,W\n", START.replace(tzinfo=UTC)),
    ],
)
def test_onsets_are_aligned_to_recording_start(save_text, text, start_time):
    path = save_text(text)
    assert get_window_labels(path, start_time) == ["background"] * 2 + ["W", "background"]
    assert io.read_annotations(path, start_time=start_time) == [(20, 10, "W")]


def test_dates_in_frame_require_comparable_start_time():
    onsets = pd.to_datetime(["2024-03-05 10:30:20"]).tz_localize("Europe/Berlin")
    frame = pd.DataFrame({"onset": onsets, "duration": pd.Timedelta("10s"), "text": "W"})
    assert get_window_labels(frame, START.replace(tzinfo=UTC))[2] == "W"
    for start_time, code in ((None, "missing-start-time"), (START, "missing-time-zone")):
        with pytest.raises(fs.UsageError) as raised:
            get_window_labels(frame, start_time)
        assert raised.value.code == code
