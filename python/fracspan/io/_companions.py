"""Companion files: those that are read through a recording's main file, and not as inputs.

Discovery lists them for every input, so this module imports no reader library.
"""

import glob
import gzip
import json
import re
import struct
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from fracspan._utils.errors import FormatError

# The reference annotations of a WFDB record are in the first of these files that exists.
WFDB_ANNOTATORS = ("atr", "st", "apn", "seizures", "ecg", "qrs")

# By header extension, the extensions of the companions that share its stem.
_COMPANION_SUFFIXES = {
    ".vhdr": (".eeg", ".vmrk", ".dat"),
    ".hea": (".dat", ".mat", *(f".{annotator}" for annotator in WFDB_ANNOTATORS)),
    ".set": (".fdt",),
}
_MAX_HEADER_SIZE = 1 << 24

_FIF_TAIL_SIZE = 1 << 18
# The tag FIFF_REF_ROLE with the value FIFFV_ROLE_NEXT_FILE, and tags that may follow it.
_FIF_NEXT_FILE_TAG = struct.pack(">5i", 115, 3, 4, 0, 2)
_FIF_BLOCK_END, _FIF_FILE_NUMBER, _FIF_FILE_NAME = 105, 117, 118


@contextmanager
def wrap_missing_companion() -> Iterator[None]:
    """Re-raise a library's `FileNotFoundError` as a `FormatError` that names the missing file."""
    try:
        yield
    except FileNotFoundError as error:
        message = t"lacks a companion file: {error.filename or error}"
        raise FormatError(message, "missing-companion") from error


def find_header_file(path: Path) -> Path | None:
    """Return the header of a file such as ``rest.eeg`` or ``100.dat``."""
    for header_suffix, suffixes in _COMPANION_SUFFIXES.items():
        if path.suffix in suffixes and (header := path.with_suffix(header_suffix)).is_file():
            return header
    return None


def _read_header_text(path: Path) -> str:
    with suppress(OSError), path.open(encoding="utf-8", errors="replace") as file:
        return file.read(_MAX_HEADER_SIZE)
    return ""


def _list_same_stem_files(path: Path) -> list[Path]:
    return [path.with_suffix(suffix) for suffix in _COMPANION_SUFFIXES[path.suffix]]


def _list_brainvision_files(header: Path) -> list[Path]:
    names = re.findall(r"(?im)^(?:Data|Marker)File *= *(.*\S)", _read_header_text(header))
    return [*_list_same_stem_files(header), *(header.parent / name for name in names)]


def _parse_wfdb_header(header: Path) -> tuple[list[str], list[str]]:
    """Return the names of a header's signal files and those of its segments."""
    text = _read_header_text(header)
    if text.lstrip().startswith("{"):  # WFDB 2.0.
        with suppress(ValueError, KeyError, TypeError, RecursionError):
            fields = json.loads(text)
            return (
                [str(file["name"]) for file in fields.get("files", ()) if "name" in file],
                [str(segment["record_name"]) for segment in fields.get("segments", ())],
            )
        return [], []
    record_name, *names = re.findall(r"(?m)^[ \t]*([^#\s]\S*)", text) or [""]
    return ([], names) if "/" in record_name else (names, [])


def _list_wfdb_files(header: Path) -> list[Path]:
    file_names, segment_names = _parse_wfdb_header(header)
    paths = _list_same_stem_files(header)
    for segment_name in dict.fromkeys(segment_names):
        paths.append(segment := header.parent / f"{segment_name}.hea")
        file_names += _parse_wfdb_header(segment)[0]
        paths += _list_same_stem_files(segment)
    return paths + [header.parent / name for name in dict.fromkeys(file_names)]


def _list_eeglab_files(header: Path) -> list[Path]:
    if (data_path := header.with_suffix(".fdt")).is_file():
        return [data_path]
    # Only a MAT-file parser could tell which one a renamed header refers to.
    paths = sorted(header.parent.glob("*.fdt"))
    return [path for path in paths if not path.with_suffix(".set").exists()]


def _find_next_fif_file(path: Path) -> Path | None:
    """Return the file that continues a split FIF file, by the reference at its end."""
    stem, _, extension = path.name.partition(".")
    base_name = re.sub(r"-\d+$", "", stem)
    is_compressed = path.suffix == ".gz"
    # Reaching the end of a compressed file is slow, so look for a sign of splitting first.
    if is_compressed and not ("split-" in stem or any(path.parent.glob("*-1.fif.gz"))):
        return None
    with (gzip.open if is_compressed else open)(path, "rb") as file:
        file.seek(max(0, file.seek(0, 2) - _FIF_TAIL_SIZE))
        tail = file.read()
    next_path, offset = None, tail.rfind(_FIF_NEXT_FILE_TAG)
    while 0 <= offset <= len(tail) - 16:
        kind, _, size, _ = struct.unpack_from(">4I", tail, offset)
        value, offset = tail[offset + 16 : offset + 16 + size], offset + 16 + size
        if kind == _FIF_FILE_NAME:
            return path.parent / value.decode("latin-1").replace("\0", "")
        if kind == _FIF_FILE_NUMBER:
            next_path = path.with_name(f"{base_name}-{int.from_bytes(value)}.{extension}")
        if kind == _FIF_BLOCK_END:
            break
    return next_path


def list_fif_splits(path: Path) -> list[Path]:
    """Return the files that continue a FIF file, in order. The last one may not exist."""
    paths = [path]
    with suppress(OSError, EOFError):
        while (next_path := _find_next_fif_file(paths[-1])) and next_path not in paths:
            paths.append(next_path)
    return paths[1:]


def list_edf_annotation_files(path: Path) -> list[Path]:
    """Return the seizure list (CHB-MIT) or hypnogram (Sleep-EDF) beside an EDF file."""
    names = [f"{path.name}.seizures", f"{path.stem}-Hypnogram.edf", f"{path.stem}_sleepscoring.edf"]
    paths = [path.with_name(name) for name in names]
    if match := re.fullmatch(r"(.+).-PSG", path.stem):
        # The last character before the hyphen identifies the scorer.
        paths += sorted(path.parent.glob(f"{glob.escape(match[1])}?-Hypnogram.edf"))
    return [path for path in paths if path.is_file()]


_COMPANION_LISTERS: dict[str, Callable[[Path], list[Path]]] = {
    ".vhdr": _list_brainvision_files,
    ".hea": _list_wfdb_files,
    ".set": _list_eeglab_files,
    ".fif": list_fif_splits,
    ".fif.gz": list_fif_splits,
    ".edf": list_edf_annotation_files,
}


def list_companion_files(path: Path) -> list[Path]:
    """Return the existing files that hold samples or annotations of the recording at `path`."""
    suffix = ".fif.gz" if path.name.endswith(".fif.gz") else path.suffix
    if list_files := _COMPANION_LISTERS.get(suffix):
        return [item for item in dict.fromkeys(list_files(path)) if item != path and item.is_file()]
    return []


def find_companion_files(names: Iterable[str]) -> Iterator[Path]:
    """Yield the companions of all the files `names`."""
    for name in names:
        if name.endswith(tuple(_COMPANION_LISTERS)):
            yield from list_companion_files(Path(name))
