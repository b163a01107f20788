"""Detection of changed files."""

from collections.abc import Iterable
from pathlib import Path

# The size, modification time and status change time of each file, concatenated.
type StatSignature = tuple[int, ...]

FIELD_COUNT = 3


def get_stat_signature(paths: Iterable[Path]) -> StatSignature:
    # A copy can restore the modification time, but not the status change time.
    results = (path.stat() for path in paths)
    return tuple(
        value
        for result in results
        for value in (result.st_size, result.st_mtime_ns, result.st_ctime_ns)
    )
