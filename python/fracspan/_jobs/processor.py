"""What a job runs on each recording. Feature sets, models and diagnoses implement these classes."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, ClassVar, NamedTuple, override

import numpy as np

from fracspan._data.batch import Batch
from fracspan._data.recording import Recording
from fracspan._data.schema import ChannelSchema, SchemaMapping, map_schema
from fracspan._input.options import ReadOptions
from fracspan._jobs.cached_rows import CachedRows
from fracspan._jobs.output_schema import OutputSchemaBuilder
from fracspan._jobs.result_table import ResultBlock, count_rows, take_rows
from fracspan._jobs.shards import ShardMetadata
from fracspan._jobs.windowing import SampleRange, Windowing
from fracspan._preprocessing.preprocessor import PreprocessingOptions, Preprocessor
from fracspan._utils.diagnostics import Diagnostic
from fracspan.io._inputs import Input

_BLOCK_VALUE_COUNT = 1 << 20


@dataclass(frozen=True)
class ExecutionContext:
    """What a shard is computed with, apart from its job."""

    thread_count: int
    output_schema: OutputSchemaBuilder
    cached_rows: CachedRows | None = None  # The shard's rows from another build.


class RecordingGroup(NamedTuple):
    """The consecutive recordings of a shard that share a schema, after `preprocessor.apply`.

    Only the leading channels, those of `preprocessor.output_schema`, are the preprocessed signal.
    """

    recordings: Sequence[Recording]
    preprocessor: Preprocessor
    sample_range: SampleRange
    metadata: ShardMetadata


class Processor(ABC):
    """Computes result rows from recordings. It must be picklable, to run on a cluster.

    A processor with state, which needs a recording's chunks in order, derives from this class
    directly and is never sharded. One that treats windows independently is a `WindowProcessor`.
    """

    @abstractmethod
    def to_json(self) -> dict[str, Any]:
        """Return a ``name`` and every setting that affects the rows, for the resume file."""

    def normalize_identity(self, identity: dict[str, Any]) -> dict[str, Any]:
        """Convert what `to_json` returned in another version to what it would return now."""
        return identity

    def open_input(self, job_input: Input, read_options: ReadOptions) -> list[Recording]:
        return job_input.open(read_options)

    def map_schema(
        self, schema: ChannelSchema, output_schema: OutputSchemaBuilder
    ) -> SchemaMapping:
        """Return the conversion of a recording that precedes preprocessing."""
        return map_schema(schema, schema)

    def get_preprocessor(
        self, schema: ChannelSchema, options: PreprocessingOptions
    ) -> Preprocessor:
        """Return the preprocessing of converted recordings. A model returns the one it stores."""
        return options.resolve(schema, causal=False)

    def split_samples(
        self, schema: ChannelSchema, length: int, context_length: int
    ) -> list[SampleRange]:
        """Return the ranges of a long, seekable recording that can be processed independently."""
        return []

    @abstractmethod
    def process_recordings(
        self, group: RecordingGroup, context: ExecutionContext
    ) -> Iterator[ResultBlock]:
        """Yield the rows of `group` in order.

        Each block has the integer columns ``recording_index`` (into the group), ``start`` and
        ``stop`` (in samples), and any others. A `ValueError` fails only this input.
        """

    def describe_no_rows(self, recording: Recording) -> Diagnostic:
        """Return the reason why `recording` has no rows."""
        return Diagnostic("recording-too-short", "is too short to give a row")


@dataclass(frozen=True)
class WindowProcessor(Processor):
    """Computes a fixed number of rows for each case, from that case alone."""

    windowing: Windowing

    # The relative difference up to which rows from another build count as equal.
    reuse_tolerance: ClassVar[float] = 0.0

    def get_min_length(self, schema: ChannelSchema) -> int:
        """Return the minimum sample count of a case."""
        return 1

    def get_value_count(self, schema: ChannelSchema) -> int:
        """Return about how many values a case gives, which bounds the size of a block."""
        return len(schema)

    @abstractmethod
    def process_batch(
        self, batch: Batch, recordings: Sequence[Recording], thread_count: int
    ) -> ResultBlock:
        """Return the columns of `batch`, with equally many consecutive rows for each case.

        `batch.recording_indices` refer to `recordings`, which have the metadata.
        """

    @override
    def split_samples(
        self, schema: ChannelSchema, length: int, context_length: int
    ) -> list[SampleRange]:
        return self.windowing.split_samples(schema, length, context_length)

    @override
    def describe_no_rows(self, recording: Recording) -> Diagnostic:
        return self.windowing.describe_no_cases(recording)

    @override
    def process_recordings(
        self, group: RecordingGroup, context: ExecutionContext
    ) -> Iterator[ResultBlock]:
        recordings, preprocessor, sample_range, metadata = group
        schema, cached_rows = preprocessor.output_schema, context.cached_rows
        max_case_count = max(_BLOCK_VALUE_COUNT // (self.get_value_count(schema) + 16), 16)
        compute = partial(self._compute_block, recordings, context.thread_count)
        batches = self.windowing.iter_batches(recordings, sample_range, self.get_min_length(schema))
        for cases, labels in batches:
            for offset in range(0, len(cases), max_case_count):
                selection = slice(offset, offset + max_case_count)
                batch, is_rejected = preprocessor.finish(cases.select(selection))
                if preprocessor.peak_to_peak_limits:
                    metadata.rejected_count += int(is_rejected.sum())
                    metadata.checked_count += is_rejected.size
                block = cached_rows and cached_rows.take(batch, compute, self.reuse_tolerance)
                block = block or compute(batch)
                if labels is not None:
                    case_indices = np.arange(len(batch)).repeat(count_rows(block) // len(batch))
                    block["annotation"] = take_rows(labels[selection], case_indices)
                yield block

    def _compute_block(
        self, recordings: Sequence[Recording], thread_count: int, batch: Batch
    ) -> ResultBlock:
        columns = self.process_batch(batch, recordings, thread_count)
        positions = {
            "recording_index": batch.recording_indices,
            "start": batch.starts,
            "stop": batch.starts + batch.lengths,
        }
        repeat_count = count_rows(columns) // len(batch)
        return {name: value.repeat(repeat_count) for name, value in positions.items()} | columns
