"""From healthy segments to the parameters of a detector."""

import math
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from fracspan._core import native
from fracspan._model.fitting.anomaly.bands import find_complete_windows
from fracspan._model.fitting.anomaly.outliers import find_unusual_samples
from fracspan._model.fitting.anomaly.scales import WINDOW_LENGTHS
from fracspan._model.fitting.anomaly.segments import Segment, Timeline, build_timeline
from fracspan._model.fitting.anomaly.sensors import (
    SensorProfile,
    merge_sensors,
    profile_sensors,
    serialize_sensors,
)
from fracspan._model.fitting.anomaly.tracks import TRACK_FIELDS, Track, fit_tracks, serialize_tracks
from fracspan._model.fitting.blas import limit_blas_threads
from fracspan._model.fitting.options import FitOptions
from fracspan._model.predictor import TASKS, Fields, serialize_input
from fracspan._model.thresholds import compute_threshold
from fracspan._preprocessing.preprocessor import Preprocessor
from fracspan._utils.diagnostics import Diagnostic
from fracspan._utils.errors import UsageError
from fracspan._utils.formatting import format_count, format_list
from fracspan._utils.typing import BoolArray, Float64Array, IndexArray

MIN_SAMPLE_COUNT = 100

_SHAPE_WEIGHT = 0.5
_LEVEL_WEIGHT_PER_CHANNEL = 0.1
# Healthy data varies more over time than between folds, so held-out scores are stretched.
_THRESHOLD_MARGIN, _THRESHOLD_OFFSET = 1.25, 1e-3
_MAX_STORED_SCORE_COUNT = 16384
_TRANSIENT_FRACTION = 0.5  # Of a filter's response length, after which about 3e-5 of it remains.
_ROWS_PER_WINDOW = 8


class AnomalyFit(NamedTuple):
    parameters: native.ModelParameters
    diagnostics: list[Diagnostic]
    sample_count: int


class _ChannelFit(NamedTuple):
    fields: Fields
    held_out_scores: Float64Array
    is_unusual: BoolArray
    max_window_length: int


def _score_held_out(
    samples: Float64Array, tracks: Sequence[Track], weights: Float64Array, fold_edges: IndexArray
) -> Float64Array:
    """Score each fold of one channel with a stream that was fitted without that fold."""
    template = native.ModelParameters(
        task=TASKS.index("anomaly"),
        units=[""],
        threshold=np.finfo(float).tiny,  # Gaps then add nothing to the score.
        **serialize_sensors([SensorProfile()], []),
    )
    scores = []
    for fold, (start, stop) in enumerate(pairwise(fold_edges)):
        model = native.AnomalyModel(template.replace(**serialize_tracks(tracks, 0, weights, fold)))
        stream, context_start = native.AnomalyStream(model), max(start - 2 * model.latency, 0)
        parts = stream.push(samples[context_start : stop + model.latency])[0], stream.finish()[0]
        scores.append(np.concatenate(parts)[start - context_start : stop - context_start])
    return np.concatenate(scores)


def _fit_channel(timeline: Timeline, weights: Float64Array, seed: int, channel: int) -> _ChannelFit:
    samples, fold_edges = timeline.samples[channel], timeline.fold_edges
    is_unusual = find_unusual_samples(samples, fold_edges, seed)
    samples = np.where(is_unusual, np.nan, samples)
    tracks = fit_tracks(samples, fold_edges, seed)
    return _ChannelFit(
        serialize_tracks(tracks, channel, weights),
        _score_held_out(samples, tracks, weights, fold_edges),
        is_unusual,
        WINDOW_LENGTHS[max(tracks[0].scales)],
    )


def _select_channels(
    timeline: Timeline, profiles: Sequence[SensorProfile], names: Sequence[str], warm_up_length: int
) -> tuple[list[int], list[Diagnostic]]:
    """Return the channels to score, and a diagnostic for each reason to exclude others."""
    usable = [index for index, row in enumerate(timeline.samples) if _has_enough_windows(row)]
    if not usable:
        transient = f" after the filter's transient of {warm_up_length:,}" * bool(warm_up_length)
        raise UsageError(
            f"`task='anomaly'` needs a channel with at least {MIN_SAMPLE_COUNT} healthy samples"
            f"{transient} that are not missing or rejected",
            "too-few-samples",
        )
    scored = [index for index in usable if not profiles[index].is_discrete] or usable
    diagnostics = []
    if excluded := [name for index, name in enumerate(names) if index not in usable]:
        message = t"not scored, as too few training samples are usable: {format_list(excluded, 20)}"
        diagnostics.append(Diagnostic("empty-channels", message))
    if excluded := [names[index] for index in usable if index not in scored]:
        message = (
            t"not scored, as constant or binary in training: {format_list(excluded, 20)}. "
            t"A scan notes a new value in such a channel, without an alarm"
        )
        diagnostics.append(Diagnostic("discrete-channels", message))
    return scored, diagnostics


