"""Evaluates the parameters of a model file on batches, through C++."""

from abc import ABC, abstractmethod
from functools import cached_property
from typing import Any, Literal, NamedTuple, Self, get_args, override

import numpy as np
from numpy.typing import NDArray

from fracspan._core import native
from fracspan._data.batch import Batch
from fracspan._data.schema import ChannelSchema
from fracspan._model.labels import append_unknown_label, deserialize_labels
from fracspan._model.thresholds import compute_threshold
from fracspan._preprocessing.preprocessor import Preprocessor
from fracspan._utils.errors import UsageError
from fracspan._utils.typing import BoolArray, Float64Array, IndexArray

# In the order of `fracspan::Task`.
Task = Literal["classify", "regress", "novelty", "anomaly"]
TASKS: tuple[Task, ...] = get_args(Task)
ALARM_TASKS: tuple[Task, ...] = ("novelty", "anomaly")

type Fields = dict[str, Any]  # Keyword arguments of `native.ModelParameters`.


class Predictions(NamedTuple):
    """The results of a batch, with one entry or row per case."""

    values: Float64Array  # The probabilities, the regression output or the anomaly score.
    # The class index or -1 if unknown; the regression output; or -1 for an alarm and 1 otherwise.
    predictions: Float64Array
    is_unknown: BoolArray  # No channel is usable.
    notes: list[str]  # The first unusable channel and the reason, or "".
    lengths: IndexArray  # The sample count of the evaluated window.


def serialize_input(schema: ChannelSchema, preprocessor: Preprocessor | None) -> Fields:
    """Return the fields that describe a model's input. `schema` is that after `preprocessor`."""
    fields: Fields = {}
    if preprocessor is not None:
        fields = preprocessor.to_fields()
        fields["output_channel_names"] = (preprocessor.reference and schema.names) or ()
        schema = preprocessor.input_schema
    units = [unit or "" for unit in schema.units]
    return fields | {"channel_names": schema.names or (), "units": units, "rate": schema.rate or 0}


class Predictor(ABC):
    """What the models of all tasks share. A subclass wraps the C++ class that evaluates them."""

    def __init__(self, parameters: native.ModelParameters) -> None:
        self.parameters = parameters
        self.task: Task = TASKS[parameters["task"]]
        self.classes = deserialize_labels(parameters["classes"], parameters["class_type"] or "str")
        self.unknown_label: Any = None
        if self.task == "classify":
            strings = [parameters["unknown_label"]]
            self.unknown_label = deserialize_labels(strings, parameters["unknown_type"]).item()
        units = parameters["units"] or [""] * len(parameters["channel_offsets"])
        # The schema of raw input, before the reference.
        self.schema = ChannelSchema(
            tuple(parameters["channel_names"]) or None,
            tuple(unit or None for unit in units),
            parameters["rate"] or None,
        )
        self.preprocessor = Preprocessor.from_fields(
            self.schema, parameters, tuple(parameters["output_channel_names"]) or None
        )
        self.window_length: int = parameters["window_length"]
        self.lengths: tuple[int, int] = parameters["min_length"], parameters["max_length"]
        self.threshold: float = parameters["threshold"] if self.task in ALARM_TASKS else np.nan

    def __getstate__(self) -> bytes:
        return self.parameters.to_bytes()

    def __setstate__(self, file: bytes) -> None:
        type(self).__init__(self, native.ModelParameters.from_bytes(file))

    @cached_property
    def checksum(self) -> str:
        return f"{self.parameters.compute_checksum():08x}"

    @abstractmethod
    def predict_batch(
        self, batch: Batch, thread_count: int, *, is_preprocessed: bool = True
    ) -> Predictions:
        """Predict each case without a warning.

        The cases are the output of `preprocessor`, or else raw cases in `schema`.
        """

    @abstractmethod
    def decode(self, values: Float64Array, is_unknown: BoolArray) -> Float64Array:
        """Return `Predictions.predictions` for stored values."""

    def decode_labels(self, predictions: Predictions | Float64Array) -> NDArray[Any]:
        """Return class labels in their own type, regression outputs, or -1 and 1 for alarms."""
        if isinstance(predictions, Predictions):
            predictions = predictions.predictions
        if self.task == "regress":
            return predictions
        codes = predictions.astype(np.int64)
        if self.task != "classify":
            return codes
        labels = self.classes
        if (codes < 0).any():
            labels = append_unknown_label(labels, self.unknown_label)
        return labels[codes]

    def with_false_alarm_rate(self, rate: float) -> Self:
        """Return a copy whose threshold gives every head at most this false alarm rate."""
        counts, factors = self.parameters["held_out_counts"], self.parameters["head_factors"]
        if self.task not in ALARM_TASKS:
            message = f"`false_alarms=` does not apply to a model whose task is {self.task!r}"
            raise UsageError(message, "wrong-task")
        if not len(counts) or not counts.all():
            raise UsageError(
                "`false_alarms=` needs the held-out scores, which a model that was trained with "
                "fracspan 0.2.0 lacks: train it again",
                "missing-held-out-scores",
            )
        head_scores = np.split(self.parameters["held_out_scores"], counts.cumsum()[:-1])
        threshold = max(factors * [compute_threshold(scores, rate) for scores in head_scores])
        return type(self)(self.parameters.replace(threshold=threshold, false_alarm_rate=rate))


class LinearPredictor(Predictor):
    """Classification, regression and novelty, by `fracspan::Model`."""

    def __init__(self, parameters: native.ModelParameters) -> None:
        self._model = native.LinearModel(parameters)  # It validates the parameters.
        super().__init__(parameters)

    @override
    def predict_batch(
        self, batch: Batch, thread_count: int, *, is_preprocessed: bool = True
    ) -> Predictions:
        result = self._model.assess(batch.cases, thread_count, is_preprocessed)
        values, is_unknown = result["values"], result["is_unknown"]
        predictions, notes = self.decode(values, is_unknown), self._format_notes(result)
        return Predictions(values, predictions, is_unknown, notes, result["lengths"])

    @override
    def decode(self, values: Float64Array, is_unknown: BoolArray) -> Float64Array:
        return self._model.decode_predictions(values, is_unknown)

    def _format_notes(self, result: dict[str, NDArray[Any]]) -> list[str]:
        faults, names = result["faults"], self.preprocessor.output_schema.labels
        notes = [""] * len(faults)
        for index in np.flatnonzero(faults):
            name = names[result["channel_indices"][index]]
            notes[index] = f"{name} {native.describe_fault(faults[index])}"
            if other_count := result["unusable_counts"][index] - 1:
                verb = "is" if other_count == 1 else "are"
                notes[index] += f", and {other_count} more {verb} unusable"
        return notes
