"""Selects the reader of a file by its extension and its content."""

from collections.abc import Callable
from functools import cache
from pathlib import Path
from pkgutil import resolve_name
from typing import NamedTuple

from fracspan._input.options import ReadOptions
from fracspan._input.source import Source
from fracspan._utils.errors import FormatError
from fracspan.io._readers.text.decoding import COMPRESSION_MODULES

type Reader = Callable[[Path, ReadOptions], list[Source]]


class _Format(NamedTuple):
    name: str
    suffixes: tuple[str, ...]
    reader_name: str  # A name, so that only the reader in use is imported.
    signatures: tuple[bytes, ...] = ()
    requires_signature: bool = False
    seekable: bool = False  # Whether its sources can be.

    def open(self, path: Path, options: ReadOptions) -> list[Source]:
        return _import_reader(self.reader_name)(path, options)


@cache
def _import_reader(name: str) -> Reader:
    reader: Reader = resolve_name(f"fracspan.io.{name}")
    return reader


def _add_compression_suffixes(*suffixes: str) -> tuple[str, ...]:
    return tuple(suffix + extra for suffix in suffixes for extra in ("", *COMPRESSION_MODULES))


_HEAD_SIZE = 256
_ZIP, _OLE, _HDF5 = b"PK\x03\x04", b"\xd0\xcf\x11\xe0", b"\x89HDF"
_EDF, _FIF = (b"0       ", b"0" + bytes(7)), b"\0\0\0\x64\0\0\0\x1f"
_MATLAB, _WAV = (b"MATLAB 5", b"MATLAB 7"), (b"RIFF", b"RIFX", b"RF64")
_COMPRESSION_SIGNATURES = {
    b"\x1f\x8b": "gzip",
    b"BZh9": "bzip2",
    b"\xfd7zXZ": "xz",
    b"\x28\xb5\x2f\xfd": "zstd",
}
WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".ods")

_TEXT_SUFFIXES = _add_compression_suffixes(".csv", ".tsv", ".txt", ".lvm")
_TEXT = _Format("text tables", _TEXT_SUFFIXES, "_readers.text.sources:open_text")
_NPZ = _Format("zip", (".npz",), "_readers.numpy:open_npz", (_ZIP,), True)
_FORMATS = (
    _Format("EDF", (".edf",), "_readers.edf.reader:open_edf", _EDF, True, seekable=True),
    _Format(
        "BDF", (".bdf",), "_readers.edf.reader:open_edf", (b"\xffBIOSEMI",), True, seekable=True
    ),
    _Format("BrainVision", (".vhdr",), "_readers.brainvision:open_brainvision", seekable=True),
    _Format("FIF", (".fif", ".fif.gz"), "_readers.fif:open_fif", (_FIF,), seekable=True),
    _Format("WFDB", (".hea",), "_readers.wfdb:open_wfdb"),
    _Format("TDMS", (".tdms",), "_readers.tdms:open_tdms", (b"TDSm",), True, seekable=True),
    _Format("HDF5", (".h5", ".hdf5"), "_readers.hdf5:open_hdf5", (_HDF5,), seekable=True),
    _Format("MATLAB", (".mat",), "_readers.matlab:open_matlab", (*_MATLAB, _HDF5), seekable=True),
    _Format("EEGLAB", (".set",), "_readers.eeglab:open_eeglab", _MATLAB),
    _Format("NumPy", (".npy",), "_readers.numpy:open_npy", (b"\x93NUMPY",), True, seekable=True),
    _NPZ,
    _Format("WAV", (".wav",), "_readers.wav:open_wav", _WAV, True, seekable=True),
    _Format("Parquet", (".parquet", ".pq"), "_readers.parquet:open_parquet", (b"PAR1",), True),
    _Format("Excel", WORKBOOKS, "_readers.workbook:open_workbook", (_ZIP, _OLE), True),
    _Format(".ts", _add_compression_suffixes(".ts"), "_readers.text.ts:open_ts"),
    _TEXT,
)
_FORMATS_BY_SUFFIX = {suffix: entry for entry in _FORMATS for suffix in entry.suffixes}
_UNKNOWN_FORMAT_MESSAGE = "is in no format that fracspan reads: " + ", ".join(
    entry.name for entry in _FORMATS if entry is not _NPZ
)

SUFFIXES = tuple(_FORMATS_BY_SUFFIX)
"""The extensions of the files that a directory search takes as recordings."""

SEEKABLE_SUFFIXES = tuple(
    suffix
    for suffix, entry in _FORMATS_BY_SUFFIX.items()
    if entry.seekable and not suffix.endswith(tuple(COMPRESSION_MODULES))
)


def _detect_format(head: bytes) -> _Format | None:
    # An aligned table can begin as EDF does, but EDF has no line break in its first fields.
    if head.startswith(b"0 ") and (b"\n" in head or b"\r" in head):
        return None
    return next((entry for entry in _FORMATS if head.startswith(entry.signatures)), None)


def _open_unknown(path: Path, options: ReadOptions) -> list[Source]:
    try:
        return _TEXT.open(path, options)
    except FormatError as error:
        if error.code in ("not-text", "no-numeric-rows"):
            raise FormatError(_UNKNOWN_FORMAT_MESSAGE, "unknown-format") from error
        raise


def _select_reader(path: Path, head: bytes) -> Reader:
    suffix = path.suffix.lower()
    if suffix == ".fracspan":
        raise FormatError("is a model, not a recording", "model-as-input")
    if suffix in COMPRESSION_MODULES:
        declared = _FORMATS_BY_SUFFIX.get(Path(path.stem).suffix.lower() + suffix)
        return declared.open if declared else _open_unknown
    declared = _FORMATS_BY_SUFFIX.get(suffix)
    detected = _detect_format(head)
    if declared is None:
        if detected is _NPZ:
            advice = "It is a zip archive: extract it, or correct its extension"
            raise FormatError(f"{_UNKNOWN_FORMAT_MESSAGE}. {advice}", "unknown-format")
        return detected.open if detected else _open_unknown
    if head.startswith(declared.signatures):
        return declared.open
    names = (name for prefix, name in _COMPRESSION_SIGNATURES.items() if head.startswith(prefix))
    if actual_name := next(names, detected.name if detected else None):
        message = t"is named {path.suffix} but contains {actual_name} data: correct its extension"
        raise FormatError(message, "wrong-extension")
    if declared.requires_signature:
        message = t"is named {path.suffix} but lacks that format's signature"
        raise FormatError(message, "missing-signature")
    return declared.open


def open_by_format(path: Path, options: ReadOptions) -> list[Source]:
    """Return the sources of a file, from the reader of its format."""
    with path.open("rb") as file:
        head = file.read(_HEAD_SIZE)
    if not head:
        raise FormatError("is empty", "empty-file")
    try:
        return _select_reader(path, head)(path, options)
    except MemoryError as error:
        message = "declares more data than fits in memory, so it may be corrupted"
        raise FormatError(message, "declared-size-limit") from error
