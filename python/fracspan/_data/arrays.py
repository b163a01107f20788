"""Conversion of array-like values to NumPy arrays of real numbers, with few copies."""

import re
import reprlib
from collections.abc import Hashable
from numbers import Complex, Number, Real
from typing import Any

import numpy as np

from fracspan._utils.typing import NumericArray
from fracspan._utils.validation import validate_int

_KIND_NAMES = {
    "c": "complex numbers",
    "U": "text",
    "S": "text",
    "T": "text",
    "M": "dates",
    "m": "times",
}
_NUMERIC_TYPE_PATTERN = r"(?i)(sparse\[)?(u?int\d|float|double|halffloat|bool|decimal|null|object)"
_KNOWN_LIBRARIES = ("pandas", "polars", "pyarrow", "xarray", "dask", "mne")


def get_library(x: Any) -> str:
    """Return the known library that defines a class of `x`, without importing that library."""
    names = (base.__module__.partition(".")[0] for base in type(x).__mro__)
    return next((name for name in names if name in _KNOWN_LIBRARIES), "")


def is_dask_array(x: Any) -> bool:
    return hasattr(type(x), "map_blocks") and get_library(x) == "dask"


def is_data_array(x: Any) -> bool:
    return hasattr(type(x), "dims") and hasattr(type(x), "dtype") and get_library(x) == "xarray"


def is_mne_object(x: Any) -> bool:
    return get_library(x) == "mne"


def is_data_frame(x: Any) -> bool:
    return hasattr(type(x), "columns") and get_library(x) in ("pandas", "polars", "pyarrow", "dask")


def materialize_frame(frame: Any) -> Any:
    """Compute a Dask frame or a polars ``LazyFrame``. Any other data frame is returned as it is."""
    if get_library(frame) == "dask":
        return frame.compute()
    return frame.collect() if hasattr(type(frame), "collect") else frame


def get_column_labels(frame: Any) -> list[Any]:
    if (library := get_library(frame)) == "polars":
        return list(frame.collect_schema())
    return list(frame.column_names if library == "pyarrow" else frame.columns)


def _object_to_float(value: Any, name: str) -> float:
    if value is None or value is np.ma.masked or type(value).__name__ == "NAType":
        return np.nan
    is_real = isinstance(value, Real | np.bool_) or not isinstance(value, Complex)
    if isinstance(value, Number | np.bool_) and is_real and not isinstance(value, np.timedelta64):
        return float(value)  # type: ignore[arg-type]
    raise TypeError(
        f"{name} must hold real numbers, not {type(value).__name__} such as {reprlib.repr(value)}"
    )


def _data_frame_to_array(frame: Any, name: str) -> NumericArray:
    library = get_library(frame)
    dtypes = list(frame.schema.types if library == "pyarrow" else frame.dtypes)
    for dtype in dict.fromkeys(dtypes):
        if not re.match(_NUMERIC_TYPE_PATTERN, str(dtype)):
            label = get_column_labels(frame)[dtypes.index(dtype)]
            raise TypeError(
                f"{name} must hold real numbers, but its column {label!r} holds {dtype}: "
                "drop that column"
            )
    if library == "pandas" and not any(dtype == np.dtype(object) for dtype in set(dtypes)):
        is_uniform = len(set(dtypes)) == 1 and isinstance(dtypes[0], np.dtype)
        values: NumericArray = (
            frame.to_numpy() if is_uniform else frame.to_numpy(np.float64, na_value=np.nan)
        )
        return values
    values = np.asarray(frame)
    if values.dtype != object:
        return values
    columns = zip(get_column_labels(frame), values.T, strict=True)
    return np.stack(
        [to_numeric_array(column, f"column {label!r}") for label, column in columns], axis=1
    )


def to_numeric_array(x: Any, name: str = "x") -> NumericArray:
    """Return `x` as one array of booleans, integers or floats. Missing values become NaN."""
    if type(x) is not np.ndarray:
        if is_data_frame(x):
            return _data_frame_to_array(materialize_frame(x), name)
        if hasattr(x, "filled") and np.ma.is_masked(x):
            return np.where(x.mask, np.nan, to_numeric_array(x.data, name))
    array = np.asarray(x)
    kind = array.dtype.kind
    if kind in "biuf":
        return array
    if kind == "O":
        values = [_object_to_float(value, name) for value in array.flat]
        return np.array(values, dtype=np.float64).reshape(array.shape)
    raise TypeError(
        f"{name} must hold real numbers, not {_KIND_NAMES.get(kind, 'records')} ({array.dtype})"
    )


def get_time_dimension(data_array: Any) -> Hashable:
    dimensions = [name for name in data_array.dims if str(name).casefold() == "time"]
    if not dimensions and data_array.ndim != 1:
        raise ValueError(
            f"a DataArray needs a dimension named 'time', but has {data_array.dims}: rename one"
        )
    dimension: Hashable = (dimensions or data_array.dims)[0]
    return dimension


def get_time_axis(x: Any, ndim: int, axis: int | None = None) -> int:
    """Return the time axis of `x` as a negative index."""
    if ndim == 0:
        raise ValueError(f"x must be a series or a batch of them, not the value {reprlib.repr(x)}")
    if axis is None and is_data_array(x):
        return int(x.get_axis_num(get_time_dimension(x)) - x.ndim)
    if axis is None:
        return -2 if is_data_frame(x) else -1
    if not -ndim <= validate_int("axis", axis) < ndim:
        raise ValueError(f"axis must be from {-ndim} to {ndim - 1} for this x, not {axis}")
    return int(axis) % ndim - ndim
