"""Trains the anomaly task, which takes whole recordings in place of cases."""

import math
from typing import Any

from fracspan._data.annotations import is_background
from fracspan._data.dataset import DatasetRow, encode_groups
from fracspan._data.schema import require_rate
from fracspan._model.anomaly_predictor import AnomalyPredictor
from fracspan._model.fitting.anomaly.fit import MIN_SAMPLE_COUNT, fit_anomaly
from fracspan._model.fitting.anomaly.segments import Segment, split_recording
from fracspan._model.fitting.options import FitOptions
from fracspan._model.model import Model
from fracspan._preprocessing.preprocessor import Preprocessor
from fracspan._training.loading import StudyData
from fracspan._training.study import Study, StudyOptions
from fracspan._utils.errors import UsageError, prefix_errors
from fracspan._utils.formatting import format_count, format_list
from fracspan._utils.validation import resolve_thread_count, validate_int


def build_anomaly_options(
    study_options: StudyOptions, seed: int, workers: int | None, keywords: dict[str, Any]
) -> FitOptions:
    """Validate the options that `StudyOptions` did not take, which are in `keywords`."""
    if study_options.window or study_options.epochs:
        raise ValueError(
            "`task='anomaly'` scores every sample at several window lengths, so it takes no "
            "`window=`, `step=` or `epochs=`. A scan's step sets the length of its rows"
        )
    if unknown_names := sorted(keywords.keys() - {"false_alarms"}):
        raise TypeError(f"`{unknown_names[0]}=` is not an option of `task='anomaly'`")
    if validate_int("`seed=`", seed) < 0:
        raise ValueError(f"`seed=` must not be negative, not {seed}")
    return FitOptions(**keywords, seed=seed, thread_count=resolve_thread_count(workers))


def _find_annotated_spans(study: Study, row: DatasetRow) -> list[tuple[int, int]]:
    if not study.options.has_window_labels:
        return []
    with prefix_errors(row.source):
        rate = require_rate(row.recording.rate, "`label='annotations'`")
    spans = []
    for onset, duration, text in row.recording.annotations:
        if not is_background(text):
            start = math.floor(onset * rate + 1e-6)
            stop = math.ceil(min((onset + duration) * rate, row.length) - 1e-6)
            spans.append((start, max(stop, start + 1)))
    return spans


def _collect_segments(study: Study, data: StudyData) -> list[Segment]:
    # A copy in another fold would make held-out data look familiar.
    rows = [row for index, row in enumerate(data.training) if row.original_index == index]
    short_sources = [row.source for row in rows if row.length < MIN_SAMPLE_COUNT]
    if len(short_sources) == len(rows):
        raise UsageError(
            f"`task='anomaly'` needs a recording of at least {MIN_SAMPLE_COUNT} samples, and the "
            f"longest has {max(row.length for row in rows)}. An array's last axis is time",
            "too-few-samples",
        )
    if short_sources:
        message = (
            t"excluded {format_count(len(short_sources), 'recording')} of fewer than "
            t"{MIN_SAMPLE_COUNT} samples: {format_list(short_sources, 3)}"
        )
        study.warn("too-short", message)
    segments: list[Segment] = []
    for row, group in zip(rows, encode_groups(row.group for row in rows).tolist(), strict=True):
        if row.length >= MIN_SAMPLE_COUNT:
            spans = _find_annotated_spans(study, row)
            segments += split_recording(row.recording, row.source, group, spans)
    if not segments:
        cause = "every sample is annotated, so none is known to be healthy"
        raise UsageError(cause, "no-healthy-windows")
    return segments


def fit_on_recordings(
    study: Study, data: StudyData, preprocessor: Preprocessor, options: FitOptions
) -> Model:
    fit = fit_anomaly(_collect_segments(study, data), preprocessor, options)
    for diagnostic in fit.diagnostics:
        study.reporter.warn(diagnostic)
    study.reporter.log_status(f"trained on {format_count(fit.sample_count, 'sample')}")
    return Model(AnomalyPredictor(fit.parameters))
