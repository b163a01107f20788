"""Annotations from the event rows and marker columns of a table."""

import math
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from fracspan._data.annotations import Annotation
from fracspan._input.tables.labels import unify_spellings
from fracspan._input.tables.rows import SampleBlock
from fracspan._input.tables.table import strip_zero_fraction
from fracspan._input.tables.time_jumps import TimeJumps
from fracspan._utils.spreadsheet import unescape_formula

_INACTIVE_MARKER = re.compile(r"-?0*[.,]?0*|false", re.I)


class MarkerColumn(NamedTuple):
    """How the cells of a column become annotations."""

    column_index: int
    is_sparse: bool  # Whether an empty cell, rather than 0, means that there is no marker.
    flag_name: str | None = None  # The text for the value 1, such as "anomaly".

    def get_text(self, cell: str) -> str:
        """Return the annotation text of `cell`, or "" if it has none."""
        if not self.is_sparse and _INACTIVE_MARKER.fullmatch(cell):
            return ""
        text = unescape_formula(strip_zero_fraction(cell))
        return self.flag_name if self.flag_name and text == "1" else text


class _Run(NamedTuple):
    """Consecutive rows with the same marker, in samples."""

    start: float
    stop: float
    text: str


def _merge_runs(runs: Sequence[_Run]) -> list[_Run]:
    """Give the variants of a text one spelling, and join the adjacent runs that are then equal."""
    counts = Counter[str]()
    for run in runs:
        counts[run.text] += round(run.stop - run.start)
    spellings, merged = unify_spellings(counts), list[_Run]()
    for start, stop, text in runs:
        if merged and (merged[-1].stop, merged[-1].text) == (start, spellings[text]):
            start = merged.pop().start
        merged.append(_Run(start, stop, spellings[text]))
    return merged


def collect_annotations(
    blocks: Iterable[tuple[SampleBlock, TimeJumps]],
    columns: Sequence[MarkerColumn],
    step: float | None,
    rate: float,
) -> list[Annotation]:
    """Return an annotation for each event row, and for each run of rows with the same marker."""
    annotations = []
    runs: list[list[_Run]] = [[] for _ in columns]
    open_runs = [(0.0, "")] * len(columns)  # Start and cell.
    row_count, end, last_time = 0, 0.0, math.nan

    def close_run(position: int, stop: float) -> None:
        start, cell = open_runs[position]
        if text := columns[position].get_text(cell):
            runs[position].append(_Run(float(start), float(stop), text))

    for block, jumps in blocks:
        steps = np.ones(len(block.row_numbers))
        steps[jumps.rows] += jumps.lost_counts
        # Both begin with the last sample of the previous block.
        samples, times = end - 1 + np.r_[0, np.cumsum(steps)], np.r_[last_time, block.times]
        for sample_index, time, text in block.events:
            row = sample_index - row_count
            delay = (time - times[row]) / step if step else math.nan
            onset = float(samples[row] + (1 if math.isnan(delay) else delay)) / rate
            annotations.append(Annotation(onset, 0.0, text))
        for position, cells in enumerate(block.markers):
            previous = np.r_[np.array([open_runs[position][1]], object), cells[:-1]]
            for row in np.flatnonzero(cells != previous[: len(cells)]).tolist():
                close_run(position, samples[row] + 1)
                open_runs[position] = samples[row + 1], cells[row]
        row_count, end, last_time = row_count + len(steps), samples[-1] + 1, times[-1]
    for position in range(len(columns)):
        close_run(position, end)
        for start, stop, text in _merge_runs(runs[position]):
            length = stop - start if stop - start > 1 else 0.0  # One row marks an instant.
            annotations.append(Annotation(start / rate, length / rate, text))
    return annotations
