"""The features of a model during fitting: their choice, their ranks and their scales."""

from collections.abc import Collection
from itertools import pairwise, starmap

import numpy as np

from fracspan._core import native
from fracspan._model.fitting.cases import TrainingCases
from fracspan._model.fitting.filter_banks import DEFAULT_LAYOUT
from fracspan._model.fitting.options import Family
from fracspan._model.predictor import TASKS, Fields
from fracspan._utils.typing import Float32Array, Float64Array, IndexArray

# The depth and the quantile count of the interval features, by the maximum channel count.
_INTERVAL_SIZES = {12: (5, 64), 32: (4, 32), 96: (3, 16), np.inf: (2, 8)}
# These take most of the time of CMFTS, and added nothing in cross-validation.
_SLOW_COLUMNS = ("approximate_entropy", "sample_entropy", "max_kl_shift", "time_kl_shift")

# A block is a set of columns with a fixed total variance. Covariance band b is block 4 + b.
_MEASURE_BLOCK, _INTERVAL_BLOCK, _NARROW_VIEW_BLOCK, _WIDE_VIEW_BLOCK = range(4)
FIRST_COVARIANCE_BLOCK = 4
_BLOCK_VARIANCES = np.array([0.4, 0.8, 1, 1, 1])  # The last applies to every band.
_MULTICHANNEL_INTERVAL_FACTOR = 0.25  # For classification. Chosen on UEA training sets.
_VARIANCE_FLOOR = 1e-4  # Keeps a nearly constant view or block from being amplified.

_MAX_KNOT_CASE_COUNT = 1000
_MAX_TABLE_BYTES = 640 << 20
_MIN_TABLE_ROW_COUNT = 200


def select_measures(families: Collection[Family], channel_count: int, use_length: bool) -> Fields:
    """Return the fields of the measures. `use_length` makes the case length a feature."""
    depth, quantile_count = next(
        sizes for max_count, sizes in _INTERVAL_SIZES.items() if channel_count <= max_count
    )
    excluded_columns = _SLOW_COLUMNS if use_length else (*_SLOW_COLUMNS, "length")
    cmfts_columns = [name for name in native.cmfts_names if name not in excluded_columns]
    return {
        "view_bit_counts": DEFAULT_LAYOUT.view_bit_counts,
        "interval_orders": (0, 0.5, 1, 2) if "differences" in families else (),
        "interval_spectrum": int("spectrum" in families),
        "interval_depth": depth,
        "interval_quantiles": quantile_count,
        "mtecm_orders": (0.1, 0.4, 0.8) if "mtecm" in families else (),
        "mtecm_m": 4,
        "mtecm_classes": 4,
        "mtecm_spans": 10,
        "mtecm_pseudocount": 0.5,
        "cmfts_columns": cmfts_columns if "cmfts" in families else (),
    }


