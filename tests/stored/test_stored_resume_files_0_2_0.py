"""Jobs that 0.2.0 left unfinished resume from their stored rows (resume format 2)."""

import io
import lzma
import sqlite3
from contextlib import closing
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

import fracspan as fs
from stored import scenarios

RESUME_PATH = Path(".table.csv.resume")
# A resumed run verifies another build by recomputing the first, middle and last row of a batch,
# so the marked row must be none of those.
MARKED_ROW_INDEX = 1
SENTINEL = 0.123456789
FIRST_VALUE_COLUMN = {
    "extract": "ch1_zero_crossings",
    "extract_sharded": "ch1_zero_crossings",
    "scan": "p_noise",
}


@pytest.fixture
def model(tmp_path):
    path = tmp_path / "model.fracspan"
    path.write_bytes(lzma.decompress(scenarios.get_model_path("classifier_named").read_bytes()))
    return fs.load(path)


@pytest.fixture(autouse=True)
def working_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def get_stored_result(job_name, key):
    with np.load(scenarios.RESULTS_PATH) as results:
        return results[f"resume/{job_name}/{key}"].tolist()


def restore_unfinished_job(job_name):
    """Write the inputs and the resume file, with keys for the new paths and timestamps."""
    scenarios.write_job_inputs(job_name)
    RESUME_PATH.write_bytes(lzma.decompress(scenarios.get_resume_path(job_name).read_bytes()))
    with closing(sqlite3.connect(RESUME_PATH)) as database, database:
        old_keys = database.execute("SELECT key FROM pieces ORDER BY rowid").fetchall()
        for (old_key,), shard in zip(old_keys, get_stored_result(job_name, "shards"), strict=True):
            keys = scenarios.compute_format_2_key(*shard), old_key
            for table in ("pieces", "blocks"):
                database.execute(f"UPDATE {table} SET key = ? WHERE key = ?", keys)


def mark_stored_rows(build):
    """Write SENTINEL to one row of each stored block, and return the rows' indices in the table."""
    row_indices, offset = [], 0
    with closing(sqlite3.connect(RESUME_PATH)) as database, database:
        database.execute("UPDATE job SET build = ?", (build,))
        blocks = database.execute("SELECT rowid, starts, features FROM blocks ORDER BY rowid")
        for row_id, starts, features in blocks.fetchall():
            values = np.frombuffer(features, "<f8").reshape(len(starts) // 8, -1).copy()
            values[MARKED_ROW_INDEX, 0] = SENTINEL
            update = "UPDATE blocks SET features = ? WHERE rowid = ?"
            database.execute(update, (values.tobytes(), row_id))
            row_indices.append(offset + MARKED_ROW_INDEX)
            offset += len(values)
    return row_indices


@pytest.mark.parametrize("job_name", FIRST_VALUE_COLUMN)
def test_resumed_table_equals_fresh_run_and_stored_table(job_name, model):
    restore_unfinished_job(job_name)
    resumed = scenarios.run_job(job_name, model, "table.csv")
    assert not RESUME_PATH.exists()
    assert resumed.attrs["notes"] == []
    scenarios.run_job(job_name, model, "fresh.csv")
    actual = pd.read_csv("table.csv")
    stored = pd.read_csv(io.StringIO(get_stored_result(job_name, "table")))
    for expected in (pd.read_csv("fresh.csv"), stored):
        assert_frame_equal(actual, expected, check_dtype=False, rtol=1e-5, atol=1e-6)


@pytest.mark.parametrize("same_build", [True, False], ids=["same_build", "other_build"])
@pytest.mark.parametrize("job_name", FIRST_VALUE_COLUMN)
def test_stored_rows_are_reused(job_name, same_build, model):
    """A sentinel in the resume file reaches the table only if its row is not recomputed."""
    restore_unfinished_job(job_name)
    build = f"{fs.__version__} {fs.instruction_set()}" if same_build else "0.2.0 other"
    row_indices = mark_stored_rows(build)
    assert len(row_indices) >= 2
    column = scenarios.run_job(job_name, model, "table.csv")[FIRST_VALUE_COLUMN[job_name]]
    assert np.flatnonzero(column == SENTINEL).tolist() == row_indices
