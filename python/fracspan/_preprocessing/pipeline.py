"""Ordered steps that map a recording to another, lazily and chunk by chunk."""

from abc import ABC, abstractmethod
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterable, Iterator
from itertools import groupby
from operator import itemgetter
from typing import Any, ClassVar

from fracspan._data.chunks import slice_chunks, tag_segments
from fracspan._data.recording import Recording
from fracspan._data.schema import ChannelSchema
from fracspan._utils.diagnostics import Diagnostic
from fracspan._utils.typing import NumericArray

type Chunks = Iterable[NumericArray]
type Warn = Callable[[Diagnostic], None]


class Step(ABC):
    """Maps a schema and its chunks to another schema and chunks. Subclasses are dataclasses."""

    # Whether an output sample depends on its neighbors, so the step restarts at each boundary.
    has_memory: ClassVar[bool] = False

    def get_output_schema(self, schema: ChannelSchema) -> ChannelSchema:
        """Return the schema after the step, or raise `ValueError` if the step does not apply."""
        return schema

    def get_input_range(self, schema: ChannelSchema, start: int, stop: int) -> tuple[int, int]:
        """Return the input samples, with context, that decide the output from `start` to `stop`."""
        return start, stop

    @abstractmethod
    def transform(self, schema: ChannelSchema, chunks: Chunks, warn: Warn) -> Chunks:
        """Transform a stream with this input `schema`. The chunks must not be modified."""

    def apply(self, recording: Recording) -> Recording:
        """Return a recording that runs this step when its samples are read."""
        schema = recording.schema
        output_schema = self.get_output_schema(schema)

        def read_samples(start: int, stop: int | None) -> Iterator[NumericArray]:
            if stop is None:
                return self._iter_output(recording, schema, 0, None)
            input_start, input_stop = self.get_input_range(schema, start, stop)
            chunks = self._iter_output(recording, schema, max(input_start, 0), input_stop)
            offset = max(input_start, 0)
            return slice_chunks(chunks, start - offset, stop - offset)

        attributes: dict[str, Any] = {
            "units": list(output_schema.units),
            "rate": output_schema.rate,
        }
        if (output_schema.names, len(output_schema)) != (schema.names, len(schema)):
            attributes |= {
                "channel_names": output_schema.labels,
                "named": bool(output_schema.names),
            }
        return recording.derive(read_samples, **attributes)

    def _iter_output(
        self, recording: Recording, schema: ChannelSchema, start: int, stop: int | None
    ) -> Iterator[NumericArray]:
        chunks, boundaries = recording.iter_chunks(start, stop), recording.boundaries
        if not self.has_memory or not boundaries:
            yield from self.transform(schema, chunks, recording.add_diagnostic)
            return
        last = None if stop is None else bisect_left(boundaries, stop)
        offsets = [index - start for index in boundaries[bisect_right(boundaries, start) : last]]
        for _, segment in groupby(tag_segments(chunks, offsets), itemgetter(0)):
            yield from self.transform(schema, map(itemgetter(1), segment), recording.add_diagnostic)


class Pipeline(tuple[Step, ...]):
    """Steps in the order of their application. An empty pipeline returns its input."""

    __slots__ = ()

    def get_context_length(self, schema: ChannelSchema) -> int:
        """Return how many samples before a range the steps read in addition to it."""
        context_length = 0
        for step in self:
            context_length -= step.get_input_range(schema, 0, 0)[0]
            schema = step.get_output_schema(schema)
        return context_length

    def apply(self, recording: Recording) -> Recording:
        for step in self:
            recording = step.apply(recording)
        return recording
