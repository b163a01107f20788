"""A job's choice of cases: whole recordings, windows or epochs, and the shards that they allow."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any, NamedTuple

from fracspan._data.batch import Batch
from fracspan._data.duration import Duration, get_window_sample_counts
from fracspan._data.epochs import EpochOptions
from fracspan._data.recording import Recording
from fracspan._data.schema import ChannelSchema
from fracspan._data.windows import (
    count_windows,
    iter_batches_at,
    iter_window_batches,
    read_case_batch,
)
from fracspan._utils.diagnostics import Diagnostic
from fracspan._utils.errors import UsageError

# The values in the windows of one shard of a long file: seconds of work at most, and few rows.
SHARD_VALUE_COUNT = 1 << 23
_MIN_SHARD_WINDOW_COUNT = 16
_MAX_SHARD_WINDOW_COUNT = 1 << 15
_MAX_BATCH_RECORDING_COUNT = 256


class SampleRange(NamedTuple):
    """The samples of a shard. The default is the whole input."""

    start: int = 0
    stop: int | None = None
    file_fraction: float = 1.0


def _count_samples(recording: Recording, max_count: int) -> int:
    """Return the length of `recording`, or any number above `max_count` if it is longer."""
    if recording.length is not None:
        return recording.length
    return sum(chunk.shape[1] for chunk in recording.iter_chunks(0, max_count + 1))


def _iter_whole_batches(recordings: Sequence[Recording], min_length: int) -> Iterator[Batch]:
    for offset in range(0, len(recordings), _MAX_BATCH_RECORDING_COUNT):
        batch = read_case_batch(recordings[offset : offset + _MAX_BATCH_RECORDING_COUNT])
        # A short case of a set gets a row of NaN instead, so that the other cases are kept.
        if recordings[0].part is None and (length := batch.lengths[0]) < min_length:
            message = f"has {length} samples, but at least {min_length} are needed"
            raise UsageError(message, "recording-too-short")
        yield replace(batch, recording_indices=batch.recording_indices + offset)


@dataclass(frozen=True)
class Windowing:
    """Without a `window`, each recording is one case."""

    window: Duration | None = None
    step: Duration | None = None
    max_whole_length: int = 0  # A recording of at most this many samples is one case.
    epochs: EpochOptions | None = None

    def to_json(self) -> dict[str, Any]:
        return {name: value for name, value in asdict(self).items() if value}

    def split_samples(
        self, schema: ChannelSchema, length: int, context_length: int
    ) -> list[SampleRange]:
        """Return ranges that contain each window once, or an empty list to keep it whole."""
        if self.window is None or self.epochs or length <= self.max_whole_length:
            return []
        window_length, step = get_window_sample_counts(self.window, self.step, schema.rate)
        window_count = count_windows(length, window_length, step)
        shard_length = SHARD_VALUE_COUNT // (window_length * len(schema))
        shard_length = min(max(shard_length, _MIN_SHARD_WINDOW_COUNT), _MAX_SHARD_WINDOW_COUNT)
        # The context that each shard reads again must be a small part of its work.
        shard_length = max(shard_length, 4 * context_length // step)
        return [
            SampleRange(
                first * step, (first + count - 1) * step + window_length, count / window_count
            )
            for first in range(0, window_count, shard_length)
            for count in [min(shard_length, window_count - first)]
        ]

    def iter_batches(
        self, recordings: Sequence[Recording], sample_range: SampleRange, min_length: int
    ) -> Iterator[tuple[Batch, list[str] | None]]:
        """Yield the cases of `recordings`, which share a schema, with the labels of epochs."""
        if self.window is None:
            yield from ((batch, None) for batch in _iter_whole_batches(recordings, min_length))
            return
        window_length, step = get_window_sample_counts(self.window, self.step, recordings[0].rate)
        if window_length < min_length:
            message = (
                f"has windows of {window_length} samples, but at least {min_length} are needed"
            )
            raise UsageError(message, "window-too-short")
        start, stop, _ = sample_range
        for index, recording in enumerate(recordings):
            if self.epochs:
                starts, labels = self.epochs.find_epochs(
                    recording, recording.annotations, window_length
                )
                for batch in iter_batches_at(recording, starts, window_length, index):
                    yield batch, labels[: len(batch)]
                    labels = labels[len(batch) :]
                continue
            length = self.max_whole_length and _count_samples(recording, self.max_whole_length)
            lengths = (
                (length,) * 2 if 0 < length <= self.max_whole_length else (window_length, step)
            )
            for batch in iter_window_batches(recording, *lengths, start, stop, index):
                yield batch, None

    def describe_no_cases(self, recording: Recording) -> Diagnostic:
        """Return the reason why `iter_batches` gave no case for `recording`."""
        assert self.window is not None
        if self.epochs:
            causes = (item for item in recording.diagnostics if item.code == "no-epochs")
            return next(
                causes, Diagnostic("no-epochs", "has no epoch that lies within its samples")
            )
        subject = "has only segments that are" if recording.boundaries else "is"
        window_length = self.window.to_samples(recording.rate)
        message = f"{subject} shorter than the window of {window_length} samples"
        return Diagnostic("recording-too-short", message)
