"""A job: the route from an input to result blocks, which is the same wherever it runs."""

import json
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from itertools import groupby, pairwise
from operator import attrgetter
from typing import Any

import numpy as np

from fracspan._data.annotations import Annotation, WindowLabeller
from fracspan._data.recording import Recording
from fracspan._data.schema import require_rate
from fracspan._input.bad_spans import mask_spans, select_bad_spans
from fracspan._input.options import ReadOptions
from fracspan._jobs import windowing
from fracspan._jobs.output_schema import OutputSchemaBuilder
from fracspan._jobs.processor import ExecutionContext, Processor, RecordingGroup
from fracspan._jobs.result_table import ResultBlock
from fracspan._jobs.shards import RecordingInfo, Shard, ShardMetadata
from fracspan._preprocessing.alignment import align_recording
from fracspan._preprocessing.preprocessor import PreprocessingOptions
from fracspan._utils.diagnostics import Diagnostic
from fracspan._utils.errors import ReadError, UsageError
from fracspan.io._discovery import InputFile
from fracspan.io._inputs import Input


def normalize_json(value: Any) -> Any:
    """Return `value` as it is after a round trip through JSON, with lists for tuples."""
    return json.loads(json.dumps(value, default=lambda array: array.tolist()))


class _AnnotationLabeller:
    """Labels the rows of blocks, and indexes the annotations of each recording once."""

    def __init__(self, recordings: Sequence[Recording]) -> None:
        self._rate = require_rate(recordings[0].rate, "labelling by annotations")
        self._labellers = [WindowLabeller(recording.annotations) for recording in recordings]
        for recording in recordings:
            self._warn_of_unused_annotations(recording)

    def _warn_of_unused_annotations(self, recording: Recording) -> None:
        annotations = recording.annotations
        end = np.inf if recording.length is None else recording.length / self._rate
        if not annotations or any(duration and onset < end for onset, duration, _ in annotations):
            return
        cause = (
            "have no duration: set `epochs=` for one window per annotation"
            if any(annotation.onset < end for annotation in annotations)
            else "begin after its end: onsets must be in seconds"
        )
        message = f"its annotations label no window, because they {cause}"
        recording.add_diagnostic(Diagnostic("unused-annotations", message))

    def label_rows(self, block: ResultBlock) -> list[str]:
        indices = block["recording_index"]
        starts, ends = block["start"] / self._rate, block["stop"] / self._rate
        edges = np.flatnonzero(np.diff(indices, prepend=-1, append=-1))
        return [
            label
            for first, last in pairwise(edges)
            for label in self._labellers[indices[first]](starts[first:last], ends[first:last])
        ]


