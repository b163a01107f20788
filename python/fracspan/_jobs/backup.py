"""Keeps a copy of a result table that was edited after fracspan wrote it.

CSV has no field for a checksum, and a sidecar file would clutter the directory. The last four
digits of the modification time in microseconds therefore hold a checksum of the file's size and
of the other digits. Any edit sets another time.
"""

import filecmp
import os
import shutil
import zlib
from contextlib import suppress
from itertools import count
from pathlib import Path

_CHECKSUM_MODULUS = 10_000


def _compute_marked_time(status: os.stat_result) -> int:
    """Return the time in nanoseconds, within 10 ms of the file's, that marks it as unedited."""
    ticks = status.st_mtime_ns // 1000 // _CHECKSUM_MODULUS
    # Never 0, to which a file system with coarse times would round it.
    checksum = 1 + zlib.crc32(f"{status.st_size} {ticks}".encode()) % (_CHECKSUM_MODULUS - 1)
    return (ticks * _CHECKSUM_MODULUS + checksum) * 1000


def mark_as_unedited(path: Path) -> None:
    with suppress(OSError):  # The next run then makes a backup.
        marked_time = _compute_marked_time(path.stat())
        os.utime(path, ns=(marked_time, marked_time))


def back_up_if_edited(path: Path, replacement: Path) -> Path | None:
    """Copy `path` to a new name, unless it is absent, unedited or equal to its `replacement`."""
    if not path.exists() or not (status := path.stat()).st_size:
        return None
    if status.st_mtime_ns == _compute_marked_time(status):
        return None
    if filecmp.cmp(path, replacement, shallow=False):
        return None
    candidates = (path.with_name(f"{path.name}.{number}.bak") for number in count(1))
    return Path(shutil.copy2(path, next(other for other in candidates if not other.exists())))