def _has_enough_windows(samples: Float64Array) -> bool:
    # With this many, the shortest scale still has enough after the unusual spans are removed.
    window_count = len(find_complete_windows(samples, WINDOW_LENGTHS[0]))
    return window_count > MIN_SAMPLE_COUNT - WINDOW_LENGTHS[0]


def _describe_unusual_spans(timeline: Timeline, is_unusual: BoolArray) -> list[Diagnostic]:
    edges = np.flatnonzero(np.diff(is_unusual, prepend=False, append=False))
    if not len(edges):
        return []
    locations = ["{} at sample {}".format(*timeline.locate(index)) for index in edges[::2].tolist()]
    message = (
        t"excluded {format_count(len(locations), 'unusual span')} from training, starting in "
        t"{format_list(locations, 5)}. Similar spans will raise an alarm"
    )
    return [Diagnostic("training-outliers", message)]


def _summarize_scores(scores: Float64Array) -> Float64Array:
    """Return evenly spaced order statistics of the held-out scores, with the threshold's margin."""
    ranks = np.linspace(0, len(scores) - 1, min(len(scores), _MAX_STORED_SCORE_COUNT), dtype=int)
    mean = scores.mean()
    stretched: Float64Array = mean + _THRESHOLD_MARGIN * (np.sort(scores)[ranks] - mean)
    return stretched + _THRESHOLD_OFFSET


def _concatenate_fields(
    parts: Sequence[Fields | native.ModelParameters], names: Sequence[str]
) -> Fields:
    return {name: np.concatenate([part[name] for part in parts]) for name in names}


def fit_anomaly(
    segments: Sequence[Segment], preprocessor: Preprocessor, options: FitOptions
) -> AnomalyFit:
    """Fit a detector with one head. `preprocessor` is causal, and the model stores it."""
    schema = preprocessor.output_schema
    common_fields = serialize_input(schema, preprocessor)
    warm_up_length = math.ceil(_TRANSIENT_FRACTION * common_fields["response_length"])
    profiles = profile_sensors(segments, preprocessor)
    max_gap_lengths = [profile.max_gap_length for profile in profiles]
    timeline = build_timeline(segments, preprocessor, max_gap_lengths, warm_up_length)
    channels, diagnostics = _select_channels(timeline, profiles, schema.labels, warm_up_length)

    level_weight = min(1, _LEVEL_WEIGHT_PER_CHANNEL * len(channels))
    weights = np.array([1, _SHAPE_WEIGHT, level_weight]) / len(channels)
    thread_count = options.thread_count or native.get_usable_core_count()
    with limit_blas_threads(), ThreadPoolExecutor(thread_count) as executor:
        fits = list(executor.map(partial(_fit_channel, timeline, weights, options.seed), channels))

    is_unusual = np.any([fit.is_unusual for fit in fits], axis=0)
    is_present = np.isfinite(timeline.samples).any(axis=0)
    is_held_out = is_present & ~is_unusual
    scores = sum((fit.held_out_scores for fit in fits), np.zeros(len(is_present)))
    scores = _summarize_scores(scores[is_held_out if is_held_out.sum() > 1 else is_present])
    row_length = max(max(fit.max_window_length for fit in fits) // _ROWS_PER_WINDOW, 1)
    parameters = native.ModelParameters(
        task=TASKS.index("anomaly"),
        **common_fields,
        **dict.fromkeys(("window_length", "min_length", "max_length"), row_length),
        threshold=compute_threshold(scores, options.false_alarms),
        false_alarm_rate=options.false_alarms,
        held_out_scores=scores,
        held_out_counts=[len(scores)],
        warm_up_length=warm_up_length,
        **serialize_sensors(profiles, channels),
        **_concatenate_fields([fit.fields for fit in fits], TRACK_FIELDS),
    )
    diagnostics += _describe_unusual_spans(timeline, is_unusual)
    return AnomalyFit(parameters, diagnostics, int(is_held_out.sum()))


def add_anomaly_head(
    parameters: native.ModelParameters, addition: native.ModelParameters
) -> native.ModelParameters:
    """Return a detector whose score is the minimum of both, at the threshold of `parameters`."""
    head_factors = parameters["head_factors"]
    shifted = addition.replace(track_heads=addition["track_heads"] + len(head_factors))
    names = (*TRACK_FIELDS, "held_out_scores", "held_out_counts")
    return parameters.replace(
        head_factors=np.append(head_factors, parameters["threshold"] / addition["threshold"]),
        **merge_sensors(parameters, addition),
        **_concatenate_fields([parameters, shifted], names),
    )
