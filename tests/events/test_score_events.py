import pickle

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from timescoring.annotations import Annotation
from timescoring.scoring import EventScoring, SampleScoring

import fracspan as fs


def make_detections(spans, **columns):
    onsets, ends = np.reshape(spans, (-1, 2)).T.astype(float)
    return pd.DataFrame(
        {"onset": onsets, "duration": ends - onsets, "detected": onsets + 2} | columns
    )


def make_annotations(spans, text="seizure"):
    return [(onset, end - onset, text) for onset, end in spans]


DETECTIONS = make_detections([(2, 6), (10, 12), (0, 2)], source=["a", "a", "b"])
ANNOTATIONS = {
    "a": [(1, 2, "s"), (6, 4, "s"), (0, 99, "background")],
    "b": [(0.5, 0, "s")],
    "c": [(0, 1, "s")],
}


def test_scores_of_several_sources(tmp_path):
    rows = [(source, *event) for source, events in ANNOTATIONS.items() for event in events]
    table = pd.DataFrame(rows, columns=["source", "onset", "duration", "text"])
    for annotations in (ANNOTATIONS, table):
        scores = pickle.loads(pickle.dumps(fs.score_events(DETECTIONS, annotations, duration=1800)))
        assert scores == (2 / 4, 2 / 3, 2, 2.25)
        assert (scores.f1, scores.time_sensitivity, scores.time_precision) == (4 / 7, 1 / 7, 1 / 8)


def test_fraction_with_zero_denominator_is_nan():
    scores = fs.score_events(DETECTIONS[:0], ANNOTATIONS["a"], 60)
    assert (scores.sensitivity, scores.false_alarms_per_hour, scores.f1) == (0, 0, 0)
    assert np.isnan([scores.precision, scores.delay, scores.time_precision]).all()


@pytest.mark.parametrize(
    ("options", "false_alarm_count"), [({}, 10), ({"max_duration": np.inf}, 0)]
)
def test_continuous_alarm_has_false_alarms(options, false_alarm_count):
    scores = fs.score_events(make_detections([(0, 3600)]), [(2996, 40, "sz")], 3600, **options)
    assert scores[:3] == (1, 1 / (1 + false_alarm_count), false_alarm_count)


def test_fragments_of_one_event_are_one_true_positive():
    detections = make_detections(
        [(100, 104), *((onset, onset + 2) for onset in range(200, 236, 4))]
    )
    assert fs.score_events(detections, [(200, 40, "sz")], 3600).precision == 0.5


@pytest.mark.parametrize("text", ["background", "bckg", "BAD_muscle", "BAD boundary", "rest"])
def test_non_event_labels_are_ignored(text):
    detections = make_detections([(10, 15), (50, 55)], label=["sz", text])
    annotations = [(10, 5, "sz"), (200, 5, text)]
    assert fs.score_events(detections, annotations, 3600, background="rest")[:3] == (1, 1, 0)


def test_label_selects_annotations_and_detections():
    detections = make_detections([(0, 5), (10, 15), (20, 25)], label=["spike", "blink", "alarm"])
    annotations = [(0, 5, "Spike"), (10, 5, "spike"), (20, 5, "blink")]
    assert fs.score_events(detections, annotations, 3600, label="spike")[:3] == (0.5, 0.5, 1)


def test_detections_of_source_without_annotations_are_false_alarms():
    detections = make_detections([(0, 5), (0, 5)], source=["data/a.edf", "data/b.edf"])
    table = pd.DataFrame({"source": ["a.edf"], "onset": 1, "duration": 2, "text": "sz"})
    for annotations in (table, {"data/a.edf": [(1, 2, "sz")]}):
        assert fs.score_events(detections, annotations, 3600)[:3] == (1, 0.5, 1)


SPAN_LISTS = st.lists(st.tuples(st.integers(0, 7000), st.integers(1, 3500)), max_size=8)


