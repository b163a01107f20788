"""The input of feature sets, models and fitting."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from fracspan._data.schema import ChannelSchema
from fracspan._utils.typing import IndexArray, NumericArray

# An array of shape (cases, channels, time), or a list of (channels, time) arrays.
type Cases = NumericArray | list[NumericArray]


@dataclass(frozen=True, eq=False)
class Batch:
    """Cases that share a schema, with each one's recording index and first sample index."""

    cases: Cases
    schema: ChannelSchema
    recording_indices: IndexArray
    starts: IndexArray

    @classmethod
    def from_cases(cls, cases: Cases, schema: ChannelSchema) -> Self:
        """Return a batch in which each case is a whole recording."""
        return cls(cases, schema, np.arange(len(cases)), np.zeros(len(cases), np.intp))

    def __len__(self) -> int:
        return len(self.cases)

    @property
    def lengths(self) -> IndexArray:
        """The sample count of each case."""
        if isinstance(self.cases, list):
            return np.array([case.shape[1] for case in self.cases], np.intp)
        return np.full(len(self.cases), self.cases.shape[2], np.intp)

    def select(self, selection: slice | IndexArray) -> Self:
        """Return some of the cases. They are views, so overlapping windows are not copied."""
        if isinstance(selection, slice):
            cases = self.cases[selection]
        else:
            cases = [self.cases[index] for index in selection]
        return type(self)(
            cases, self.schema, self.recording_indices[selection], self.starts[selection]
        )


def stack_cases(cases: list[NumericArray]) -> Cases:
    """Return one array if all `cases` have the same shape, or else the list."""
    return np.stack(cases) if len({case.shape for case in cases}) == 1 else cases
