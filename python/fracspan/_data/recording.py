"""A recording: selected channels at one rate, read on demand."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from fracspan._data.annotations import Annotation, validate_annotations
from fracspan._data.arrays import get_time_axis, to_numeric_array
from fracspan._data.chunks import slice_chunks, split_chunks
from fracspan._data.schema import ChannelSchema, generate_channel_names
from fracspan._data.units import normalize_unit
from fracspan._utils.diagnostics import Diagnostic
from fracspan._utils.errors import ReadError, wrap_read_errors
from fracspan._utils.formatting import format_list, normalize_channel_names
from fracspan._utils.public import set_public_module
from fracspan._utils.typing import NumericArray
from fracspan._utils.validation import validate_frequency, validate_optional

# Yields the samples from a start index to a stop index. Only a seekable recording's reader is
# asked for less than all of them.
type SampleReader = Callable[[int, int | None], Iterator[NumericArray]]

_PICKLED_ATTRIBUTES = ("named", "rate_from", "part", "case", "label", "metadata", "boundaries")


@dataclass(frozen=True, eq=False)
class ArraySampleReader:
    """Reads a (channels, samples) array as one chunk, without a copy."""

    samples: NumericArray

    def __call__(self, start: int, stop: int | None) -> Iterator[NumericArray]:
        yield self.samples[:, start:stop]


def broadcast_channel_values(name: str, value: Any, channel_count: int) -> list[str | None]:
    """Return one string or None for each channel, from a sequence or from one value for all."""
    values = [value] * channel_count if isinstance(value, str | None) else list(value)
    is_repeated_name = name == "channel_names" and isinstance(value, str) and channel_count > 1
    if len(values) != channel_count or is_repeated_name:
        raise ValueError(
            f"{name} must have an entry for each of {channel_count} channels: {value!r}"
        )
    return [None if item is None else str(item) for item in values]


def validate_recording_shape(samples: NumericArray) -> NumericArray:
    """Return `samples` with the shape (channels, n)."""
    if samples.ndim not in (1, 2) or not samples.size:
        raise ValueError(f"a recording must have shape (n,) or (channels, n), not {samples.shape}")
    return np.atleast_2d(samples)


@set_public_module("fracspan.io")
class Recording:
    """Channels that share a sampling rate, as `read` and `read_all` return them.

    Samples stay in the file until `read` or `chunks` is called, and a recording keeps no file
    open. It converts to a (channels, samples) array wherever NumPy expects one.

    Attributes
    ----------
    name : str
        The path, followed by ``#`` and the id or case number if the file has several recordings.
    channel_names : list of str
        Distinct names. Channels without a name are called ``ch1``, ``ch2`` and so on.
    named : bool
        Whether any of those names comes from the input.
    units : list of str or None
        ``uV``, ``mV``, ``V``, ``g`` and ``m/s^2`` are normalized; others are as written.
    start_time : datetime or None
    annotations : list of Annotation
    rate : float or None
        The sampling rate in Hz, if the file or the caller declared it.
    rate_from : str or None
        The origin of the rate, such as ``the header``.
    length : int or None
        The sample count of each channel, if it is known without reading the samples.
    seekable : bool
        Whether `chunks` reaches a later start without reading the samples before it.
    boundaries : tuple of int
        The sample indices at which a discontinuous segment begins. No window spans one.
    case : int or None
        The case number, from 0, in a file that has several.
    label : str or None
        The class, in a labelled set.
    metadata : dict
        Other values that the input declares for the recording, such as its subject.
    notes : list of str
        What was excluded or assumed. Reading appends what it finds, such as fill values.
    """

    # Opens the shaft speed in rpm, if the input has such a channel.
    open_speed_channel: Callable[[], Recording] | None = None

    def __init__(
        self,
        read_samples: SampleReader,
        channel_names: list[str],
        units: list[str | None],
        rate: float | None = None,
        length: int | None = None,
        *,
        name: str = "",
        named: bool = True,
        seekable: bool = False,
        rate_from: str | None = None,
        start_time: datetime | None = None,
        load_annotations: Callable[[], Iterable[Annotation]] = tuple,
        boundaries: tuple[int, ...] = (),
        part: str | None = None,
        has_id: bool = False,
        case: int | None = None,
        label: str | None = None,
        metadata: dict[str, Any] | None = None,
        diagnostics: list[Diagnostic] | None = None,
    ) -> None:
        self._read_samples, self._load_annotations = read_samples, load_annotations
        self.channel_names, self.named, self.units = channel_names, named, units
        self.rate, self.rate_from, self.start_time = rate, rate_from, start_time
        self.length, self.seekable, self.boundaries = length, seekable, boundaries
        self.name = name
        self.part = part  # The id or case number, if the input has several recordings.
        self.has_id = has_id  # Whether `part` is an id that the input declares.
        self.case, self.label, self.metadata = case, label, metadata or {}
        self.diagnostics = [] if diagnostics is None else diagnostics

    @classmethod
    def from_array(
        cls,
        x: ArrayLike,
        rate: float | None = None,
        channel_names: Sequence[str] | None = None,
        units: str | Sequence[str | None] | None = None,
        start_time: datetime | None = None,
        annotations: Iterable[Sequence[Any]] = (),
        name: str | None = None,
    ) -> Self:
        """Return a recording of the samples `x`, which are not copied.

        Parameters
        ----------
        x : array_like, shape (n,) or (channels, n)
            In a data frame, every column is a channel.
        rate : float, optional
            The sampling rate in Hz.
        channel_names : sequence of str, optional
        units : str or sequence of str, optional
            One unit for all channels, or one for each.
        start_time : datetime, optional
        annotations : sequence of (onset, duration, text)
            In seconds from the start.
        name : str, optional
            The value of the ``source`` column in result tables.

        Examples
        --------
        >>> recording = Recording.from_array([[1, 2, 3]], 100, ["Fz"], "µV", name="rest")
        >>> recording, recording.units
        (<Recording rest: Fz; 100 Hz>, ['uV'])
        """
        if not isinstance(start_time, datetime | None):
            raise TypeError(f"start_time must be a datetime or None, not {start_time!r}")
        rate = validate_optional(validate_frequency, "`rate=`", rate)
        samples = to_numeric_array(x)
        samples = validate_recording_shape(np.moveaxis(samples, get_time_axis(x, samples.ndim), -1))
        names = broadcast_channel_values("channel_names", channel_names, len(samples))
        recording = cls(
            ArraySampleReader(samples),
            normalize_channel_names(name or f"ch{number}" for number, name in enumerate(names, 1)),
            list(map(normalize_unit, broadcast_channel_values("units", units, len(samples)))),
            rate,
            samples.shape[1],
            name="" if name is None else str(name),
            named=any(names),
            seekable=True,
            rate_from="`rate=`" if rate else None,
            start_time=start_time,
        )
        recording.annotations = validate_annotations(annotations)
        return recording

    @cached_property
    def annotations(self) -> list[Annotation]:
        """The events, ordered by onset. Some formats are read through once to find them."""
        with wrap_read_errors(self.name):
            return list(self._load_annotations())

    @property
    def notes(self) -> list[str]:
        return [str(diagnostic) for diagnostic in self.diagnostics]

    @property
    def schema(self) -> ChannelSchema:
        """The channel names, units and rate. Generated names and indices do not count as names."""
        names = self.channel_names
        has_names = self.named and names not in (
            generate_channel_names(len(names)),
            [str(index) for index in range(len(names))],
        )
        return ChannelSchema(tuple(names) if has_names else None, tuple(self.units), self.rate)

    def add_diagnostic(self, diagnostic: Diagnostic) -> None:
        if diagnostic not in self.diagnostics:
            self.diagnostics.append(diagnostic)

    def derive(self, read_samples: SampleReader | None = None, **attributes: Any) -> Self:
        """Return a copy with another reader or other attributes. It shares the diagnostics."""
        recording = object.__new__(type(self))
        vars(recording).update(vars(self), _load_annotations=lambda: self.annotations, **attributes)
        recording._read_samples = read_samples or self._read_samples
        return recording

    def iter_chunks(self, start: int = 0, stop: int | None = None) -> Iterator[NumericArray]:
        """Yield the samples in chunks of any size and real type. All other access calls this."""
        if start < 0 or (stop is not None and stop < start):
            raise ValueError(f"start and stop must satisfy 0 <= start <= stop: {start}, {stop}")
        with wrap_read_errors(self.name):
            if not self.seekable or self.length is None:
                yield from slice_chunks(self._read_samples(0, self.length), start, stop)
            elif start < (stop := self.length if stop is None else min(stop, self.length)):
                yield from self._read_samples(start, stop)

    def chunks(self, start: int = 0, stop: int | None = None) -> Iterator[NDArray[np.float64]]:
        """Yield consecutive (channels, samples) chunks of a few megabytes each.

        Parameters
        ----------
        start, stop : int, optional
            The index of the first sample, and of the one after the last. By default, all samples.

        Raises
        ------
        ReadError
            If the file is corrupted.
        """
        return split_chunks(self.iter_chunks(start, stop))

    def read(self, start: int = 0, stop: int | None = None) -> NDArray[np.float64]:
        """Return a copy of the samples from `start` to `stop`, with shape (channels, samples).

        A missing sample is NaN.
        """
        chunks, channel_count = self.iter_chunks(start, stop), len(self.channel_names)
        if self.length is None:
            return np.hstack([np.empty((channel_count, 0)), *chunks], dtype=np.float64)
        samples, count = np.empty((channel_count, len(range(self.length)[start:stop]))), 0
        for chunk in chunks:
            samples[:, count : count + chunk.shape[1]] = chunk
            count += chunk.shape[1]
        if count < samples.shape[1]:
            message = f"ends after {start + count:,} of {self.length:,} samples"
            raise ReadError(message, "truncated", self.name)
        return samples

    def to_array(self) -> NumericArray:
        """Return all samples: the original array if no step applies to it, or else a copy."""
        if isinstance(self._read_samples, ArraySampleReader):
            return self._read_samples.samples
        return self.read()

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> NDArray[Any]:
        return np.asarray(self.read(), dtype=dtype)

    def __reduce_ex__(self, protocol: Any) -> Any:
        if not isinstance(self._read_samples, ArraySampleReader):
            return super().__reduce_ex__(protocol)
        arguments = self.rate, self.channel_names, self.units, self.start_time, self.annotations
        state = {name: getattr(self, name) for name in _PICKLED_ATTRIBUTES}
        state["notes"] = [diagnostic.to_json() for diagnostic in self.diagnostics]
        return type(self).from_array, (self.to_array(), *arguments, self.name), state

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.diagnostics = list(map(Diagnostic.from_json, state.pop("notes", ())))
        vars(self).update(state)

    def __repr__(self) -> str:
        rate = "no rate" if self.rate is None else f"{self.rate:g} Hz"
        return f"<Recording {self.name}: {format_list(self.channel_names, 4)}; {rate}>"
