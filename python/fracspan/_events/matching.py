"""Matches the detections of one recording to its annotated events."""

from typing import NamedTuple

import numpy as np

from fracspan._events.spans import Spans
from fracspan._utils.typing import Float64Array

# The defaults of SzCORE's event scoring, in seconds.
_SZCORE_MIN_GAP = 90
_SZCORE_TOLERANCE_BEFORE = 30
_SZCORE_TOLERANCE_AFTER = 60
_SZCORE_GRID_RATE = 10  # Overlaps are decided on times that are rounded to this rate, in Hz.


class MatchCounts(NamedTuple):
    """Counts and seconds that can be summed over recordings."""

    event_count: float = 0
    true_positive_count: float = 0
    false_alarm_count: float = 0
    total_delay: float = 0
    annotated_time: float = 0
    detected_time: float = 0
    common_time: float = 0


def _widen_instants(spans: Spans) -> Spans:
    """Spans that only touch do not overlap, but an instant lies in the span that begins at it."""
    return Spans(spans.onsets, np.maximum(spans.ends, np.nextafter(spans.onsets, np.inf)))


def _round_to_grid(onsets: Float64Array, ends: Float64Array) -> Spans:
    return Spans(np.rint(onsets * _SZCORE_GRID_RATE), np.rint(ends * _SZCORE_GRID_RATE))


def match_events(
    detections: Spans,
    report_times: Float64Array,
    events: Spans,
    max_duration: float,
    is_szcore: bool,
) -> MatchCounts:
    """Compare one recording's spans. `report_times` says when each detection was first reported."""
    annotated_time, detected_time = events.compute_covered_time(), detections.compute_covered_time()
    union_time = events.concatenate(detections).compute_covered_time()
    if is_szcore:
        detections, first_members = detections.merge(_SZCORE_MIN_GAP)
        report_times = report_times[first_members]
        events, _ = events.merge(_SZCORE_MIN_GAP)[0].split(max_duration)
    detections, origins = detections.split(max_duration)
    report_times, detection_count = report_times[origins], len(origins)
    if is_szcore:
        onsets, ends = (
            events.onsets - _SZCORE_TOLERANCE_BEFORE,
            events.ends + _SZCORE_TOLERANCE_AFTER,
        )
        targets, detections = _round_to_grid(onsets, ends), _round_to_grid(*detections)
        is_visible = detections.onsets < detections.ends  # Any other is a false alarm.
        detections = Spans(detections.onsets[is_visible], detections.ends[is_visible])
        report_times = report_times[is_visible]
    else:
        targets, detections = _widen_instants(events), _widen_instants(detections)
    first_detections = detections.find_first_overlaps(targets)
    is_found = first_detections >= 0
    delays = np.maximum(report_times[first_detections[is_found]] - events.onsets[is_found], 0)
    return MatchCounts(
        len(is_found),
        len(delays),
        detection_count - int((targets.find_first_overlaps(detections) >= 0).sum()),
        float(delays.sum()),
        annotated_time,
        detected_time,
        min(max(annotated_time + detected_time - union_time, 0), annotated_time, detected_time),
    )
