"""MATLAB files: version 7.3 through h5py, in chunks, and older ones through SciPy, whole."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fracspan._input.options import ReadOptions
from fracspan._input.source import Source
from fracspan._utils.dependencies import require_extra
from fracspan._utils.errors import FormatError
from fracspan.io._readers.arrays.sources import open_variables
from fracspan.io._readers.arrays.variable import ArrayIndex, Variable
from fracspan.io._readers.hdf5 import is_dataset, open_hdf5_items, validate_dataset_size
from fracspan.io._readers.shared_file import SharedFile

_HDF5_SIGNATURE, _HDF5_OFFSET = b"\x89HDF", 512
_MAX_CELL_DEPTH = 2


def is_hdf5_based(path: Path) -> bool:
    """Return whether a MAT-file has version 7.3. Its header text may name another version."""
    with path.open("rb") as file:
        head = file.read(_HDF5_OFFSET + len(_HDF5_SIGNATURE))
    return (
        head.startswith((b"MATLAB 7.3", _HDF5_SIGNATURE)) or head[_HDF5_OFFSET:] == _HDF5_SIGNATURE
    )


def _get_class_name(item: Any) -> str:
    name = item.attrs.get("MATLAB_class", "")
    return name.decode("latin-1") if isinstance(name, bytes) else str(name)


def _load_hdf5_value(item: Any, depth: int = 0) -> NDArray[Any]:
    """Load text or a cell array, which MATLAB stores as numbers and references."""
    is_placeholder = {"MATLAB_empty", "MATLAB_object_decode"} & set(item.attrs)
    if not is_dataset(item) or is_placeholder or depth > _MAX_CELL_DEPTH:
        return np.empty(0)
    validate_dataset_size(item)
    values = np.asarray(item[()]).T
    if _get_class_name(item) == "char":
        rows = np.atleast_2d(values).astype("<u2")
        return np.array([row.tobytes().decode("utf-16-le", "surrogatepass") for row in rows])
    if values.dtype.kind == "O":
        for index, reference in np.ndenumerate(values):
            values[index] = _load_hdf5_value(item.file[reference], depth + 1)
    return values


def _iter_hdf5_variables(name: str, item: Any, shared_file: SharedFile) -> Iterator[Variable]:
    def read_part(key: str, index: ArrayIndex) -> NDArray[Any]:
        with shared_file.acquire() as file:
            return np.asarray(file[key][index[::-1]]).T  # HDF5 has MATLAB's axes in reverse.

    # Objects, sparse matrices and empty arrays are all stored as plain numbers.
    if name.startswith("#") or {"MATLAB_object_decode", "MATLAB_sparse"} & set(item.parent.attrs):
        return
    if "MATLAB_object_decode" in item.attrs:
        yield Variable.from_unreadable(name, f"a MATLAB {_get_class_name(item)} object")
    elif "MATLAB_sparse" in item.attrs:
        yield Variable.from_unreadable(name, "a sparse matrix")
    elif is_dataset(item):
        if (
            "MATLAB_empty" in item.attrs
            or _get_class_name(item) == "char"
            or item.dtype.kind == "O"
        ):
            yield Variable.from_array(name, _load_hdf5_value(item))
        elif item.dtype.names:
            yield Variable.from_unreadable(name, "complex numbers")
        else:
            yield Variable(name, item.shape[::-1], item.dtype, partial(read_part, item.name))


def _iter_loaded_variables(name: str, value: Any) -> Iterator[Variable]:
    """Yield the arrays within a variable. A field of a struct array becomes a cell array."""
    from scipy.io.matlab import MatlabFunction, MatlabOpaque
    from scipy.sparse import issparse

    if isinstance(value, MatlabFunction):
        return
    if isinstance(value, MatlabOpaque):  # Its numbers index a part of the file that SciPy skips.
        class_name = value["_Class"].item() if "_Class" in (value.dtype.names or ()) else "opaque"
        yield Variable.from_unreadable(name, f"a MATLAB {class_name} object")
    elif issparse(value):
        yield Variable.from_unreadable(name, "a sparse matrix")
    elif fields := (array := np.asarray(value)).dtype.names:
        for field in fields:
            content = array[field].item() if array.size == 1 else array[field]
            yield from _iter_loaded_variables(f"{name}.{field}", content)
    else:
        yield Variable.from_array(name, array)


def open_matlab(path: Path, options: ReadOptions) -> list[Source]:
    """Open a .mat file of any version."""
    if is_hdf5_based(path):
        return open_hdf5_items(path, options, _iter_hdf5_variables)
    with require_extra("io"):
        from scipy.io import loadmat
    try:
        contents = loadmat(path, spmatrix=False)
    except Exception as error:  # SciPy raises nearly any type on a corrupted file.
        message = t"is truncated, corrupted or not a MATLAB file ({error})"
        raise FormatError(message, "corrupted") from error
    variables = [
        variable
        for name, value in contents.items()
        if not name.startswith("__")
        for variable in _iter_loaded_variables(name, value)
    ]
    return open_variables(variables, options, is_in_memory=True)
