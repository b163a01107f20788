"""WAV, through libsndfile, which trusts a size that is too small and returns no cue points."""

import io
import os
import re
import struct
from collections.abc import Iterator, Sequence
from datetime import datetime
from pathlib import Path
from typing import IO, NamedTuple

from fracspan._data.annotations import Annotation
from fracspan._input.options import ReadOptions
from fracspan._input.source import Channel, Source, make_slice_reader
from fracspan._utils.dependencies import require_extra
from fracspan._utils.diagnostics import Diagnostic
from fracspan._utils.errors import FormatError
from fracspan._utils.typing import Float64Array
from fracspan.io._readers.text.decoding import decode_strings

# A recorder that writes to a pipe cannot know the size, and writes one of these, or 0.
_UNKNOWN_SIZES = (0xFFFFFFFF, 0x7FFFFFFF, 0x7FFFF000)
_SAMPLE_SIZES = {
    "PCM_U8": 1,
    "ULAW": 1,
    "ALAW": 1,
    "PCM_16": 2,
    "PCM_24": 3,
    "PCM_32": 4,
    "FLOAT": 4,
    "DOUBLE": 8,
}
_MAX_METADATA_SIZE = 1 << 24


class _RiffChunk(NamedTuple):
    name: bytes
    offset: int  # Of its content.
    size: int


class _Header(NamedTuple):
    data_chunk: _RiffChunk  # With the declared size.
    actual_size: int
    metadata: dict[bytes, bytes]  # The content of other chunks, by chunk name or list type.
    byte_order: str


def _iter_riff_chunks(file: IO[bytes], offset: int, byte_order: str) -> Iterator[_RiffChunk]:
    """Yield the chunks from `offset` on, up to the first invalid chunk header."""
    while file.seek(offset) >= 0 and re.fullmatch(rb"\w[\w ]{3}.{4}", head := file.read(8), re.S):
        chunk = _RiffChunk(head[:4], offset + 8, struct.unpack(f"{byte_order}I", head[4:])[0])
        yield chunk
        offset = chunk.offset + chunk.size + chunk.size % 2


def _is_end_of_samples(file: IO[bytes], offset: int, file_size: int, byte_order: str) -> bool:
    """Return whether the bytes from `offset` on are chunks, tags or zeros."""
    for chunk_offset in (offset, offset + offset % 2):
        chunk = next(_iter_riff_chunks(file, chunk_offset, byte_order), None)
        if chunk and chunk.offset + chunk.size <= file_size:
            return True
    file.seek(offset + offset % 2)
    tail = file.read(1 << 16)
    return tail.startswith((b"TAG", b"ID3", b"LIST", b"id3 ")) or not (any(tail) or file.read(1))


def _parse_header(path: Path) -> _Header:
    with path.open("rb") as file:
        file_size = os.fstat(file.fileno()).st_size
        byte_order = ">" if file.read(4) == b"RIFX" else "<"
        data, metadata = None, {}
        for chunk in _iter_riff_chunks(file, 12, byte_order):
            if chunk.name == b"data":
                data = data or chunk
            elif chunk.name in (b"ds64", b"bext", b"cue ", b"LIST"):
                content = file.read(min(chunk.size, _MAX_METADATA_SIZE))
                metadata[content[:4] if chunk.name == b"LIST" else chunk.name] = content
        if data is None:
            raise FormatError("is truncated or corrupted: it has no data chunk", "truncated")
        if b"ds64" in metadata:
            data = data._replace(size=int.from_bytes(metadata[b"ds64"][8:16], "little"))
        available_size = file_size - data.offset
        if data.size > available_size and data.size not in _UNKNOWN_SIZES:
            message = f"is truncated: it has {available_size:,} of {data.size:,} bytes of samples"
            raise FormatError(message, "truncated")
        is_size_correct = data.size <= available_size and _is_end_of_samples(
            file, data.offset + data.size, file_size, byte_order
        )
    return _Header(data, data.size if is_size_correct else available_size, metadata, byte_order)


def _parse_start_time(broadcast_extension: bytes) -> datetime | None:
    digits = re.sub(rb"\D", b"", broadcast_extension[320:338]).decode()
    try:
        return datetime.strptime(digits, "%Y%m%d%H%M%S")
    except ValueError:
        return None


def _parse_cues(header: _Header, rate: float, encoding: str | None) -> list[Annotation]:
    points, labels = header.metadata.get(b"cue ", b"")[4:], header.metadata.get(b"adtl", b"")
    cues = struct.iter_unpack(f"{header.byte_order}6I", points[: len(points) // 24 * 24])
    starts = {cue[0]: cue[5] for cue in cues}
    texts, lengths = dict.fromkeys(starts, b"cue"), dict.fromkeys(starts, 0)
    for name, offset, size in _iter_riff_chunks(io.BytesIO(labels), 4, header.byte_order):
        cue, length = struct.unpack(f"{header.byte_order}2I", labels[offset : offset + 8].ljust(8))
        if name == b"labl" and cue in starts:
            texts[cue] = labels[offset + 4 : offset + size].partition(b"\0")[0]
        elif name == b"ltxt" and cue in starts:
            lengths[cue] = length
    pairs = zip(starts, decode_strings(list(texts.values()), encoding), strict=True)
    return sorted(Annotation(starts[cue] / rate, lengths[cue] / rate, text) for cue, text in pairs)


def open_wav(path: Path, options: ReadOptions) -> list[Source]:
    """Open a WAV file. Integer samples are scaled to the range from -1 to 1."""
    with require_extra("io"):
        import soundfile

    header = _parse_header(path)
    try:
        info = soundfile.info(path)
    except soundfile.LibsndfileError as error:
        message = t"has a corrupted or unsupported header ({error.error_string})"
        raise FormatError(message, "invalid-header") from error
    frame_size = _SAMPLE_SIZES.get(info.subtype, 0) * info.channels
    length = header.actual_size // frame_size if frame_size else info.frames
    if length == 0:
        raise FormatError("contains no samples", "no-samples")
    if not frame_size and header.actual_size > header.data_chunk.size:
        raise FormatError("has more compressed samples than its header declares", "invalid-header")

    def read_slice(indices: Sequence[int], start: int, stop: int) -> Float64Array:
        if length == info.frames:
            frames: Float64Array = soundfile.read(path, start=start, stop=stop, always_2d=True)[0]
        else:
            with path.open("rb") as file:
                file.seek(header.data_chunk.offset + start * frame_size)
                frames, _ = soundfile.read(
                    io.BytesIO(file.read((stop - start) * frame_size)),
                    always_2d=True,
                    samplerate=info.samplerate,
                    channels=info.channels,
                    format="RAW",
                    subtype=info.subtype,
                    endian="BIG" if header.byte_order == ">" else "LITTLE",
                )
        return frames.T if list(indices) == list(range(info.channels)) else frames.T[list(indices)]

    note = f"read all {length:,} samples; the header declares {info.frames:,}"
    source = Source(
        [Channel(rate=float(info.samplerate), length=length)] * info.channels,
        make_slice_reader(read_slice, info.channels),
        seekable=True,
        diagnostics=() if length == info.frames else (Diagnostic("wrong-declared-length", note),),
        start_time=_parse_start_time(header.metadata.get(b"bext", b"")),
        annotations=_parse_cues(header, info.samplerate, options.encoding),
    )
    return [source]
