"""The public interface of a fitted model and its file."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fracspan._core import native
from fracspan._data.batch import Batch, Cases
from fracspan._data.schema import ChannelMatching
from fracspan._input.convert import to_batch
from fracspan._model.anomaly_predictor import AnomalyPredictor
from fracspan._model.diagnostics import describe_length_range, describe_unusable_channels
from fracspan._model.predictor import TASKS, LinearPredictor, Predictions, Predictor, Task
from fracspan._model.thresholds import validate_false_alarm_rate
from fracspan._utils.atomic_write import open_atomic
from fracspan._utils.errors import OptionTypeError, ReadError
from fracspan._utils.public import set_public_module
from fracspan._utils.reporter import Reporter
from fracspan._utils.typing import BoolArray, Float64Array
from fracspan._utils.validation import resolve_thread_count


class Assessment(NamedTuple):
    values: Float64Array
    notes: list[str]
    unknown: BoolArray


def create_predictor(parameters: native.ModelParameters) -> Predictor:
    """Return the predictor for the task of `parameters`."""
    is_anomaly = parameters["task"] == TASKS.index("anomaly")
    return AnomalyPredictor(parameters) if is_anomaly else LinearPredictor(parameters)


@set_public_module()
class Model:
    """A fitted model, as `train` and `load` return it and as an estimator holds it in `model_`.

    The prediction methods take any `X` that the estimators take, and need only NumPy. Recordings
    are matched to `montage` by their channel names, or by index with ``match_channels="index"``,
    and converted to its units and rate. The stored reference, filter and artifact limit are then
    applied to each case. `workers` is the thread count, by default the free cores.

    Attributes
    ----------
    task : {"classify", "regress", "novelty", "anomaly"}
    classes_ : ndarray
        The class labels. It is empty for the other tasks.
    unknown
        The label of a case that has no usable channel.
    montage : ChannelSchema
        The `names`, `units` and `rate` of the input channels.
    window : int
        The median length of the training cases, in samples. For the anomaly task, the default
        length of a scan's rows.
    lengths : (int, int)
        Their minimum and maximum length.
    threshold : float
        The anomaly score above which a case is an alarm, or NaN if the task has no alarms.

    Examples
    --------
    >>> from fracspan.sklearn import FracspanRegressor
    >>> gains = np.linspace(1, 3, 30)
    >>> X = gains[:, None] * np.random.default_rng(0).standard_normal((30, 200))
    >>> model = FracspanRegressor().fit(X, gains).model_
    >>> model.task, model.window, model.predict(X[15:16]).round()
    ('regress', 200, array([2.]))
    """

    def __init__(self, predictor: Predictor) -> None:
        self.predictor = predictor
        self.task = predictor.task
        self.classes_ = predictor.classes
        self.unknown = predictor.unknown_label
        self.montage = predictor.schema
        self.window = predictor.window_length
        self.lengths = predictor.lengths
        self.threshold = predictor.threshold

    def __repr__(self) -> str:
        classes = f", classes={self.classes_.tolist()}" if self.task == "classify" else ""
        return (
            f"<Model task={self.task!r}{classes}, channels={len(self.montage)}, "
            f"window={self.window}, rate={self.montage.rate}>"
        )

    def __getstate__(self) -> bytes:
        return self.predictor.parameters.to_bytes()

    def __setstate__(self, file: bytes) -> None:
        vars(self).update(vars(from_bytes(file)))

    @property
    def checksum(self) -> str:
        """The CRC-32 in the header of the model's file, as eight hexadecimal digits."""
        return self.predictor.checksum

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the file that `load` and C++ read. It replaces `path` atomically."""
        with open_atomic(Path(os.path.realpath(path))) as file:
            file.write(self.predictor.parameters.to_bytes())

    def scan(self, data: Any, step: Any = None, **options: Any) -> Any:
        """Predict each window of some recordings, and return a table with one row per window.

        `data` is any input of `extract`, and `options` are its options for reading. Windows start
        `step` apart, by default one window length. ``false_alarms=`` moves the alarm threshold as
        `with_false_alarms` does, and ``events=True`` returns the result of `find_events` instead.
        """
        from fracspan._model.scan import scan

        return scan(self.predictor, data, step=step, **options)

    def update(
        self, data: Any, step: Any = None, *, workers: int | None = None, **options: Any
    ) -> Model:
        """Return a model that also accepts `data` as healthy, such as a new load or speed.

        The original training data is not needed, and every case that this model accepts remains
        accepted. `data`, `step` and `options` are as in `scan`. Call it once for each condition.
        """
        from fracspan._model.update import update_predictor

        thread_count = resolve_thread_count(workers)
        return Model(update_predictor(self.predictor, data, step, thread_count, options))

    def with_false_alarms(self, false_alarms: float) -> Model:
        """Return a copy whose threshold a fraction `false_alarms` of healthy cases exceeds.

        The threshold comes from the held-out scores in the model, so nothing is refitted.
        """
        return Model(self.predictor.with_false_alarm_rate(validate_false_alarm_rate(false_alarms)))

    def predict(
        self, X: Any, *, workers: int | None = None, match_channels: ChannelMatching = "name"
    ) -> NDArray[Any]:
        """Return each case's label, its regression output, or -1 for an alarm and 1 otherwise."""
        return self.predictor.decode_labels(self._predict_cases(X, workers, match_channels))

    def predict_proba(
        self, X: Any, *, workers: int | None = None, match_channels: ChannelMatching = "name"
    ) -> Float64Array:
        """Return each class's probability, in the order of `classes_`."""
        self._require_task("predict_proba", "classify")
        return self._predict_cases(X, workers, match_channels).values

    def score_samples(
        self, X: Any, *, workers: int | None = None, match_channels: ChannelMatching = "name"
    ) -> Float64Array:
        """Return each case's negated anomaly score, so that lower is more anomalous."""
        self._require_task("score_samples", "novelty")
        return -self._predict_cases(X, workers, match_channels).values[:, 0]

    def decision_function(
        self, X: Any, *, workers: int | None = None, match_channels: ChannelMatching = "name"
    ) -> Float64Array:
        """For novelty, return `threshold` minus the anomaly score, which is negative for an alarm.

        For classification, return the log probabilities, or with two classes the log odds of the
        second.
        """
        self._require_task("decision_function", "classify", "novelty")
        values = self._predict_cases(X, workers, match_channels).values
        if self.task != "classify":
            return self.threshold - values[:, 0]
        logs = np.log(np.maximum(values, np.finfo(float).tiny))
        return logs[:, 1] - logs[:, 0] if logs.shape[1] == 2 else logs

    def assess(self, cases: Cases, threads: int) -> Assessment:
        """Predict cases that already have the channels of `montage`, without a warning.

        Returns
        -------
        values : ndarray, shape (cases, classes) or (cases, 1)
            The probabilities, the regression output or the anomaly score.
        notes : list of str
            For each case, its first unusable channel and the reason, or "".
        unknown : ndarray of bool
            Whether the case has no usable channel.
        """
        batch = Batch.from_cases(cases, self.montage)
        result = self.predictor.predict_batch(batch, threads, is_preprocessed=False)
        return Assessment(result.values, result.notes, result.is_unknown)

    def _require_task(self, method_name: str, *tasks: Task) -> None:
        if self.task not in tasks:
            message = f"{method_name} does not apply to a model whose task is {self.task!r}"
            raise OptionTypeError(message, "wrong-task")

    def _predict_cases(
        self, X: Any, workers: int | None, match_channels: ChannelMatching
    ) -> Predictions:
        batch = to_batch(X, self.montage, match_channels)
        thread_count = resolve_thread_count(workers)
        result = self.predictor.predict_batch(batch, thread_count, is_preprocessed=False)
        diagnostics = describe_unusable_channels(self.predictor, result)
        if not result.is_unknown.all():
            lengths = np.append(result.lengths[~result.is_unknown], self.lengths)
            diagnostics = describe_length_range(lengths.min(), lengths.max()) + diagnostics
        for diagnostic in diagnostics:
            Reporter().warn(diagnostic)
        return result


