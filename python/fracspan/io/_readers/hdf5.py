"""HDF5, through h5py. A dataset in a group is named ``group.dataset``."""

from collections.abc import Callable, Iterator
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
from fracspan.io._readers.shared_file import SharedFile

# Converts a group or a dataset, given its name, to variables.
type ItemConverter = Callable[[str, Any, SharedFile], Iterator[Variable]]

_MAX_COMPRESSION_RATIO = 2000  # No HDF5 filter compresses a signal more.
_ALWAYS_ALLOWED_SIZE = 1 << 24


def is_dataset(item: Any) -> bool:
    """Return whether an h5py object is a dataset that has a shape."""
    return getattr(item, "shape", None) is not None


def validate_dataset_size(dataset: Any) -> None:
    """Reject a dataset for most of which HDF5 would return fill values."""
    if dataset.is_virtual:
        directory = Path(dataset.file.filename).parent
        for name in {source.file_name for source in dataset.virtual_sources()} - {"."}:
            if not (directory / name).is_file():
                raise FormatError(t"lacks a companion file: {name}", "missing-companion")
    elif (
        dataset.nbytes
        > _ALWAYS_ALLOWED_SIZE + _MAX_COMPRESSION_RATIO * dataset.id.get_storage_size()
    ):
        message = t"{dataset.name} declares the shape {dataset.shape}, but stores far less"
        raise FormatError(message, "declared-size-limit")


def _iter_plain_variables(name: str, item: Any, shared_file: SharedFile) -> Iterator[Variable]:
    # These attributes are netCDF's convention for packed numbers.
    fill, scale, offset = map(item.attrs.get, ("_FillValue", "scale_factor", "add_offset"))

    def read_part(key: str, field: str, index: ArrayIndex) -> NDArray[Any]:
        with shared_file.acquire() as file:
            values = np.asarray((file[key].fields(field) if field else file[key])[index])
        if values.dtype.kind in "iuf" and fill is not None:
            values = np.where(values == fill, np.nan, values)
        if values.dtype.kind in "iuf" and (scale, offset) != (None, None):
            values = values * np.float64(1 if scale is None else scale) + (offset or 0)
        return values

    for field in (item.dtype.names or [""]) if is_dataset(item) else ():
        dtype = item.dtype[field] if field else item.dtype
        qualified_name = f"{name}.{field}" if field else name
        yield Variable(qualified_name, item.shape, dtype, partial(read_part, item.name, field))
    for key, value in item.attrs.items():
        yield Variable.from_array(f"{name}.{key}".lstrip("."), value, is_attribute=True)


def open_hdf5_items(path: Path, options: ReadOptions, convert_item: ItemConverter) -> list[Source]:
    """Open an HDF5 file whose objects `convert_item` interprets."""
    with require_extra("io"):
        import h5py

    def open_file() -> Any:
        try:
            return h5py.File(path, "r", locking=False)
        except OSError:
            pass
        try:  # If this process already has the file open, the locking mode must match.
            return h5py.File(path, "r")
        except OSError as error:
            raise FormatError(
                t"is truncated, corrupted or locked ({error})", "corrupted"
            ) from error

    shared_file, variables = SharedFile(open_file), list[Variable]()

    def add_item(key: str, item: Any) -> None:
        if is_dataset(item):
            validate_dataset_size(item)
        variables.extend(convert_item(key.replace("/", "."), item, shared_file))

    def add_link(key: str, link: Any) -> None:
        if isinstance(link, h5py.ExternalLink):
            description = f"a link to {link.filename}"
            variables.append(Variable.from_unreadable(key.replace("/", "."), description))

    with shared_file.acquire() as file:
        add_item("", file)
        file.visititems(add_item)
        file.visititems_links(add_link)
        sources = open_variables(variables, options, is_in_memory=False)
    return list(map(shared_file.wrap_source, sources))


def open_hdf5(path: Path, options: ReadOptions) -> list[Source]:
    """Open a plain HDF5 file."""
    return open_hdf5_items(path, options, _iter_plain_variables)
