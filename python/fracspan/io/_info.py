"""Describes how files are read, so that users can check it before a long job."""

import os
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import batched
from typing import Any

import numpy as np

from fracspan._data.recording import Recording
from fracspan._input.options import ReadOptions
from fracspan._utils.diagnostics import Diagnostic
from fracspan._utils.errors import ReadError, wrap_option_errors
from fracspan._utils.formatting import escape_control_characters, format_count, format_list
from fracspan._utils.reporter import Reporter
from fracspan.io._discovery import find_inputs

_MAX_LISTED_GAP_COUNT = 5
_MAX_LISTED_ITEM_COUNT = 20


class _GapSummary:
    """The runs of samples at which any channel is NaN, from one pass through a recording."""

    def __init__(self, recording: Recording) -> None:
        self.length = self.gap_count = self.missing_count = 0
        self.edges: list[int] = []  # The start and stop of each of the first gaps.
        is_in_gap = False
        for chunk in recording.chunks():
            is_missing = np.isnan(chunk).any(axis=0)
            edges = np.flatnonzero(np.diff(is_missing, prepend=is_in_gap))
            self.gap_count += int(is_missing[edges].sum())
            self.missing_count += int(is_missing.sum())
            edges = edges[: 2 * _MAX_LISTED_GAP_COUNT - len(self.edges)]
            self.edges += (self.length + edges).tolist()
            self.length, is_in_gap = self.length + len(is_missing), bool(is_missing[-1])
        self.edges += [self.length] * (len(self.edges) % 2)


def _format_gaps(summaries: list[_GapSummary], rate: float | None) -> str:
    gap_count = sum(summary.gap_count for summary in summaries)
    if not gap_count:
        return "none"
    missing_count = sum(summary.missing_count for summary in summaries)
    totals = f"{gap_count:,}, of {format_count(missing_count, 'sample')} in all"
    if len(summaries) > 1:
        return totals
    spans = [
        f"{start / rate:g} to {stop / rate:g} s" if rate else f"{start:,} to {stop:,}"
        for start, stop in batched(summaries[0].edges, 2, strict=True)
    ]
    return f"{totals}: {', '.join(spans)}{' and more' * (gap_count > len(spans))}"


def _format_frequencies(texts: Iterable[str]) -> str:
    items = [f"{text} ({count:,})" for text, count in sorted(Counter(texts).items())]
    return format_list(items, _MAX_LISTED_ITEM_COUNT)


def _format_shape(recordings: list[Recording], lengths: list[int]) -> str:
    first, min_length, max_length = recordings[0], min(lengths), max(lengths)
    length = f"{min_length:,}" + (f" to {max_length:,}" if max_length > min_length else "")
    rates = dict.fromkeys(recording.rate for recording in recordings)
    if len(rates) > 1:
        rate = format_list([f"{value:g} Hz" if value else "no rate" for value in rates])
    elif first.rate:
        rate = f"{first.rate:g} Hz ({max_length / first.rate:g} s)"
    else:
        rate = "an unknown rate"
    return f"{format_count(len(first.channel_names), 'channel')} of {length} samples at {rate}"


def _format_channels(recordings: list[Recording]) -> str:
    labels = dict.fromkeys(
        name if unit is None or name.endswith((f"({unit})", f"[{unit}]")) else f"{name} ({unit})"
        for recording in recordings
        for name, unit in zip(recording.channel_names, recording.units, strict=True)
    )
    return format_list(list(labels), 256)


def _iter_lines(recordings: list[Recording], reporter: Reporter) -> Iterator[str]:
    first, summaries = recordings[0], list(map(_GapSummary, recordings))
    yield _format_shape(recordings, [summary.length for summary in summaries])
    if first.case is not None:
        classes = _format_frequencies(case.label for case in recordings if case.label is not None)
        yield format_count(len(recordings), "case") + (f": {classes}" if classes else "")
        if any(case.part != str(case.case) for case in recordings):
            ids = [str(case.part) for case in recordings]
            yield f"ids: {format_list(ids, _MAX_LISTED_ITEM_COUNT)}"
    yield f"channels: {_format_channels(recordings)}"
    if first.rate_from:
        is_option = first.rate_from in ("`rate=`", "`resample=`")
        origin = Diagnostic("rate-source", first.rate_from if is_option else t"{first.rate_from}")
        yield f"rate: from {reporter.format_diagnostic(origin)}"
    if first.start_time:
        yield f"start: {first.start_time.isoformat(' ')}"
    if shared_metadata := [
        f"{name} {value}"
        for name, value in first.metadata.items()
        if value is not None and all(item.metadata.get(name) == value for item in recordings)
    ]:
        yield f"metadata: {format_list(shared_metadata, _MAX_LISTED_ITEM_COUNT)}"
    yield f"gaps: {_format_gaps(summaries, first.rate)}"
    if boundary_count := sum(len(recording.boundaries) for recording in recordings):
        yield f"segment boundaries: {boundary_count:,}"
    texts = (annotation.text for item in recordings for annotation in item.annotations)
    yield f"annotations: {_format_frequencies(texts) or 'none'}"
    diagnostics = dict.fromkeys(item for recording in recordings for item in recording.diagnostics)
    for diagnostic in list(diagnostics)[:_MAX_LISTED_ITEM_COUNT]:
        yield f"note: {reporter.format_diagnostic(diagnostic)}"


def describe_files(
    patterns: Sequence[str], options: ReadOptions, reporter: Reporter
) -> Iterator[str]:
    """Yield the description of each file, without control characters other than newlines."""
    files = find_inputs(patterns, None, reporter)
    input_count = len(files) + len(reporter.failures)
    for file in files:
        try:
            if recordings := file.open(options):
                lines = [file.name, *_iter_lines(recordings, reporter)]
                yield "\n  ".join(map(escape_control_characters, lines))
        except ReadError as error:
            reporter.record_failure(file.name, error)
    reporter.close(input_count)


def info(*paths: str | os.PathLike[str], reporter: Reporter | None = None, **options: Any) -> str:
    """Describe how files, directories or patterns are read, as ``fracspan info`` does.

    Parameters
    ----------
    *paths : path-like
    reporter : optional
        As for `fracspan.extract`.
    **options
        As for `read_all`.

    Returns
    -------
    str
        For each file: its channels and units, the rate and its origin, the start time, metadata,
        gaps, annotations, and what was excluded. Each file is read in full.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> with tempfile.TemporaryDirectory() as directory:
    ...     path = pathlib.Path(directory, "pump.csv")
    ...     _ = path.write_text("flow (l/s)\\n1.5\\n2.5\\nNaN\\n4\\n")
    ...     print(info(path, rate=1).partition("\\n")[2])
      1 channel of 4 samples at 1 Hz (4 s)
      channels: flow (l/s)
      rate: from `rate=`
      gaps: 1, of 1 sample in all: 2 to 3 s
      annotations: none
    """
    patterns = [os.fspath(path) for path in paths]
    with wrap_option_errors():
        read_options = ReadOptions.from_keywords(**options)
    return "\n".join(describe_files(patterns, read_options, reporter or Reporter()))
