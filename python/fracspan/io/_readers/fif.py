"""FIF files of continuous data, epochs or averages, through MNE."""

import gzip
import struct
from dataclasses import replace
from pathlib import Path

from fracspan._input.options import ReadOptions
from fracspan._input.source import Source
from fracspan._utils.errors import FormatError
from fracspan.io._companions import list_fif_splits
from fracspan.io._readers.mne_loader import open_loaded_object, use_mne

_TAG_HEADER = struct.Struct(">iiii")  # The kind, data type, size and offset of the next tag.
_FILE_ID, _BLOCK_START, _BLOCK_END = 100, 104, 105
_FINAL_TAG = _TAG_HEADER.pack(108, 0, 0, -1)


def _is_complete(path: Path) -> bool:
    """Return whether every block of the file is closed. MNE only warns of truncation."""
    with (gzip.open if path.suffix == ".gz" else open)(path, "rb") as file:
        if int.from_bytes(file.read(4)) != _FILE_ID:
            raise FormatError(t"{path.name} lacks the signature of FIF", "missing-signature")
        file.seek(max(0, file.seek(0, 2) - len(_FINAL_TAG)))
        if file.read() == _FINAL_TAG:
            return True
        offset = depth = 0
        visited_offsets = set()
        while offset >= 0:
            if offset in visited_offsets:
                return False
            visited_offsets.add(offset)
            file.seek(offset)
            if len(content := file.read(_TAG_HEADER.size)) < _TAG_HEADER.size:
                break
            kind, _, size, next_offset = _TAG_HEADER.unpack(content)
            depth += (kind == _BLOCK_START) - (kind == _BLOCK_END)
            offset = next_offset or offset + _TAG_HEADER.size + size
    return depth == 0


def open_fif(path: Path, options: ReadOptions) -> list[Source]:
    """Open a FIF file, with the files that continue it."""
    with use_mne() as mne:
        for split_path in [path, *list_fif_splits(path)]:
            if not _is_complete(split_path):
                raise FormatError(t"{split_path.name} is truncated or corrupted", "truncated")
        try:
            objects = [mne.io.read_raw_fif(path, allow_maxshield="yes")]
        except ValueError as error:
            match mne.what(path):
                case "epochs":
                    objects = [mne.read_epochs(path)]
                case "evoked":
                    objects = mne.read_evokeds(path)
                case _:
                    raise FormatError(t"contains no recording ({error})", "no-samples") from error
    if len(objects) == 1:
        return open_loaded_object(objects[0])
    return [
        replace(open_loaded_object(evoked)[0], case=index, label=evoked.comment)
        for index, evoked in enumerate(objects)
    ]