def _fit_knots(table: Float32Array) -> Float32Array:
    """Return each column's minimum, octiles and maximum, made strictly increasing."""
    step = -(-len(table) // _MAX_KNOT_CASE_COUNT)
    ordered = np.sort(table[::step].T.copy(), axis=1)  # NaN sorts last.
    last_indices = np.maximum((~np.isnan(ordered)).sum(axis=1) - 1, 0)
    indices = (np.linspace(0, 1, native.RANK_KNOT_COUNT) * last_indices[:, None]).round()
    knots = np.nan_to_num(np.take_along_axis(ordered, indices.astype(np.intp), axis=1).T.copy())
    # Features are dimensionless, so a smaller difference is rounding and must not change a rank.
    min_gaps = 1e-5 * np.abs(knots) + np.float32(1e-6)
    knots += min_gaps
    for k in range(1, len(knots)):
        knots[k] = np.maximum(knots[k], knots[k - 1] + np.maximum(min_gaps[k - 1], min_gaps[k]))
    return knots


class FeatureEncoder:
    """Converts cases to centered rows in which each block has its share of the variance.

    A table has every column of the model, unranked. Rows have only the `active_columns`, which vary
    in training. The methods that convert a table to rows overwrite it.
    """

    def __init__(self, parameters: native.ModelParameters) -> None:
        self._set_parameters(parameters)

    def _set_parameters(self, parameters: native.ModelParameters) -> None:
        self.parameters = parameters
        self._feature_map = feature_map = native.FeatureMap(parameters)
        self.column_count = feature_map.column_count
        self.view_widths = np.array([width for width, _ in feature_map.list_views()], np.intp)
        state_count = int(self.view_widths.sum())
        self.ranked_columns = slice(state_count, state_count + feature_map.ranked_column_count)

        # A channel's interval features precede its other measures.
        intervals = native.FeatureMap(parameters.replace(mtecm_orders=(), cmfts_columns=()))
        interval_count = intervals.per_channel_measures.get_column_count(1, 0)
        channel_blocks = np.full(
            feature_map.per_channel_measures.get_column_count(1, 0), _MEASURE_BLOCK
        )
        channel_blocks[:interval_count] = _INTERVAL_BLOCK
        channel_count = len(parameters["channel_offsets"])
        cross_count = feature_map.cross_channel_measures.get_column_count(channel_count, 0)
        is_wide = self.view_widths > 1 << min(parameters["view_bit_counts"])
        dimensions = parameters["covariance_dimensions"]
        band_blocks = FIRST_COVARIANCE_BLOCK + np.arange(len(dimensions))
        self.column_blocks: IndexArray = np.concatenate(
            [
                np.where(is_wide, _WIDE_VIEW_BLOCK, _NARROW_VIEW_BLOCK).repeat(self.view_widths),
                np.tile(channel_blocks, channel_count),
                np.full(cross_count, _MEASURE_BLOCK),
                band_blocks.repeat(dimensions * (dimensions + 1) // 2),
            ]
        )

    def get_max_row_count(self) -> int:
        """Return how many rows fit in the memory budget of one table."""
        byte_count = min(_MAX_TABLE_BYTES, native.get_memory_limit() // 4)
        return max(byte_count // (4 * self.column_count), _MIN_TABLE_ROW_COUNT)

    def compute_table(self, cases: TrainingCases, indices: IndexArray) -> Float32Array:
        table, start = np.empty((len(indices), self.column_count), np.float32), 0
        for block in cases.iter_blocks(indices):
            block_table = self._feature_map.compute(block.cases, cases.thread_count)
            if len(block) == len(indices):
                return block_table
            table[start : start + len(block)] = block_table
            start += len(block)
        return table

    def fit_transform(self, table: Float32Array) -> Float32Array:
        """Fit the knots, means and scales to `table`, and return its rows."""
        self.knots = _fit_knots(table[:, self.ranked_columns])
        self._rank(table)
        self.means, variances = native.compute_column_moments(table)
        self.scales = self._fit_scales(variances)
        is_covariance = self.column_blocks >= FIRST_COVARIANCE_BLOCK  # Its matrices stay whole.
        self.active_columns = np.flatnonzero((variances > 1e-12) | is_covariance)
        return self._standardize(table)

    def transform(self, table: Float32Array) -> Float32Array:
        self._rank(table)
        return self._standardize(table)

    def list_band_columns(self) -> list[slice]:
        """Return the columns of each covariance band within the rows."""
        blocks = self.column_blocks[self.active_columns]
        counts = np.bincount(blocks, minlength=FIRST_COVARIANCE_BLOCK)
        return list(starmap(slice, pairwise(counts.cumsum()[FIRST_COVARIANCE_BLOCK - 1 :])))

    def reweight_blocks(
        self, rows: Float32Array, block_factors: Float64Array, parameters: native.ModelParameters
    ) -> Float32Array:
        """Scale each block, and remove those whose factor is 0, which `parameters` must lack."""
        factors = block_factors[self.column_blocks]
        is_kept = factors > 0
        kept_indices = np.flatnonzero(is_kept[self.active_columns])
        active_factors = factors[self.active_columns[kept_indices]]
        if (active_factors != 1).any():
            native.standardize_columns(rows, kept_indices, 0 * active_factors, active_factors)
        self.active_columns = (is_kept.cumsum() - 1)[self.active_columns[kept_indices]]
        self.means, self.scales = self.means[is_kept], (self.scales * factors)[is_kept]
        self._set_parameters(parameters)
        return rows[:, : len(kept_indices)]

    def expand_columns(self, values: Float32Array) -> Float32Array:
        """Insert zeros for the inactive columns."""
        expanded = np.zeros((len(values), self.column_count), np.float32)
        expanded[:, self.active_columns] = values
        return expanded

    def build_head(self, weights: Float32Array, biases: Float64Array) -> Fields:
        """Return the fields of a head whose outputs are ``rows @ weights.T + biases``."""
        return {
            "knots": self.knots,
            "column_means": self.means,
            "column_scales": self.scales,
            "weights": self.expand_columns(weights),
            "biases": biases,
        }

    def _rank(self, table: Float32Array) -> None:
        overshoot = self.parameters["rank_overshoot"]
        native.rank_columns(table[:, self.ranked_columns], self.knots, overshoot)

    def _standardize(self, table: Float32Array) -> Float32Array:
        columns = self.active_columns
        native.standardize_columns(table, columns, self.means[columns], self.scales[columns])
        return table[:, : len(columns)]

    def _fit_scales(self, variances: Float64Array) -> Float64Array:
        """Give each view a total variance of 1, and then each block its own total variance."""
        squared_scales, widths = np.ones(self.column_count), self.view_widths
        if state_count := self.ranked_columns.start:
            view_variances = np.add.reduceat(variances[:state_count], widths.cumsum() - widths)
            squared_scales[:state_count] = np.repeat(1 / (view_variances + _VARIANCE_FLOOR), widths)
        blocks = self.column_blocks
        block_variances = np.bincount(blocks, variances * squared_scales) + _VARIANCE_FLOOR
        targets = _BLOCK_VARIANCES.take(blocks, mode="clip")
        is_multichannel = len(self.parameters["channel_offsets"]) > 1
        if is_multichannel and TASKS[self.parameters["task"]] == "classify":
            targets[blocks == _INTERVAL_BLOCK] *= _MULTICHANNEL_INTERVAL_FACTOR
        scales: Float64Array = np.sqrt(squared_scales * targets / block_variances[blocks])
        return scales