@contextmanager
def _wrap_file_errors(path: str = "") -> Iterator[None]:
    """Re-raise the errors of the C++ reader, whose arguments are a message and maybe a code."""
    try:
        yield
    except ReadError as error:
        raise ReadError(error, path=path) from None
    except UnicodeDecodeError:
        message = "the model is corrupted: a name is not UTF-8"
        raise ReadError(message, "corrupted-model", path) from None
    except ValueError as error:
        message, code = (*error.args, "corrupted-model")[:2]
        raise ReadError(t"{message}", code, path) from None


def from_bytes(file: bytes) -> Model:
    """Return the model in the contents of a file. Pickles of 0.2.0 name this function."""
    with _wrap_file_errors():
        return Model(create_predictor(native.ModelParameters.from_bytes(file)))


def load(path: str | os.PathLike[str]) -> Model:
    """Read a model that `train`, ``fracspan train`` or an estimator's `save` wrote.

    The file holds numbers and names, and no code.

    Parameters
    ----------
    path : str or path

    Returns
    -------
    Model

    Raises
    ------
    fracspan.io.ReadError
        A `ValueError` whose `code` is "not-a-model", "truncated-model", "corrupted-model" or
        "newer-model-format".

    Examples
    --------
    >>> from fracspan.sklearn import FracspanNovelty
    >>> healthy = np.random.default_rng(0).standard_normal((50, 200))
    >>> FracspanNovelty().fit(healthy).save("pump.fracspan")
    >>> load("pump.fracspan").predict([healthy[0], healthy[0].cumsum()])
    array([ 1, -1])
    """
    with Path(path).open("rb") as file, _wrap_file_errors(str(path)):
        # This rejects a large file of another format before it is read.
        header = file.read(native.MODEL_HEADER_SIZE)
        native.validate_model_header(header, file.seek(0, os.SEEK_END))
        file.seek(0)
        return from_bytes(file.read())
