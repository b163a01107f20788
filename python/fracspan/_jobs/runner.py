"""Computes the shards that a store lacks, locally or on a cluster."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass, field, replace

from fracspan._jobs.cached_rows import CachedRows
from fracspan._jobs.checkpoint import CheckpointStore
from fracspan._jobs.job import Job
from fracspan._jobs.output_schema import OutputSchemaBuilder
from fracspan._jobs.processor import ExecutionContext
from fracspan._jobs.result_table import ResultBlock
from fracspan._jobs.shards import Shard, ShardMetadata
from fracspan._utils.errors import ReadError
from fracspan._utils.formatting import format_count
from fracspan._utils.reporter import Reporter


@dataclass
class Runner:
    """Brings every shard into `store`, or records its input's failure in `reporter`."""

    job: Job
    shards: Sequence[Shard]
    store: CheckpointStore
    reporter: Reporter
    thread_count: int
    scheduler: str | None
    output_schema: OutputSchemaBuilder = field(default_factory=OutputSchemaBuilder)

    def run(self) -> None:
        finished_keys = self.store.list_finished_keys()
        remaining = [shard for shard in self.shards if shard.key not in finished_keys]
        if len(remaining) < len(self.shards):
            inputs = {shard.input for shard in self.shards}
            started = {shard.input for shard in self.shards if shard.key in finished_keys}
            partial_count = len(started & {shard.input for shard in remaining})
            self.reporter.log_status(
                f"resuming: {len(started) - partial_count:,} of {format_count(len(inputs), 'file')}"
                f" already done{f', and part of {partial_count:,}' if partial_count else ''}"
            )
        if remaining and (self.scheduler or finished_keys):
            self._merge_first_schema()
        self._compute_shards(remaining)
        self._compute_shards(self._find_stale_shards())

    def _merge_first_schema(self) -> None:
        """Start from the first input's channels, which are nearly always those of the table."""
        with suppress(ValueError, ImportError, MemoryError):
            for recording in self.job.open_input(self.shards[0].input)[:1]:
                self.job.processor.map_schema(recording.schema, self.output_schema)

    def _find_stale_shards(self) -> list[Shard]:
        """Merge the schemas in input order, and return the shards that assumed another result."""
        self.output_schema = OutputSchemaBuilder()
        map_schema, stale_shards = self.job.processor.map_schema, []
        for shard in self.shards:
            if shard.input.name in self.reporter.failures:
                continue
            assumed = self.store.read_metadata(shard.key).target_schemas
            try:
                actual = {
                    schema: map_schema(schema, self.output_schema).target for schema in assumed
                }
            except ValueError as error:
                self.reporter.record_failure(shard.input.name, error)
            else:
                if actual != assumed:
                    stale_shards.append(shard)
        return stale_shards

    def _compute_shards(self, shards: Sequence[Shard]) -> None:
        if shards:
            with self.reporter.track_progress(sum(shard.byte_count for shard in shards)) as advance:
                for shard in self._iter_computed_shards(shards):
                    advance(shard.byte_count)

    def _iter_computed_shards(self, shards: Sequence[Shard]) -> Iterator[Shard]:
        context = ExecutionContext(self.thread_count, self.output_schema)
        cached_keys, remote_shards = self.store.list_cached_keys(), []
        if count := len({shard.input for shard in shards if shard.key in cached_keys}):
            status = f"resuming: checking {format_count(count, 'file')} from another build"
            self.reporter.log_status(status)
        for shard in shards:
            shard_context, metadata = context, ShardMetadata()
            if shard.key in cached_keys:
                cached_rows = CachedRows(list(self.store.iter_blocks(shard.key)))
                shard_context = replace(context, cached_rows=cached_rows)
            elif self.scheduler is not None:
                remote_shards.append(shard)
                continue
            self._store_shard(shard, self.job.iter_blocks(shard, shard_context, metadata), metadata)
            yield shard
        if remote_shards and self.scheduler is not None:
            from fracspan._jobs.dask_executor import run_on_cluster

            results = run_on_cluster(
                self.scheduler, self.job, remote_shards, context, self.reporter
            )
            with closing(results):
                for shard, result in results:
                    if result.error is not None:
                        self.reporter.record_failure(shard.input.name, result.error)
                    self._store_shard(shard, result.blocks, result.metadata)
                    yield shard

    def _store_shard(
        self, shard: Shard, blocks: Iterable[ResultBlock], metadata: ShardMetadata
    ) -> None:
        name = shard.input.name
        try:
            if name not in self.reporter.failures:
                self.store.write_shard(shard.key, blocks, metadata)
                if shard.input.has_changed():
                    raise ReadError("changed during the run", "file-changed", name)
        except ReadError as error:
            self.reporter.record_failure(name, error)
