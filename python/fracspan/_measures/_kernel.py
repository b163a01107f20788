"""Applies a compiled measure to any input. No other module of measures calls `_core`."""

from functools import lru_cache
from math import prod
from typing import Any

import numpy as np

from fracspan._core import native
from fracspan._data.arrays import get_time_axis, is_dask_array, is_data_array, is_data_frame
from fracspan._input.convert import resolve_rate, restore_time_axis, to_array, to_arrays
from fracspan._input.from_xarray import move_time_last, wrap_in_data_array
from fracspan._utils.errors import UsageError
from fracspan._utils.options import normalize_options
from fracspan._utils.typing import Float64Array, NumericArray
from fracspan._utils.validation import resolve_thread_count
from fracspan._utils.warnings import warn_undefined

# Placeholders for the sizes of axes that depend on the input, as in binding.hpp.
_TIME, _CHANNELS, _REST = -1, -2, -3

CMFTS_NAMES: tuple[str, ...] = native.cmfts_names


def validate_rate(x: Any, rate: Any) -> None:
    """Raise if `x` declares another sampling rate. A `rate` of 1 means that time is in samples."""
    if not isinstance(rate, int | float) or rate == 1 or is_data_frame(x):
        return  # An explicit rate overrides the one that a time column implies.
    if is_data_array(x):  # Only the attributes matter, and the samples may be lazy.
        x = type(x)(np.zeros(2), dims="time", attrs=x.attrs | {"units": None})
    resolve_rate(x, rate)


def to_single_series(x: Any) -> NumericArray:
    """Return `x` as a 1-D array, or raise if it holds several series."""
    series = to_array(x)
    if series.size != series.shape[-1]:
        message = f"x must be one series, not a batch of shape {series.shape}"
        raise UsageError(message, "not-one-series")
    return series.reshape(-1)


class Kernel:
    """A measure with its parameters, and the axes of its result for one case."""

    __slots__ = ("_has_flat_result", "_rate", "axes", "has_channels", "measure", "name", "options")

    def __init__(self, name: str, /, **options: Any) -> None:
        self.name, self.options = name, normalize_options(options)
        self._set_measure(native.create_measure(name, self.options), self.options.get("rate"))

    def _set_measure(self, measure: native.Measure, rate: Any = None) -> None:
        self._rate = rate
        self.measure, self.axes, self.has_channels = measure, measure.axes, measure.has_channels
        self._has_flat_result = len(self.axes) <= 1

    def __reduce__(self) -> tuple[Any, ...]:
        return get_kernel, (self.name, self.options)

    def __call__(self, x: Any, axis: int | None = None, workers: int | None = None) -> Any:
        thread_count = 0 if workers is None else resolve_thread_count(workers)
        if axis is None and type(x) is np.ndarray and x.dtype.kind == "f" and x.ndim:
            return self._apply_to_array(x, thread_count)
        validate_rate(x, self._rate)
        if is_data_array(x):
            return self._apply_to_data_array(x, axis, workers)
        if is_dask_array(x):
            result = self._apply_to_dask_array(x, axis, workers)
        else:
            arrays = to_arrays(x, axis)
            apply: Any = self._apply_to_list if isinstance(arrays, list) else self._apply_to_array
            result = apply(arrays, thread_count)
        return restore_time_axis(result, x, axis) if list(self.axes) == ["time"] else result

    def _apply_to_array(self, x: NumericArray, thread_count: int) -> Any:
        rows, summary = self.measure.apply(x, thread_count)
        if summary is not None:
            self._warn_undefined(summary, x.shape[: -2 if self.has_channels else -1])
        if self._has_flat_result:
            return rows if rows.ndim else rows[()]
        return rows.reshape(rows.shape[:-1] + self._get_result_shape(x.shape))

    def _apply_to_data_array(self, x: Any, axis: int | None, workers: int | None) -> Any:
        transposed = move_time_last(x, axis, channels=self.has_channels)
        reduced_count = min(x.ndim, 1 + self.has_channels)
        result = wrap_in_data_array(
            self(transposed.data, None, workers), transposed, reduced_count, list(self.axes)
        )
        return result.transpose(*x.dims) if list(self.axes) == ["time"] else result

    def _warn_undefined(self, summary: native.RunSummary, shape: tuple[int, ...]) -> None:
        warn_undefined(summary, shape, "cases" if self.has_channels else "series")

    def _get_result_shape(self, shape: tuple[int, ...]) -> tuple[int, ...]:
        channels = shape[-2] if self.has_channels and len(shape) > 1 else 1
        placeholder_sizes = {_TIME: shape[-1], _CHANNELS: channels}
        sizes = [placeholder_sizes.get(size, size) for size in self.axes.values()]
        if _REST in sizes:
            known_size = prod(size for size in sizes if size != _REST)
            column_count = self.measure.get_column_count(channels, shape[-1])
            sizes[sizes.index(_REST)] = column_count // max(known_size, 1)
        return tuple(sizes)

    def _apply_to_list(self, cases: list[NumericArray], thread_count: int) -> Any:
        first_shape = cases[0].shape
        has_equal_lengths = all(case.shape[-1] == first_shape[-1] for case in cases)
        depends_on_length = "time" in self.axes or "vector" in self.axes
        if has_equal_lengths and (depends_on_length or len(first_shape) != 1 + self.has_channels):
            return self._apply_to_array(np.stack(cases), thread_count)
        if depends_on_length:
            return self._apply_to_each_series(cases, thread_count)
        if has_equal_lengths:
            self.measure.require_length(first_shape[-1])
        leading_shape = first_shape[: -2 if self.has_channels else -1]
        shape = (len(cases), *leading_shape)
        if leading_shape:
            cases = [case[index] for case in cases for index in np.ndindex(leading_shape)]
        rows, summary = self.measure.compute_rows(cases, thread_count)
        self._warn_undefined(summary, shape)
        return rows.reshape(shape + self._get_result_shape(first_shape))

    def _apply_to_each_series(self, cases: list[NumericArray], thread_count: int) -> list[Any]:
        """Return a list, because each result has the length of its series."""
        results, total = [], native.RunSummary()
        series_per_case = prod(cases[0].shape[:-1])
        for index, case in enumerate(cases):
            rows, summary = self.measure.compute_rows(case[..., None, :], thread_count)
            total.merge(summary, index * series_per_case)
            results.append(rows.reshape(case.shape[:-1] + self._get_result_shape(case.shape)))
        self._warn_undefined(total, (len(cases), *cases[0].shape[:-1]))
        return results

    def _apply_to_dask_array(self, x: Any, axis: int | None, workers: int | None) -> Any:
        x = np.moveaxis(x, get_time_axis(x, x.ndim, axis), -1)
        case_axis_count = min(x.ndim, 1 + self.has_channels)
        batch_axis_count = x.ndim - case_axis_count
        if np.isnan(x.shape[batch_axis_count:]).any():
            raise ValueError("the Dask array's length is unknown: call its compute_chunk_sizes()")
        to_arrays(np.empty(0, x.dtype))
        self.measure.require_length(x.shape[-1])
        if any(len(sizes) > 1 for sizes in x.chunks[batch_axis_count:]):
            x = x.rechunk(("auto",) * batch_axis_count + (-1,) * case_axis_count)
        shape = self._get_result_shape(x.shape)
        return x.map_blocks(
            self._apply_to_block,
            workers=workers,
            drop_axis=list(range(batch_axis_count, x.ndim)),
            new_axis=list(range(batch_axis_count, batch_axis_count + len(shape))),
            chunks=x.chunks[:batch_axis_count] + tuple((size,) for size in shape),
            meta=np.empty((0,) * (batch_axis_count + len(shape))),
        )

    def _apply_to_block(self, block: NumericArray, workers: int | None) -> NumericArray:
        return np.asarray(self(block, None, workers))


