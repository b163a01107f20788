"""What each sensor does when it is healthy: its gaps, its constant runs and its few values."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from fracspan._core import native
from fracspan._model.fitting.anomaly.segments import Segment
from fracspan._model.predictor import Fields
from fracspan._preprocessing.preprocessor import Preprocessor
from fracspan._utils.typing import Float64Array, IndexArray

_MAX_GAP_LENGTH: int = native.ANOMALY_LAYOUT["max_gap_length"]
_MIN_DEAD_RUN_LENGTH = 32
_MAX_DEAD_RUN_LENGTH = np.iinfo(np.int32).max
_MAX_DISCRETE_VALUE_COUNT = 2


class _RunCounter:
    """Measures runs of equal values across the chunks of one segment."""

    def __init__(self) -> None:
        self._value: float = np.nan
        self._length = 0

    def push(self, values: Float64Array) -> tuple[Float64Array, IndexArray]:
        """Return the value and the length of each run that has ended. Push NaN to end the last."""
        extended = np.r_[self._value, values]
        last_indices = np.flatnonzero(extended[1:] != extended[:-1])
        lengths = np.diff(np.r_[-self._length, last_indices, len(values)])
        self._value, self._length = extended[-1], int(lengths[-1])
        return extended[last_indices], lengths[:-1]


@dataclass
class SensorProfile:
    """`values` holds the distinct values, until there are more than a binary channel has."""

    values: set[float] = field(default_factory=set)
    max_run_length: int = 0
    max_short_gap_length: int = 0

    @property
    def is_discrete(self) -> bool:
        return len(self.values) <= _MAX_DISCRETE_VALUE_COUNT

    @property
    def max_gap_length(self) -> int:
        """The length up to which a gap is ordinary, so it is interpolated and is no alarm."""
        return min(2 * self.max_short_gap_length, _MAX_GAP_LENGTH)

    @property
    def dead_run_length(self) -> int:
        """The length from which a constant run is an alarm, or 0 for a constant channel."""
        length = np.clip(2 * self.max_run_length + 1, _MIN_DEAD_RUN_LENGTH, _MAX_DEAD_RUN_LENGTH)
        return int(length) if len(self.values) > 1 else 0

    def add_runs(self, values: Float64Array, lengths: IndexArray) -> None:
        """Add runs of equal samples, in which infinity stands for missing ones."""
        is_finite = np.isfinite(values)
        is_short_gap = np.isinf(values) & (lengths <= _MAX_GAP_LENGTH)
        self.max_run_length = int(lengths[is_finite].max(initial=self.max_run_length))
        self.max_short_gap_length = int(
            lengths[is_short_gap].max(initial=self.max_short_gap_length)
        )
        if self.is_discrete:
            self.values.update(
                np.unique(values[is_finite])[: _MAX_DISCRETE_VALUE_COUNT + 1].tolist()
            )


def profile_sensors(segments: Sequence[Segment], preprocessor: Preprocessor) -> list[SensorProfile]:
    """Read every sample after the reference and before the filter."""
    unfiltered = replace(preprocessor, filter=None)
    profiles = [SensorProfile() for _ in range(len(preprocessor.output_schema))]
    for segment in segments:
        counters = [_RunCounter() for _ in profiles]
        for chunk in unfiltered.apply(segment.recording).chunks(segment.start, segment.stop):
            for profile, counter, row in zip(profiles, counters, chunk, strict=True):
                profile.add_runs(*counter.push(np.where(np.isfinite(row), row, np.inf)))
        for profile, counter in zip(profiles, counters, strict=True):
            profile.add_runs(*counter.push(np.array([np.nan])))
    return profiles


def serialize_sensors(profiles: Sequence[SensorProfile], scored_channels: Sequence[int]) -> Fields:
    known_values = [sorted(item.values) if item.is_discrete else [] for item in profiles]
    dead_run_lengths = np.zeros(len(profiles), int)
    for channel in scored_channels:
        dead_run_lengths[channel] = profiles[channel].dead_run_length
    return {
        "max_gap_lengths": [profile.max_gap_length for profile in profiles],
        "dead_run_lengths": dead_run_lengths,
        "known_value_counts": list(map(len, known_values)),
        "known_values": np.concatenate(known_values),
    }


def merge_sensors(first: native.ModelParameters, second: native.ModelParameters) -> Fields:
    """Return the rules under which the training data of both models has no alarm and no note."""
    first_values, second_values = (
        np.split(model["known_values"], model["known_value_counts"].cumsum()[:-1])
        for model in (first, second)
    )
    known_values = [
        np.union1d(left, right) if len(left) and len(right) else left[:0]
        for left, right in zip(first_values, second_values, strict=True)
    ]
    run_lengths = np.array([first["dead_run_lengths"], second["dead_run_lengths"]])
    return {
        "max_gap_lengths": np.maximum(first["max_gap_lengths"], second["max_gap_lengths"]),
        "dead_run_lengths": run_lengths.max(axis=0) * run_lengths.all(axis=0),
        "known_value_counts": list(map(len, known_values)),
        "known_values": np.concatenate(known_values),
    }
