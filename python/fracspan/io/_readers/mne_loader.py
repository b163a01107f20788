"""The steps that the readers built on MNE share. Values are in volts or teslas."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from fracspan._input.from_mne import open_mne_object, silence_mne
from fracspan._input.source import Source
from fracspan._utils.errors import FormatError
from fracspan.io._companions import wrap_missing_companion


@contextmanager
def use_mne() -> Iterator[Any]:
    """Yield the silenced module `mne`, and convert the errors that it raises on purpose."""
    with wrap_missing_companion(), silence_mne() as mne:
        try:
            yield mne
        except NotImplementedError as error:
            raise FormatError(t"is in an unsupported variant ({error})", "unsupported") from error


def open_loaded_object(mne_object: Any) -> list[Source]:
    """Return the sources of an object from a file, after reading its last sample."""
    sources = open_mne_object(mne_object)
    if not sources or not (length := sources[0].channels[0].length):
        raise FormatError("contains no samples", "no-samples")
    try:
        list(sources[0].read([0], length - 1, length))
    except (ValueError, RuntimeError, AssertionError) as error:
        raise FormatError(t"is truncated ({error})", "truncated") from error
    return sources