@given(SPAN_LISTS, SPAN_LISTS)
def test_default_rules_equal_pairwise_comparison(detected, annotated):
    detections, events = (
        [(a, a + b // 20 + 1) for a, b in spans] for spans in (detected, annotated)
    )
    overlaps = np.array([[a < d and c < b for a, b in detections] for c, d in events], bool)
    overlaps = overlaps.reshape(len(events), len(detections))
    scores = fs.score_events(make_detections(detections), make_annotations(events), 7200)
    assert scores.false_alarms_per_hour * 2 == (~overlaps.any(axis=0)).sum()
    if events:
        assert scores.sensitivity == overlaps.any(axis=1).mean()


def accumulate_spans(gaps_and_lengths, unit):
    return [tuple(span) for span in (np.cumsum(gaps_and_lengths) * unit).reshape(-1, 2).tolist()]


@pytest.mark.parametrize("unit", [1, 0.37])
def test_szcore_rules_equal_timescoring(unit):
    generator, duration = np.random.default_rng(0), 20_000
    choices = [1, 10, 29, 30, 31, 60, 89, 90, 91, 300, 301, 700]
    for _ in range(100):
        spans = [
            accumulate_spans(generator.choice(choices, 2 * generator.integers(12)), unit)
            for _ in range(2)
        ]
        reference, hypothesis = (Annotation(events, 1, duration) for events in spans)
        expected = EventScoring(reference, hypothesis)
        arguments = make_detections(spans[1]), make_annotations(spans[0]), duration
        actual = fs.score_events(*arguments, rules="szcore")
        assert_allclose(
            [actual.sensitivity, actual.precision, actual.f1, actual.false_alarms_per_hour * 24],
            [expected.sensitivity, expected.precision, expected.f1, expected.fpRate],
        )
        if unit == 1:
            expected = SampleScoring(reference, hypothesis)
            actual_by_time = actual.time_sensitivity, actual.time_precision
            assert_allclose(actual_by_time, [expected.sensitivity, expected.precision])


def test_scan_without_rate_is_rejected_even_if_onsets_are_small():
    table = pd.DataFrame({"start": [0], "end": [5], "label": ["alarm"]})
    table.attrs["time_unit"] = "samples"
    with pytest.raises(fs.UsageError) as raised:
        fs.score_events(fs.find_events(table), [], 120)
    assert raised.value.code == "times-in-samples"


@pytest.mark.parametrize("units", ["samples samples", "seconds samples", "seconds seconds"])
@pytest.mark.parametrize("concatenates_scans", [False, True])
def test_concatenated_times_in_samples_give_warning(units, concatenates_scans, recwarn):
    tables = []
    for source, unit in zip("ab", units.split(), strict=True):
        length = 20 if unit == "samples" else 2.0
        table = pd.DataFrame({"source": [source], "start": length, "end": 2 * length, "label": "x"})
        table.attrs["time_unit"] = unit
        tables.append(table if concatenates_scans else fs.find_events(table))
        tables[-1].attrs["notes"] = [source]  # `concat` drops attributes that differ.
    found = fs.find_events(pd.concat(tables)) if concatenates_scans else pd.concat(tables)
    fs.score_events(found, {"a": [(2, 2, "x")]}, 120)
    assert [warning.category for warning in recwarn] == [UserWarning] * ("samples" in units)


@pytest.mark.parametrize(
    ("detections", "annotations", "options", "code"),
    [
        (DETECTIONS, ANNOTATIONS["a"], {}, "ambiguous-annotation-source"),
        (DETECTIONS, {"z": [(0, 1, "s")]}, {}, "unmatched-annotation-source"),
        (DETECTIONS, ANNOTATIONS, {"label": "typo"}, "unknown-label"),
        (DETECTIONS, ANNOTATIONS, {"max_duration": 1e-9}, "too-many-detections"),
        (make_detections([(10_000, 12_500)]), [(40, 10, "s")], {}, "times-in-samples"),
        (make_detections([(40, 50)]), [(10_000, 2500, "s")], {}, "times-in-samples"),
        ({"start": [0]}, [], {}, "missing-column"),
    ],
)
def test_score_events_rejects_invalid_input(detections, annotations, options, code):
    with pytest.raises(fs.UsageError) as raised:
        fs.score_events(detections, annotations, 120, **options)
    assert raised.value.code == code
