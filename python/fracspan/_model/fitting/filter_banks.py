"""Draws the random filters and thresholds whose states a model counts."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fracspan._core import native
from fracspan._model.fitting.cases import TrainingCases
from fracspan._model.predictor import TASKS, Fields
from fracspan._utils.typing import Float64Array


class BankLayout(NamedTuple):
    bank_count: int
    view_bit_counts: tuple[int, ...]


DEFAULT_LAYOUT = BankLayout(64, (6, 6, 8, 8))
# A short case cannot fill 256 states, and more banks cover more combinations of channels.
_SHORT_MULTICHANNEL_LAYOUT = BankLayout(192, (4, 4, 6, 6))
_MAX_SHORT_LENGTH = 256

_SMOOTH_FRACTION = 0.5  # Of the banks: their taps are a random walk.
_LEVEL_FRACTION = 0.3  # Of the banks: their taps do not sum to 0, so they respond to the level.
_RESPONSE_SAMPLE_COUNT = 20
_MAX_POOL_VALUE_COUNT = 1 << 22


def _choose_layout(parameters: native.ModelParameters) -> BankLayout:
    is_short_multichannel_classifier = (
        TASKS[parameters["task"]] == "classify"
        and len(parameters["channel_offsets"]) > 1
        and parameters["window_length"] <= _MAX_SHORT_LENGTH
    )
    return _SHORT_MULTICHANNEL_LAYOUT if is_short_multichannel_classifier else DEFAULT_LAYOUT


def _draw_taps(rng: np.random.Generator, bank_count: int) -> NDArray[np.int64]:
    """Return Gaussian taps as integers. Rounding their cumulative sums preserves a sum of 0."""
    filter_shape = (bank_count, native.BANK_FILTER_COUNT)
    taps = rng.standard_normal((*filter_shape, native.FILTER_TAP_COUNT))
    taps = np.where(rng.random((bank_count, 1, 1)) < _SMOOTH_FRACTION, taps.cumsum(axis=-1), taps)
    taps -= taps.mean(axis=-1, keepdims=True)
    taps /= taps.std(axis=-1, ddof=1, keepdims=True)
    has_level = rng.random((bank_count, 1, 1)) < _LEVEL_FRACTION
    taps += has_level * rng.normal(0, 0.7, (*filter_shape, 1))
    taps *= np.minimum(6, (native.MAX_TAP_VALUE - 1) / np.abs(taps).max(axis=-1, keepdims=True))
    return np.diff(taps.cumsum(axis=-1).round(), prepend=0).astype(np.int64)


def _draw_channels(
    rng: np.random.Generator, bank_count: int, channel_count: int
) -> NDArray[np.int64]:
    """Assign one to four channels to each bank, in round-robin order so that all are used."""
    counts = rng.choice([1, 2, 2, 3, 4, 4], bank_count).clip(max=channel_count)
    round_count = -(-counts.sum() // channel_count)
    sequence = np.concatenate([rng.permutation(channel_count) for _ in range(round_count)])
    offsets = np.arange(native.BANK_INPUT_COUNT) % counts[:, None]
    return np.asarray(sequence[(counts.cumsum() - counts)[:, None] + offsets])


def _draw_filter_pairs(
    rng: np.random.Generator, bank_count: int, bit_count: int
) -> NDArray[np.int64]:
    """Assign a distinct pair of filters to each bit of a bank."""
    pairs = np.transpose(np.triu_indices(native.BANK_FILTER_COUNT, 1))
    return pairs[rng.random((bank_count, len(pairs))).argsort(axis=1)[:, :bit_count]]


def _draw_thresholds(
    rng: np.random.Generator, cases: TrainingCases, parameters: native.ModelParameters
) -> Float64Array:
    """Return for each bit a quantile from 0.1 to 0.9 of its response to its bank's random case."""
    bank_count, bit_count = len(parameters["bank_padding"]), parameters["view_bit_counts"].sum()
    case_value_count = len(parameters["channel_offsets"]) * parameters["window_length"]
    pool_size = np.clip(_MAX_POOL_VALUE_COUNT // case_value_count, 4, bank_count)
    pool = rng.permutation(len(cases))[:pool_size]
    case_indices = pool[rng.integers(len(pool), size=bank_count)]
    fractions = rng.random((bank_count, bit_count, _RESPONSE_SAMPLE_COUNT))
    responses = np.empty_like(fractions)
    used_indices = np.unique(case_indices)
    for index, case in zip(used_indices, cases.iter_cases(used_indices), strict=True):
        banks = np.flatnonzero(case_indices == index).tolist()
        responses[banks] = native.sample_bit_responses(parameters, case, banks, fractions[banks])
    decile = _RESPONSE_SAMPLE_COUNT // 10
    ranks = rng.integers(decile, _RESPONSE_SAMPLE_COUNT - decile, size=(bank_count, bit_count, 1))
    return np.take_along_axis(np.sort(responses), ranks, axis=-1)[..., 0]


def draw_filter_banks(
    rng: np.random.Generator, cases: TrainingCases, parameters: native.ModelParameters
) -> Fields:
    """Return the fields of the filter banks, for `parameters` that have the conditioning."""
    bank_count, view_bit_counts = _choose_layout(parameters)
    max_dilation = max(1.5 * (parameters["window_length"] - 1) / (native.FILTER_TAP_COUNT - 1), 1)
    bank_indices = np.arange(bank_count)
    dilations = max_dilation ** ((bank_indices + rng.random(bank_count)) / bank_count)
    # A quarter of the banks read the difference and a third pad, evenly over the dilations.
    fields = {
        "view_bit_counts": view_bit_counts,
        "bank_padding": bank_indices % 3 == 0,
        "input_channels": _draw_channels(rng, bank_count, len(parameters["channel_offsets"])),
        "input_differences": np.repeat(bank_indices % 4 == 3, native.BANK_INPUT_COUNT),
        "input_dilations": np.repeat(dilations.astype(np.int64), native.BANK_INPUT_COUNT),
        "taps": _draw_taps(rng, bank_count),
        "filter_pairs": _draw_filter_pairs(rng, bank_count, sum(view_bit_counts)),
    }
    return fields | {"bit_thresholds": _draw_thresholds(rng, cases, parameters.replace(**fields))}
