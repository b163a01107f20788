"""Extends a novelty model to further healthy data."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, override

import numpy as np

from fracspan._data.batch import Batch
from fracspan._data.duration import DurationLike
from fracspan._data.recording import Recording
from fracspan._data.schema import ChannelSchema
from fracspan._data.windows import read_case_batch
from fracspan._jobs.job import Job
from fracspan._jobs.output_schema import OutputSchemaBuilder
from fracspan._jobs.processor import ExecutionContext
from fracspan._jobs.result_table import ResultBlock
from fracspan._jobs.shards import Shard, ShardMetadata
from fracspan._model.anomaly_predictor import AnomalyPredictor
from fracspan._model.anomaly_update import update_anomaly_predictor
from fracspan._model.fitting.blas import limit_blas_threads
from fracspan._model.fitting.cases import TrainingCases
from fracspan._model.fitting.novelty import (
    add_novelty_head,
    compute_isolation_offsets,
    describe_outliers,
)
from fracspan._model.predictor import LinearPredictor, Predictor
from fracspan._model.scan import PredictionProcessor, build_prediction_job
from fracspan._preprocessing.preprocessor import PreprocessingOptions, Preprocessor
from fracspan._utils.errors import UsageError
from fracspan._utils.reporter import Reporter
from fracspan._utils.typing import NumericArray
from fracspan.io._inputs import Input, collect_inputs

# Beyond both of these limits, the windows are thinned evenly.
_MAX_VALUE_COUNT = 1 << 25
_MIN_CASE_COUNT = 600


@dataclass(frozen=True)
class _WindowCollector(PredictionProcessor):
    """Returns the windows that a scan would predict."""

    is_isolated: bool = False  # Whether each window is filtered from its own first sample.

    @override
    def get_preprocessor(
        self, schema: ChannelSchema, options: PreprocessingOptions
    ) -> Preprocessor:
        return (
            Preprocessor(schema) if self.is_isolated else super().get_preprocessor(schema, options)
        )

    @override
    def process_batch(
        self, batch: Batch, recordings: Sequence[Recording], thread_count: int
    ) -> ResultBlock:
        if self.is_isolated:
            stored = self.predictor.preprocessor
            pairs = zip(batch.cases, compute_isolation_offsets(batch.lengths), strict=True)
            windows = [stored.apply(Recording.from_array(case[:, start:])) for case, start in pairs]
            batch, _ = stored.finish(read_case_batch(windows))
        return {"cases": batch.cases}


def _iter_windows(
    job: Job, inputs: Sequence[Input], reporter: Reporter
) -> Iterator[tuple[NumericArray, int, int]]:
    """Yield each window with its recording index and its start."""
    context, recording_count = ExecutionContext(1, OutputSchemaBuilder()), 0
    for job_input in inputs:
        metadata = ShardMetadata()
        for block in job.iter_blocks(Shard(job_input, None), context, metadata):
            indices = recording_count + block["recording_index"]
            yield from zip(block["cases"], indices, block["start"], strict=True)
        recording_count += len(metadata.recordings)
        causes = [metadata.no_rows_cause] if metadata.no_rows_cause else []
        reporter.warn_for_file(job_input.name, [*metadata.diagnostics, *causes])


def _read_batch(
    job: Job, inputs: Sequence[Input], schema: ChannelSchema, reporter: Reporter
) -> Batch:
    windows: list[tuple[NumericArray, int, int]] = []
    stride = 1
    for index, (case, recording_index, start) in enumerate(_iter_windows(job, inputs, reporter)):
        if index % stride == 0:
            windows.append((case.copy(), recording_index, start))
        if len(windows) >= 2 * _MIN_CASE_COUNT and len(windows) * case.size > _MAX_VALUE_COUNT:
            windows, stride = windows[::2], 2 * stride
    positions = np.array([window[1:] for window in windows], np.intp).reshape(-1, 2)
    return Batch([window[0] for window in windows], schema, *positions.T)


def update_predictor(
    predictor: Predictor,
    data: Any,
    step: DurationLike | None,
    thread_count: int,
    options: dict[str, Any],
) -> Predictor:
    """Return `predictor` with further heads, which accept the windows of `data`."""
    if isinstance(predictor, AnomalyPredictor):
        if step is not None:
            raise UsageError(
                "`step=` does not apply to an update of the anomaly task", "wrong-task"
            )
        return update_anomaly_predictor(predictor, data, thread_count, options)
    if predictor.task != "novelty":
        message = f"update does not apply to a model whose task is {predictor.task!r}"
        raise UsageError(message, "wrong-task")
    # For a model of one channel, the rows of a matrix can only be cases.
    if isinstance(data, np.ndarray) and data.ndim == 2 and len(predictor.schema) == 1:
        data = data[:, None]
    job, reporter = build_prediction_job(predictor, step, options), Reporter()
    inputs = collect_inputs(data, None, reporter)
    parameters, preprocessor = predictor.parameters, predictor.preprocessor
    rng = np.random.default_rng(len(parameters["head_factors"]))

    # With a filter, a second head accepts its start-up transient, as in training.
    for is_isolated in (False, True):
        collector = _WindowCollector(**vars(job.processor), is_isolated=is_isolated)
        batch = _read_batch(
            replace(job, processor=collector), inputs, preprocessor.output_schema, reporter
        )
        has_weight = np.ones(len(batch), bool)
        cases = TrainingCases(batch, batch.recording_indices, has_weight, parameters, thread_count)
        with limit_blas_threads():
            parameters, outlier_indices = add_novelty_head(rng, cases, parameters)
        has_transient = preprocessor.filter is not None and batch.starts.any()
        if has_transient:  # It makes an outlier of a recording's first window.
            outlier_indices = outlier_indices[batch.starts[outlier_indices] > 0]
        if not is_isolated:
            for diagnostic in (*cases.diagnostics, *describe_outliers(outlier_indices, len(batch))):
                reporter.warn(diagnostic)
        if not has_transient:
            break
    reporter.close(len(inputs))
    return LinearPredictor(parameters)
