"""What a reader returns: all channels of one recording, before selection and preprocessing."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, NamedTuple, Protocol

import numpy as np

from fracspan._data.annotations import Annotation
from fracspan._data.chunks import get_chunk_length
from fracspan._utils.diagnostics import Diagnostic
from fracspan._utils.typing import Float64Array, NumericArray


@dataclass(frozen=True)
class Channel:
    """A channel or column of an input."""

    name: str = ""  # Empty if it has none.
    exclusion_reason: str | None = None  # Why it is not selected by default.
    rate: float | None = None
    length: int | None = None
    variable: str | None = None  # Another name that `channels=` accepts.
    unit: str | None = None  # As written.
    # Whether it is excluded although it holds a measurement, which gives a Python warning.
    is_excluded_signal: bool = False


class ChunkReader(Protocol):
    """Yields (channels, samples) chunks of channels that share a rate and a length."""

    def __call__(
        self, channel_indices: Sequence[int], start: int, stop: int | None, /
    ) -> Iterator[Float64Array]:
        """Read from `start` to `stop`. Only a seekable source is asked for less than all."""


@dataclass(frozen=True)
class Source:
    """One recording of an input. Its channels may differ in rate."""

    channels: Sequence[Channel]
    read: ChunkReader
    seekable: bool = False
    implied_rate: float | None = None  # Estimated from a time column; `rate=` overrides it.
    case: int | None = None
    label: str | None = None
    diagnostics: tuple[Diagnostic, ...] = ()
    id: str | None = None  # Its name among the recordings of the input.
    start_time: datetime | None = None
    annotations: Sequence[Annotation] = ()
    # Returns further annotations, where finding them takes a pass through the file.
    find_annotations: Callable[[], Sequence[Annotation]] | None = None
    rate_source: str = "the header"
    # Whether values such as -9999 may stand for gaps, because the format has no marker for them.
    may_have_fill_values: bool = False
    # Diagnostics that the reader appends while it reads the samples.
    read_warnings: Sequence[Diagnostic] = ()
    # The times, in seconds from the start, at which a discontinuous segment begins.
    boundaries: Sequence[float] = ()
    metadata: Mapping[str, Any] = field(default_factory=dict)  # Such as the subject.
    # Returns the spans to read as gaps. None selects the bad spans among all annotations.
    find_bad_spans: Callable[[], Sequence[Annotation]] | None = None
    is_in_memory: bool = False  # Whether `read` no longer depends on a file.

    def load_annotations(self) -> list[Annotation]:
        if self.find_annotations is None:
            return list(self.annotations)
        return sorted([*self.annotations, *self.find_annotations()], key=lambda item: item.onset)


def make_slice_reader(
    read_slice: Callable[[Sequence[int], int, int], Float64Array], channel_count: int
) -> ChunkReader:
    """Return the chunk reader of a file with `channel_count` channels that can read any slice."""
    chunk_length = get_chunk_length(channel_count)

    def read(indices: Sequence[int], start: int, stop: int | None) -> Iterator[Float64Array]:
        assert stop is not None
        for chunk_start in range(start, stop, chunk_length):
            yield read_slice(indices, chunk_start, min(chunk_start + chunk_length, stop))

    return read


class ArrayReader(NamedTuple):
    """The chunk reader of a (channels, samples) array."""

    values: NumericArray

    def __call__(
        self, channel_indices: Sequence[int], start: int, stop: int | None, /
    ) -> Iterator[Float64Array]:
        indices = list(channel_indices)
        rows = slice(None) if indices == list(range(len(self.values))) else indices

        def read_slice(_: Sequence[int], slice_start: int, slice_stop: int) -> Float64Array:
            return self.values[rows, slice_start:slice_stop].astype(np.float64, copy=False)

        return make_slice_reader(read_slice, len(indices))(indices, start, stop)


InMemory = ArrayReader  # The name in pickles of 0.2.0.
