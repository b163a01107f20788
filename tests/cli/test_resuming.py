import hashlib
import os
import shutil
import signal
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest
from filelock import SoftFileLock

from fracspan._features.processor import FeatureProcessor
from fracspan._jobs import resume_file
from fracspan._jobs.job import Job
from fracspan._jobs.job_result import JobResult

COMMAND = ["features", "d", "--window", "200", "-o", "out.csv"]
RESUME_PATH = Path(".out.csv.resume")

# Runs the real command, and sends it a signal in the middle of the third file.
INTERRUPTED_PROGRAM = """
import os, sys
from fracspan._cli import main
from fracspan._jobs.job import Job
iter_blocks = Job.iter_blocks
def iter_blocks_until_signal(self, shard, *arguments):
    for block in iter_blocks(self, shard, *arguments):
        yield block
        if shard.input.name == "d/2.npy":
            os.kill(os.getpid(), int(sys.argv[1]))
Job.iter_blocks = iter_blocks_until_signal
sys.exit(main(sys.argv[2:]))
"""


@pytest.fixture(autouse=True)
def input_files(save_samples):
    for index in range(4):
        save_samples(f"d/{index}.npy")


@pytest.fixture
def computed_files(monkeypatch):
    """The numbers of the files that are computed from now on."""
    numbers, iter_blocks = [], Job.iter_blocks

    def record_call(self, shard, *arguments):
        numbers.append(int(shard.input.path.stem))
        return iter_blocks(self, shard, *arguments)

    monkeypatch.setattr(Job, "iter_blocks", record_call)
    return numbers


@pytest.fixture
def batch_sizes(monkeypatch):
    """The sizes of the batches that are measured from now on."""
    sizes, process_batch = [], FeatureProcessor.process_batch

    def record_call(self, batch, *arguments):
        sizes.append(len(batch))
        return process_batch(self, batch, *arguments)

    monkeypatch.setattr(FeatureProcessor, "process_batch", record_call)
    return sizes


@pytest.fixture
def unfinished_run(run_cli, monkeypatch):
    """Interrupt a run while it writes its table."""

    def raise_interrupt(*_):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(JobResult, "iter_blocks", raise_interrupt)
        assert run_cli(*COMMAND).status == 130
    assert {path.name for path in Path().iterdir()} == {"d", RESUME_PATH.name}


def assert_equals_fresh_run(run_cli, *flags):
    assert Path("out.csv").read_text() == run_cli(*COMMAND[:-2], *flags).out
    assert {path.name for path in Path().iterdir()} == {"d", "out.csv"}


def execute_sql(statement, *parameters):
    with closing(sqlite3.connect(RESUME_PATH)) as database, database:
        return database.execute(statement, parameters).fetchall()


@pytest.mark.skipif(os.name != "posix", reason="needs signals")
@pytest.mark.parametrize("signal_name", ["SIGKILL", "SIGINT"])
def test_killed_run_resumes(run_cli, computed_files, signal_name):
    arguments = [str(int(getattr(signal, signal_name))), *COMMAND]
    child = subprocess.run(
        [sys.executable, "-c", INTERRUPTED_PROGRAM, *arguments], capture_output=True
    )
    assert child.returncode in (-9, 130)
    assert b"Traceback" not in child.stderr
    assert not Path("out.csv").exists()
    assert "2 of 4 files already done" in run_cli(*COMMAND).err
    assert computed_files == [2, 3]
    assert_equals_fresh_run(run_cli)


def test_only_changed_and_new_files_are_computed(
    run_cli, save_samples, unfinished_run, computed_files
):
    status = Path("d/1.npy").stat()
    save_samples("d/1.npy")
    os.utime("d/1.npy", ns=(status.st_atime_ns, status.st_mtime_ns))
    save_samples("d/7.npy")
    Path("d/3.npy").unlink()
    run_cli(*COMMAND)
    assert computed_files == [1, 7]
    assert_equals_fresh_run(run_cli)


@pytest.mark.parametrize(
    "flags", ["--alpha 0.3", "--step 50", "--channels 1", "--reference average", "--reject 99"]
)
def test_other_options_discard_stored_rows(run_cli, unfinished_run, computed_files, flags):
    assert "had other options" in run_cli(*COMMAND, *flags.split()).err
    assert computed_files == [0, 1, 2, 3]
    assert_equals_fresh_run(run_cli, *flags.split())


def test_table_layout_options_keep_stored_rows(run_cli, unfinished_run, computed_files):
    run_cli(*COMMAND, "--long", "--with-label")
    assert computed_files == []
    assert_equals_fresh_run(run_cli, "--long", "--with-label")


@pytest.mark.parametrize(
    ("table", "column"),
    [("result_blocks", name) for name in ("arrays", "header", "key")] + [("shards", "metadata")],
)
def test_shard_with_flipped_bit_is_recomputed(
    run_cli, unfinished_run, computed_files, table, column
):
    ((value,),) = execute_sql(f"SELECT {column} FROM {table} WHERE rowid = 2")
    corrupted = value[:-3] + bytes([value[-3] ^ 1]) + value[-2:]
    execute_sql(f"UPDATE {table} SET {column} = ? WHERE rowid = 2", corrupted)
    assert "1 corrupted shard" in run_cli(*COMMAND).err
    assert computed_files == [1]
    assert_equals_fresh_run(run_cli)


