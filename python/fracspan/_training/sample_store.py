"""Gives random access to the samples of recordings, in bounded memory."""

import tempfile
from collections.abc import Iterator
from functools import partial
from typing import IO, NamedTuple

import numpy as np

from fracspan._data.chunks import get_chunk_length, split_chunks
from fracspan._data.recording import ArraySampleReader, Recording
from fracspan._utils.errors import JobError, ReadError
from fracspan._utils.typing import NumericArray

MAX_CACHE_BYTES = 128 << 20
SAMPLE_BYTES = 8


class LoadedRecording(NamedTuple):
    recording: Recording
    has_gaps: bool


class SampleStore:
    """Reads each recording once to validate it, and returns a seekable one of known length.

    Up to `MAX_CACHE_BYTES` stay in memory. After that, a seekable recording is read again from its
    input, and any other from a temporary file that `close` deletes.
    """

    def __init__(self, expected_bytes: int) -> None:
        # A cache of a small part of the samples would save little time, and fitting needs memory.
        self._free_bytes = MAX_CACHE_BYTES if expected_bytes <= MAX_CACHE_BYTES else 0
        self._file: IO[bytes] | None = None
        self._file_size = 0

    def close(self) -> None:
        if self._file is not None:
            self._file.close()

    def load(self, recording: Recording) -> LoadedRecording:
        channel_count, file_offset = len(recording.channel_names), self._file_size
        is_seekable = recording.seekable and recording.length is not None
        chunks: list[NumericArray] = []
        length, byte_count, has_gaps = 0, 0, False
        for chunk in recording.iter_chunks():
            length, byte_count = length + chunk.shape[1], byte_count + chunk.nbytes
            has_gaps = has_gaps or not all(np.isfinite(x).all() for x in split_chunks([chunk]))
            chunks.append(chunk)
            if byte_count > self._free_bytes:
                if not is_seekable:
                    self._write_chunks(chunks)
                chunks.clear()
        if length < (recording.length or 0):
            message = f"ends after {length:,} of {recording.length:,} samples"
            raise ReadError(message, "truncated", recording.name)
        if not length:
            raise ReadError("has no samples", "no-samples", recording.name)

        attributes = {"length": length, "seekable": True}
        if chunks:
            self._free_bytes -= byte_count
            samples = chunks[0] if len(chunks) == 1 else np.hstack(chunks)
            recording = recording.derive(ArraySampleReader(samples), **attributes)
        elif not is_seekable:
            read_samples = partial(self._read_chunks, file_offset, channel_count)
            recording = recording.derive(read_samples, **attributes)
        return LoadedRecording(recording, has_gaps)

    def _write_chunks(self, chunks: list[NumericArray]) -> None:
        """Append float64 samples in (time, channels) order, so that a window is contiguous."""
        try:
            self._file = self._file or tempfile.TemporaryFile()  # noqa: SIM115
            self._file.seek(self._file_size)
            for chunk in split_chunks(chunks):
                self._file_size += self._file.write(chunk.T.tobytes())
            self._file.flush()
        except OSError as error:
            raise JobError(
                t"cannot write samples to {tempfile.gettempdir()} ({error}): "
                t"set the environment variable TMPDIR to a directory with free space",
                "temporary-file",
            ) from error

    def _read_chunks(
        self, file_offset: int, channel_count: int, start: int, stop: int | None
    ) -> Iterator[NumericArray]:
        assert self._file is not None and stop is not None
        frame_bytes, chunk_length = channel_count * SAMPLE_BYTES, get_chunk_length(channel_count)
        for chunk_start in range(start, stop, chunk_length):
            self._file.seek(file_offset + chunk_start * frame_bytes)
            data = self._file.read(min(chunk_length, stop - chunk_start) * frame_bytes)
            yield np.frombuffer(data).reshape(-1, channel_count).T
