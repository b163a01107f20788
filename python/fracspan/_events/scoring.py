"""Scores detected events against annotations."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any, Literal, NamedTuple, Self, override

import numpy as np

from fracspan._data.annotations import BACKGROUND, Annotation
from fracspan._events.detection import ALARM, is_event_label
from fracspan._events.matching import MatchCounts, match_events
from fracspan._events.spans import Spans
from fracspan._events.table_columns import (
    factorize,
    get_column_names,
    get_time_unit,
    group_rows_by_source,
    require_columns,
)
from fracspan._utils.errors import UsageError
from fracspan._utils.formatting import format_list
from fracspan._utils.public import set_public_module
from fracspan._utils.spreadsheet import unescape_formula
from fracspan._utils.typing import IndexArray
from fracspan._utils.validation import validate_choice, validate_float
from fracspan._utils.warnings import warn_at_call_site
from fracspan.io._annotation_sources import (
    load_annotation_set,
    load_annotations,
    match_source_names,
)


class _ScoreTuple(NamedTuple):
    sensitivity: float
    precision: float
    false_alarms_per_hour: float
    delay: float


@set_public_module()
class EventScores(_ScoreTuple):
    """How well detections match annotations. It unpacks as its first four attributes.

    A fraction whose denominator is 0 is NaN.

    Attributes
    ----------
    sensitivity : float
        The fraction of annotated events that a detection overlaps: the true positives.
    precision : float
        The true positives, divided by the true positives plus the false alarms.
    false_alarms_per_hour : float
        A false alarm is a detection that overlaps no annotated event.
    delay : float
        The mean seconds from a found event's onset until it is first reported, and at least 0.
    f1 : float
        The harmonic mean of `sensitivity` and `precision`.
    time_sensitivity : float
        The fraction of the annotated time that is detected.
    time_precision : float
        The fraction of the detected time that is annotated.
    """

    f1 = time_sensitivity = time_precision = math.nan

    @classmethod
    def _from_counts(cls, counts: MatchCounts, duration: float) -> Self:
        true_count, false_count = counts.true_positive_count, counts.false_alarm_count
        scores = cls(
            _divide(true_count, counts.event_count),
            _divide(true_count, true_count + false_count),
            false_count * 3600 / duration,
            _divide(counts.total_delay, true_count),
        )
        scores.f1 = _divide(2 * true_count, true_count + false_count + counts.event_count)
        scores.time_sensitivity = _divide(counts.common_time, counts.annotated_time)
        scores.time_precision = _divide(counts.common_time, counts.detected_time)
        return scores

    @override
    def _asdict(self) -> dict[str, Any]:
        return super()._asdict() | vars(self)

    @override
    def __repr__(self) -> str:
        fields = ", ".join(f"{name}={value!r}" for name, value in self._asdict().items())
        return f"EventScores({fields})"


def _divide(numerator: float, denominator: float) -> float:
    return numerator / denominator if denominator else math.nan


def _group_annotations(annotations: Any, sources: Sequence[str]) -> dict[str, list[Annotation]]:
    """Return the annotations by source, with the spelling of `sources` where one matches."""
    common: list[Annotation] = []
    if isinstance(annotations, Mapping):
        by_name = {str(name): load_annotations(value) for name, value in annotations.items()}
    else:
        groups = load_annotation_set(annotations).by_source
        common = groups.get(None, [])
        by_name = {unescape_formula(name): items for name, items in groups.items() if name}
    if not by_name:
        if len(sources) > 1 and common:
            raise UsageError(
                f"the events come from {len(sources)} recordings, so annotations must be a "
                "dictionary by source, or a table with a column 'source'",
                "ambiguous-annotation-source",
            )
        return {sources[0] if sources else "": common}
    if list(sources) == [""] and len(by_name) == 1:
        matches = dict.fromkeys(by_name, "")
    else:
        exact_names = by_name.keys() & sources
        inexact_names = [name for name in by_name if name not in exact_names and "#" not in name]
        unmatched_sources = [source for source in sources if source not in exact_names]
        matches = match_source_names(inexact_names, list(filter(None, unmatched_sources)))
        if sources and not exact_names and not matches:
            raise UsageError(
                t"no source of the annotations ({format_list(list(by_name), 3)}) is a source of "
                t"the events ({format_list(sources, 3)})",
                "unmatched-annotation-source",
            )
    grouped = defaultdict(lambda: list(common), {source: list(common) for source in sources})
    for name, items in by_name.items():
        grouped[matches.get(name, name)] += items
    return grouped


def _normalize_label(label: Any) -> str:
    return unescape_formula(str(label)).strip().casefold()


def _validate_seconds(found: Any, onsets: Any, event_onsets: list[float], duration: float) -> None:
    """Reject times that are sample indices, as far as the table or their size reveals it."""
    time_unit, last_onset = get_time_unit(found), onsets.max(initial=0)
    if time_unit == "samples":
        message = "the events' times are in samples, not seconds: set `rate=` in scan"
        raise UsageError(message, "times-in-samples")
    subject = "a detection"
    if last_onset <= duration:
        subject, last_onset = "an annotation", max(event_onsets, default=0)
    elif time_unit == "seconds":  # The table is a later part of a recording.
        return
    if last_onset > duration:
        raise UsageError(
            f"{subject} begins at {last_onset:g}, after `duration={duration:g}`: all times must "
            "be in seconds, not samples, from the start of what was scanned",
            "times-in-samples",
        )


def _warn_of_lost_time_unit(found: Any, rows_by_source: Mapping[str, IndexArray]) -> None:
    """Warn if an event table no longer records its unit, and its times look like samples.

    A scan gives samples as integers and seconds as floats. Concatenating both gives floats, but
    the sources then differ in their window length, which is `detected` minus `onset`.
    """
    if get_time_unit(found) or "peak" not in get_column_names(found) or not rows_by_source:
        return
    onsets, report_times = require_columns(found, ["onset", "detected"], "find_events")
    lengths = [(report_times[rows] - onsets[rows]).max() for rows in rows_by_source.values()]
    if onsets.dtype.kind in "iu" or max(lengths) > 1.5 * min(lengths):
        warn_at_call_site(
            "the events' times are scored as seconds, but the table does not record their unit and "
            "they may be samples: set rate= in scan, or set attrs['time_unit'] = 'seconds'",
            UserWarning,
        )


def score_events(
    found: Any,
    annotations: Any,
    duration: float,
    *,
    background: Any = BACKGROUND,
    label: Any = None,
    max_duration: float = 300,
    rules: Literal["overlap", "szcore"] = "overlap",
) -> EventScores:
    """Score detections against annotated events.

    An annotated event is one true positive if any detections overlap it. A detection that overlaps
    no event is a false alarm. The labels ``background``, ``bckg`` and ``BAD…`` are never events.

    Parameters
    ----------
    found : DataFrame
        The result of `find_events`, with times in seconds.
    annotations : triples, table, path, recording or dict
        Onset, duration and text. For several recordings, pass a dictionary by source, or a table
        with a column ``source``. The detections of a source without annotations are false alarms.
    duration : float
        The total seconds that were scanned.
    background : optional
        A further label that is not an event.
    label : optional
        Score only the annotations with this text, against the detections with this label or
        ``alarm``. By default, labels are not compared.
    max_duration : float
        A detection that lasts longer, in seconds, counts as several, so that a continuous alarm
        has false alarms.
    rules : {"overlap", "szcore"}
        ``"szcore"`` first merges events that are less than 90 s apart, splits annotated events
        too, and accepts a detection from 30 s before an event to 60 s after it.

    Returns
    -------
    EventScores

    Examples
    --------
    >>> found = {"onset": [10, 50], "duration": [8, 4], "detected": [14, 54]}
    >>> scores = score_events(found, [(11, 5, "seizure"), (90, 5, "seizure")], duration=1800)
    >>> scores.sensitivity, scores.precision, scores.false_alarms_per_hour, scores.delay
    (0.5, 0.5, 2.0, 3.0)
    """
    if not 0 < validate_float("duration", duration, "a number of seconds") < math.inf:
        raise ValueError(f"duration must be a positive number of seconds, not {duration!r}")
    if not validate_float("max_duration", max_duration, "a number of seconds") > 0:
        raise ValueError(f"max_duration must be a positive number of seconds, not {max_duration!r}")
    validate_choice("rules", rules, ("overlap", "szcore"))
    columns = require_columns(found, ["onset", "duration", "detected"], "find_events")
    onsets, lengths, report_times = (column.astype(float) for column in columns)
    if not (np.isfinite(onsets + lengths).all() and (lengths >= 0).all()):
        raise ValueError("each detection needs a finite onset and a finite duration of at least 0")
    rows_by_source = group_rows_by_source(found, len(onsets))
    annotations_by_source = _group_annotations(annotations, list(rows_by_source))

    has_labels = "label" in get_column_names(found)
    found_labels, codes = factorize(
        np.asarray(found["label"]) if has_labels else [ALARM] * len(onsets)
    )
    texts = {item.text for items in annotations_by_source.values() for item in items}
    if label is not None:
        known_labels = sorted({*texts, *map(str, found_labels)})
        if known_labels and _normalize_label(label) not in map(_normalize_label, known_labels):
            message = t"`label=` is {label!r}, but the labels are {format_list(known_labels)}"
            raise UsageError(message, "unknown-label")

    def is_scored(text: Any, *other_labels: str) -> bool:
        return is_event_label(unescape_formula(str(text)), str(background)) and (
            label is None or _normalize_label(text) in (_normalize_label(label), *other_labels)
        )

    is_scored_row = np.array([is_scored(text, ALARM) for text in found_labels], bool)[codes]
    scored_texts = set(filter(is_scored, texts))
    events_by_source = {
        source: sorted(item[:2] for item in items if item.text in scored_texts)
        for source, items in annotations_by_source.items()
    }
    last_onsets = [events[-1][0] for events in events_by_source.values() if events]
    _validate_seconds(found, onsets, last_onsets, duration)
    _warn_of_lost_time_unit(found, rows_by_source)

    totals = np.zeros(len(MatchCounts._fields))
    for source in {**rows_by_source, **events_by_source}:
        rows = rows_by_source.get(source, np.arange(0))
        rows = rows[is_scored_row[rows]]
        rows = rows[np.lexsort((report_times[rows], onsets[rows]))]
        detections = Spans(onsets[rows], onsets[rows] + lengths[rows])
        event_onsets, event_lengths = np.reshape(events_by_source.get(source, []), (-1, 2)).T
        events = Spans(event_onsets, event_onsets + event_lengths)
        totals += match_events(
            detections, report_times[rows], events, max_duration, rules == "szcore"
        )
    return EventScores._from_counts(MatchCounts(*totals.tolist()), duration)
