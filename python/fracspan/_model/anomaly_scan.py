"""Reduces the scores of an anomaly model to one row for each step of a recording."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import groupby
from operator import itemgetter
from typing import Any, override

import numpy as np
from numpy.typing import NDArray

from fracspan._core import native
from fracspan._data.chunks import tag_segments
from fracspan._data.duration import Duration
from fracspan._data.schema import ChannelMatching, ChannelSchema
from fracspan._jobs.processor import ExecutionContext, RecordingGroup
from fracspan._jobs.result_table import ResultBlock
from fracspan._model.anomaly_predictor import AnomalyPredictor, SampleScores, score_segment
from fracspan._model.model_processor import ModelProcessor
from fracspan._preprocessing.preprocessor import PreprocessingOptions, Preprocessor
from fracspan._utils.typing import IndexArray

_STATUS_TEXTS = {
    native.SENSOR_STATUSES["new_value"]: "has a value that it never had in training",
    native.SENSOR_STATUSES["constant"]: "is constant",
    native.SENSOR_STATUSES["rejected"]: "exceeds the model's peak-to-peak limit",
    native.SENSOR_STATUSES["missing"]: "is missing",
}


def _find_maxima(values: NDArray[Any], starts: IndexArray) -> IndexArray:
    """Return the index of the first maximum in each span that begins at one of `starts`."""
    maxima = np.repeat(np.maximum.reduceat(values, starts), np.diff(starts, append=len(values)))
    indices = np.flatnonzero(values == maxima)
    return indices[np.searchsorted(indices, starts)]


def _reduce_spans(samples: SampleScores, starts: IndexArray) -> SampleScores:
    if len(starts) == len(samples.scores):
        return samples
    peaks, faults = _find_maxima(samples.scores, starts), _find_maxima(samples.statuses, starts)
    return SampleScores(
        samples.scores[peaks],
        samples.channels[peaks],
        samples.statuses[faults],
        samples.status_channels[faults],
    )


def _iter_rows(
    parts: Iterable[SampleScores], step: int
) -> Iterator[tuple[IndexArray, SampleScores]]:
    """Yield the edges and the values of rows of `step` samples. The last row may be shorter."""
    position = 0
    pending: SampleScores | None = None  # The reduced samples of the incomplete row.
    for part in parts:
        if not (count := len(part.scores)):
            continue
        starts = np.arange(-position % step, count, step)
        if pending is not None:
            part = SampleScores._make(np.r_[pair] for pair in zip(pending, part, strict=True))
            starts = np.r_[0, starts + 1]
        rows = _reduce_spans(part, starts)
        edges = step * np.arange(position // step, (position + count) // step + 1)
        position, row_count = position + count, len(edges) - 1
        pending = (
            SampleScores._make(field[row_count:] for field in rows) if position % step else None
        )
        if row_count:
            yield edges, SampleScores._make(field[:row_count] for field in rows)
    if pending is not None:
        yield np.array([position - position % step, position]), pending


@dataclass(frozen=True)
class AnomalyProcessor(ModelProcessor):
    """Its blocks have the columns of `PredictionProcessor`, and ``channel`` as an index."""

    predictor: AnomalyPredictor
    step: Duration
    match_channels: ChannelMatching = "name"

    @override
    def to_json(self) -> dict[str, Any]:
        return {
            "name": "anomaly",
            "model_checksum": self.predictor.checksum,
            "step": self.step._asdict(),
            "match_channels": self.match_channels,
        }

    @override
    def get_preprocessor(
        self, schema: ChannelSchema, options: PreprocessingOptions
    ) -> Preprocessor:
        return Preprocessor(schema)  # The stream applies the stored one.

    @override
    def process_recordings(
        self, group: RecordingGroup, context: ExecutionContext
    ) -> Iterator[ResultBlock]:
        stream = self.predictor.create_stream()
        step = self.step.to_samples(group.preprocessor.output_schema.rate)
        for index, recording in enumerate(group.recordings):
            chunks, offset = tag_segments(recording.iter_chunks(), recording.boundaries), 0
            for _, segment in groupby(chunks, itemgetter(0)):
                start = offset
                for edges, rows in _iter_rows(
                    score_segment(stream, map(itemgetter(1), segment)), step
                ):
                    yield self._build_block(index, start + edges, rows)
                    offset = start + edges[-1]

    def _build_block(self, index: int, edges: IndexArray, rows: SampleScores) -> ResultBlock:
        names, notes = self.predictor.preprocessor.output_schema.labels, [""] * len(rows.scores)
        (indices,) = rows.statuses.nonzero()
        keys = list(
            zip(
                rows.status_channels[indices].tolist(), rows.statuses[indices].tolist(), strict=True
            )
        )
        texts = {key: f"{names[key[0]]} {_STATUS_TEXTS[key[1]]}" for key in set(keys)}
        for row_index, key in zip(indices.tolist(), keys, strict=True):
            notes[row_index] = texts[key]
        return {
            "recording_index": np.full(len(notes), index),
            "start": edges[:-1],
            "stop": edges[1:],
            "values": rows.scores[:, None],
            "is_unknown": np.zeros(len(notes), bool),
            "channel": rows.channels,
            "note": notes,
        }
