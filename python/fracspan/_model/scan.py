"""Runs a model on each window of some recordings."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass, replace
from functools import partial
from itertools import groupby
from typing import Any, override

import numpy as np

from fracspan._core.build_info import __version__
from fracspan._data.annotations import BACKGROUND
from fracspan._data.batch import Batch
from fracspan._data.duration import Duration, DurationLike, parse_duration
from fracspan._data.recording import Recording
from fracspan._data.schema import (
    ChannelMatching,
    ChannelSchema,
)
from fracspan._events.detection import ALARM, EventRule, WindowPredictions, is_event_label
from fracspan._input.options import ReadOptions
from fracspan._jobs.execution import ExecutionOptions, run_job
from fracspan._jobs.job import Job
from fracspan._jobs.job_result import InputBlock, JobResult
from fracspan._jobs.processor import Processor, WindowProcessor
from fracspan._jobs.result_table import (
    ResultBlock,
    ResultTable,
    concatenate_blocks,
    count_rows,
    take_rows,
)
from fracspan._jobs.windowing import Windowing
from fracspan._model.anomaly_predictor import AnomalyPredictor
from fracspan._model.anomaly_scan import AnomalyProcessor
from fracspan._model.model_processor import ModelProcessor
from fracspan._model.predictor import ALARM_TASKS, Predictor
from fracspan._model.scan_summary import summarize_windows
from fracspan._model.thresholds import validate_false_alarm_rate
from fracspan._preprocessing.filters import FilterDesign
from fracspan._preprocessing.preprocessor import PreprocessingOptions, Preprocessor
from fracspan._utils.diagnostics import Diagnostic
from fracspan._utils.errors import UsageError, wrap_option_errors
from fracspan._utils.formatting import deduplicate_names
from fracspan._utils.reporter import Reporter
from fracspan._utils.typing import OutputPath
from fracspan._utils.validation import validate_choice


@dataclass(frozen=True)
class PredictionProcessor(ModelProcessor, WindowProcessor):
    """Its blocks have the columns ``values`` (2-D), ``is_unknown`` and ``note``.

    `checkpoint_migrations` converts the rows of earlier resume files to these columns.
    """

    predictor: Predictor
    match_channels: ChannelMatching = "name"

    reuse_tolerance = 1e-4  # The features are float32, and their rounding varies by processor.

    @override
    def to_json(self) -> dict[str, Any]:
        checksum, windowing = self.predictor.checksum, self.windowing.to_json()
        identity = {"name": "prediction", "model_checksum": checksum, "windowing": windowing}
        if self.match_channels != "name":
            identity["match_channels"] = self.match_channels
        return identity

    @override
    def get_preprocessor(
        self, schema: ChannelSchema, options: PreprocessingOptions
    ) -> Preprocessor:
        stored = replace(self.predictor.preprocessor, input_schema=schema)
        if options.filter_design is None:
            return stored
        return replace(stored, filter=options.resolve(schema, causal=False).filter)

    @override
    def process_batch(
        self, batch: Batch, recordings: Sequence[Recording], thread_count: int
    ) -> ResultBlock:
        result = self.predictor.predict_batch(batch, thread_count)
        return {"values": result.values, "is_unknown": result.is_unknown, "note": result.notes}


def _decode_predictions(predictor: Predictor, stored: ResultBlock) -> ResultBlock:
    values = stored["values"]
    labels: Any = predictor.decode_labels(predictor.decode(values, stored["is_unknown"]))
    if predictor.task == "regress":
        return {"label": labels}
    if predictor.task in ALARM_TASKS:
        columns = {
            "label": take_rows([BACKGROUND, ALARM], labels < 0),
            "strangeness": values[:, 0],
            "threshold": np.full(len(values), predictor.threshold),
        }
        if "channel" in stored:
            names = predictor.preprocessor.output_schema.labels
            columns["channel"] = take_rows(list(names), stored["channel"])
        return columns
    # The column's type must not depend on whether this block has an unknown window.
    choices = [*predictor.classes.tolist(), predictor.unknown_label]
    if any(isinstance(choice, str) for choice in choices):
        labels = list(map(str, labels.tolist()))
    else:
        labels = labels.astype(np.array(choices).dtype)
    return {"label": labels, "probability": values.max(axis=1), "probabilities": values}


def _build_rows(predictor: Predictor, block: InputBlock) -> ResultBlock:
    return {
        "source": block.get_sources(),
        "start": block.get_times("start"),
        "end": block.get_times("stop"),
        **_decode_predictions(predictor, block.columns),
        "note": block.columns["note"],
    }


def _iter_recording_rows(predictor: Predictor, result: JobResult) -> Iterator[ResultBlock]:
    blocks = (_build_rows(predictor, block) for block in result.iter_blocks())
    for _, recording_blocks in groupby(blocks, lambda block: block["source"][0]):
        yield concatenate_blocks(list(recording_blocks))


def _iter_events(predictor: Predictor, result: JobResult, rule: EventRule) -> Iterator[ResultBlock]:
    for rows in _iter_recording_rows(predictor, result):
        labels = np.asarray(rows["label"])
        if predictor.task == "classify":
            scores, is_known = rows["probability"], np.isin(labels, predictor.classes)
        else:
            scores, is_known = rows["strangeness"], np.ones(len(labels), bool)
        windows = WindowPredictions(rows["start"], rows["end"], labels, scores, is_known)
        yield rule.detect_events(rows["source"][0], windows)


def _build_table(
    predictor: Predictor, rule: EventRule | None, is_returned: bool, result: JobResult
) -> ResultTable:
    result.require_one_time_unit()
    for item in result.inputs:
        if item.first_row_note:
            message = t"some windows have a note: {item.first_row_note}"
            diagnostic = Diagnostic("unusable-channel", message, "undefined")
            result.reporter.warn_for_file(item.input.name, [diagnostic])
    has_rate = all(None not in item.rates for item in result.inputs)
    metadata = {
        "model": str(predictor.checksum),
        "time_unit": "seconds" if has_rate else "samples",
        "version": __version__,
    }
    if rule is not None:
        events: Iterable[ResultBlock] = _iter_events(predictor, result, rule)
        if is_returned:
            events = list(events)
            metadata["windows"] = summarize_windows(
                _iter_recording_rows(predictor, result),
                np.array([is_event_label(x, rule.background) for x in predictor.classes], bool),
                sum(map(count_rows, events)),
            )
        return ResultTable(events, metadata=metadata)
    names = deduplicate_names(f"p_{name}" for name in predictor.classes)
    blocks = (_build_rows(predictor, block) for block in result.iter_blocks())
    return ResultTable(blocks, {"probabilities": names}, metadata)


def _describe_model(predictor: Predictor) -> dict[str, Any]:
    settings = {
        "task": predictor.task,
        "classes": predictor.classes,
        "channel_names": predictor.schema.labels,
        "sampling_rate": predictor.schema.rate,
        "window_length": predictor.window_length,
    }
    if predictor.task in ALARM_TASKS:
        settings["threshold"] = predictor.threshold
        settings["false_alarms"] = predictor.parameters["false_alarm_rate"] or None
    preprocessing = predictor.preprocessor.describe()
    return settings | {f"model_{name}": value for name, value in preprocessing.items()}


def _create_processor(
    predictor: Predictor, step: Duration | None, match_channels: ChannelMatching
) -> Processor:
    if isinstance(predictor, AnomalyPredictor):
        return AnomalyProcessor(
            predictor, step or Duration(predictor.window_length), match_channels
        )
    # A model whose training cases differed in length predicts such a case as a whole.
    min_length, max_length = predictor.lengths
    max_whole_length = 2 * max_length if min_length < max_length and step is None else 0
    windowing = Windowing(Duration(predictor.window_length), step, max_whole_length)
    return PredictionProcessor(windowing, predictor, match_channels)


def build_prediction_job(
    predictor: Predictor, step: DurationLike | None, options: dict[str, Any]
) -> Job:
    """Validate the options for reading, filtering and channel matching before any file is read."""
    with wrap_option_errors():
        match_channels = options.pop("match_channels", "name")
        validate_choice("`match_channels=`", match_channels, ("name", "index"))
        design = FilterDesign.from_keywords(
            options.pop("bandpass", None), options.pop("notch", None)
        )
        if design and predictor.preprocessor.filter:
            raise UsageError(
                "the model applies the filter that it was trained with: remove `bandpass=` and "
                "`notch=`",
                "model-has-filter",
            )
        if design and predictor.task == "anomaly":
            message = "an anomaly model must be trained with `bandpass=` and `notch=` to apply them"
            raise UsageError(message, "wrong-task")
        read_options = ReadOptions.from_keywords(**options)
        processor = _create_processor(predictor, parse_duration("step", step), match_channels)
    return Job(processor, read_options, PreprocessingOptions(filter_design=design))


def scan(
    predictor: Predictor,
    data: Any,
    step: DurationLike | None = None,
    *,
    false_alarms: float | None = None,
    events: bool = False,
    min_duration: float = 0,
    merge_gap: float = 0,
    background: Any = BACKGROUND,
    workers: int | None = None,
    scheduler: str | None = None,
    output: OutputPath = None,
    overwrite: bool = False,
    return_table: bool = True,
    reporter: Reporter | None = None,
    **options: Any,
) -> Any:
    """Return one row per window or, with `events`, the result of `find_events` on those rows."""
    keywords = options | {"step": step}
    with wrap_option_errors():
        rule = EventRule.from_keywords(min_duration, merge_gap, background)
        if events and predictor.task == "regress":
            raise ValueError("`events=True` needs a classification, novelty or anomaly model")
        if not events and rule != EventRule():
            raise ValueError("`min_duration=`, `merge_gap=` and `background=` need `events=True`")
        job_predictor = predictor
        if false_alarms is not None:
            predictor = predictor.with_false_alarm_rate(validate_false_alarm_rate(false_alarms))
        # Stored rows depend on the threshold only in the anomaly task's score for a dead sensor.
        job = build_prediction_job(
            predictor if predictor.task == "anomaly" else job_predictor, step, options
        )
    execution = ExecutionOptions(workers, scheduler, output, overwrite, return_table, reporter)
    build_table = partial(_build_table, predictor, rule if events else None, return_table)
    settings = _describe_model(predictor) | keywords | (asdict(rule) if events else {})
    return run_job(job, data, build_table, execution, settings=settings)
