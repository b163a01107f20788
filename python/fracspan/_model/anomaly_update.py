"""Extends an anomaly model to further healthy data."""

from collections.abc import Iterator
from typing import Any

from fracspan._data.dataset import get_subject
from fracspan._data.recording import ArraySampleReader, Recording
from fracspan._jobs.job import Job
from fracspan._jobs.output_schema import OutputSchemaBuilder
from fracspan._model.anomaly_predictor import AnomalyPredictor
from fracspan._model.fitting.anomaly.fit import add_anomaly_head, fit_anomaly
from fracspan._model.fitting.anomaly.segments import Segment, split_recording
from fracspan._model.fitting.options import FitOptions
from fracspan._model.scan import build_prediction_job
from fracspan._preprocessing.alignment import align_recording
from fracspan._utils.errors import prefix_errors
from fracspan._utils.reporter import Reporter
from fracspan.io._inputs import Input, collect_inputs, get_source_name


def _open_recordings(job: Job, job_input: Input) -> Iterator[Recording]:
    """Yield seekable recordings in the model's schema."""
    for recording in job.open_input(job_input):
        with prefix_errors(job_input.name):
            mapping = job.processor.map_schema(recording.schema, OutputSchemaBuilder())
        aligned = align_recording(recording, mapping)
        if not aligned.seekable or aligned.length is None:
            samples = aligned.read()
            aligned = aligned.derive(
                ArraySampleReader(samples), length=samples.shape[1], seekable=True
            )
        yield aligned


def update_anomaly_predictor(
    predictor: AnomalyPredictor, data: Any, thread_count: int, options: dict[str, Any]
) -> AnomalyPredictor:
    """Return `predictor` with a further head, which is fitted to `data` alone."""
    job, reporter = build_prediction_job(predictor, None, options), Reporter()
    inputs = collect_inputs(data, None, reporter)
    segments: list[Segment] = []
    groups: dict[str, int] = {}
    for job_input in inputs:
        for recording in _open_recordings(job, job_input):
            source = get_source_name(job_input, recording.part)
            group = groups.setdefault(get_subject(recording) or source, len(groups))
            segments += split_recording(recording, source, group)
            reporter.warn_for_file(job_input.name, recording.diagnostics)
    reporter.close(len(inputs))
    rate = predictor.parameters["false_alarm_rate"]
    fit = fit_anomaly(
        segments, predictor.preprocessor, FitOptions(false_alarms=rate, thread_count=thread_count)
    )
    for diagnostic in fit.diagnostics:
        reporter.warn(diagnostic)
    return AnomalyPredictor(add_anomaly_head(predictor.parameters, fit.parameters))
