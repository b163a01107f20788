"""The content of each kind of report."""

import io
from base64 import b64decode
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import fracspan as fs
from support.reports import MARKUP, make_anomaly_table


def get_figure_texts(data_uri):
    root = ElementTree.fromstring(b64decode(data_uri.partition(",")[2]))
    return [element.text for element in root.iter("{http://www.w3.org/2000/svg}text")]


def test_classification_page_has_scores_inputs_and_settings(classification, write_page):
    page = write_page(classification)
    assert "accuracy is 97.2%" in page.summary and "would give 52.8%" in page.summary
    assert page.titles == ["Confusion matrix", "Accuracy by group", "Calibration"]
    confusion_texts, group_texts, _ = map(get_figure_texts, page.images)
    assert confusion_texts[-4:] == ["17", "0", "1", "18"]
    assert group_texts.count("100% of 6") == 5 and "83% of 6" in group_texts
    assert page.rows["Predictions"][1][1] == "noise"
    assert len(page.rows["Inputs"]) == 1 + 37
    assert (page.settings["folds"], page.settings["version"]) == ("2", fs.__version__)
    # Users' text is neither markup nor mathtext.
    assert "script" not in page.tags
    assert MARKUP in confusion_texts and MARKUP in page.rows["Inputs"][2]


def test_calibration_bins_cases_by_confidence():
    probabilities = np.array([[0.55, 0.45], [0.41, 0.59], [1, 0], [0.04, 0.96]])
    scores = fs.Scores([0, 0, 0, 1], [0, 1, 0, 1], "Test", "window", probabilities=probabilities)
    assert_allclose(scores.compute_calibration(), [[0.57, 0.98], [0.5, 1], [2, 2]])


def test_many_classes_are_listed_by_error_count(write_page):
    true = [*range(30), 7, 7]
    scores = fs.Scores(true, [*range(30), 9, 9], "Test", "window")
    page = write_page(fs.Classification(None, scores, None))
    assert page.rows["Test scores"][-2:] == [
        ["True class", "Mistaken for", "Count"],
        ["7", "9", "2"],
    ]


@pytest.mark.parametrize("events", [False, True])
def test_scan_page_has_events_and_failed_inputs(
    novelty_model, faulty_samples, events, tmp_path, write_page
):
    np.save(tmp_path / "pump.npy", faulty_samples)
    np.save(tmp_path / "short.npy", faulty_samples[:50])
    with pytest.raises(fs.ReadError) as failure:
        novelty_model.scan(tmp_path / "*.npy", rate=128, events=events)
    page = write_page(failure.value.table)
    assert "1 event (alarm: 1) in 1 recording" in page.summary and "omit" in page.summary
    assert page.rows["Events"][1][1:4] == ["alarm", "0:00:03", "0:00:03"]
    assert page.rows["Inputs"][1][1:3] == ["8", "0:00:08"]
    ((source, _, reason),) = page.rows["Excluded data"][1:]
    assert source.endswith("short.npy") and "128 samples" in reason
    assert {"Threshold", "Event: alarm"} <= set(get_figure_texts(*page.images))
    assert float(page.settings["threshold"]) == pytest.approx(novelty_model.threshold)


def test_event_page_lists_recordings_without_events(novelty_model, faulty_samples, write_page):
    page = write_page(novelty_model.scan(faulty_samples[:384], rate=128, events=True))
    assert page.summary == "The model found no event in 1 recording."
    assert page.rows["Inputs"][1][1:] == ["3", "0:00:03", "0"]


def test_event_page_states_that_events_were_removed(novelty_model, faulty_samples, write_page):
    events = novelty_model.scan(faulty_samples, rate=128, events=True)
    assert "only a selection" in write_page(events[events["duration"] > 60]).summary


def test_anomaly_events_name_the_channel_at_their_peak(write_page):
    table = make_anomaly_table([0, 4, 9, 5, 0, np.inf, 4, np.nan], source=f"{MARKUP}\x1b")
    table["channel"] = list("abcdefgh")
    table.loc[5:6, "note"] = MARKUP
    page = write_page(table[::-1])
    assert [row[-2:] for row in page.rows["Events"][1:]] == [["9", "c"], ["inf", "f"]]
    assert page.rows["Excluded data"][1] == [f"{MARKUP}\\x1b", "2", MARKUP]
    assert "script" not in page.tags


