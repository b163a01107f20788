"""NumPy's .npy and .npz. Pickled objects are never loaded."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import IO, Any

import numpy as np
from numpy.lib import format as npy_format
from numpy.typing import NDArray

from fracspan._input.options import ReadOptions
from fracspan._input.source import Source
from fracspan._utils.errors import FormatError
from fracspan.io._readers.arrays.sources import open_variables
from fracspan.io._readers.arrays.variable import ArrayIndex, Variable

_MAX_LOADED_SIZE = 1 << 20  # A larger .npy file is memory-mapped.


def _list_fields(name: str, array: NDArray[Any]) -> list[Variable]:
    if array.dtype.names is None:
        return [Variable.from_array(name, array)]
    return [
        Variable.from_array(f"{name}.{key}".lstrip("."), array[key]) for key in array.dtype.names
    ]


def _has_objects(file: IO[bytes]) -> bool:
    with suppress(ValueError):
        is_version_1 = npy_format.read_magic(file) == (1, 0)
        read = (
            npy_format.read_array_header_1_0 if is_version_1 else npy_format.read_array_header_2_0
        )
        return bool(read(file)[2].hasobject)
    return False


@contextmanager
def _wrap_load_errors(name: str, open_file: Any) -> Iterator[None]:
    try:
        yield
    except ValueError as error:
        with open_file() as file:
            if _has_objects(file):
                message = t"{name} contains pickled Python objects, which are never loaded"
                raise FormatError(message, "pickled-objects") from error
        raise FormatError(t"{name} is truncated or corrupted ({error})", "truncated") from error


def _load_npy(path: Path, *, is_mapped: bool) -> NDArray[Any]:
    with _wrap_load_errors("its array", partial(path.open, "rb")):
        array: NDArray[Any] = np.load(path, "r" if is_mapped else None, allow_pickle=False)
    return array


def open_npy(path: Path, options: ReadOptions) -> list[Source]:
    """Open a .npy file."""
    if path.stat().st_size <= _MAX_LOADED_SIZE:
        variables = _list_fields("", _load_npy(path, is_mapped=False))
        return open_variables(variables, options, is_in_memory=True)

    def read_part(field: str, index: ArrayIndex) -> NDArray[Any]:
        # A map that stayed open would keep every page that it had touched resident.
        array = _load_npy(path, is_mapped=True)
        return np.array((array[field] if field else array)[index])

    variables = [
        Variable(field.name, field.shape, field.dtype, partial(read_part, field.name))
        for field in _list_fields("", _load_npy(path, is_mapped=True))
    ]
    return open_variables(variables, options, is_in_memory=False)


def open_npz(path: Path, options: ReadOptions) -> list[Source]:
    """Open a .npz file, which is loaded whole."""
    variables = []
    with path.open("rb") as file, np.load(file, allow_pickle=False) as archive:
        for name in archive.files:
            with _wrap_load_errors(name, partial(archive.zip.open, f"{name}.npy")):
                variables += _list_fields(name, np.asarray(archive[name]))
    return open_variables(variables, options, is_in_memory=True)
