"""Converts a recording to another schema: channel order, units and rate."""

from dataclasses import dataclass, replace
from typing import override

import numpy as np

from fracspan._data.chunks import split_chunks
from fracspan._data.recording import Recording
from fracspan._data.schema import ChannelSchema, SchemaMapping
from fracspan._preprocessing.pipeline import Chunks, Step, Warn
from fracspan._preprocessing.resampling import Resample


@dataclass(frozen=True)
class MapChannels(Step):
    """Selects and scales channels, which then have the names and units of `target`."""

    target: ChannelSchema
    channel_indices: tuple[int, ...]
    scales: tuple[float, ...]

    @override
    def get_output_schema(self, schema: ChannelSchema) -> ChannelSchema:
        return replace(self.target, rate=schema.rate)

    @override
    def transform(self, schema: ChannelSchema, chunks: Chunks, warn: Warn) -> Chunks:
        needs_scaling = set(self.scales) != {1.0}
        for chunk in split_chunks(chunks):
            chunk = chunk[list(self.channel_indices)]
            yield chunk * np.array(self.scales)[:, None] if needs_scaling else chunk


def align_recording(recording: Recording, mapping: SchemaMapping) -> Recording:
    """Return `recording` in the target schema. It keeps its own rate unless it is resampled."""
    target, channel_count = mapping.target, len(recording.channel_names)
    if mapping.channel_indices != tuple(range(channel_count)) or set(mapping.scales) != {1.0}:
        recording = MapChannels(target, mapping.channel_indices, mapping.scales).apply(recording)
    if mapping.needs_resampling and target.rate:
        recording = Resample(target.rate).apply(recording)
    return recording.derive(
        channel_names=target.labels,
        named=target.names is not None,
        units=list(target.units),
        rate=recording.rate or target.rate,
    )
