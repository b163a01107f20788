"""The job layer runs processors that it does not know, with any column types."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from fracspan._data.duration import Duration
from fracspan._jobs import resume_file, windowing
from fracspan._jobs.execution import ExecutionOptions, run_job
from fracspan._jobs.job import Job
from fracspan._jobs.processor import Processor, WindowProcessor
from fracspan._jobs.result_table import ResultTable

SAMPLES = np.random.default_rng(0).standard_normal((2, 4000))


@dataclass(frozen=True)
class ChannelMaximum(WindowProcessor):
    """One row per window and channel, with a text and a boolean column."""

    def to_json(self):
        return {"name": "maximum"}

    def process_batch(self, batch, recordings, thread_count):
        maxima = np.max(batch.cases, axis=2).ravel()
        return {"channel": batch.schema.labels * len(batch), "is_high": maxima > 2, "value": maxima}


class RunningSum(Processor):
    """One row per sample, which depends on all earlier samples."""

    def to_json(self):
        return {"name": "sum"}

    def process_recordings(self, group, context):
        for index, recording in enumerate(group.recordings):
            total, offset = 0.0, 0
            for chunk in recording.iter_chunks():
                sums, starts = total + chunk[0].cumsum(), offset + np.arange(chunk.shape[1])
                total, offset = sums[-1], offset + len(sums)
                indices = np.full(len(sums), index)
                yield {
                    "recording_index": indices,
                    "start": starts,
                    "stop": starts + 1,
                    "value": sums,
                }


def build_table(result):
    return ResultTable(
        {"source": block.get_sources()} | block.columns for block in result.iter_blocks()
    )


@pytest.fixture
def run_processor(tmp_path, monkeypatch):
    monkeypatch.setattr(windowing, "SHARD_VALUE_COUNT", 1000)
    np.save(tmp_path / "a.npy", SAMPLES)
    options = ExecutionOptions(output=tmp_path / "out.parquet")
    return lambda processor, build=build_table: run_job(
        Job(processor), tmp_path / "a.npy", build, options
    )


def test_window_processor_may_return_several_typed_rows_per_case(
    run_processor, tmp_path, monkeypatch
):
    processor = ChannelMaximum(windowing.Windowing(Duration(100)))
    with pytest.raises(ZeroDivisionError):
        run_processor(processor, lambda result: 1 / 0)
    monkeypatch.setattr(resume_file, "__version__", "9.0")
    table = run_processor(processor)
    expected = SAMPLES.reshape(2, 40, 100).max(axis=2).T.ravel()
    assert table.channel.tolist() == ["ch1", "ch2"] * 40
    assert table.start.tolist() == np.arange(0, 4000, 100).repeat(2).tolist()
    assert (table.value.tolist(), table.is_high.tolist()) == (
        expected.tolist(),
        (expected > 2).tolist(),
    )
    assert table.equals(pd.read_parquet(tmp_path / "out.parquet"))


def test_stateful_processor_receives_whole_recording_in_order(run_processor):
    assert_allclose(run_processor(RunningSum()).value, SAMPLES[0].cumsum())
