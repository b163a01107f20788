"""A recording above its features, or above a model's predictions."""

from os import PathLike
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from fracspan._data.duration import DurationLike, parse_duration
from fracspan._data.recording import Recording
from fracspan._features.extract import extract
from fracspan._features.feature_set import Features, FeatureSet
from fracspan._input.convert import get_object_name
from fracspan._input.options import ReadOptions, pop_read_options
from fracspan._jobs.output import validate_output_path
from fracspan._model.model_processor import open_model_channels
from fracspan._utils.atomic_write import open_atomic
from fracspan._utils.errors import OutputFileAsInputError, ReadError, UsageError, wrap_option_errors
from fracspan._utils.public import set_public_module
from fracspan._utils.reporter import Reporter
from fracspan._utils.typing import Float64Array, OutputPath
from fracspan.io._annotation_sources import load_annotations
from fracspan.io._inputs import collect_inputs, get_source_name
from fracspan.plot._over_time import create_stacked_axes, features_over_time
from fracspan.plot._predictions import draw_predictions
from fracspan.plot._style import escape_label
from fracspan.plot._traces import draw_channels, get_signal_height

# Above this many values, the signal is drawn from the extremes of blocks of samples.
MAX_DRAWN_VALUE_COUNT = 1 << 22
_MAX_TITLE_LENGTH = 100
_PREPROCESSING_KEYWORDS = ("bandpass", "notch", "reference", "reject")


def _open_recording(
    data: Any, case: int | None, model: Any, options: ReadOptions, output: Any, reporter: Reporter
) -> Recording:
    inputs = collect_inputs(data, output, reporter)
    if len(inputs) > 1:
        raise UsageError(f"the input is {len(inputs)} files; plot takes one", "input-count")
    if not inputs:
        raise ReadError(reporter.format_unreported_failures() or "there is nothing to draw")
    (job_input,) = inputs
    if model is None:
        recordings = job_input.open(options)
    else:
        recordings = open_model_channels(job_input, options, model.montage)
    if not recordings:
        raise ReadError(OutputFileAsInputError(), path=job_input.name)
    if (case is None and len(recordings) > 1) or not 0 <= (case or 0) < len(recordings):
        message = f"choose a case from 0 to {len(recordings) - 1} with `case=`"
        raise UsageError(message, "case-index", job_input.name)
    selected = recordings[case or 0]
    return selected.derive(name=get_source_name(job_input, selected.part), part=None)


def _read_decimated(recording: Recording, decimation: int) -> Float64Array:
    """Return the minimum and the maximum of each block of ``2 * decimation`` samples."""
    if decimation == 1:
        return recording.read()
    pending, block_size = np.empty((len(recording.channel_names), 0)), 2 * decimation
    parts = []
    for chunk in recording.chunks():
        pending = np.hstack([pending, chunk])
        complete_length = pending.shape[1] // block_size * block_size
        blocks = pending[:, :complete_length].reshape(
            len(pending), complete_length // block_size, block_size
        )
        parts.append(np.stack([blocks.min(axis=2), blocks.max(axis=2)], axis=2))
        pending = pending[:, complete_length:]
    return np.hstack(parts).reshape(len(pending), -1)


def _require_table(table: Any) -> Any:
    if table is None:  # The reporter printed the cause instead of raising it.
        raise ReadError("there is nothing to draw")
    return table