def test_table_from_a_file_does_not_claim_that_nothing_was_excluded(write_page):
    text = "source,start,end,label,probability,p_1,p_2,note\n7,0,2,1,.9,.9,.1,\n7,2,4,2,.8,.2,.8,"
    table = pd.read_csv(io.StringIO(text))
    for result in (table, fs.find_events(table)):
        page = write_page(result)
        assert [row[:4] for row in page.rows["Events"][1:]] == [[*"7102"], [*"7222"]]
        assert "not recorded" in page.paragraphs["Excluded data"][0]


def test_regression_page_has_no_events(write_page):
    columns = {"source": [*"abc"], "start": 0, "end": 5, "label": [1.5, 2.5, 4.0], "note": ""}
    page = write_page(pd.DataFrame(columns))
    assert "range from 1.5 to 4" in page.summary and "Events" not in page.rows
    assert page.titles == ["Mean prediction of each recording"]


def test_bearing_page_has_diagnoses_and_spectra(diagnosis, write_page):
    page = write_page(diagnosis)
    assert "in 1 of 2 recordings (outer race fault: 1)" in page.summary
    assert "In 1 other recording" in page.summary
    assert [row[2] for row in page.rows["Diagnoses"][1:]] == ["outer race fault", "undetermined"]
    assert "Outer race (3.58)" in get_figure_texts(page.images[-1])
    assert page.settings["rpm"] == "1800" and page.settings["rate"] == "12000"


def test_a_day_of_noisy_scores_takes_under_5_megabytes(tmp_path, write_page):
    rng = np.random.default_rng(0)
    tables = [make_anomaly_table(rng.exponential(size=3600), f"{hour}.csv") for hour in range(24)]
    page = write_page(pd.concat(tables))
    assert (tmp_path / "report.html").stat().st_size < 5_000_000
    assert len(page.images) == 1 + 12 and len(page.rows["Events"]) == 1 + 500
    assert "first 500 of" in page.paragraphs["Events"][0]


@pytest.mark.parametrize(
    ("result", "code"),
    [
        ([1.0], "invalid-option-type"),
        (pd.DataFrame({"source": ["a"], "start": [0], "rms": [1.0]}), "missing-column"),
        (make_anomaly_table([1.0])[:0], "empty-table"),
    ],
)
def test_other_results_are_rejected(result, code, tmp_path):
    with pytest.raises(fs.UsageError) as failure:
        fs.write_report(result, tmp_path / "report.html")
    assert failure.value.code == code and not any(tmp_path.iterdir())


def test_only_an_earlier_report_is_replaced(tmp_path):
    path, table = tmp_path / "report.html", make_anomaly_table([1.0])
    fs.write_report(table, path)
    fs.write_report(table.assign(source="second.csv"), path)
    assert b"second.csv" in path.read_bytes()
    path.write_bytes(b"<!doctype html><p>Mine")
    with pytest.raises(fs.UsageError) as failure:
        fs.write_report(table, path)
    assert failure.value.code == "output-exists" and path.read_bytes().endswith(b"Mine")


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({}, {}),
        (
            {"reference": "average", "bandpass": (1, 40), "notch": 50, "reject": "0.2mV"},
            {"reference": "average", "bandpass": "1 to 40", "notch": "50", "reject": "200 uV"},
        ),
        ({"reference": "Cz", "bandpass": (2, None)}, {"reference": "Cz", "bandpass": "above 2"}),
        ({"reference": ["Fz-Cz"]}, {"reference": "Fz-Cz"}),
    ],
)
def test_scan_page_describes_stored_preprocessing(options, expected, tmp_path, write_page):
    samples = np.random.default_rng(0).normal(size=(2, 1500))
    recording = fs.io.Recording.from_array(samples, 128, ["Fz", "Cz"], "uV")
    fs.train(recording, tmp_path / "model.fracspan", task="anomaly", **options)
    settings = write_page(fs.load(tmp_path / "model.fracspan").scan(recording)).settings
    actual = {name: value for name, value in settings.items() if name.startswith("model_")}
    assert actual == {f"model_{name}": value for name, value in expected.items()}
