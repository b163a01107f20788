"""Fits novelty heads.

The anomaly score is the squared norm of a row that remains after its projection on the main
directions of the healthy rows.
"""

from typing import NamedTuple

import numpy as np

from fracspan._core import native
from fracspan._model.fitting.cases import TrainingCases
from fracspan._model.fitting.channels import fit_channels
from fracspan._model.fitting.features import FeatureEncoder
from fracspan._model.fitting.products import combine_rows, compute_gram
from fracspan._model.fitting.splits import Split
from fracspan._model.predictor import Fields
from fracspan._model.thresholds import DEFAULT_FALSE_ALARM_RATE, compute_threshold, find_outliers
from fracspan._utils.diagnostics import Diagnostic
from fracspan._utils.errors import UsageError
from fracspan._utils.typing import BoolArray, Float32Array, Float64Array, IndexArray

# It lets one spike count for more than the largest value in training.
RANK_OVERSHOOT = 2.0

_REFERENCE_COUNT_RANGE = 200, 600  # Half of the cases are references, within these bounds.
_MAX_VALIDATION_COUNT = 6000
_MAX_DIRECTION_COUNT = 32
_MAX_DIRECTION_BYTES = 32 << 20
_RELATIVE_PENALTY = 1.0  # Times the mean squared norm of a row.
_MAX_FOLD_COUNT = 10
_MAX_RUN_LENGTH = 8
# Without a group that has this fraction of the cases, too few would remain to fit to.
_MAX_GROUP_FRACTION = 0.8
_MAX_OUTLIER_PASS_COUNT = 3
_HEAD_FIELDS = ("knots", "column_means", "column_scales", "weights", "biases")


class NoveltyFit(NamedTuple):
    parameters: native.ModelParameters
    outlier_indices: IndexArray  # Into the batch.