def _choose_decimation(selected: Recording, length: int, window_length: int) -> int:
    return max(1, min(window_length // 4, length * len(selected.units) // MAX_DRAWN_VALUE_COUNT))


def _draw_features(
    selected: Recording, length: int, features: Features, window: Any, step: Any, **options: Any
) -> list[Axes]:
    if window is None:  # Choose windows that are long enough, and of which there are a few hundred.
        job_keywords = (*_PREPROCESSING_KEYWORDS, "workers", "reporter")
        parameters = {name: value for name, value in options.items() if name not in job_keywords}
        with wrap_option_errors():
            min_length = FeatureSet(features, **parameters).least_length(selected.rate)
        window = max(min(length // 4, 1024), length // 200, min_length)
        step = max(1, window // 4) if step is None else step
    table = _require_table(extract(selected, features, window, step, **options))
    duration = parse_duration("window", window)
    window_length = duration.to_samples(selected.rate) if duration else length
    decimation = _choose_decimation(selected, length, window_length)
    axes = features_over_time(
        _read_decimated(selected, decimation),
        table["start"].to_numpy() // decimation,
        table.iloc[:, 2:].to_numpy(),
        list(table.columns[2:]),
        size=window_length // decimation,
        rate=(selected.rate or 1) / decimation,
        channel_names=selected.channel_names,
        units=selected.units,
    )
    axes[-1].set_xlabel("Time (s)" if selected.rate else "Sample")
    return axes


def _draw_predictions(
    selected: Recording, length: int, model: Any, step: Any, annotations: Any, **options: Any
) -> list[Axes]:
    table = _require_table(model.scan(selected, step, **options))
    decimation = _choose_decimation(selected, length, model.window)
    signal, rate = _read_decimated(selected, decimation), selected.rate or model.montage.rate
    events = selected.annotations if annotations is None else load_annotations(annotations)
    events = events if rate else []
    lane_count = bool(events) + (model.task != "regress")
    event_heights = [0.45 * lane_count] if lane_count else []
    axes = create_stacked_axes([get_signal_height(len(signal)), 1.8, *event_heights])
    draw_channels(axes[0], signal, (rate or 1) / decimation, selected.channel_names, selected.units)
    draw_predictions(axes[1:], model, table, events)
    axes[-1].set(xlim=(0, signal.shape[1] * decimation / (rate or 1)))
    axes[-1].set_xlabel("Time (s)" if rate else "Sample")
    return axes


@set_public_module("fracspan.plot")
def recording(
    data: Any,
    features: Features | None = None,
    window: DurationLike | None = None,
    step: DurationLike | None = None,
    *,
    model: Any = None,
    annotations: Any = None,
    case: int | None = None,
    output: OutputPath = None,
    workers: int | None = None,
    reporter: Reporter | None = None,
    **options: Any,
) -> list[Axes]:
    """Draw a recording above its features over time, or above a model's predictions.

    Parameters
    ----------
    data : path, recording or array
        One input, of any kind that `fracspan.extract` takes.
    features, window, step, workers, reporter, **options
        As for `fracspan.extract`. By default the window is chosen from the length. Filters apply to
        what is measured, and the signal is drawn as it is.
    model : Model or estimator, optional
        Draw its probabilities, prediction or anomaly score, and its events beside the annotations.
    annotations : path, table or triples, optional
        With `model`, draw these instead of the recording's own.
    case : int, optional
        The index of the recording, in an input that holds several.
    output : path, optional
        Save the figure as PNG, SVG or PDF.

    Returns
    -------
    list of Axes

    Examples
    --------
    >>> import numpy as np
    >>> axes = recording(np.random.default_rng(0).standard_normal(4096), "kurtosis", rate=256)
    >>> [ax.get_ylabel() for ax in axes]
    ['ch1', 'kurtosis']
    """
    reporter, model = reporter or Reporter(), getattr(model, "model_", model)
    if model is not None and (features is not None or window is not None):
        raise UsageError("a model has its own features and window: drop `features=` and `window=`")
    with wrap_option_errors():
        read_options = pop_read_options(options)
    path = validate_output_path(output, (".png", ".svg", ".pdf"), protected=[annotations])
    selected = _open_recording(data, case, model, read_options, path, reporter)
    length = selected.length or sum(chunk.shape[1] for chunk in selected.chunks())
    options |= {"workers": workers, "reporter": reporter}
    if model is None:
        axes = _draw_features(selected, length, features or "mtecm", window, step, **options)
    else:
        axes = _draw_predictions(selected, length, model, step, annotations, **options)
    figure: Any = axes[0].figure
    if isinstance(data, str | PathLike) or get_object_name(data):
        figure.suptitle(escape_label(selected.name, _MAX_TITLE_LENGTH))
    if path is not None:
        with open_atomic(path) as stream:
            figure.savefig(stream, format=path.suffix[1:].lower(), dpi=150)
    return axes
