"""Merges the windows of a scan into events. C++ `EventDetector` holds the merging rule."""

from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np

from fracspan._core import native
from fracspan._data.annotations import BACKGROUND, is_background, is_bad_span
from fracspan._events.table_columns import (
    factorize,
    get_column_names,
    get_time_unit,
    group_rows_by_source,
    has_index_gaps,
    require_columns,
    restore_label,
)
from fracspan._jobs.result_table import ResultBlock, ResultTable, take_rows
from fracspan._utils.errors import UsageError
from fracspan._utils.typing import BoolArray, Float64Array, NumericArray
from fracspan._utils.validation import validate_float

ALARM = "alarm"


class WindowPredictions(NamedTuple):
    """The windows of one recording, in order of start."""

    starts: NumericArray
    ends: NumericArray
    labels: Any  # A list of strings, or an array.
    scores: Float64Array
    is_known: BoolArray


def is_event_label(label: Any, background: str) -> bool:
    text = str(label)
    return text != background and not is_background(text) and not is_bad_span(text)


def _find_consecutive_windows(
    starts: NumericArray, is_event: BoolArray, is_filtered: bool
) -> BoolArray:
    """Return whether each window directly follows the previous one in the original scan.

    This matters only if the step exceeds the window length. The smallest distance between starts
    is taken as that step if it is also the usual distance, unless the rows look like a selection
    of events.
    """
    follows_previous = np.zeros(len(starts), bool)
    distances = np.diff(starts)
    if len(distances) and (not is_event.all() or (starts[0] == 0 and not is_filtered)):
        is_one_step = distances <= distances.min() * (1 + 1e-6)
        follows_previous[1:] = is_one_step & (is_one_step.mean() > 0.5)
    return follows_previous


@dataclass(frozen=True)
class EventRule:
    """The keywords of `find_events`."""

    min_duration: float = 0
    merge_gap: float = 0
    background: str = BACKGROUND

    @classmethod
    def from_keywords(cls, min_duration: Any, merge_gap: Any, background: Any) -> Self:
        for name, value in (("`min_duration=`", min_duration), ("`merge_gap=`", merge_gap)):
            if not validate_float(name, value, "a number of seconds") >= 0:
                raise ValueError(f"{name} must be at least 0, not {value!r}")
        return cls(float(min_duration), float(merge_gap), str(background))

    def detect_events(
        self, source: str, windows: WindowPredictions, is_filtered: bool = False
    ) -> ResultBlock:
        """Return the events of one recording by onset. `is_filtered` means rows were removed."""
        starts, ends, labels, scores, is_known = windows
        distinct_labels, codes = factorize(labels)
        is_event_code = [is_event_label(label, self.background) for label in distinct_labels]
        is_event = np.array(is_event_code, bool)[codes] & is_known
        first, last, peaks = native.detect_events(
            starts,
            ends,
            np.where(is_event, codes, -1),
            scores,
            _find_consecutive_windows(starts, is_event, is_filtered),
            len(distinct_labels),
            self.min_duration,
            self.merge_gap,
        )
        order = np.argsort(first)
        first, last = first[order], last[order]
        event_labels = take_rows(labels, first)
        if not isinstance(labels, list) and labels.dtype.kind in "UOT":
            event_labels = list(map(str, event_labels))
        return {
            "source": [source] * len(first),
            "onset": starts[first],
            "duration": ends[last] - starts[first],
            "detected": ends[first],
            "label": event_labels,
            "peak": peaks[order],
        }


def _read_predictions(table: Any) -> WindowPredictions:
    starts, ends, labels = require_columns(table, ["start", "end", "label"], "a scan")
    names = get_column_names(table)
    score_name = next((name for name in ("probability", "strangeness") if name in names), None)
    if score_name is None and labels.dtype.kind == "f" and "note" in names:
        message = "events need a scan by a classification or novelty model, not by a regression"
        raise UsageError(message, "regression-has-no-events")
    scores = np.asarray(table[score_name], float) if score_name else np.full(len(labels), np.nan)
    class_names = [name[2:] for name in names if str(name).startswith("p_")]
    distinct_labels, codes = factorize(labels)
    restored = [restore_label(label, class_names) for label in distinct_labels]
    if any(isinstance(label, str) for label in restored):
        labels = np.array(list(map(str, restored)), object)[codes]
    is_known = np.array([label is not None for label in restored], bool)[codes]
    return WindowPredictions(starts, ends, labels, scores, is_known)


def find_events(
    table: Any, min_duration: float = 0, merge_gap: float = 0, *, background: Any = BACKGROUND
) -> Any:
    """Merge the windows of a scan into events.

    An event is a run of alarms, or of windows that share a label. The labels `background`,
    ``background``, ``bckg`` and ``BAD…``, and an unknown label, are never events.

    Parameters
    ----------
    table : DataFrame
        The result of a model's ``scan``. It may be filtered, reordered or read back from a file.
    min_duration : float
        Discard shorter events, after merging. It is in the table's time unit.
    merge_gap : float
        Merge events of one label that are at most this far apart.
    background : optional
        A further label that is not an event.

    Returns
    -------
    pandas.DataFrame
        The columns ``source``, ``onset``, ``duration``, ``detected`` (the end of the first
        window), ``label`` and ``peak`` (the maximum probability or anomaly score).

    Examples
    --------
    >>> labels = ["background", "seizure", "seizure", "background"]
    >>> scanned = {"start": [0, 2, 4, 6], "end": [2, 4, 6, 8], "label": labels}
    >>> find_events(scanned)[["onset", "duration", "detected", "label"]].values.tolist()
    [[2, 4, 4, 'seizure']]
    """
    rule = EventRule.from_keywords(min_duration, merge_gap, background)
    windows = _read_predictions(table)
    rows_by_source = group_rows_by_source(table, len(windows.starts)) or {"": np.arange(0)}
    blocks = []
    for source, rows in rows_by_source.items():
        order = rows[np.argsort(windows.starts[rows], kind="stable")]
        selected = WindowPredictions._make(column[order] for column in windows)
        blocks.append(rule.detect_events(source, selected, has_index_gaps(table, order)))
    time_unit = get_time_unit(table)
    return ResultTable(blocks, metadata={"time_unit": time_unit} if time_unit else {}).to_pandas()
