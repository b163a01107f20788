"""Opens, locks and validates the resume file beside an output."""

import json
import os
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from fracspan._core.build_info import __version__, instruction_set
from fracspan._jobs.checkpoint import FORMAT_VERSION, TABLE_DEFINITIONS, DatabaseStore
from fracspan._jobs.job import Job
from fracspan._jobs.shards import Shard
from fracspan._utils.dependencies import require_extra
from fracspan._utils.diagnostics import Diagnostic
from fracspan._utils.errors import JobError
from fracspan._utils.formatting import format_count
from fracspan._utils.reporter import Reporter

_CURRENT_TABLES = ("identity", "shards", "result_blocks")


def _connect(path: Path, *, uses_locks: bool = True) -> sqlite3.Connection:
    if uses_locks:
        database = sqlite3.connect(path, timeout=0)
    else:
        # SQLite accepts no host in a URI, so that of a UNC path moves into the URI's path.
        location = path.as_uri().removeprefix("file:")
        prefix = "file:" if location.startswith("///") else "file://"
        vfs = "win32-none" if os.name == "nt" else "unix-none"
        database = sqlite3.connect(f"{prefix}{location}?vfs={vfs}", uri=True)
    with ExitStack() as on_failure:
        on_failure.callback(database.close)
        # The lock excludes a second run, and lets the write-ahead log work without shared memory.
        database.execute("PRAGMA locking_mode = EXCLUSIVE")
        database.execute("PRAGMA journal_mode = WAL")
        database.execute("PRAGMA synchronous = NORMAL")
        on_failure.pop_all()
    return database


def _supports_locks(directory: Path) -> bool:
    with TemporaryDirectory(prefix=".", dir=directory) as probe_directory:
        try:
            _connect(Path(probe_directory, "probe")).close()
        except sqlite3.OperationalError:
            return False
    return True


@contextmanager
def _open_locked_database(path: Path) -> Iterator[sqlite3.Connection]:
    """Use SQLite's lock, or a lock file on the network file systems that have no locks."""
    with ExitStack() as stack:
        try:
            database = _connect(path)
        except sqlite3.OperationalError:
            if _supports_locks(path.parent):
                raise
            with require_extra("io"):
                from filelock import SoftFileLock, Timeout
            lock_path = path.with_name(f"{path.name}.lock")
            try:
                # The first attempt removes the lock of a dead process, and the second succeeds.
                stack.enter_context(SoftFileLock(lock_path, timeout=0.2))
            except Timeout:
                raise JobError(
                    t"another run is writing the same table; if it has ended, "
                    t"delete {lock_path} to resume its work",
                    "resume-file-locked",
                ) from None
            database = _connect(path, uses_locks=False)
        yield stack.enter_context(closing(database))


def _has_job(database: sqlite3.Connection, version: int, job: Job) -> bool:
    if version < FORMAT_VERSION:
        from fracspan._jobs.checkpoint_migrations import is_legacy_file_of_job

        return is_legacy_file_of_job(database, version, job)
    with suppress(ValueError, TypeError):
        return job.has_identity(json.loads(*database.execute("SELECT * FROM identity").fetchone()))
    return False


def _initialize(
    database: sqlite3.Connection, version: int, job: Job, shards: Sequence[Shard]
) -> None:
    """Create the current tables, with the rows of `shards` if the file has an earlier format."""
    with database:
        database.execute("BEGIN")
        for table in _CURRENT_TABLES:
            database.execute(f"DROP TABLE IF EXISTS {table}")
        for statement in TABLE_DEFINITIONS:
            database.execute(statement)
        database.execute("INSERT INTO identity VALUES (?)", (json.dumps(job.to_json()),))
        if 0 < version < FORMAT_VERSION:
            from fracspan._jobs.checkpoint_migrations import LEGACY_TABLES, migrate_rows

            migrate_rows(database, version, job, shards)
            for table in LEGACY_TABLES:
                database.execute(f"DROP TABLE IF EXISTS {table}")


@contextmanager
def _open_store(
    path: Path, job: Job, shards: Sequence[Shard], reporter: Reporter
) -> Iterator[DatabaseStore]:
    try:
        with _open_locked_database(path) as database:
            (version,) = database.execute("PRAGMA user_version").fetchone()
            if version > FORMAT_VERSION:
                message = t"{path} is from a newer fracspan: finish the run with it, or delete this"
                raise JobError(message + t" file", "resume-file-too-new")
            is_same_job = version > 0 and _has_job(database, version, job)
            if version > 0 and not is_same_job:
                cause = "starting from the beginning: the unfinished run had other options"
                reporter.warn(Diagnostic("resume-options-changed", cause))
            if version < FORMAT_VERSION or not is_same_job:
                _initialize(database, version, job, shards if is_same_job else [])
            store = DatabaseStore(database, f"{__version__} {instruction_set()}")
            if count := store.delete_corrupted_shards():
                message = t"recomputing {format_count(count, 'corrupted shard')} of {path}"
                reporter.warn(Diagnostic("resume-rows-corrupted", message))
            yield store
    except sqlite3.OperationalError as error:
        if getattr(error, "sqlite_errorname", "").startswith("SQLITE_BUSY"):
            message = t"cannot use {path}: another run is writing the same table"
            raise JobError(message, "resume-file-locked") from error
        raise JobError(t"cannot use {path}: {error}", "resume-file-unusable") from error
    except sqlite3.DatabaseError as error:
        message = t"{path} is corrupted ({error}): delete it to start from the beginning"
        raise JobError(message, "resume-file-corrupted") from error


@contextmanager
def open_resume_file(
    output: Path | None, job: Job, shards: Sequence[Shard], reporter: Reporter
) -> Iterator[DatabaseStore]:
    """Open the store of `output`, which is deleted if the block completes.

    Standard output (None) gets a temporary store, which keeps the table out of memory.
    """
    if output is None:
        with (
            TemporaryDirectory() as directory,
            _open_store(Path(directory, "rows"), job, shards, reporter) as store,
        ):
            yield store
        return
    path = output.with_name(f".{output.name}.resume")
    with _open_store(path, job, shards, reporter) as store:
        yield store
    # Windows cannot delete an open file: neither before this point, nor if another run opened it.
    with suppress(FileNotFoundError, PermissionError):
        path.unlink()
