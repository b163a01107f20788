"""The entry point of every job: finds the inputs, computes, and writes or returns one table."""

import json
import sys
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

from fracspan._jobs.checkpoint import CheckpointStore, MemoryStore
from fracspan._jobs.job import Job
from fracspan._jobs.job_result import JobResult
from fracspan._jobs.output import TABLE_SUFFIXES, is_result_table, validate_output_path
from fracspan._jobs.result_table import ResultTable
from fracspan._jobs.resume_file import open_resume_file
from fracspan._jobs.runner import Runner
from fracspan._jobs.writers import write_table
from fracspan._utils.dependencies import require_extra
from fracspan._utils.diagnostics import Diagnostic
from fracspan._utils.errors import ReadError, wrap_option_errors
from fracspan._utils.options import normalize_options
from fracspan._utils.reporter import Reporter
from fracspan._utils.typing import OutputPath
from fracspan._utils.validation import resolve_thread_count, validate_optional, validate_str
from fracspan.io._annotation_sources import resolve_annotations
from fracspan.io._inputs import collect_inputs


@dataclass(frozen=True)
class ExecutionOptions:
    """The public keywords that choose where a job runs and where its table and messages go."""

    workers: int | None = None
    scheduler: str | None = None
    output: OutputPath = None
    overwrite: bool = False
    return_table: bool = True
    reporter: Reporter | None = None


def _get_excluded_input(path: Path | None, options: ExecutionOptions) -> Path | IO[Any] | None:
    """Return the output in the form in which `collect_inputs` keeps it apart from the inputs."""
    if path is None:
        return None if options.output is None else sys.stdout
    return None if options.overwrite and not is_result_table(path) else path


def _serialize_settings(settings: dict[str, Any]) -> Any:
    """Return the values that are set, in JSON's types, which pandas needs to write Parquet."""
    values = {name: value for name, value in settings.items() if value is not None}
    return json.loads(json.dumps(normalize_options(values), default=str))


def run_job(
    job: Job,
    data: Any,
    build_table: Callable[[JobResult], ResultTable],
    options: ExecutionOptions,
    annotations: Any = None,
    settings: dict[str, Any] | None = None,
) -> Any:
    """Run `job` on `data`, and return its table as a data frame if `options` request that.

    `build_table` is called once, if any input has rows. It may report diagnostics and fail
    inputs, and its blocks should be lazy, so that a table that is only written stays on disk.
    The data frame records `settings` and the failed inputs, for a report.
    """
    reporter = options.reporter or Reporter()
    with wrap_option_errors():
        thread_count = resolve_thread_count(options.workers)
        scheduler = validate_optional(validate_str, "`scheduler=`", options.scheduler)
        path = validate_output_path(
            options.output, TABLE_SUFFIXES, options.overwrite, [annotations]
        )
    if options.return_table:
        with require_extra("io"):
            import pandas  # noqa: F401  # Fails before the work, not after it.
    inputs = collect_inputs(data, _get_excluded_input(path, options), reporter)
    input_count = len(inputs) + len(reporter.failures)
    tables = (
        {} if annotations is None else resolve_annotations(annotations, inputs, job.read_options)
    )
    shards = [shard for item in inputs for shard in job.split_input(item, tables.get(item.name))]

    frame = None
    store_context: AbstractContextManager[CheckpointStore] = nullcontext(MemoryStore())
    if options.output is not None:
        store_context = open_resume_file(path, job, shards, reporter)
    with store_context as store:
        Runner(job, shards, store, reporter, thread_count, scheduler).run()
        result = JobResult(shards, store, reporter)
        table = build_table(result) if result.inputs else None
        if table is not None and result.inputs:
            if options.return_table:
                table = table._replace(blocks=list(table.blocks))
            if options.output is not None:
                write_table(path, table, options.overwrite, reporter)
            frame = table.to_pandas() if options.return_table else None
        elif not reporter.failures:
            reporter.record_failure(
                "", Diagnostic("no-recordings", "the inputs have no recordings")
            )
    try:
        reporter.close(input_count)
    except ReadError as error:
        error.table = frame
        raise
    finally:
        if frame is not None:
            frame.attrs["notes"] = reporter.notes
            if settings is not None:
                frame.attrs["settings"] = _serialize_settings(settings)
                frame.attrs["exclusions"] = reporter.describe_failures()
    return frame
