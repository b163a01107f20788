"""Random access to the lines of a block, of which layout inference needs only a few."""

from collections.abc import Iterator, Sequence
from copy import copy
from typing import Self, overload, override

import numpy as np


class LazyLines(Sequence[str]):
    """The lines of a block, without their line breaks. A slice is a view.

    Splitting a block of one column into strings would take longer than parsing it.
    """

    def __init__(self, block: str) -> None:
        self._data = block.encode()
        line_breaks = np.flatnonzero(np.frombuffer(self._data, np.uint8) == ord("\n"))
        self._offsets = np.append(-1, line_breaks).data
        self._indices = range(len(self._offsets) - 1)

    @property
    def text(self) -> str:
        """The first to the last line, each with its line break."""
        start, stop = self._offsets[self._indices.start], self._offsets[self._indices.stop]
        return self._data[start + 1 : stop + 1].decode()

    def _decode_line(self, index: int) -> str:
        return self._data[self._offsets[index] + 1 : self._offsets[index + 1]].decode()

    @override
    def __len__(self) -> int:
        return len(self._indices)

    @override
    def __iter__(self) -> Iterator[str]:
        return map(self._decode_line, self._indices)

    @overload
    def __getitem__(self, index: int) -> str: ...

    @overload
    def __getitem__(self, index: slice) -> Self: ...

    @override
    def __getitem__(self, index: int | slice) -> str | Self:
        if not isinstance(index, slice):
            return self._decode_line(self._indices[index])
        view = copy(self)
        view._indices = self._indices[index]
        return view