def _fit_head(encoder: FeatureEncoder, table: Float32Array, thread_count: int) -> Fields:
    """Return the head whose weights are the main directions of `table`, shrunk as by a ridge."""
    rows = encoder.fit_transform(table)
    gram = compute_gram(rows, thread_count)
    values, vectors = np.linalg.eigh(gram)
    penalty = _RELATIVE_PENALTY * max(np.trace(gram) / len(gram), 1e-12)
    count = np.clip(_MAX_DIRECTION_BYTES // (4 * encoder.column_count), 1, _MAX_DIRECTION_COUNT)
    coefficients = (vectors / np.sqrt(np.maximum(values, 0) + penalty))[:, -count:].T
    directions = combine_rows(coefficients, rows, thread_count)
    return encoder.build_head(directions, np.zeros(len(directions)))


def _compute_inflation(is_independent: BoolArray) -> float:
    """Return the ratio of a new row's squared norm to that of the rows that set the scales."""
    case_count = int(is_independent.sum())
    return (case_count + 1) / max(case_count - 1, 1)


def _build_split(rng: np.random.Generator, cases: TrainingCases) -> tuple[Split, IndexArray]:
    """Return the folds, and the random order in which cases become references."""
    split = cases.build_split(np.zeros(len(cases), np.intp), _MAX_GROUP_FRACTION)
    is_large = len(cases) > 2 * _REFERENCE_COUNT_RANGE[0]
    fold_count = _MAX_FOLD_COUNT // 2 if is_large else _MAX_FOLD_COUNT
    if not split.is_leave_one_out:
        return split.merge_folds(fold_count), rng.permutation(len(cases))
    # Consecutive cases may be windows of one recording, so runs of them share a fold.
    runs = np.arange(len(cases)) // np.clip(len(cases) // (2 * fold_count), 1, _MAX_RUN_LENGTH)
    ranks = rng.permutation(runs[-1] + 1)[runs]
    return split.with_folds(ranks % fold_count), np.argsort(ranks, kind="stable")


class _NoveltyFitter:
    """Fits a head to reference cases, and scores validation cases with heads that exclude them."""

    def __init__(
        self, rng: np.random.Generator, cases: TrainingCases, parameters: native.ModelParameters
    ) -> None:
        self._cases, self._encoder = cases, FeatureEncoder(parameters)
        self._split, order = _build_split(rng, cases)
        # Overlapping windows would overstate how far the scores reach into the tail.
        is_disjoint = np.isin(order, self._split.intervals.select_disjoint())
        disjoint_indices, other_indices = order[is_disjoint], order[~is_disjoint]
        validation_count = max(_MAX_VALIDATION_COUNT, 50 / parameters["false_alarm_rate"])
        self._validation_indices = np.sort(
            disjoint_indices[: int(min(validation_count, len(cases)))]
        )
        reference_count = min(
            np.clip(len(disjoint_indices) // 2, *_REFERENCE_COUNT_RANGE),
            self._encoder.get_max_row_count() // 2,
        )
        self._references = np.sort(np.append(disjoint_indices, other_indices)[:reference_count])
        self._is_disjoint = np.isin(self._references, disjoint_indices)
        self._table = self._encoder.compute_table(cases, self._references)

    def fit(self) -> NoveltyFit:
        is_outlier = np.zeros(len(self._cases), bool)
        is_kept = np.ones(len(self._references), bool)
        scores = self._score_held_out(is_kept)
        for _ in range(_MAX_OUTLIER_PASS_COUNT):
            # Outliers stay in the sample, so that all passes together remove at most its tail.
            is_scored = np.isfinite(scores)
            is_outlier[np.flatnonzero(is_scored)[find_outliers(scores[is_scored])]] = True
            is_clean = ~self._split.intervals.find_overlapping(is_outlier)[self._references]
            if np.array_equal(is_clean, is_kept):
                break
            is_kept = is_clean
            scores = self._score_held_out(is_kept)
        scores = scores[np.isfinite(scores) & ~is_outlier]
        if len(scores) < 2:
            raise UsageError(
                "novelty needs at least 2 cases that do not overlap and have samples in every "
                "channel",
                "too-few-cases",
            )
        parameters = self._fit_parameters(is_kept)
        parameters = parameters.replace(
            threshold=compute_threshold(scores, parameters["false_alarm_rate"]),
            held_out_scores=scores,
            held_out_counts=[len(scores)],
        )
        return NoveltyFit(parameters, self._cases.batch_indices[is_outlier])

    def _fit_parameters(self, is_reference: BoolArray) -> native.ModelParameters:
        head = _fit_head(self._encoder, self._table[is_reference], self._cases.thread_count)
        return self._encoder.parameters.replace(**head)

    def _score_held_out(self, is_kept: BoolArray) -> Float64Array:
        """Return a score for each case. It is NaN for those that are not validation cases."""
        scores = np.full(len(self._cases), np.nan)
        final_inflation = _compute_inflation(is_kept & self._is_disjoint)
        for fold in self._split.iter_folds():
            indices = np.intersect1d(fold.validation_indices, self._validation_indices)
            is_reference = is_kept & ~fold.is_excluded[self._references]
            if not len(indices) or not is_reference.any():
                continue
            model = native.LinearModel(self._fit_parameters(is_reference))
            values = [
                model.assess(block.cases, self._cases.thread_count, True)["values"][:, 0]
                for block in self._cases.iter_blocks(indices)
            ]
            inflation = _compute_inflation(is_reference & self._is_disjoint)
            scores[indices] = np.concatenate(values) * final_inflation / inflation
        return scores


def fit_novelty(
    rng: np.random.Generator, cases: TrainingCases, parameters: native.ModelParameters
) -> NoveltyFit:
    """Add one head, its threshold and its held-out scores to the features in `parameters`."""
    return _NoveltyFitter(rng, cases, parameters).fit()


def _widen_limits(parameters: native.ModelParameters, cases: TrainingCases) -> Fields:
    """Return channel limits under which both the model's training cases and `cases` are usable."""
    limits = fit_channels(cases.statistics, bool(parameters["keeps_amplitude"]))
    fields = {
        "min_half_ranges": np.minimum(parameters["min_half_ranges"], limits["min_half_ranges"]),
        "max_half_ranges": np.maximum(parameters["max_half_ranges"], limits["max_half_ranges"]),
    }
    if len(fractions := parameters["max_missing_fractions"]):
        fields["max_missing_fractions"] = np.maximum(fractions, cases.max_missing_fractions)
    return fields


def add_novelty_head(
    rng: np.random.Generator, cases: TrainingCases, parameters: native.ModelParameters
) -> NoveltyFit:
    """Return the model in `parameters` with a further head, which accepts `cases` as healthy.

    The model's score is the minimum over its heads, each scaled so that its threshold is the
    model's. A case between two healthy conditions therefore remains an alarm.
    """
    rate = parameters["false_alarm_rate"] or DEFAULT_FALSE_ALARM_RATE
    parameters = parameters.replace(false_alarm_rate=rate, **_widen_limits(parameters, cases))
    head_fields = (*_HEAD_FIELDS, "held_out_scores", "held_out_counts")
    features = parameters.replace(head_factors=[1], **dict.fromkeys(head_fields, ()))
    addition, outlier_indices = fit_novelty(rng, cases, features)

    head_count = len(parameters["head_factors"])
    fields: Fields = {name: np.append(parameters[name], addition[name]) for name in head_fields}
    if not len(parameters["held_out_counts"]):
        fields["held_out_counts"] = np.append([0] * head_count, addition["held_out_counts"])
    # All heads have the same number of directions, so the shorter ones are padded with zeros.
    column_count = len(addition["column_means"])
    heads = [
        *parameters["weights"].reshape(head_count, -1, column_count),
        addition["weights"].reshape(-1, column_count),
    ]
    weights = np.zeros((len(heads), max(map(len, heads)), column_count), np.float32)
    for padded, head in zip(weights, heads, strict=True):
        padded[: len(head)] = head
    factor = parameters["threshold"] / addition["threshold"]
    fields |= {
        "weights": weights,
        "biases": np.zeros(weights.shape[:2]),
        "head_factors": np.append(parameters["head_factors"], factor),
    }
    return NoveltyFit(parameters.replace(**fields), outlier_indices)


def compute_isolation_offsets(lengths: IndexArray) -> IndexArray:
    """Return how many leading samples to drop from each window that is filtered in isolation.

    The start-up transient depends on the phase of the mains, which would otherwise be the same in
    all windows of a whole number of seconds.
    """
    return np.arange(len(lengths)) % (lengths // 10 + 1)  # Models accept 90% of their length.


def describe_outliers(outlier_indices: IndexArray, case_count: int) -> list[Diagnostic]:
    if not len(outlier_indices):
        return []
    listed = ", ".join(map(str, outlier_indices[:10])) + ", ..." * (len(outlier_indices) > 10)
    message = (
        f"{len(outlier_indices)} of {case_count} training cases differ strongly from the others, "
        f"so the model does not treat them as healthy. Their indices are {listed}. If they are "
        "healthy, pass more such data to the model's update method."
    )
    return [Diagnostic("training-outliers", message)]