def test_newer_format_is_rejected_and_kept(run_cli, unfinished_run):
    execute_sql("PRAGMA user_version = 99")
    assert "newer fracspan" in run_cli(*COMMAND).err
    assert len(execute_sql("SELECT * FROM shards")) == 4


def compute_format_1_key(path):
    status = path.stat()
    signature = status.st_size, status.st_mtime_ns, status.st_ctime_ns
    text = ascii((str(path.absolute()), signature, 0, None))
    return hashlib.blake2b(text.encode(), digest_size=16).digest()


@pytest.mark.parametrize(
    ("flags", "gain", "expected_sizes"),
    [
        ([], 1, [3, 3]),
        ([], 0, [3, 21, 3, 21]),  # As if a default or a reader had changed.
        (["--option", "delay=2"], 1, [21, 21]),
    ],
)
def test_format_1_rows_are_reused(run_cli, save_samples, batch_sizes, flags, gain, expected_sizes):
    shutil.copy(Path(__file__).parents[1] / "stored" / "resume-0.1.0.sqlite", RESUME_PATH)
    for index, (key,) in enumerate(execute_sql("SELECT key FROM pieces ORDER BY rowid")):
        path = Path(f"old/{index}.npy")
        save_samples(str(path), values=np.arange(630) ** 2 * 7919 % (101 + index) * gain)
        for table in ("pieces", "blocks"):  # A key depends on the file's path and timestamps.
            execute_sql(
                f"UPDATE {table} SET key = ? WHERE key = ?", compute_format_1_key(path), key
            )
    command = ["features", "old", "--window", "30", "--set", "forbidden_patterns", *flags]
    command += ["--option", "order=4"]
    assert run_cli(*command, "-o", "out.csv").status == 0
    assert batch_sizes == expected_sizes
    assert Path("out.csv").read_text() == run_cli(*command).out


def test_another_build_checks_stored_rows(run_cli, unfinished_run, batch_sizes, monkeypatch):
    monkeypatch.setattr(resume_file, "__version__", "9.0")
    assert "checking 4 files" in run_cli(*COMMAND).err
    assert batch_sizes == [3] * 4
    assert_equals_fresh_run(run_cli)


@pytest.fixture
def no_file_locks(monkeypatch):
    """Make SQLite behave as it does on a file system that rejects every lock."""
    connect = sqlite3.connect

    def connect_without_locks(name, **options):
        if "-none" not in str(name):
            raise sqlite3.OperationalError("database is locked")
        return connect(name, **options)

    monkeypatch.setattr(sqlite3, "connect", connect_without_locks)


def test_lock_file_excludes_second_run(run_cli, no_file_locks, unfinished_run, computed_files):
    lock_path = Path(f"{RESUME_PATH}.lock").absolute()
    with SoftFileLock(lock_path):
        assert f"delete {lock_path}" in run_cli(*COMMAND).err
    assert (run_cli(*COMMAND).status, computed_files) == (0, [])
    assert_equals_fresh_run(run_cli)


def test_lock_file_of_dead_process_is_ignored(
    run_cli, no_file_locks, unfinished_run, computed_files
):
    lock_path = Path(f"{RESUME_PATH}.lock")
    program = f"import filelock, os\nwith filelock.SoftFileLock('{lock_path}'): os._exit(0)"
    subprocess.run([sys.executable, "-c", program], check=True)
    assert lock_path.exists()
    assert (run_cli(*COMMAND).status, computed_files) == (0, [])


def test_second_run_to_same_table_is_rejected(run_cli, unfinished_run):
    with closing(sqlite3.connect(RESUME_PATH)) as database:
        database.execute("BEGIN EXCLUSIVE")
        assert "another run" in run_cli(*COMMAND).err
    assert RESUME_PATH.exists()


def test_error_names_unreadable_resume_file(run_cli):
    RESUME_PATH.write_text("not a database" * 100)
    result = run_cli(*COMMAND)
    assert result.status == 1
    assert f"{RESUME_PATH.name} is corrupted" in result.err


def test_file_that_changes_during_run_has_no_rows(run_cli, save_samples, monkeypatch):
    iter_blocks = Job.iter_blocks

    def iter_blocks_then_rewrite(self, shard, *arguments):
        yield from iter_blocks(self, shard, *arguments)
        if shard.input.name == "d/1.npy":
            save_samples("d/1.npy", (2, 700))

    monkeypatch.setattr(Job, "iter_blocks", iter_blocks_then_rewrite)
    result = run_cli(*COMMAND[:-2])
    assert "d/1.npy: changed during the run" in result.err
    assert set(result.table.source) == {"d/0.npy", "d/2.npy", "d/3.npy"}
