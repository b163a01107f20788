"""A summary of a scan's windows, which an event table keeps for its report."""

import json
from collections.abc import Iterable
from heapq import nlargest
from math import ceil
from typing import Any

import numpy as np

from fracspan._jobs.result_table import ResultBlock
from fracspan._utils.typing import BoolArray

_MAX_TRACE_COUNT = 12
_MAX_POINT_COUNT = 1000


def summarize_windows(
    recordings: Iterable[ResultBlock], is_event_class: BoolArray, event_count: int
) -> str:
    """Return each recording's window count and end, and the traces with the highest scores.

    A trace has the highest score of each run of windows: the anomaly score, or the probability of
    an event class. The result is one JSON string, because pandas deep-copies `attrs` in every
    operation.
    """
    totals: list[dict[str, Any]] = []
    traces: dict[str, Any] = {}
    peaks: dict[str, float] = {}
    for rows in recordings:
        source, count = rows["source"][0], len(rows["source"])
        totals.append({"source": source, "count": count, "end": float(rows["end"].max())})
        if count == 1:
            continue
        scores = rows.get("strangeness")
        if scores is None:
            scores = rows["probabilities"].max(axis=1, where=is_event_class, initial=0)
        starts = np.arange(0, count, ceil(count / _MAX_POINT_COUNT))
        centers = (rows["start"][starts] + np.maximum.reduceat(rows["end"], starts)) / 2
        traces[source] = centers, np.fmax.reduceat(scores, starts)
        peaks[source] = float(np.fmax.reduce(scores, initial=-np.inf))
        kept = nlargest(_MAX_TRACE_COUNT, traces, peaks.__getitem__)
        traces = {name: trace for name, trace in traces.items() if name in kept}
    summary = {"recordings": totals, "traces": traces, "event_count": event_count}
    return json.dumps(summary, default=np.ndarray.tolist)
