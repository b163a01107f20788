"""The shaft speed of each window, from the recording itself."""

from collections.abc import Callable, Sequence
from functools import lru_cache

import numpy as np

from fracspan._data.batch import Batch
from fracspan._data.recording import Recording
from fracspan._utils.errors import UsageError

# A speed that varies by more than this fraction within a window smears the comb.
_MAX_SPEED_SPREAD = 0.1


@lru_cache(maxsize=1)
def _open_speed_channel(open_channel: Callable[[], Recording]) -> Recording:
    """Return the channel. One that is not seekable is read once, not for each window."""
    channel = open_channel()
    return channel if channel.seekable else Recording.from_array(channel.read(), channel.rate)


def _read_window_speed(recording: Recording, channel: Recording, start: int, stop: int) -> float:
    """Return the median of the speed channel, or NaN if it is missing or not constant."""
    if channel.rate and recording.rate and channel.rate != recording.rate:
        scale = channel.rate / recording.rate
        start, stop = int(start * scale), int(stop * scale) + 1
    speeds = channel.read(start, stop)[0]
    speeds = np.abs(speeds[np.isfinite(speeds)])
    if not speeds.size:
        return np.nan
    low, median, high = np.quantile(speeds, [0.05, 0.5, 0.95])
    return float(median) if high - low <= _MAX_SPEED_SPREAD * median else np.nan


def read_speeds(
    batch: Batch, recordings: Sequence[Recording], min_revolutions: float
) -> list[float]:
    """Return the rpm of each case. It is NaN where a speed channel rules out a diagnosis."""
    speeds = []
    for index, start, length in zip(
        batch.recording_indices, batch.starts, batch.lengths, strict=True
    ):
        recording = recordings[index]
        if recording.open_speed_channel is not None:
            channel = _open_speed_channel(recording.open_speed_channel)
            speed = _read_window_speed(recording, channel, start, start + length)
            revolutions = speed / 60 * length / (recording.rate or 1)
            speeds.append(speed if revolutions >= min_revolutions else np.nan)
        elif isinstance(declared_speed := recording.metadata.get("rpm"), int | float):
            speeds.append(float(declared_speed))
        else:
            raise UsageError("declares no shaft speed: set `rpm=`", "missing-speed")
    return speeds
