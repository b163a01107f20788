"""A library's file object, which stays open only while something reads from it."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager
from dataclasses import replace
from threading import RLock
from typing import Any

from fracspan._input.source import Source
from fracspan._utils.typing import Float64Array


class SharedFile:
    """Opens a file for its first user, and closes it after its last."""

    def __init__(self, open_file: Callable[[], AbstractContextManager[Any]]) -> None:
        self._open_file, self._user_count, self._lock = open_file, 0, RLock()
        self._exit_stack = ExitStack()
        self._file: Any = None

    @contextmanager
    def keep_open(self) -> Iterator[None]:
        with self._lock:
            if not self._user_count:
                self._file = self._exit_stack.enter_context(self._open_file())
            self._user_count += 1
        try:
            yield
        finally:
            with self._lock:
                self._user_count -= 1
                if not self._user_count:
                    self._exit_stack.close()

    @contextmanager
    def acquire(self) -> Iterator[Any]:
        """Yield the file to one thread at a time."""
        with self.keep_open(), self._lock:
            yield self._file

    def wrap_source(self, source: Source) -> Source:
        """Return a source that keeps the file open throughout each pass."""

        def read(indices: Sequence[int], start: int, stop: int | None) -> Iterator[Float64Array]:
            with self.keep_open():
                yield from source.read(indices, start, stop)

        return replace(source, read=read)
