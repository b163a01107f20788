"""Opens one version of a file, so that samples of two versions are never combined."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property, partial
from itertools import batched, islice
from pathlib import Path
from stat import S_ISREG
from typing import Any

from fracspan._data.annotations import Annotation
from fracspan._input.options import ReadOptions
from fracspan._input.source import ArrayReader, Source
from fracspan._utils.diagnostics import Diagnostic
from fracspan._utils.errors import FormatError
from fracspan._utils.typing import Float64Array
from fracspan.io._bids import apply_bids, find_sidecars
from fracspan.io._companions import find_header_file, list_companion_files
from fracspan.io._formats import open_by_format
from fracspan.io._stat_signature import FIELD_COUNT, get_stat_signature

# A record of many segments is checked in full only before and after a pass.
_MAX_PATH_COUNT_PER_CHUNK = 16


def list_dependencies(path: Path) -> list[Path]:
    """Return the other files that determine the recordings at `path`."""
    header = find_header_file(path) or path
    paths = [header, *list_companion_files(header), *filter(None, find_sidecars(header))]
    return [other for other in paths if other != path]


class _SourceFile:
    """The sources of a file. A pickle holds only the path and reopens the same version."""

    def __init__(self, path: Path, options: ReadOptions) -> None:
        self._options, self._sidecars = options, find_sidecars(path)
        self._paths = [path, *list_companion_files(path), *filter(None, self._sidecars)]
        self._signatures = list(batched(get_stat_signature(self._paths), FIELD_COUNT, strict=True))

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "sources"}

    @cached_property
    def sources(self) -> list[Source]:
        try:
            sources = open_by_format(self._paths[0], self._options)
            return apply_bids(sources, self._paths[0], self._sidecars)
        finally:
            self._validate_unchanged()

    def _validate_unchanged(self, max_path_count: int | None = None) -> None:
        pairs = zip(self._paths, self._signatures, strict=True)
        for path, signature in islice(pairs, max_path_count):
            # Deletion alters no sample, and a reader that still needs the file reports it.
            with suppress(FileNotFoundError):
                if get_stat_signature([path]) != signature:
                    raise FormatError(
                        t"{path.name} changed after it was opened: open it again", "file-changed"
                    )

    def read(
        self,
        source_index: int,
        read_warnings: list[Diagnostic],
        channel_indices: Sequence[int],
        start: int,
        stop: int | None,
    ) -> Iterator[Float64Array]:
        self._validate_unchanged()
        source = self.sources[source_index]
        try:
            for chunk in source.read(channel_indices, start, stop):
                self._validate_unchanged(_MAX_PATH_COUNT_PER_CHUNK)
                read_warnings[:] = source.read_warnings
                yield chunk
        except Exception:
            self._validate_unchanged()  # A change explains any other error.
            raise
        if len(self._paths) > _MAX_PATH_COUNT_PER_CHUNK:
            self._validate_unchanged()

    def call_finder(self, source_index: int, field_name: str) -> Sequence[Annotation]:
        try:
            return list(getattr(self.sources[source_index], field_name)())
        finally:
            self._validate_unchanged()


def _guard_source(file: _SourceFile, index: int, source: Source) -> Source:
    if source.is_in_memory or isinstance(source.read, ArrayReader):
        return source
    finders: dict[str, Any] = {
        name: partial(file.call_finder, index, name)
        for name in ("find_annotations", "find_bad_spans")
        if getattr(source, name)
    }
    read_warnings: list[Diagnostic] = []
    read = partial(file.read, index, read_warnings)
    return replace(source, read=read, read_warnings=read_warnings, **finders)


def open_sources(path: Path, options: ReadOptions) -> list[Source]:
    """Open each recording of a file, or of the header that the file belongs to."""
    if not S_ISREG(path.stat().st_mode):
        raise FormatError("is a directory or a pipe, not a file", "not-a-file")
    file = _SourceFile(find_header_file(path) or path, options)
    return [_guard_source(file, index, source) for index, source in enumerate(file.sources)]
