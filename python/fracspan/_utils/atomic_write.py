"""Writes a file completely or not at all."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO


@contextmanager
def open_atomic(path: Path) -> Iterator[BinaryIO]:
    """Open a hidden temporary file, which replaces `path` if the block completes.

    Each call has its own temporary file, so concurrent writers cannot interleave. `tempfile` is
    not used because it ignores the umask.
    """
    temporary_path = path.with_name(f".{path.name[:48]}.{os.urandom(6).hex()}.part")
    try:
        with temporary_path.open("xb") as file:
            with suppress(FileNotFoundError):
                temporary_path.chmod(path.stat().st_mode)
            yield file
            file.flush()
            os.fsync(file.fileno())
        try:
            temporary_path.replace(path)
        except PermissionError as error:  # Windows does not replace a file that is open.
            message = "cannot replace a file that is read-only, or open in another program"
            raise PermissionError(error.errno, message, str(path)) from error
    finally:
        with suppress(FileNotFoundError, PermissionError):  # Must not hide the block's error.
            temporary_path.unlink()
