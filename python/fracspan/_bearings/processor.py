"""The processor that diagnoses each window and channel, and the table of its results."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, override

import numpy as np

from fracspan._bearings.geometry import FaultOrders
from fracspan._bearings.speed import read_speeds
from fracspan._core import native
from fracspan._core.build_info import __version__
from fracspan._data.batch import Batch
from fracspan._data.recording import Recording
from fracspan._data.schema import ChannelSchema, require_rate
from fracspan._jobs.job_result import JobResult
from fracspan._jobs.processor import WindowProcessor
from fracspan._jobs.result_table import ResultBlock, ResultTable

SCORE_COLUMNS = ("score_outer", "score_inner", "score_ball")
_EVIDENCE_COLUMNS = (
    "diagnosis",
    "reason",
    "scores",
    "order",
    "band_low",
    "band_high",
    "kurtosis",
    "rpm",
)
_MAX_SPECTRUM_COUNT = 12
_VALUES_PER_ROW = 530


@dataclass(frozen=True)
class BearingProcessor(WindowProcessor):
    """Its blocks have the columns of the C++ `BearingDiagnosis`, and ``channel``."""

    orders: FaultOrders
    rpm: float | None
    tolerance: float
    exclude: tuple[float, ...]

    def create_diagnoser(self, rate: float) -> native.BearingDiagnoser:
        return native.BearingDiagnoser(rate, self.orders, self.tolerance, self.exclude)

    def get_settings(self) -> dict[str, Any]:
        settings = {"orders": self.orders._asdict(), "rpm": self.rpm, "tolerance": self.tolerance}
        return settings | {"exclude": list(self.exclude)}

    @override
    def to_json(self) -> dict[str, Any]:
        return {"name": "bearings", "windowing": self.windowing.to_json()} | self.get_settings()

    @override
    def get_value_count(self, schema: ChannelSchema) -> int:
        return len(schema) * _VALUES_PER_ROW

    @override
    def process_batch(
        self, batch: Batch, recordings: Sequence[Recording], thread_count: int
    ) -> ResultBlock:
        diagnoser = self.create_diagnoser(require_rate(batch.schema.rate, "a diagnosis"))
        speeds = (
            read_speeds(batch, recordings, diagnoser.min_revolutions)
            if self.rpm is None
            else [self.rpm] * len(batch)
        )
        columns = diagnoser.diagnose(batch.cases, speeds, thread_count)
        return {"channel": batch.schema.labels * len(batch)} | columns

    def build_table(self, result: JobResult) -> ResultTable:
        metadata = self.get_settings() | {
            "version": __version__,
            "spectra": _select_spectra(result),
        }
        return ResultTable(_iter_table_blocks(result), {"scores": SCORE_COLUMNS}, metadata)


def _iter_table_blocks(result: JobResult) -> Iterator[ResultBlock]:
    for block in result.iter_blocks():
        yield {
            "source": block.get_sources(),
            "start": block.get_times("start"),
            "end": block.get_times("stop"),
            **{name: block.columns[name] for name in ("channel", *_EVIDENCE_COLUMNS)},
        }


def _select_spectra(result: JobResult) -> list[dict[str, Any]]:
    """Return the envelope spectra of the highest scores, at most one per source and channel."""
    best: dict[tuple[str, str], dict[str, Any]] = {}
    for block in result.iter_blocks():
        columns, sources, starts = block.columns, block.get_sources(), block.get_times("start")
        scores = columns["scores"].max(axis=1)
        for row in np.flatnonzero(np.isfinite(scores)):
            key = sources[row], columns["channel"][row]
            if key not in best or scores[row] > best[key]["score"]:
                best[key] = {
                    "source": key[0],
                    "channel": key[1],
                    "start": float(starts[row]),
                    "diagnosis": columns["diagnosis"][row],
                    "score": float(scores[row]),
                    "band": [float(columns[name][row]) for name in ("band_low", "band_high")],
                    "max_order": float(columns["spectrum_max_order"][row]),
                    # One string, because pandas deep-copies `attrs` in every operation.
                    "decibels": _format_decibels(columns["spectrum"][row]),
                }
        ranked = sorted(best.items(), key=lambda item: -item[1]["score"])
        best = dict(ranked[:_MAX_SPECTRUM_COUNT])
    return list(best.values())


def _format_decibels(ratios: Any) -> str:
    return " ".join(map(str, (10 * np.log10(np.maximum(ratios, 1e-3))).round(1).tolist()))