_get_cached_kernel = lru_cache(maxsize=128, typed=True)(Kernel)


def get_kernel(name: str, options: dict[str, Any]) -> Kernel:
    """Return the kernel of the binding `name`. Kernels with hashable options are cached."""
    try:
        return _get_cached_kernel(name, **options)
    except TypeError:  # An unhashable option. A TypeError of the binding is raised again below.
        pass
    return Kernel(name, **options)


def _apply(name: str, x: Any, axis: int | None, workers: int | None, /, **options: Any) -> Any:
    """Apply the binding `name`; the fallback of the compiled fast path."""
    return get_kernel(name, options)(x, axis, workers)


apply_measure = native.wrap_with_fast_call(_apply, get_kernel)


def compute_row(name: str, x: Any, /, **options: Any) -> tuple[Float64Array, str | None]:
    """Return the row of the binding `name` for one series, and the cause of any undefined value."""
    kernel = get_kernel(name, options)
    validate_rate(x, kernel.options.get("rate"))
    row, summary = kernel.measure.apply(to_single_series(x), 0)
    return row, None if summary is None else summary.cause


def compute_curve(name: str, x: Any, /, **options: Any) -> tuple[Float64Array, Float64Array]:
    """Return both coordinates of the points that the binding `name` computes for one series."""
    row, cause = compute_row(name, x, **options)
    if cause is not None:
        raise UsageError(f"the curve of x is undefined: {cause}", "undefined-curve")
    return row[0::2], row[1::2]


def count_transitions(x: Any, /, **options: Any) -> tuple[Any, ...]:
    """Return the fields of the `TransitionNetwork` of one series."""
    return native.compute_transition_network(to_single_series(x), normalize_options(options))


def generate_surrogates(
    cases: list[NumericArray], count: int, options: dict[str, Any], workers: int | None, warn: bool
) -> list[Float64Array]:
    """Return an array of `count` surrogates for each of `cases`, which differ at most in length."""
    options, thread_count = normalize_options(options), resolve_thread_count(workers)
    leading_shape = cases[0].shape[:-1]
    results, total = [np.empty((count, *case.shape)) for case in cases], native.RunSummary()
    for index, (case, result) in enumerate(zip(cases, results, strict=True)):
        options["first_series"] = first_index = index * prod(leading_shape)
        total.merge(native.generate_surrogates(case, result, options, thread_count), first_index)
    if warn:
        warn_undefined(total, leading_shape if len(cases) == 1 else (len(cases), *leading_shape))
    return results
