"""Evaluates a model of the anomaly task on a stream of samples, through C++."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple, NoReturn, override

import numpy as np
from numpy.typing import NDArray

from fracspan._core import native
from fracspan._data.batch import Batch
from fracspan._model.predictor import Predictor
from fracspan._utils.errors import OptionTypeError
from fracspan._utils.typing import BoolArray, Float64Array, NumericArray

_MAX_CHUNK_VALUE_COUNT = 1 << 18  # About 0.1 s of work, after which Ctrl-C takes effect.


class SampleScores(NamedTuple):
    """The fields of `fracspan::AnomalyScore` for consecutive samples."""

    scores: Float64Array
    channels: NDArray[np.int32]
    statuses: NDArray[np.uint8]
    status_channels: NDArray[np.int32]


class AnomalyPredictor(Predictor):
    """The multiscale detector, by `fracspan::AnomalyStream`."""

    def __init__(self, parameters: native.ModelParameters) -> None:
        self._model = native.AnomalyModel(parameters)  # It validates the parameters.
        super().__init__(parameters)

    def create_stream(self) -> native.AnomalyStream:
        return native.AnomalyStream(self._model)

    @override
    def predict_batch(
        self, batch: Batch, thread_count: int, *, is_preprocessed: bool = True
    ) -> NoReturn:
        raise OptionTypeError(
            "a model whose task is 'anomaly' scores samples, not cases: call its scan method",
            "wrong-task",
        )

    @override
    def decode(self, values: Float64Array, is_unknown: BoolArray) -> Float64Array:
        return np.where(values[:, 0] > self.threshold, -1.0, 1.0)


def score_segment(
    stream: native.AnomalyStream, chunks: Iterable[NumericArray]
) -> Iterator[SampleScores]:
    """Yield the scores of all raw samples of one contiguous segment, and reset `stream`."""
    for chunk in chunks:
        length = max(_MAX_CHUNK_VALUE_COUNT // len(chunk), 1)
        for start in range(0, chunk.shape[1], length):
            yield SampleScores(*stream.push(chunk[:, start : start + length]))
    yield SampleScores(*stream.finish())
