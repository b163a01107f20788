"""Features of a recording that arrives in chunks."""

from os import getpid
from threading import Lock
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from fracspan._core import native
from fracspan._features.feature_set import (
    Channels,
    Features,
    FeatureSet,
    get_native_measure,
    resolve_channel_names,
)
from fracspan._input.convert import to_array
from fracspan._utils.typing import Float64Array
from fracspan._utils.validation import resolve_thread_count, validate_int
from fracspan._utils.warnings import warn_undefined

# Streams that a fork copied during a push. Even freeing them is unsafe.
_CORRUPTED_STREAMS: list[native.Stream] = []


class Stream:
    """Measure the windows of a recording as its samples arrive.

    Any chunking gives the rows of the batch call on ``windows(x, size, step)``, and memory does not
    grow with the recording. A window with a gap gives NaN and an `UndefinedWarning`.

    Parameters
    ----------
    size, step : int
        The window length, and the distance between window starts, in samples.
    channels : int or sequence of str
        The channel count, or the channel names.
    features : str or FeatureSet
        As for `FeatureSet`.
    rate : float, optional
        The sampling rate in Hz, for the measures that use it.
    workers : int, optional
        The thread count. By default a chunk that completes many windows uses the free cores.
    **options
        Each applies to every measure that accepts it.

    Attributes
    ----------
    names : list of str
        The columns of a row.

    Examples
    --------
    >>> import numpy as np
    >>> stream = Stream(256, 128)
    >>> for chunk in np.random.default_rng(0).standard_normal((3, 200)):
    ...     starts, rows = stream.push(chunk)
    ...     print(starts, rows.shape)
    [] (0, 14)
    [  0 128] (2, 14)
    [256] (1, 14)
    """

    def __init__(
        self,
        size: int,
        step: int,
        channels: Channels = 1,
        features: Features = "mtecm",
        *,
        rate: float | None = None,
        workers: int | None = None,
        **options: Any,
    ) -> None:
        feature_set = FeatureSet(features, **options)
        self.names = feature_set.names(channels)
        self._channel_count = len(resolve_channel_names(channels))
        self._thread_count = resolve_thread_count(workers)
        self._settings = validate_int("size", size), validate_int("step", step), self._channel_count
        self._measure = get_native_measure(feature_set, rate)
        self._stream = native.Stream(*self._settings, self._measure)
        self._lock = Lock()  # The compiled stream works without the GIL.
        self._process_id = getpid()
        self._is_corrupted = False

    def _get_lock(self) -> Lock:
        """Return the lock, or a new one after a fork, which may copy it in a locked state."""
        if self._process_id != getpid():
            self._is_corrupted |= self._lock.locked()
            self._lock, self._process_id = Lock(), getpid()
        return self._lock

    def push(self, chunk: ArrayLike) -> tuple[NDArray[np.int64], Float64Array]:
        """Append samples of shape (channels, n), for any n; one channel may be a plain series.

        Returns
        -------
        starts : ndarray of int64, shape (windows,)
            The sample index at which each completed window starts.
        rows : ndarray, shape (windows, features)
        """
        samples = to_array(chunk)
        if samples.shape[:-1] != (self._channel_count,) and (samples.ndim, self._channel_count) != (
            1,
            1,
        ):
            raise ValueError(
                f"chunk must have shape ({self._channel_count}, samples), not {samples.shape}"
            )
        with self._get_lock():
            if self._is_corrupted:
                raise RuntimeError("this process was forked during a push: call reset() first")
            starts, rows, report = self._stream.push(samples, self._thread_count)
        warn_undefined(report, starts.shape, "windows")
        return starts, rows

    def reset(self) -> None:
        """Discard all samples, so that the next one is sample 0."""
        with self._get_lock():
            if self._is_corrupted:
                _CORRUPTED_STREAMS.append(self._stream)
                self._stream, self._is_corrupted = (
                    native.Stream(*self._settings, self._measure),
                    False,
                )
            self._stream.reset()
