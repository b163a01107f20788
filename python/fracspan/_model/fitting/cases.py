"""The training cases of a fit, which are read from their batch in blocks."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from fracspan._core import native
from fracspan._data.batch import Batch
from fracspan._model.fitting.channels import ChannelStatistics, fit_missing_fraction_limits
from fracspan._model.fitting.splits import Split, build_split
from fracspan._model.predictor import TASKS
from fracspan._utils.diagnostics import Diagnostic
from fracspan._utils.errors import UsageError
from fracspan._utils.formatting import format_count
from fracspan._utils.typing import BoolArray, Float64Array, IndexArray, NumericArray

_BLOCK_VALUE_COUNT = 1 << 22


def sample_stratified(
    rng: np.random.Generator, strata: IndexArray, max_count: int
) -> tuple[IndexArray, Float64Array]:
    """Sample at most `max_count` cases, and oversample rare strata.

    Return their ascending indices, and the number of cases that each one represents.
    """
    if len(strata) <= max_count:
        return np.arange(len(strata)), np.ones(len(strata))
    counts = np.bincount(strata)
    min_quotas = np.minimum(counts, max_count // (4 * len(counts)))
    excess_counts = counts - min_quotas
    quotas = min_quotas + excess_counts * (max_count - min_quotas.sum()) // excess_counts.sum()
    order = np.lexsort((rng.random(len(strata)), strata))
    stops = np.repeat(counts.cumsum() - counts + quotas, counts)
    indices = np.sort(order[np.arange(len(order)) < stops])
    return indices, counts[strata[indices]] / quotas[strata[indices]]


class TrainingCases:
    """The cases of a batch that have weight and enough finite samples.

    Every method takes indices into these cases. `batch_indices` maps them to the batch.
    """

    def __init__(
        self,
        batch: Batch,
        groups: IndexArray,
        has_weight: BoolArray,
        parameters: native.ModelParameters,
        thread_count: int,
    ) -> None:
        """`parameters` gives the task, the padding and the crop length."""
        self._batch, self._batch_lengths = batch, batch.lengths
        self.thread_count = thread_count or native.get_usable_core_count()
        self.batch_indices = np.flatnonzero(has_weight)
        self._validate_count()
        blocks = self.iter_blocks(np.arange(len(self)))
        statistics = ChannelStatistics.from_batches(blocks, parameters, self.thread_count)
        self.max_missing_fractions = fit_missing_fraction_limits(
            statistics, TASKS[parameters["task"]]
        )
        is_usable = statistics.missing_fractions <= self.max_missing_fractions
        is_kept = (is_usable & (statistics.finite_counts > 0)).any(axis=1)

        self.diagnostics: list[Diagnostic] = []
        if len(excluded := self.batch_indices[~is_kept]):
            message = (
                f"{len(excluded)} of {len(batch)} cases have too few finite samples, so they are "
                f"excluded from training. The first is at index {excluded[0]}."
            )
            self.diagnostics.append(Diagnostic("empty-training-case", message, "undefined"))
        self.batch_indices = self.batch_indices[is_kept]
        self._validate_count()
        self.statistics = statistics.select(is_kept)
        self._groups = groups[self.batch_indices]

    def __len__(self) -> int:
        return len(self.batch_indices)

    def iter_blocks(self, indices: IndexArray) -> Iterator[Batch]:
        """Read the cases with these ascending indices, in blocks of bounded size."""
        batch_indices = self.batch_indices[indices]
        value_counts = self._batch_lengths[batch_indices] * len(self._batch.schema)
        block_numbers = value_counts.cumsum() // _BLOCK_VALUE_COUNT
        edges = [*np.flatnonzero(np.diff(block_numbers, prepend=-1)), len(indices)]
        return (self._batch.select(batch_indices[start:stop]) for start, stop in pairwise(edges))

    def iter_cases(self, indices: IndexArray) -> Iterator[NumericArray]:
        return (case for block in self.iter_blocks(indices) for case in block.cases)

    def build_split(self, labels: IndexArray, max_group_fraction: float = 1) -> Split:
        batch, indices = self._batch, self.batch_indices
        positions = batch.recording_indices, batch.starts, self._batch_lengths
        recording_indices, starts, lengths = (values[indices] for values in positions)
        return build_split(
            self._groups, labels, recording_indices, starts, lengths, max_group_fraction
        )

    def _validate_count(self) -> None:
        if len(self) < 2:  # scikit-learn's checks look for "1 sample" in this message.
            raise UsageError(
                "fitting needs at least 2 cases with finite samples and a positive weight, but X "
                f"has {format_count(len(self), 'sample')} of that kind",
                "too-few-cases",
            )
