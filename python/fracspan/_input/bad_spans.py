"""Spans that annotations mark as bad, which are read as gaps."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property

import numpy as np

from fracspan._data.annotations import BAD_SPAN_PREFIXES, Annotation, is_bad_span
from fracspan._data.recording import Recording
from fracspan._input.source import Source
from fracspan._utils.diagnostics import Diagnostic
from fracspan._utils.formatting import format_count, format_list
from fracspan._utils.typing import Float64Array, NumericArray

type SpanLoader = Callable[[], Sequence[Annotation]]


def may_contain_bad_span(content: bytes | str) -> bool:
    """Return whether the unparsed `content` of a file needs parsing for bad spans."""
    text = content if isinstance(content, str) else content.decode("latin-1")
    # The search for one character is much faster, and rules out most texts.
    return any(prefix[-1] in text and prefix in text for prefix in BAD_SPAN_PREFIXES)


def select_bad_spans(annotations: Iterable[Annotation]) -> list[Annotation]:
    return [item for item in annotations if item.duration > 0 and is_bad_span(item.text)]


def load_bad_spans(source: Source) -> Sequence[Annotation]:
    if source.find_bad_spans:
        return source.find_bad_spans()
    return select_bad_spans(source.load_annotations())


class BadSpanPrefilter:
    """Scans the texts of a file once, so that most tables need no pass to find bad spans."""

    def __init__(self, iter_texts: Callable[[], Iterable[str]]) -> None:
        self._iter_texts = iter_texts

    @cached_property
    def has_candidate(self) -> bool:
        return any(map(may_contain_bad_span, self._iter_texts()))


class _MaskedReader:
    """Reads a recording with NaN within some spans, which are loaded at the first read."""

    def __init__(self, recording: Recording, load_spans: SpanLoader) -> None:
        self._recording, self._load_spans = recording, load_spans

    @cached_property
    def _sample_ranges(self) -> Float64Array:
        if spans := self._load_spans():
            count = format_count(len(spans), "span")
            texts = format_list(sorted({span.text for span in spans}), 4)
            message = t"read {count} annotated as bad ({texts}) as missing samples"
            self._recording.add_diagnostic(Diagnostic("bad-spans", message))
        times = [(onset, onset + duration) for onset, duration, _ in spans]
        return np.asarray(np.round(np.reshape(times, (-1, 2)) * (self._recording.rate or 0)))

    def __call__(self, start: int, stop: int | None) -> Iterator[NumericArray]:
        sample_ranges = self._sample_ranges
        for chunk in self._recording.iter_chunks(start, stop):
            ranges = np.clip(sample_ranges - start, 0, chunk.shape[1]).astype(np.intp)
            ranges = ranges[ranges[:, 0] < ranges[:, 1]]
            masked_chunk = chunk.astype(np.float64) if ranges.size else chunk
            for range_start, range_stop in ranges:
                masked_chunk[:, range_start:range_stop] = np.nan
            start += chunk.shape[1]
            yield masked_chunk


def mask_spans(recording: Recording, load_spans: SpanLoader) -> Recording:
    """Return a recording that is NaN within the spans, if it has a rate to locate them by."""
    return recording.derive(_MaskedReader(recording, load_spans)) if recording.rate else recording


def mask_bad_spans(
    recording: Recording, load_annotations: Callable[[], Iterable[Annotation]]
) -> Recording:
    """Return a recording that is NaN within the bad spans among some annotations."""
    return mask_spans(recording, lambda: select_bad_spans(load_annotations()))
