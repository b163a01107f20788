"""Computes shards on a Dask cluster, which does all the scheduling."""

from asyncio import CancelledError
from collections.abc import Generator, Iterator, Sequence
from copy import deepcopy
from dataclasses import replace
from functools import partial
from itertools import islice
from typing import Any, NamedTuple
from uuid import uuid4

from fracspan._core.build_info import __version__
from fracspan._jobs.job import Job
from fracspan._jobs.processor import ExecutionContext
from fracspan._jobs.result_table import ResultBlock
from fracspan._jobs.shards import Shard, ShardMetadata
from fracspan._utils.dependencies import require_extra
from fracspan._utils.diagnostics import Diagnostic
from fracspan._utils.errors import JobError, ReadError
from fracspan._utils.reporter import Reporter
from fracspan.io._discovery import InputFile

# Small files share a task, because scheduling a task costs more than processing one of them.
_MAX_TASK_BYTE_COUNT = 1 << 18
_MAX_TASK_SHARD_COUNT = 32
_MIN_TASK_COUNT = 64
_MAX_PENDING_TASK_COUNT = 2000


class ShardResult(NamedTuple):
    """The rows of a shard, or the error that prevented them."""

    blocks: list[ResultBlock]
    metadata: ShardMetadata
    error: ReadError | None = None


def _validate_visible(shard: Shard) -> None:
    file = shard.input
    if isinstance(file, InputFile) and not (
        file.path.exists() and file.path.stat().st_size == file.stat_signature[0]
    ):
        raise ReadError(
            t"a worker cannot find this file at {file.path}; "
            t"every worker needs the inputs under the same path",
            "file-not-on-worker",
            file.name,
        )


def _run_task(
    job: Job, shards: Sequence[Shard], context: ExecutionContext, version: str
) -> list[ShardResult]:
    if version != __version__:
        message = f"a worker has fracspan {__version__}, but the job comes from {version}"
        raise JobError(message, "worker-version")
    results, context = [], deepcopy(context)
    for shard in shards:
        metadata = ShardMetadata()
        try:
            _validate_visible(shard)
            results.append(ShardResult(list(job.iter_blocks(shard, context, metadata)), metadata))
        except ReadError as error:
            results.append(ShardResult([], metadata, ReadError(error.diagnostic)))
    return results


def _group_into_tasks(shards: Sequence[Shard]) -> Iterator[list[Shard]]:
    max_shard_count = max(1, min(_MAX_TASK_SHARD_COUNT, len(shards) // _MIN_TASK_COUNT))
    task: list[Shard] = []
    for shard in shards:
        byte_count = sum(member.input.size for member in (*task, shard))
        if task and (len(task) == max_shard_count or byte_count > _MAX_TASK_BYTE_COUNT):
            yield task
            task = []
        task.append(shard)
    if task:
        yield task


def _iter_results(
    client: Any,
    job: Job,
    context: ExecutionContext,
    tasks: Iterator[list[Shard]],
    max_pending_count: int,
) -> Iterator[tuple[Shard, ShardResult | None]]:
    """Yield each shard with its result, which is None if the task's workers kept dying."""
    import distributed

    dask: Any = distributed
    pending_tasks: dict[str, list[Shard]] = {}
    completed_futures = dask.as_completed(loop=client.loop)

    def submit_tasks(count: int) -> None:
        for task in islice(tasks, count):
            key = f"fracspan-{uuid4().hex}"
            function = partial(_run_task, job, task, context, __version__)
            completed_futures.add(client.submit(function, key=key))
            pending_tasks[key] = task

    submit_tasks(max_pending_count)
    for future in completed_futures:
        task = pending_tasks.pop(future.key)
        try:
            results = future.result()
        except dask.KilledWorker:
            results = [None] * len(task)
        except JobError:
            raise
        except (Exception, CancelledError) as error:
            raise JobError(t"the Dask cluster failed: {error}", "cluster-failed") from error
        future.release()
        submit_tasks(1)
        yield from zip(task, results, strict=True)


def run_on_cluster(
    address: str, job: Job, shards: Sequence[Shard], context: ExecutionContext, reporter: Reporter
) -> Generator[tuple[Shard, ShardResult]]:
    """Yield the result of each shard once, in the order of completion."""
    with require_extra("dask"):
        import distributed
    dask: Any = distributed

    try:
        # A client that fails on a malformed address hangs when it is garbage collected.
        dask.comm.get_address_host_port(address)
        client = dask.Client(address, set_as_default=False)
    except (OSError, ValueError) as error:
        message = t"cannot reach a Dask scheduler at {address}: {error}"
        raise JobError(message, "scheduler-unreachable") from error
    with client:
        if not client.nthreads():
            message = t"the scheduler at {address} has no workers yet; waiting for one"
            reporter.warn(Diagnostic("no-workers", message))
        # Dask runs a task on each thread of a worker, so a task starts no threads by default.
        context = replace(context, thread_count=context.thread_count or 1)
        iter_results = partial(_iter_results, client, job, context)
        lost_shards = []
        for shard, result in iter_results(_group_into_tasks(shards), _MAX_PENDING_TASK_COUNT):
            if result is None:
                lost_shards.append(shard)
            else:
                yield shard, result
        # Dask fails every task of a dead worker, so each one is retried alone to find the cause.
        retries = ([shard] for shard in lost_shards if shard.input.name not in reporter.failures)
        for shard, result in iter_results(retries, 1):
            cause = "its worker died repeatedly, possibly because it ran out of memory"
            failure = ReadError(cause, "worker-died", shard.input.name)
            yield shard, result or ShardResult([], ShardMetadata(), failure)
