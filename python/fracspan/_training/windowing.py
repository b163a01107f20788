"""Chooses the length and step of the cases."""

from collections import defaultdict
from typing import NamedTuple

import numpy as np

from fracspan._data.dataset import Dataset
from fracspan._data.duration import get_window_sample_counts
from fracspan._training.study import Study
from fracspan._utils.errors import prefix_errors

_MIN_WINDOW_LENGTH, _MIN_NOVELTY_WINDOW_LENGTH, _MAX_WINDOW_LENGTH = 32, 256, 2048
_WINDOWS_PER_FOLD = 4
_MIN_NOVELTY_CASE_COUNT = 200
_MIN_LENGTH_FRACTION = 0.1  # Of the median. A shorter recording does not set the window length.
_MAX_CASE_VALUE_COUNT = 1 << 21  # Bounds the memory that fitting needs.


class WindowPlan(NamedTuple):
    """How recordings become cases. Without a `length`, each is one case."""

    length: int | None = None
    step: int = 1
    # The windows only equalize lengths: each recording has one weight and one prediction.
    is_per_recording: bool = True


def _list_singleton_lengths(dataset: Dataset) -> list[int]:
    """Return the length of each whole input that is the only recording of its class."""
    originals = defaultdict(set)
    for row in dataset:
        originals[row.label].add(row.original_index)
    return [
        row.max_segment_length
        for row in dataset
        if len(originals[row.label]) == 1 and row.kind == "whole"
    ]


def _choose_short_windows(study: Study, dataset: Dataset, fold_count: int) -> int | None:
    """Return a window length if there are too few recordings to hold some out."""
    min_length = min(row.max_segment_length for row in dataset)
    if study.options.task == "classify" and (lengths := _list_singleton_lengths(dataset)):
        length = max(_MIN_WINDOW_LENGTH, min(lengths) // (_WINDOWS_PER_FOLD * max(fold_count, 2)))
        length, cause = min(length, _MAX_WINDOW_LENGTH, min_length), "a class has one recording"
    elif study.options.task == "novelty" and len(dataset) < _MIN_NOVELTY_CASE_COUNT:
        length = sum(row.length for row in dataset) // _MIN_NOVELTY_CASE_COUNT
        length = min(max(length, _MIN_NOVELTY_WINDOW_LENGTH), _MAX_WINDOW_LENGTH)
        cause = "there are few recordings"
        if min_length < 2 * length:
            return None
    else:
        return None
    message = f"{cause}, so all are cut into windows of {length} samples (`window=`)"
    study.warn("default-window", message)
    return length


def plan_windows(study: Study, training: Dataset, fold_count: int = 5) -> WindowPlan:
    """Return the requested windows, or else a default under which length reveals no label."""
    options = study.options
    if options.window is not None:
        with prefix_errors(training[0].input_name):
            rate = training[0].recording.rate
            return WindowPlan(*get_window_sample_counts(options.window, options.step, rate), False)
    if length := _choose_short_windows(study, training, fold_count):
        return WindowPlan(length, length, is_per_recording=False)
    if all(row.is_in_labelled_set for row in training):
        return WindowPlan()
    lengths = np.array([row.length for row in training])
    length = int(lengths[lengths >= _MIN_LENGTH_FRACTION * np.median(lengths)].min())
    length = min(length, max(_MAX_CASE_VALUE_COUNT // len(training[0].recording.units), 1))
    if length < lengths.max():
        extremes = " to ".join(f"{value:,}" for value in np.unique([lengths.min(), lengths.max()]))
        message = (
            f"the recordings have {extremes} samples, so they are cut into windows of {length:,} "
            "(`window=`)"
        )
        study.warn("default-window", message)
    return WindowPlan(length, length)
