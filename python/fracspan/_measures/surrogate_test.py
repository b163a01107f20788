"""A significance test of a measure against surrogate series."""

from collections.abc import Callable, Iterator
from contextlib import nullcontext, suppress
from functools import partial
from math import prod
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from fracspan._data.arrays import is_data_array
from fracspan._input.convert import restore_time_axis
from fracspan._measures import list_measure_names
from fracspan._measures._end_matching import has_end_jump, trim_to_matching_ends
from fracspan._measures._kernel import validate_rate
from fracspan._measures._registry import get_measure_function
from fracspan._measures.multifractal_dfa import MultifractalSpectrum
from fracspan._measures.mutual_information import mutual_information
from fracspan._measures.surrogates import (
    Method,
    Seed,
    SeriesBatch,
    SurrogateGenerator,
    to_series_batch,
)
from fracspan._measures.transfer_entropy import transfer_entropy
from fracspan._utils.public import set_public_module
from fracspan._utils.typing import Float64Array, NumericArray
from fracspan._utils.validation import validate_choice, validate_positive_int
from fracspan._utils.warnings import (
    MergedValuesWarning,
    UndefinedWarning,
    ignore_warnings,
    warn_at_call_site,
)

type Function = Callable[..., Any]

_MAX_BLOCK_SIZE, _MAX_BLOCK_SAMPLE_COUNT = 16, 1 << 20
_RELATIVE_TOLERANCE = 1e-9
# Each is biased for some linear series, so by default a value must be extreme under all of them.
_FOURIER_METHODS: tuple[Method, ...] = ("iaaft", "aaft", "phase")

# The measure already gave these for the original series.
_ignore_measure_warnings = partial(ignore_warnings, UndefinedWarning, MergedValuesWarning)


@set_public_module()
class SurrogateTest(NamedTuple):
    """The result of `surrogate_test`. Each part has the shape of the measure's value."""

    value: Float64Array
    p: Float64Array
    z: Float64Array


