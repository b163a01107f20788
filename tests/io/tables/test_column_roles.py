"""Counters, ids, labels, the long format, event rows and the preamble."""

from datetime import datetime

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

import fracspan as fs
from fracspan import io

ROW_COUNT = 600
ROWS = np.arange(ROW_COUNT)
X = np.random.default_rng(0).normal(size=(2, ROW_COUNT)).round(3)
FRAME = pd.DataFrame({"a": X[0], "b": X[1]})
TIMED = FRAME.assign(time=ROWS / 100)[["time", "a", "b"]]
BODY = FRAME.to_csv(index=False, header=False)


def insert_column(index, name, values, frame=FRAME):
    frame = frame.copy()
    frame.insert(index, name, values)
    return frame


@pytest.mark.parametrize("index", [0, 1, 2])
@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("Counter", ROWS % 128),
        ("PacketCounter", (ROWS + 65500) % 65536),
        ("nSeq", ROWS % 16),
        ("pkt", ROWS % 100 + 1),
        ("id", ROWS % 256),
        ("Sample Index", (ROWS + ROWS // 50) % 256),
        ("packet", ROWS // 4 % 32),
        ("seq_no", ROWS * 2 % 256),
        ("line", ROWS + 1),
    ],
)
def test_counter_is_excluded(read, index, name, values):
    assert_array_equal(read(insert_column(index, name, values)), X)


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("crank angle", ROWS % 360),
        ("shaft (deg)", ROWS % 360),
        ("position", ROWS * 0.25),
        ("saw", ROWS % 50 / 50),
        ("volts", ROWS * 5 % 100),
        ("step count", np.cumsum(X[0] > 0.5)),
        ("run", ROWS // 40 % 2),
        ("patient", np.round(800 + 9 * X[0])),
        ("subject1", ROWS // 300),
        ("Id", X[0]),
        ("Id", np.round(20 * X[0])),
        ("Id", np.round(2048 + 20 * X[0])),
        ("index", X[0]),
        ("valve_open", ROWS // 100 % 2),
        ("activity", np.round(200 + 30 * X[0])),
        ("anomaly", X[0]),
    ],
)
def test_signal_resembling_counter_or_id_is_kept(read, name, values):
    assert read(insert_column(1, name, values, TIMED)).channel_names == [name, "a", "b"]


@pytest.fixture(params=[1 << 22, 1000])
def batch_size(request, monkeypatch):
    monkeypatch.setattr("fracspan._input.tables.groups.BATCH_CELL_COUNT", request.param)


@pytest.mark.parametrize("name", ["id", "Subject ID", "patientId", "trial", "unit_number"])
@pytest.mark.parametrize("is_interleaved", [False, True])
def test_id_column_separates_recordings(read_all, block_length, batch_size, name, is_interleaved):
    ids, rows = (ROWS % 6, ROWS // 6) if is_interleaved else (ROWS // 100, ROWS % 100)
    frame = FRAME.assign(**{name: ids + 3, "time": rows / 50, "label": ids % 2, "pad": "-" * 40})
    recordings = read_all(frame)
    assert [(r.part, r.rate, r.label) for r in recordings] == [
        (str(i + 3), 50, str(i % 2)) for i in range(6)
    ]
    for i, recording in enumerate(recordings):
        assert_array_equal(recording, X[:, ids == i])


def test_ids_are_preserved_and_combined(read_all):
    frame = FRAME.assign(subject=np.repeat(["007", "7", "7b"], 200), trial=ROWS // 100 % 2 + 1)
    assert [r.part for r in read_all(frame)] == ["007/1", "007/2", "7/1", "7/2", "7b/1", "7b/2"]
    assert [r.part for r in read_all(frame, id="Subject")] == ["007", "7", "7b"]


def test_equivalent_ids_and_labels_are_normalized(read, read_all):
    assert [r.part for r in read_all(FRAME.assign(id=ROWS // 300 * 1.0))] == ["0", "1"]
    stages = np.repeat(["très calme", "tre\u0300s\xa0calme"], 300)
    assert read(TIMED.assign(stage=stages)).annotations == [(0, 6, "très calme")]


def test_id_option_selects_or_disables_column(read, read_all):
    frame = FRAME.assign(pump=np.repeat(["left", "right"], 300), time=ROWS % 300 / 10)
    with pytest.raises(io.ReadError, match=r"line 302.*`id=`"):
        read(frame)
    assert [r.part for r in read_all(frame, id="pump")] == ["left", "right"]
    assert_array_equal(read(FRAME.assign(id=ROWS // 300), id=False), X)


@pytest.mark.parametrize("values", [ROWS, 7, "S01"])
def test_unique_or_constant_id_gives_one_recording(read, values):
    recording = read(insert_column(0, "id", values))
    assert recording.part is None
    assert_array_equal(recording, X)


def test_row_without_id_is_rejected(read):
    with pytest.raises(io.ReadError, match="line 11 has values but no id"):
        read(FRAME.assign(id=np.where(ROWS == 9, "", np.repeat(["p", "q"], 300))))


@pytest.mark.parametrize("key", ["channel", "Sensor", "where"])
def test_long_format_aligns_channels(read, block_length, key):
    long = TIMED.melt("time", var_name=key).sort_values("time", kind="stable")
    long["unit"] = long[key].map({"a": "µV", "b": "g"})
    recording = read(long.drop(index=[0, 300, 301, 2 * ROW_COUNT - 1]))
    assert (recording.channel_names, recording.units) == (["b", "a"], ["g", "uV"])
    assert recording.rate == 100
    expected = X.copy()
    expected[0, [0, 300, 301]] = expected[1, -1] = np.nan
    assert_array_equal(recording, expected[::-1])


def test_long_format_rejects_mixed_rates(read):
    long = TIMED.melt("time").drop(index=range(ROW_COUNT + 1, 2 * ROW_COUNT, 2))
    with pytest.raises(io.ReadError, match="a: 100 Hz, b: 50 Hz"):
        read(long)
    assert_array_equal(read(long, channels="b"), X[1:, ::2])


def test_long_format_without_time_requires_equal_lengths(read):
    assert_array_equal(read(FRAME.melt()), X)
    with pytest.raises(io.ReadError, match="a: 600, b: 599"):
        read(FRAME.melt()[:-1])


@pytest.mark.parametrize(
    ("header", "row"),
    [
        ("time,a,b,event", "4.99,,,lights off"),
        ("time,a,b,event", ",,,lights off"),
        ("time,a,b", "4.99,,,lights off"),
        ("time,a,b", "4.99,lights off"),
        ("time,a,b", "# lights off"),
    ],
)
def test_event_row_becomes_annotation(read, block_length, header, row):
    lines = TIMED.to_csv(index=False, header=False, float_format="%.9f").splitlines()
    recording = read("\n".join([header, *lines[:500], row, *lines[500:]]))
    assert recording.annotations == [(pytest.approx(5, abs=0.011), 0, "lights off")]
    assert_array_equal(recording, X)


def test_event_row_without_time_column_becomes_annotation(read):
    lines = BODY.splitlines()
    recording = read("\n".join(["a,b,marker", *lines[:50], ",,go", *lines[50:]]), rate=10)
    assert recording.annotations == [(5, 0, "go")]
    assert_array_equal(recording, X)


def test_marker_onsets_account_for_gaps(read, block_length):
    frame = TIMED.assign(marker=3.0 * (ROWS == 400), stage=np.where(ROWS < 350, "awake", "N1"))
    recording = read(frame.drop(index=range(100, 200)).assign(pad="x" * 40))
    assert recording.annotations == [(0, 3.5, "awake"), (3.5, 2.5, "N1"), (4, 0, "3")]


@pytest.mark.parametrize(
    ("preamble", "rate"),
    [
        ("# fs = 250", 250),
        ("Sampling Frequency (Hz),250", 250),
        ('"Sample rate:","25.6 kHz"', 25600),
        ("% sampled at 1,000 Hz", 1000),
        ("sample_rate_hz: 128", 128),
        ("Sampling interval: 2 ms", 500),
        ("Sample rate,250,250", 250),
        ("0.5 msec/sample", 2000),
        ("Epoch Period (hh:mm:ss) 00:01:00", pytest.approx(1 / 60)),
        ("Delta_X,0.001", 1000),
        ("# Rate: 256 Hz\n# Interval: 0.003906 s", 256),
        ('# {"device": {"sampling rate": 100}}', 100),
        ("title:rest, sampling:128, chan:2", 128),
        ("# Heart rate: 72", None),
        ("# Sample rate: 6 per minute", None),
        ("# Sample rate: 250 Hz\n# Sample rate: 25 Hz", None),
    ],
)
@pytest.mark.parametrize("header", ["a,b\n", ""])
def test_preamble_declares_rate(read, preamble, rate, header):
    recording = read(f"{preamble}\n{header}{BODY}")
    assert recording.rate == rate
    assert_array_equal(recording, X)


@pytest.mark.parametrize(
    "preamble", ["Start time: 2024-03-05 09:30:00", "Date,5 Mar 2024\nTime,09:30:00"]
)
def test_preamble_declares_start_time_and_unit(read, preamble):
    recording = read(f"{preamble}\nUnits: mV\na,b\n{BODY}")
    assert (recording.start_time, recording.units) == (datetime(2024, 3, 5, 9, 30), ["mV", "mV"])
    assert recording.channel_names == ["a", "b"]


def test_numeric_preamble_declares_start_time_and_rate(read):
    recording = read(f"1577872800.0, 1577872800.0\n32.0, 32.0\n{BODY}")
    assert (recording.rate, recording.start_time.timestamp()) == (32, 1577872800)
    assert_array_equal(recording, X)


def test_declared_rate_conflicting_with_time_is_rejected(read):
    text = "# Sample rate: 250 Hz\n" + TIMED.to_csv(index=False)
    with pytest.raises(io.ReadError, match=r"250 Hz, but .* 100 Hz.*`rate=`"):
        read(text)
    assert read(text, rate=100).rate == 100


@pytest.mark.parametrize(
    ("header", "units"),
    [
        ("a [mV],b (left)", ["mV", None]),
        ("a_uV,b in mV", ["uV", "mV"]),
        ("a,b\n(°C),[l/min]", ["°C", "l/min"]),
        ("'a','b'\n'mV','mV'", ["mV", "mV"]),
        ("a (ΜV),b （mV）\n-,-", ["uV", "mV"]),
        ("a,b\nmicrovolts,", ["uV", None]),
        ("a,b\nmV,no_units", ["mV", None]),
        ("a,b\nV,V\n,(1=rest)", ["V", "V"]),
        ("Channel,CH 1\nGain,2\nVoltage (V),Voltage (V)", ["V", "V"]),
    ],
)
def test_header_declares_units(read, header, units):
    recording = read(f"{header}\n{BODY}")
    assert recording.units == units
    assert_array_equal(recording, X)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("a,b,c\n" + BODY, "more names than"),
        ("time,a,b,c\n" + TIMED.to_csv(index=False, header=False), "more names than"),
        ("time,b\n" + TIMED.to_csv(index=False, header=False), "2 names for 3 columns"),
        ("a,b,c\n" + FRAME[[*"ababa"]].to_csv(index=False, header=False), "3 names for 5"),
        ("p,h\n" + "998,35\n991,37\n" * 9 + "1,011,48\n1,020,41\n" * 3, "line 20 has 3 cells"),
    ],
    ids=range(5),
)
def test_name_count_mismatch_is_rejected(read, text, cause):
    with pytest.raises(io.ReadError, match=cause):
        read(text).read()


@pytest.mark.parametrize("first", [0, 5, 590])
def test_unnamed_last_cell_does_not_shift_names(read, block_length, first):
    lines = TIMED.to_csv(index=False, float_format="%.9f").splitlines()
    recording = read("\n".join(lines[: first + 1] + [f"{line},0" for line in lines[first + 1 :]]))
    assert (recording.channel_names, recording.rate) == (["a", "b"], 100)
    assert_array_equal(recording, X)


@pytest.mark.parametrize("first", [300, 590])
@pytest.mark.parametrize("padding", ["", ","])
def test_unnamed_column_that_begins_late_is_read_or_warned_of(
    tmp_path, monkeypatch, first, padding
):
    monkeypatch.setattr("fracspan.io._readers.text.blocks.BLOCK_LENGTH", 1 << 11)
    lines = [line + (",1.5" if i >= first else padding) for i, line in enumerate(BODY.splitlines())]
    (tmp_path / "a.csv").write_text("\n".join(["a,b", *lines]))
    with pytest.warns(UserWarning, match=f"excluded the cells from line {first + 2} on"):
        fs.extract(tmp_path / "a.csv", "rms")


@pytest.mark.parametrize("column", [{"RPM": 1797}, {"c": X[0].astype(str)}, {"trigger": X[0]}])
def test_excluded_measurement_gives_warning(column):
    with pytest.warns(UserWarning, match=f"excluded {next(iter(column))}"):
        table = fs.extract(FRAME.assign(**column), "rms")
    assert list(table.columns[2:]) == ["a_rms", "b_rms"]


@pytest.mark.parametrize(
    ("name", "text"),
    [("anomaly", "anomaly"), ("is_attack", "is_attack"), ("fault_type", "1"), ("activity_id", "1")],
)
def test_label_column_becomes_annotations(read, name, text):
    recording = read(TIMED.assign(**{name: 1.0 * (ROWS // 100 == 2)}))
    assert (recording.channel_names, recording.annotations) == (["a", "b"], [(2, 1, text)])


def test_label_variants_form_one_annotation(read):
    labels = ["REST", "rest.", *["rest"] * 298, *["run"] * 300]
    assert read(TIMED.assign(label=labels)).annotations == [(0, 3, "rest"), (3, 3, "run")]


def test_protective_apostrophe_is_removed_from_labels(read):
    recording = read(TIMED.assign(label=np.repeat(["'-ve spike", "'tis"], 300)))
    assert [annotation.text for annotation in recording.annotations] == ["-ve spike", "'tis"]


@pytest.mark.parametrize("name", ["subject_id", "Patient", "machine", "unit_number"])
def test_id_columns_become_metadata(read, read_all, name):
    frame = FRAME.assign(trial=ROWS // 150 % 2 + 2, **{name: ROWS // 300 + 7})
    expected = [{"subject": subject, "trial": trial} for subject in "78" for trial in "23"]
    assert [recording.metadata for recording in read_all(frame)] == expected
    assert read(frame[:150]).metadata == expected[0]
    first = read_all(frame.assign(trial=ROWS // 150 + 2), id="trial")[0]
    assert (first.metadata, first.channel_names) == (expected[0], ["a", "b"])


@pytest.mark.parametrize("row", ["# paused", "paused,,"])
def test_stray_row_among_ids_gives_no_recording(read_all, row):
    lines = insert_column(0, "id", np.repeat(["p", "q"], 300)).to_csv(index=False).splitlines()
    recordings = read_all("\n".join([*lines[:50], row, *lines[50:]]))
    assert [recording.part for recording in recordings] == ["p", "q"]
    assert_array_equal(np.hstack(recordings), X)


@pytest.mark.parametrize("preamble", ["RPM: 1797", "Speed (rpm),1797", "# Shaft speed = 1797 rpm"])
def test_preamble_declares_rpm(read, preamble):
    recording = read(f"{preamble}\na,b\n{BODY}")
    assert (recording.metadata, recording.channel_names) == ({"rpm": 1797.0}, ["a", "b"])


@pytest.mark.parametrize(
    "preamble",
    ["# Columns: a b", "# Labels:= a, b\n# Resolution:= 12", '# {"column": ["a", "b"]}'],
)
def test_preamble_declares_names(read, preamble):
    recording = read(f"{preamble}\n{BODY}")
    assert recording.channel_names == ["a", "b"]
    assert_array_equal(recording, X)
