"""Opens recordings and converts them to the input schema of a model."""

from contextlib import suppress
from dataclasses import replace
from typing import override

from fracspan._data.recording import Recording
from fracspan._data.schema import (
    ChannelMatching,
    ChannelSchema,
    SchemaMapping,
    get_match_keys,
    map_schema,
)
from fracspan._input.options import ReadOptions
from fracspan._jobs.output_schema import OutputSchemaBuilder
from fracspan._jobs.processor import Processor
from fracspan._model.predictor import Predictor
from fracspan._utils.errors import ReadError
from fracspan.io._inputs import Input


def open_model_channels(
    job_input: Input, read_options: ReadOptions, schema: ChannelSchema
) -> list[Recording]:
    """Open only the channels of `schema` if the input has them, so others may differ in rate."""
    if read_options.channels is None and schema.names:
        with suppress(ReadError):
            recordings = job_input.open(replace(read_options, channels=schema.names))
            keys = get_match_keys(schema.names)
            if all(get_match_keys(recording.channel_names) == keys for recording in recordings):
                return recordings
    return job_input.open(read_options)


class ModelProcessor(Processor):
    """A subclass has these two attributes as fields."""

    predictor: Predictor
    match_channels: ChannelMatching

    @override
    def open_input(self, job_input: Input, read_options: ReadOptions) -> list[Recording]:
        if self.match_channels == "index":
            return job_input.open(read_options)
        return open_model_channels(job_input, read_options, self.predictor.schema)

    @override
    def map_schema(
        self, schema: ChannelSchema, output_schema: OutputSchemaBuilder
    ) -> SchemaMapping:
        return map_schema(schema, self.predictor.schema, self.match_channels)
