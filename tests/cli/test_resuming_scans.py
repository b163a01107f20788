"""Anomaly scans and bearing diagnoses resume as feature tables do."""

from pathlib import Path

import numpy as np
import pytest

import fracspan as fs
from fracspan._jobs import resume_file
from fracspan._jobs.job import Job

# The arguments of each command, and flags that change its rows.
COMMANDS = {
    "scan": ("predict a.fracspan d", "--step 50"),
    "events": ("predict a.fracspan d --events", "--step 50"),
    "diagnose": ("diagnose d --orders 3.6,5.4,2.4,0.4 --rate 4000 --rpm 1800", "--rpm 1500"),
}


@pytest.fixture(scope="module")
def anomaly_model():
    return fs.train(np.random.default_rng(1).normal(size=4000), task="anomaly")


@pytest.mark.parametrize("change", ["none", "version", "option"])
@pytest.mark.parametrize("name", COMMANDS)
def test_interrupted_run_resumes(run_cli, save_samples, monkeypatch, anomaly_model, name, change):
    anomaly_model.save("a.fracspan")
    for index in range(3):
        samples = np.random.default_rng(index).normal(size=4000)
        samples[3000:3200] *= 20
        save_samples(f"d/{index}.npy", values=samples)
    command, changed_flags = map(str.split, COMMANDS[name])
    started_files, iter_blocks = [], Job.iter_blocks

    def interrupt_third_shard(self, shard, *arguments):
        started_files.append(int(shard.input.path.stem))
        for block in iter_blocks(self, shard, *arguments):
            yield block
            if len(started_files) == 3:
                raise KeyboardInterrupt

    monkeypatch.setattr(Job, "iter_blocks", interrupt_third_shard)
    assert run_cli(*command, "-o", "out.csv").status == 130
    if change == "version":
        monkeypatch.setattr(resume_file, "__version__", "9.0")
    if change == "option":
        command += changed_flags
    assert run_cli(*command, "-o", "out.csv").status == 0
    assert started_files[3:] == ([2] if change == "none" else [0, 1, 2])
    expected = run_cli(*command)
    assert Path("out.csv").read_text() == expected.out
    assert expected.table.source.nunique() == 3
    assert not Path(".out.csv.resume").exists()
