"""The stored rows of a finished job, from which its caller builds a `ResultTable`."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from operator import attrgetter
from typing import Any, NamedTuple

from fracspan._data.schema import ChannelSchema
from fracspan._jobs.checkpoint import CheckpointStore
from fracspan._jobs.result_table import ResultBlock, take_rows
from fracspan._jobs.shards import RecordingInfo, Shard
from fracspan._preprocessing.preprocessor import describe_rejections
from fracspan._utils.diagnostics import Diagnostic
from fracspan._utils.reporter import Reporter
from fracspan.io._inputs import Input, get_source_name


class InputResult(NamedTuple):
    """The totals of one input over its shards."""

    input: Input
    shards: list[Shard]
    recordings: list[RecordingInfo]
    row_count: int
    undefined_row_count: int
    first_row_note: str

    @property
    def rates(self) -> set[float | None]:
        return {info.schema.rate for info in self.recordings}


class InputBlock(NamedTuple):
    """A processor's block, with the input that it belongs to."""

    input: Input
    columns: ResultBlock
    recordings: list[RecordingInfo]  # From the recording of its first row to that of its last.

    @property
    def schema(self) -> ChannelSchema:
        return self.recordings[0].schema

    def broadcast_to_rows(self, values: Any) -> Any:
        """Return a column from a list or an array with one value for each of `recordings`."""
        indices = self.columns["recording_index"]
        if isinstance(values, list) and len(values) == 1:
            return values * len(indices)
        return take_rows(values, indices - indices[0])

    def get_sources(self) -> list[str]:
        """Return the column `source`."""
        names = [get_source_name(self.input, info.part) for info in self.recordings]
        return list(self.broadcast_to_rows(names))

    def get_times(self, column_name: str) -> Any:
        """Return the column `start` or `stop` in seconds, or in samples if there is no rate."""
        indices, rate = self.columns[column_name], self.schema.rate
        return indices / rate if rate else indices


class JobResult:
    """Creating it reports each input's diagnostics. An input that fails later is then omitted."""

    def __init__(self, shards: Sequence[Shard], store: CheckpointStore, reporter: Reporter) -> None:
        self.reporter, self._store = reporter, store
        self._inputs: list[InputResult] = []
        self._rejected_count = self._checked_count = 0
        for job_input, input_shards in groupby(shards, attrgetter("input")):
            if job_input.name not in reporter.failures:
                self._add_input(job_input, list(input_shards))
        if self._checked_count:
            reporter.warn(describe_rejections(self._rejected_count, self._checked_count))

    def _add_input(self, job_input: Input, shards: list[Shard]) -> None:
        parts = [self._store.read_metadata(shard.key) for shard in shards]
        row_count = sum(part.row_count for part in parts)
        if not row_count and (cause := parts[0].no_rows_cause):
            self.reporter.record_failure(job_input.name, cause)
            return
        diagnostics = dict.fromkeys(item for part in parts for item in part.diagnostics)
        self.reporter.warn_for_file(job_input.name, diagnostics)
        self._rejected_count += sum(part.rejected_count for part in parts)
        self._checked_count += sum(part.checked_count for part in parts)
        if row_count:
            undefined_count = sum(part.undefined_row_count for part in parts)
            note = next(filter(None, (part.first_row_note for part in parts)), "")
            recordings = parts[0].recordings
            self._inputs.append(
                InputResult(job_input, shards, recordings, row_count, undefined_count, note)
            )

    @property
    def inputs(self) -> list[InputResult]:
        """The inputs that have rows and have not failed."""
        return [item for item in self._inputs if item.input.name not in self.reporter.failures]

    def require_one_time_unit(self) -> None:
        """Fail the inputs without a rate if others have one, so `get_times` has a single unit."""
        if any(any(item.rates) for item in self.inputs):
            message = "has no sampling rate, unlike other inputs: set `rate=`"
            for item in self.inputs:
                if None in item.rates:
                    self.reporter.record_failure(
                        item.input.name, Diagnostic("missing-rate", message)
                    )

    def iter_blocks(self) -> Iterator[InputBlock]:
        for item in self.inputs:
            for shard in item.shards:
                for block in self._store.iter_blocks(shard.key):
                    indices = block["recording_index"]
                    if len(indices):
                        recordings = item.recordings[indices[0] : indices[-1] + 1]
                        yield InputBlock(item.input, block, recordings)
