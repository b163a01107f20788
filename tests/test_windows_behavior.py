"""Simulates the ways in which the file system functions of Windows differ from those of POSIX."""

import errno
import glob
import os
from pathlib import Path

import numpy as np
import pytest

import fracspan as fs
from fracspan._utils.atomic_write import open_atomic


@pytest.fixture(autouse=True)
def working_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def deny_permission(*arguments):
    raise PermissionError(errno.EACCES, "Access is denied")


def test_wfdb_record_of_unspecified_length_needs_no_symbolic_link(monkeypatch):
    monkeypatch.setattr(Path, "symlink_to", deny_permission)
    Path("a.hea").write_text("a 1 100 0\na.dat 16 2/mV 16 0 0 0 0 II\n")
    np.arange(50, dtype="<i2").tofile("a.dat")
    assert np.asarray(fs.io.read("a.hea")).ravel().tolist() == [index / 2 for index in range(50)]


def test_open_output_is_kept_and_named_in_the_error(monkeypatch):
    (path := Path("table.csv")).write_bytes(b"old")
    monkeypatch.setattr(Path, "replace", deny_permission)
    with pytest.raises(PermissionError) as failure, open_atomic(path) as file:
        file.write(b"new")
    assert failure.value.filename == "table.csv"
    assert list(Path().iterdir()) == [path] and path.read_bytes() == b"old"


def test_pattern_with_backslashes_skips_metadata_files(monkeypatch):
    Path("data").mkdir()
    np.save("data/a.npy", np.arange(50.0))
    Path("data/README.txt").write_text("Not a recording")
    monkeypatch.setattr(glob, "glob", lambda *_, **__: ["data\\a.npy", "data\\README.txt"])
    monkeypatch.setattr(os, "sep", "\\")
    assert fs.extract("data/*", "rms")["source"].tolist() == ["data/a.npy"]


def test_files_without_inode_numbers_are_distinct_from_the_output(monkeypatch):
    def stat_without_inode(path, **options):
        result = os.stat(path, **options)  # noqa: PTH116
        times = {name: getattr(result, name) for name in ("st_mtime_ns", "st_ctime_ns")}
        return os.stat_result((result.st_mode, 0, *result[2:]), times)

    monkeypatch.setattr(Path, "stat", stat_without_inode)
    for name in ("a.npy", "b.npy"):
        np.save(name, np.arange(50.0))
    Path("out.csv").touch()
    assert len(fs.extract("*.npy", "rms", output="out.csv")) == 2
