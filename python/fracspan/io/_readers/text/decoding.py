"""Decompression and decoding of text."""

import io
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path
from typing import IO

from fracspan._utils.dependencies import require_extra
from fracspan._utils.errors import FormatError

COMPRESSION_MODULES = {
    ".gz": "gzip",
    ".bz2": "bz2",
    ".xz": "lzma",
    ".zst": "compression.zstd",
    ".zip": "zipfile",
}

_DETECTION_BYTE_COUNT = 1 << 22
# Text of mostly digits is too little evidence to choose among all code pages.
_ENCODINGS = [
    "ascii",
    "utf-8",
    "utf-8-sig",
    "utf-16",
    "utf-16-le",
    "utf-16-be",
    "cp1252",
    "latin-1",
]


def detect_encoding(data: bytes) -> str:
    """Return the encoding of `data`: UTF-8, UTF-16, Windows-1252 or Latin-1."""
    with require_extra("io"):
        import chardet

    result = chardet.detect(data, max_bytes=_DETECTION_BYTE_COUNT, include_encodings=_ENCODINGS)
    if result["encoding"] is None:
        raise FormatError("is not text", "not-text")
    return result["encoding"].replace("ascii", "utf-8")  # The rest of a file may need more.


def decode_strings(values: Sequence[bytes], encoding: str | None) -> list[str]:
    """Decode the short strings of one file, such as its labels. Distinct values stay distinct."""
    encoding = encoding or detect_encoding(b" ".join(values).translate(None, bytes(range(32))))
    return [value.decode(encoding, "backslashreplace").strip() for value in values]


@contextmanager
def open_decompressed(path: Path) -> Iterator[IO[bytes]]:
    """Open a file, and decompress it if its extension is in `COMPRESSION_MODULES`."""
    module_name = COMPRESSION_MODULES.get(path.suffix.lower())
    if module_name != "zipfile":
        with import_module(module_name).open(path) if module_name else path.open("rb") as file:
            yield file
        return
    with import_module(module_name).ZipFile(path) as archive:
        names = [n for n in archive.namelist() if not re.search(r"/$|^__MACOSX|(^|/)\.", n)]
        if len(names) != 1:
            message = f"is a zip archive of {len(names)} files, not of one table: unpack it"
            raise FormatError(message, "zip-archive")
        with archive.open(names[0]) as file:
            yield file


def detect_file_encoding(path: Path) -> str:
    """Return the encoding of the first 4 MiB of a file."""
    with open_decompressed(path) as file:
        return detect_encoding(file.read(_DETECTION_BYTE_COUNT))


@contextmanager
def open_decoded(path: Path, encoding: str) -> Iterator[IO[str]]:
    """Open a text file with universal newlines."""
    try:
        with open_decompressed(path) as file, io.TextIOWrapper(file, encoding) as text:
            yield text
    except UnicodeError:
        message = t"is not all {encoding} text: set `encoding=`, for example to cp1252"
        raise FormatError(message, "invalid-encoding") from None
