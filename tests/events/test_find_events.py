import io

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import fracspan as fs
from fracspan._jobs.result_table import ResultTable
from fracspan._jobs.writers import write_table
from fracspan._utils.spreadsheet import escape_formula, unescape_formula

LABEL_NAMES = {".": "background", "?": "unknown", "!": "BAD_muscle"}


def make_scan(labels, step=2, source="a"):
    starts = step * np.arange(len(labels), dtype=float)
    columns = {"source": source, "start": starts, "end": starts + 2}
    columns["label"] = [LABEL_NAMES.get(label, label) for label in labels]
    return pd.DataFrame(columns | {"probability": np.linspace(0.5, 1, len(labels))})


def list_events(table, **options):
    return list(fs.find_events(table, **options).iloc[:, 1:5].itertuples(index=False))


@pytest.mark.parametrize(
    ("labels", "step", "options", "expected"),
    [
        ("", 2, {}, []),
        (".!", 2, {}, []),
        (".ss.st", 2, {}, [(2, 4, 4, "s"), (8, 2, 10, "s"), (10, 2, 12, "t")]),
        (".ss.st", 2, {"min_duration": 4}, [(2, 4, 4, "s")]),
        ("s.s..s", 2, {"merge_gap": 2, "min_duration": 3}, [(0, 6, 2, "s")]),
        ("s??s", 2, {}, [(0, 2, 2, "s"), (6, 2, 8, "s")]),
        ("s.s", 0.5, {}, [(0, 3, 2, "s")]),
        ("ss", 10, {}, [(0, 12, 2, "s")]),
        (".ss.s", 10, {}, [(10, 12, 12, "s"), (40, 2, 42, "s")]),
        ("ts", 2, {"background": "t"}, [(2, 2, 4, "s")]),
    ],
)
def test_find_events_merges_windows(labels, step, options, expected):
    table = make_scan(labels, step)
    assert list(fs.find_events(table)) == [
        "source",
        "onset",
        "duration",
        "detected",
        "label",
        "peak",
    ]
    assert list_events(table, **options) == expected


def find_events_by_loop(table, min_duration, merge_gap):
    events = []
    for label in "st":
        runs = []
        for index in np.flatnonzero(table.label == label):
            start, end = table.start[index], table.end[index]
            if runs and (runs[-1][2] == index - 1 or start - runs[-1][1] <= merge_gap):
                runs[-1][1:] = end, index
            else:
                runs.append([start, end, index])
        events += [(a, b - a, a + 2, label) for a, b, _ in runs if b - a >= min_duration]
    return sorted(events)


@given(
    st.text("..st?", max_size=40),
    st.sampled_from([0.5, 2, 3]),
    st.integers(0, 6),
    st.integers(0, 6),
)
def test_find_events_equals_plain_loop(labels, step, min_duration, merge_gap):
    table = make_scan(labels, step)
    actual = list_events(table, min_duration=min_duration, merge_gap=merge_gap)
    assert actual == find_events_by_loop(table, min_duration, merge_gap)


@pytest.mark.parametrize(
    "labels", [".sss....ss", "..s.....s.", "ss.....s", "s....s", "s...s......s"]
)
def test_removing_background_rows_keeps_events_apart(labels):
    table = make_scan(labels)
    assert list_events(table[table.label == "s"]) == list_events(table)


def test_sources_stay_separate_in_any_row_order():
    table = pd.concat([make_scan(".ss", source="b"), make_scan("ss.")]).sort_values("start")
    events = fs.find_events(table[::-1], merge_gap=99).set_index("source")
    assert events.onset.to_dict() == {"a": 0, "b": 2}
    assert events.peak.to_dict() == {"a": 0.75, "b": 1}


@pytest.mark.parametrize(
    ("class_name", "other_name"),
    [("-ve spike", "background"), ("'=x", "background"), ("NA", "background"), ("007", "0")],
)
def test_labels_and_sources_survive_csv_round_trip(tmp_path, class_name, other_name):
    block = {
        "source": ["=a.edf"] * 3,
        "start": np.arange(3.0),
        "end": np.arange(3.0) + 1,
        "label": [other_name, class_name, other_name],
        "probability": np.ones(3),
        "probabilities": np.eye(2)[[0, 1, 0]],
    }
    table = ResultTable([block], {"probabilities": [f"p_{other_name}", f"p_{class_name}"]})
    write_table(tmp_path / "scan.csv", table)
    events = fs.find_events(pd.read_csv(tmp_path / "scan.csv"), background=other_name)
    assert events[["source", "onset", "label"]].values.tolist() == [["=a.edf", 1, class_name]]


@given(st.text("'-=+@1a \t"))
def test_formula_escaping_is_reversible(text):
    assert unescape_formula(escape_formula(text)) == text


def test_find_events_rejects_regression_scan():
    table = pd.read_csv(io.StringIO("start,end,label,note\n0,1,0.5,\n"))
    with pytest.raises(fs.UsageError) as raised:
        fs.find_events(table)
    assert raised.value.code == "regression-has-no-events"
