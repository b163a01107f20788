"""Annotated events of a recording, and window labels derived from them."""

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np

from fracspan._utils.public import set_public_module
from fracspan._utils.typing import Float64Array
from fracspan._utils.validation import validate_float

BACKGROUND = "background"
BAD_SPAN_PREFIXES = ("BAD", "bad_")


@set_public_module("fracspan.io")
class Annotation(NamedTuple):
    """An event, with its onset and duration in seconds from the recording's start."""

    onset: float
    duration: float
    text: str


def is_background(text: str) -> bool:
    """Return whether an annotation's text states that there is no event."""
    return text.strip().casefold() in (BACKGROUND, "bckg")


def is_bad_span(text: str) -> bool:
    """Return whether an annotation's text marks its samples as unusable."""
    return text.startswith(BAD_SPAN_PREFIXES)


def _validate_annotation(value: Any) -> Annotation:
    if isinstance(value, str) or not isinstance(value, Iterable) or len(fields := list(value)) != 3:
        raise TypeError(f"each annotation must be (onset, duration, text), not {value!r}")
    onset = validate_float("an annotation's onset", fields[0])
    duration = 0.0 if fields[1] is None else validate_float("an annotation's duration", fields[1])
    if not math.isfinite(onset) or duration < 0:
        raise ValueError(f"an annotation needs a finite onset and no negative duration: {value!r}")
    return Annotation(onset, 0.0 if math.isnan(duration) else duration, str(fields[2]))


def validate_annotations(values: Iterable[Any]) -> list[Annotation]:
    """Convert triples of onset, duration and text. A missing duration is 0."""
    return [_validate_annotation(value) for value in values]


def _compute_coverage(spans: list[tuple[float, float]]) -> tuple[Float64Array, Float64Array]:
    """Return the edges of the union of `spans`, and the seconds covered up to each edge."""
    onsets, ends = np.array(sorted(spans)).T
    ends = np.maximum.accumulate(ends)
    is_disjoint = np.r_[True, onsets[1:] > ends[:-1]]
    onsets, ends = onsets[is_disjoint], ends[np.r_[is_disjoint[1:], True]]
    totals = np.cumsum(ends - onsets)
    return np.c_[onsets, ends].ravel(), np.c_[totals - (ends - onsets), totals].ravel()


class WindowLabeller:
    """Labels a window with the text that covers most of it, if that exceeds `min_fraction`."""

    def __init__(self, annotations: Sequence[Annotation], min_fraction: float = 0.5) -> None:
        self._min_fraction = min_fraction
        spans_by_text = defaultdict(list)
        for onset, duration, text in annotations:
            if duration > 0 and text and not is_background(text):
                spans_by_text[text].append((onset, onset + duration))
        # The rarest text is first, so a seizure wins a tie against the sleep stage around it.
        coverages = [(text, *_compute_coverage(spans)) for text, spans in spans_by_text.items()]
        self._coverages = sorted(coverages, key=lambda coverage: coverage[2][-1])

    def __call__(self, starts: Float64Array, ends: Float64Array) -> list[str]:
        """Label windows with sorted `starts` and `ends` in seconds."""
        labels = np.full(len(starts), BACKGROUND, object)
        best_overlaps = (ends - starts) * self._min_fraction
        for text, edges, totals in self._coverages:
            nearby = slice(np.searchsorted(ends, edges[0]), np.searchsorted(starts, edges[-1]))
            if nearby.start < nearby.stop:
                overlaps = np.interp(ends[nearby], edges, totals)
                overlaps -= np.interp(starts[nearby], edges, totals)
                is_best = overlaps > best_overlaps[nearby] + 1e-6 * (ends[nearby] - starts[nearby])
                labels[nearby][is_best], best_overlaps[nearby][is_best] = text, overlaps[is_best]
        return list(labels)