class SurrogateEvaluator:
    """Evaluates a measure on a batch, and on its surrogates in blocks of bounded size."""

    def __init__(
        self,
        x: ArrayLike,
        measure: str | Function,
        method: Method | None,
        seed: Seed,
        options: dict[str, Any],
    ) -> None:
        self.function, self._options = _resolve_measure(measure), options
        unwrapped = self.function.func if isinstance(self.function, partial) else self.function
        is_coupling = unwrapped in (transfer_entropy, mutual_information)
        if method is None and is_coupling:
            method = "shift"
        self.methods = _FOURIER_METHODS if method is None else (method,)
        self._x: Any = x
        self._axis = options.get("axis")
        validate_rate(x, (getattr(self.function, "keywords", {}) | options).get("rate"))
        series = to_series_batch(x, self._axis)
        # The batch shape, if its cases are trimmed and measured separately.
        self._split_shape: tuple[int, ...] = ()
        is_reported, is_fourier = False, self.methods[0] in _FOURIER_METHODS
        if is_fourier:
            series, is_reported = self._match_ends(series)
        self._generators = [
            SurrogateGenerator(series, item, seed, 100, options.get("workers"))
            for item in self.methods
        ]
        self._sample_count = sum(map(np.size, series)) if isinstance(series, list) else series.size
        with _ignore_measure_warnings() if is_reported else nullcontext():
            self.value = self._evaluate(series)
        # Where the surrogates cannot represent the null hypothesis.
        self.is_untestable = np.zeros(self.value.shape, bool)
        if is_fourier:
            self._mark_end_jumps(series)

    def _match_ends(self, series: SeriesBatch) -> tuple[SeriesBatch, bool]:
        """Return the trimmed cases, and whether the measure already warned of undefined values."""
        if isinstance(series, list):
            return list(map(trim_to_matching_ends, series)), False
        if prod(series.shape[:-1]) < 2:
            return trim_to_matching_ends(series), False
        value = self._call_measure(series)
        is_reported = not np.isfinite(value).all()
        for depth in range(series.ndim - 1, 0, -1):
            shape = series.shape[:depth]
            cases = series.reshape(-1, *(1,) * depth, *series.shape[depth:])
            if len(cases) > 1 and self._is_computed_per_case(cases[0], value, shape):
                self._split_shape = shape
                return list(map(trim_to_matching_ends, cases)), is_reported
        return trim_to_matching_ends(series), is_reported

    def _mark_end_jumps(self, series: SeriesBatch) -> None:
        cases = series if isinstance(series, list) else [series]
        has_jump = np.array(list(map(has_end_jump, cases)))
        if not has_jump.any():
            return
        shape = self._split_shape or (len(cases),)
        is_per_case = self.value.shape[: len(shape)] == shape
        self.is_untestable[has_jump.reshape(shape) if is_per_case else ...] = True
        warn_at_call_site(
            f"p and z are NaN for {has_jump.sum()} of {len(cases)} cases: even after trimming, the "
            "first and last samples differ by so much that the test would reject linear noise. "
            "Remove the trend, take differences, or use a longer series.",
            UndefinedWarning,
        )

    def _is_computed_per_case(
        self, first_case: NumericArray, value: Float64Array, batch_shape: tuple[int, ...]
    ) -> bool:
        """Return whether `first_case` alone gives its part of `value`, in one shape for any n."""
        if value.shape[: len(batch_shape)] != batch_shape:
            return False
        expected = value[(slice(1),) * len(batch_shape)]
        with _ignore_measure_warnings(), suppress(ValueError, IndexError):
            actual, shortened = map(self._call_measure, (first_case, first_case[..., 1:]))
            if actual.shape == shortened.shape == expected.shape:
                return np.allclose(actual, expected, _RELATIVE_TOLERANCE, 0, equal_nan=True)
        return False

    def _call_measure(self, series: Any) -> Float64Array:
        if self._axis is not None or is_data_array(self._x):
            series = restore_time_axis(series, self._x, self._axis)
        if is_data_array(self._x):  # Its dimension names identify the channel axis.
            series = self._x[tuple(map(slice, series.shape))].copy(data=series)
        result = self.function(series, **self._options)
        if isinstance(result, MultifractalSpectrum):  # Its fields differ in shape.
            result = np.concatenate([result.hurst, np.expand_dims(result.width, -1)], axis=-1)
        return np.asarray(result, dtype=np.float64)

    def _evaluate(self, series: Any) -> Float64Array:
        if not self._split_shape:
            return self._call_measure(series)
        values = np.stack([self._call_measure(case) for case in series])
        return values.reshape(self._split_shape + values.shape[1 + len(self._split_shape) :])

    def iter_surrogate_values(self, count: int) -> Iterator[Float64Array]:
        """Yield the values of `count` surrogates, in blocks of shape (surrogates, methods, ...)."""
        max_size = _MAX_BLOCK_SAMPLE_COUNT // max(self._sample_count, 1)
        block_size = max(1, min(_MAX_BLOCK_SIZE, count // 2, max_size))
        for start_index in range(0, count, block_size):
            size = min(block_size, count - start_index)
            blocks = [
                self._evaluate_surrogates(item, start_index, size) for item in self._generators
            ]
            yield np.stack(blocks, axis=1)

    def _evaluate_surrogates(
        self, generator: SurrogateGenerator, start_index: int, count: int
    ) -> Float64Array:
        surrogates = generator.generate(start_index, count, warn=False)
        with _ignore_measure_warnings():
            values = [self._evaluate(surrogate) for surrogate in surrogates]
        for value in values:
            if value.shape != self.value.shape:
                raise ValueError(
                    f"measure must always return one shape, but it returned {self.value.shape} "
                    f"for x and {value.shape} for a surrogate"
                )
        return np.stack(values)


class NullDistribution:
    """The running rank of a value among each method's surrogates, with their mean and deviation.

    NaN surrogate values are ignored.
    """

    def __init__(self, value: Float64Array, method_count: int) -> None:
        self._value = value
        self._tolerance = np.where(np.isfinite(value), _RELATIVE_TOLERANCE * abs(value), 0)
        self._count, self._upper_count, self._lower_count, self._mean, self._deviation_norm = (
            np.zeros((5, method_count, *value.shape))
        )

    @np.errstate(all="ignore")
    def add(self, values: Float64Array) -> None:
        self._upper_count += (values >= self._value - self._tolerance).sum(axis=0)
        self._lower_count += (values <= self._value + self._tolerance).sum(axis=0)
        is_defined = ~np.isnan(values)
        total = self._count + is_defined.sum(axis=0)
        mean_change = np.where(is_defined, (values - self._mean) / total, 0).sum(axis=0)
        self._mean += mean_change
        # The root of the sum of squared deviations, by hypot so that no unit overflows.
        block_norm = np.hypot.reduce(np.where(is_defined, values - self._mean, 0), axis=0)
        self._deviation_norm = np.hypot(
            np.hypot(self._deviation_norm, mean_change * np.sqrt(self._count)), block_norm
        )
        self._count = total

    @np.errstate(all="ignore")
    def compute_result(self, is_untestable: Any) -> SurrogateTest:
        value, counts = self._value, self._count
        # A method with no defined value is ignored, as fmax ignores NaN.
        upper_p, lower_p = (
            np.fmax.reduce(np.where(counts > 0, (1 + tail_counts) / (counts + 1), np.nan))
            for tail_counts in (self._upper_count, self._lower_count)
        )
        p = np.minimum(1, 2 * np.minimum(upper_p, lower_p))
        if undefined_count := np.count_nonzero(np.isnan(p) & ~np.isnan(value)):
            warn_at_call_site(
                f"{undefined_count} of {value.size} values are NaN for every surrogate.",
                UndefinedWarning,
            )
        sd = self._deviation_norm / np.sqrt(counts - 1)
        has_z = (sd > _RELATIVE_TOLERANCE * abs(value)) & ~is_untestable
        scores = np.where(has_z, (value - self._mean) / sd, np.nan)
        # The score nearest to 0, or 0 if the methods disagree in sign.
        z = np.clip(0, scores.min(axis=0), scores.max(axis=0))
        return SurrogateTest(
            value[()],
            np.where(np.isnan(value) | is_untestable, np.nan, p)[()],
            np.asarray(z)[()],
        )


def _resolve_measure(measure: str | Function) -> Function:
    if callable(measure):
        return measure
    excluded_names = ("surrogates", "surrogate_test", "transition_network")
    names = [name for name in list_measure_names() if name not in excluded_names]
    return get_measure_function(names[validate_choice("measure", measure, names, "or a function")])


@set_public_module()
def surrogate_test(
    x: ArrayLike,
    measure: str | Function,
    count: int = 199,
    *,
    method: Method | None = None,
    seed: Seed = None,
    **options: Any,
) -> SurrogateTest:
    """Compare a measure's value on `x` with its values on `surrogates` of `x`.

    For the Fourier methods, each series is first trimmed by up to 5% at each end, so that
    its two ends match in value and slope. The trimmed series is the one that is measured. If the
    measure combines channels, they are all trimmed at the same samples. If a large jump remains
    between the ends, as with a trend, `p` and `z` are NaN, with an `UndefinedWarning`.

    Parameters
    ----------
    x : array_like, shape (..., n)
        A series, a batch, or a list of series of different lengths.
    measure : str or callable
        One of fracspan's functions or its name, or any function of an array. Time is the last axis
        of its input, unless `options` has an `axis` or `x` is a DataArray.
    count : int
        The number of surrogates of each method. The minimum p is ``2 / (count + 1)``.
    method : {"iaaft", "aaft", "phase", "shift", "shuffle"}, optional
        By default ``"shift"`` for `transfer_entropy` and `mutual_information`, whose null
        hypothesis is independent channels. For other measures, the null hypothesis is linear
        Gaussian noise, monotonically distorted. Each of ``"iaaft"``, ``"aaft"`` and ``"phase"``
        rejects some such noise too often, so the default runs all three and returns the least
        significant result.
    seed : int or numpy.random.Generator, optional
        The source of randomness. By default every call gives a different result.
    **options
        Keyword arguments for `measure`.

    Returns
    -------
    SurrogateTest
        `value` is the measure of `x` after any trimming; for `multifractal_dfa`, the exponents and
        then the width. `p` is two-sided, from its rank among the surrogates that are not NaN, and
        is not corrected for testing many values. `z` is its distance from their mean in their
        standard deviations: NaN if they do not vary or a value is infinite.

    Examples
    --------
    Chaos is more regular than noise with the same values and spectrum:

    >>> x = [0.3]
    >>> for _ in range(499):
    ...     x.append(4 * x[-1] * (1 - x[-1]))
    >>> test = surrogate_test(x, "permutation_entropy", seed=0)
    >>> print(test.p, test.z < -10)
    0.01 True
    """
    count = validate_positive_int("count", count)
    evaluator = SurrogateEvaluator(x, measure, method, seed, options)
    distribution = NullDistribution(evaluator.value, len(evaluator.methods))
    for values in evaluator.iter_surrogate_values(count):
        distribution.add(values)
    return distribution.compute_result(evaluator.is_untestable)
