from datetime import datetime, timedelta

import numpy as np
import openpyxl
import pytest
from numpy.testing import assert_array_equal

from fracspan import io

X = np.random.default_rng(0).integers(-999, 999, (2, 50)) / 8
ROWS = [["time (s)", "a", "b"], *([index / 10, *row] for index, row in enumerate(X.T.tolist()))]


@pytest.fixture
def save_workbook(tmp_path):
    def save_workbook(number_format=None, **sheets):
        workbook = openpyxl.Workbook()
        for name, rows in sheets.items():
            sheet = workbook.create_sheet(name)
            for row in rows:
                sheet.append(row)
            for cell in sheet["A"][1:] if number_format else ():
                cell.number_format = number_format
        workbook.save(tmp_path / "a.xlsx")
        return tmp_path / "a.xlsx"

    return save_workbook


def test_each_sheet_of_numbers_is_recording(save_workbook):
    def build_rows(values):
        header = [["Pump 3"], [], ["when", "flow", "remark"], [None, "l/min"]]
        pairs = enumerate(values)
        return header + [
            [datetime(2024, 3, 5, 0, 0, i), x, 'a "b"\nc' * (i == 3)] for i, x in pairs
        ]

    path = save_workbook(details=[["Age", 34]], rest=build_rows(X[0]), walk=build_rows(X[1]))
    recordings = io.read_all(path)
    assert [(r.part, r.rate, r.units) for r in recordings] == [
        ("rest", 1, ["l/min"]),
        ("walk", 1, ["l/min"]),
    ]
    assert recordings[0].start_time == datetime(2024, 3, 5)
    assert recordings[0].annotations == [(3, 0, 'a "b" c')]
    assert_array_equal(recordings, X[:, None])


def test_numeric_cells_need_no_decimal_option(save_workbook):
    values = [998, 1.025, 999, 1.003] * 10
    assert_array_equal(io.read(save_workbook(a=[["a"], *([v] for v in values)])), [values])


def test_numbers_stored_as_text_are_parsed(save_workbook):
    rows = [ROWS[0], *([t, a, str(b).replace(".", ",")] for t, a, b in ROWS[1:])]
    assert_array_equal(io.read(save_workbook(a=rows)), X)


@pytest.mark.parametrize("number_format", ["h:mm:ss", "[h]:mm:ss"])
@pytest.mark.parametrize("hours", [1, 25])
def test_times_past_24_hours_give_rate(save_workbook, number_format, hours):
    rows = [["Time", "a"], *([index * hours / 24, x] for index, x in enumerate(X[0]))]
    recording = io.read(save_workbook(number_format, a=rows))
    assert (1 / recording.rate, recording.start_time) == (pytest.approx(hours * 3600), None)
    assert_array_equal(recording, X[:1])


def test_times_formatted_as_dates_past_day_58_are_rejected(save_workbook):
    rows = [["Time", "a"], *([index * 1.5, x] for index, x in enumerate(X[0]))]
    with pytest.raises(io.ReadError) as raised:
        io.read(save_workbook("h:mm:ss", a=rows))
    assert raised.value.code == "ambiguous-date"


def test_decomposed_accents_are_normalized(save_workbook):
    assert io.read(save_workbook(a=[["t", "e\u0301", "b"], *ROWS[1:]])).channel_names == ["é", "b"]


def test_date_and_time_columns_are_combined(save_workbook):
    dates = [datetime(2024, 3, 5, 23) + timedelta(minutes=5 * index) for index in range(50)]
    rows = [
        ["Date", "Time", "a"],
        *([d.date(), d.time(), x] for d, x in zip(dates, X[0], strict=True)),
    ]
    recording = io.read(save_workbook(a=rows))
    assert (recording.rate, recording.start_time) == (1 / 300, dates[0])


@pytest.mark.parametrize("row", [[1.95, "go"], ["# go"]])
def test_event_row_becomes_annotation(save_workbook, row):
    recording = io.read(save_workbook(a=[*ROWS[:21], row, *ROWS[21:]]))
    assert recording.annotations == [(pytest.approx(2, abs=0.06), 0, "go")]
    assert_array_equal(recording, X)


@pytest.mark.parametrize(
    ("row", "code"),
    [
        (["Total", 7, 9], "summary-row"),
        ([5, 1, "oops"], "invalid-number"),
        ([5, 1, True], "invalid-number"),
    ],
)
def test_invalid_row_is_rejected_with_row_number(save_workbook, row, code):
    with pytest.raises(io.ReadError, match="line 52") as raised:
        io.read(save_workbook(a=[*ROWS, row])).read()
    assert raised.value.code == code


def test_series_in_rows_are_read(save_workbook):
    recording = io.read(save_workbook(a=[["p", *X[0]], ["q", *X[1]]]))
    assert recording.channel_names == ["p", "q"]
    assert_array_equal(recording, X)
    cases, labels = io.read_labelled(save_workbook(a=[[1, *X[0]], [2, *X[1]]]))
    assert list(labels) == ["1", "2"]
    assert_array_equal(cases[:, 0], X)


def test_annotations_are_read_from_typed_cells(save_workbook):
    rows = [
        ["Events"],
        ["onset", "duration", "text"],
        [998, timedelta(seconds=90), 7],
        [1.025, None, "go"],
    ]
    assert io.read_annotations(save_workbook(a=rows)) == [(998, 90, "7"), (1.025, 0, "go")]
