"""The names of a model's features, and sums of their importances."""

from collections import defaultdict
from collections.abc import Iterator
from math import floor, log2
from typing import Any, Literal, NamedTuple, get_args

import numpy as np

from fracspan._core import native
from fracspan._model.model import Model
from fracspan._utils.typing import Float64Array
from fracspan._utils.validation import validate_choice

Grouping = Literal["feature", "channel", "family", "scale"]

_NO_SCALE = "all scales"


class Feature(NamedTuple):
    name: str
    family: str
    channel_indices: list[int]  # They share the importance equally. An index may repeat.
    period: float | None  # Of the frequency that the feature responds to, in samples.


def _describe_views(
    parameters: native.ModelParameters, feature_map: native.FeatureMap, labels: list[str]
) -> Iterator[Feature]:
    channels, differences, dilations = (
        parameters[f"input_{name}"] for name in ("channels", "differences", "dilations")
    )
    for number, (_, inputs) in enumerate(feature_map.list_views(), 1):
        channel_indices, dilation = channels[inputs].tolist(), int(dilations[inputs[0]])
        prefix = "+".join(labels[index] for index in sorted(set(channel_indices))) + "_"
        name = f"states{number}_diff{differences[inputs[0]]}_step{dilation}"
        yield Feature(prefix * (len(labels) > 1) + name, "states", channel_indices, 4 * dilation)


def _describe_measure(name: str, channel_indices: list[int], options: dict[str, Any]) -> Feature:
    if options.get("view") == "spectrum":
        low, high = options["from"], options["to"]  # Fractions of the Nyquist frequency.
        period = 4 / (low + high) if high - low < 0.3 else None
        return Feature(name, "spectrum", channel_indices, period)
    if "view" in options:
        return Feature(name, "differences", channel_indices, None)
    if "alpha" in options:
        return Feature(name, "mtecm", channel_indices, 2 * options.get("span", 0) or None)
    return Feature(name, "cmfts", channel_indices, None)


def _describe_covariance(bands: Float64Array, labels: list[str]) -> Iterator[Feature]:
    for low, high in bands.reshape(-1, 2).tolist():
        for index, label in enumerate(labels):
            name = f"{label}_covariance_{2 * low:g}..{2 * high:g}"
            yield Feature(name, "covariance", [index], 2 / (low + high) if low else None)


def describe_features(model: Model) -> list[Feature]:
    """List the features in the model's order.

    All states of a view are one feature, and so is each channel's part of a covariance band.
    """
    parameters = model.predictor.parameters
    labels = model.predictor.preprocessor.output_schema.labels
    feature_map = native.FeatureMap(parameters)
    features = list(_describe_views(parameters, feature_map, labels))
    columns = feature_map.per_channel_measures.get_columns(labels[:1])
    for index, label in enumerate(labels):
        prefix = f"{label}_" * (len(labels) > 1)
        features += [
            _describe_measure(prefix + name, [index], options) for name, _, options, _ in columns
        ]
    all_indices = list(range(len(labels)))
    features += [
        _describe_measure(name, all_indices, options)
        for name, _, options, _ in feature_map.cross_channel_measures.get_columns(labels)
    ]
    return [*features, *_describe_covariance(parameters["covariance_bands"], labels)]


def _format_octave(period: float | None, rate: float | None) -> str:
    if period is None:
        return _NO_SCALE
    low = 1 << floor(log2(period))
    return f"{rate / low / 2:.4g}–{rate / low:.4g} Hz" if rate else f"{low}–{2 * low} samples"


def aggregate_importances(
    model: Model, importances: Float64Array, by: Grouping
) -> dict[str, float]:
    """Sum `importances`. Scales are in descending frequency, and other keys in descending sum."""
    validate_choice("by", by, get_args(Grouping))
    labels = model.predictor.preprocessor.output_schema.labels
    pairs = list(zip(describe_features(model), importances.tolist(), strict=True))
    totals: dict[str, float] = defaultdict(float)
    if by == "scale":
        for feature, importance in sorted(pairs, key=lambda pair: pair[0].period or np.inf):
            totals[_format_octave(feature.period, model.montage.rate)] += importance
        return dict(totals)
    for feature, importance in pairs:
        if by == "channel":
            for index in feature.channel_indices:
                totals[labels[index]] += importance / len(feature.channel_indices)
        else:
            totals[feature.name if by == "feature" else feature.family] += importance
    return dict(sorted(totals.items(), key=lambda pair: -pair[1]))
