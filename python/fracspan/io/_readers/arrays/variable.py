"""A named array of a file, and a view of it as channels and samples."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fracspan._input.tables.table import InputColumn
from fracspan._input.tables.typed import to_strings
from fracspan._utils.typing import Float64Array
from fracspan.io._readers.text.decoding import decode_strings

type ArrayIndex = tuple[slice | int, ...]


@dataclass(frozen=True, eq=False)
class Variable:
    """An array of a file. Its name is qualified by its structs or groups, as in ``run.data``."""

    name: str
    shape: tuple[int, ...]
    dtype: np.dtype[Any]
    read_part: Callable[[ArrayIndex], NDArray[Any]]
    unit: str | None = None
    rate: float | None = None
    column: InputColumn | None = None  # Set if it has dates, which are read as seconds.
    is_attribute: bool = False  # Attributes are metadata, and never signals.
    # What it is, if its content cannot be read, such as "a MATLAB table object".
    unreadable_type: str | None = None

    @classmethod
    def from_array(cls, name: str, array: Any, *, is_attribute: bool = False) -> Variable:
        array = np.asarray(array)
        return cls(name, array.shape, array.dtype, array.__getitem__, is_attribute=is_attribute)

    @classmethod
    def from_unreadable(cls, name: str, description: str) -> Variable:
        empty = np.empty(0, "V1")
        return cls(name, empty.shape, empty.dtype, empty.__getitem__, unreadable_type=description)

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    @property
    def long_axes(self) -> list[int]:
        """The axes longer than 1. MATLAB stores a vector as a matrix."""
        return [axis for axis, size in enumerate(self.shape) if size > 1]

    @property
    def base_name(self) -> str:
        return self.name.rpartition(".")[2]

    @property
    def parent_name(self) -> str:
        return self.name.rpartition(".")[0]

    @property
    def is_real(self) -> bool:
        return self.dtype.kind in "biuf"

    @property
    def is_text(self) -> bool:
        """Whether it has strings or cells, which may contain strings."""
        return self.dtype.kind in "OSUT"

    def read_values(self) -> NDArray[Any]:
        """Return all values, flattened."""
        return np.ravel(self.read_part(()))

    def read_strings(self, encoding: str | None = None) -> list[str]:
        """Return the values as strings, without padding or MATLAB's cells. 1.0 becomes ``1``."""
        items = self.read_values().tolist()
        if self.dtype.kind == "O":
            items = [np.ravel(item).tolist() if np.size(item) else [""] for item in items]
            items = [item[0] if len(item) == 1 else str(item) for item in items]
        if items and all(isinstance(item, bytes) for item in items):
            return decode_strings(items, encoding)
        return list(to_strings(np.array(items, object)))


@dataclass(frozen=True)
class MatrixView:
    """A variable, or one case of it, with the shape (channels, samples)."""

    variable: Variable
    time_axis: int
    channel_axis: int | None = None
    case_index: int = 0
    case_axis: int = 0

    @property
    def channel_count(self) -> int:
        return 1 if self.channel_axis is None else self.variable.shape[self.channel_axis]

    @property
    def length(self) -> int:
        return self.variable.shape[self.time_axis]

    def read_slice(self, rows: Sequence[int], start: int, stop: int) -> Float64Array:
        index: list[slice | int] = [0] * len(self.variable.shape)
        index[self.case_axis] = self.case_index
        index[self.time_axis] = slice(start, stop)
        if self.channel_axis is None:
            return np.array(self.variable.read_part(tuple(index)), np.float64, ndmin=2)
        first_row = min(rows)
        index[self.channel_axis] = slice(first_row, max(rows) + 1)
        block = self.variable.read_part(tuple(index))
        block = block.T if self.time_axis < self.channel_axis else block
        if list(rows) != list(range(first_row, first_row + len(block))):
            block = block[[row - first_row for row in rows]]
        return np.asarray(block, np.float64)


def view_matrix(variable: Variable, axes: Sequence[int], layout: str) -> MatrixView:
    """Return a view along one axis, or along two, with channels in ``rows`` or ``columns``."""
    if len(axes) == 1:
        return MatrixView(variable, axes[0])
    channel_axis, time_axis = axes if layout == "rows" else reversed(axes)
    return MatrixView(variable, time_axis, channel_axis)