@dataclass(frozen=True)
class Job:
    """Everything that determines the rows of a table, given its inputs.

    A recording is opened with `read_options`, converted by `processor.map_schema`, preprocessed,
    cut into cases, and then processed.
    """

    processor: Processor
    read_options: ReadOptions = field(default_factory=ReadOptions)
    preprocessing: PreprocessingOptions = field(default_factory=PreprocessingOptions)
    uses_annotations: bool = False  # Whether to add the column `annotation` to each block.

    def to_json(self) -> dict[str, Any]:
        """Return the identity in a resume file. Unset options are omitted, so more can be added."""
        read_options = vars(self.read_options).items()
        identity = {
            "processor": self.processor.to_json(),
            "read_options": {name: value for name, value in read_options if value is not None},
            "preprocessing": {
                name: value for name, value in asdict(self.preprocessing).items() if value
            },
            "uses_annotations": self.uses_annotations,
        }
        return dict(normalize_json(identity))

    def has_identity(self, identity: dict[str, Any]) -> bool:
        """Return whether a stored `identity`, possibly from another version, describes this job."""
        with suppress(ValueError, TypeError, LookupError):
            processor = self.processor.normalize_identity(identity["processor"])
            return bool(normalize_json(identity | {"processor": processor}) == self.to_json())
        return False

    def open_input(self, job_input: Input) -> list[Recording]:
        return self.processor.open_input(job_input, self.read_options)

    def split_input(
        self, job_input: Input, annotations: Sequence[Annotation] | None = None
    ) -> list[Shard]:
        """Return several shards for a long, seekable file, and one for any other input."""
        whole = [Shard(job_input, annotations)]
        is_large = job_input.size * 16 > windowing.SHARD_VALUE_COUNT
        if not (is_large and isinstance(job_input, InputFile) and job_input.seekable):
            return whole
        with suppress(ValueError, ImportError, MemoryError):  # Reported when the shard runs.
            (recording,) = self.open_input(job_input)
            mapping = self.processor.map_schema(recording.schema, OutputSchemaBuilder())
            recording = align_recording(recording, mapping)
            preprocessor = self.processor.get_preprocessor(recording.schema, self.preprocessing)
            if recording.length and preprocessor.apply(recording).seekable:
                context_length = preprocessor.pipeline.get_context_length(recording.schema)
                ranges = self.processor.split_samples(
                    preprocessor.output_schema, recording.length, context_length
                )
                if ranges and self.uses_annotations and annotations is None:
                    annotations = recording.annotations  # So that no shard reads them again.
                return [Shard(job_input, annotations, item) for item in ranges] or whole
        return whole

    def iter_blocks(
        self, shard: Shard, context: ExecutionContext, metadata: ShardMetadata
    ) -> Iterator[ResultBlock]:
        """Yield the rows of `shard` and fill in `metadata`, or raise `ReadError`."""
        try:
            yield from self._iter_blocks(shard, context, metadata)
        except ReadError:
            raise
        except MemoryError as error:
            message = t"does not fit in memory: {error}. A shorter `window=` needs less"
            raise ReadError(message, "out-of-memory", shard.input.name) from error
        except ImportError as error:
            raise ReadError(error, "missing-dependency", shard.input.name) from error
        except ValueError as error:
            raise ReadError(error, path=shard.input.name) from error

    def _iter_blocks(
        self, shard: Shard, context: ExecutionContext, metadata: ShardMetadata
    ) -> Iterator[ResultBlock]:
        recordings = self.open_input(shard.input)
        if not recordings:
            message = "skipped, because it is a table that fracspan wrote"
            metadata.diagnostics.append(Diagnostic("output-file-as-input", message))
            return
        if shard.annotations is not None:
            if len(recordings) > 1:
                message = f"has {len(recordings)} recordings, but `annotations=` is one table"
                raise UsageError(message, "annotation-count")
            recording = recordings[0].derive(annotations=shard.annotations)
            if bad_spans := select_bad_spans(shard.annotations):
                recording = mask_spans(recording, lambda: bad_spans)
            recordings = [recording]
        prepared: list[Recording] = []
        has_rows = np.zeros(len(recordings), bool)
        for schema, members in groupby(recordings, attrgetter("schema")):
            mapping = self.processor.map_schema(schema, context.output_schema)
            metadata.target_schemas[schema] = mapping.target
            aligned = [align_recording(member, mapping) for member in members]
            preprocessor = self.processor.get_preprocessor(aligned[0].schema, self.preprocessing)
            group = list(map(preprocessor.pipeline.apply, aligned))
            metadata.recordings += (
                RecordingInfo.from_recording(member, preprocessor.output_schema) for member in group
            )
            labeller = None
            recording_group = RecordingGroup(group, preprocessor, shard.sample_range, metadata)
            for block in self.processor.process_recordings(recording_group, context):
                if self.uses_annotations and "annotation" not in block:  # Epochs have labels.
                    labeller = labeller or _AnnotationLabeller(group)
                    block["annotation"] = labeller.label_rows(block)
                block["recording_index"] = block["recording_index"] + len(prepared)
                has_rows[block["recording_index"]] = True
                metadata.count_block(block)
                yield block
            prepared += group
        # Readers and steps add diagnostics while they run, so these are collected last.
        metadata.diagnostics += dict.fromkeys(
            item for member in prepared for item in member.diagnostics
        )
        if not has_rows.all():
            cause = self.processor.describe_no_rows(prepared[has_rows.argmin()])
            if has_rows.any():
                counts = f"{np.count_nonzero(~has_rows)} of {len(recordings)}"
                message_with_counts = t"{counts} cases have no row: the first {cause}"
                metadata.diagnostics.append(Diagnostic(cause.code, message_with_counts))
            else:
                metadata.no_rows_cause = cause
