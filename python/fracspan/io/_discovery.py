"""Expands files, directories and patterns to a list of input files in a fixed order."""

import glob
import os
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import IO, Any, NamedTuple

from fracspan._data.recording import Recording
from fracspan._input.options import ReadOptions
from fracspan._utils.diagnostics import Diagnostic, Severity
from fracspan._utils.errors import OutputFileAsInputError, ReadError, UsageError
from fracspan._utils.formatting import format_count, format_list
from fracspan._utils.reporter import Reporter
from fracspan.io._api import open_recordings
from fracspan.io._bids import get_skipped_directories, is_auxiliary_recording, is_sidecar
from fracspan.io._companions import find_companion_files
from fracspan.io._formats import SEEKABLE_SUFFIXES, SUFFIXES
from fracspan.io._source_file import list_dependencies
from fracspan.io._stat_signature import FIELD_COUNT, StatSignature, get_stat_signature

_DOCUMENTATION_PATTERN = re.compile(
    r"(readme|licen[cs]e|changelog|sha\d+sums|md5sums)\b.*|(?-i:CHANGES)|chb\d+-summary\.txt", re.I
)


@dataclass(frozen=True)
class InputFile:
    """A file to read, as it was when the job began."""

    name: str
    path: Path
    stat_signature: StatSignature  # Of `path`, then of each companion.
    is_discovered: bool  # Found in a directory or by a pattern, and not named by the user.
    depth: int = 0  # The number of directories between the searched one and the file.
    companion_paths: tuple[Path, ...] = ()

    @property
    def size(self) -> int:
        return sum(self.stat_signature[::FIELD_COUNT])

    @property
    def seekable(self) -> bool:
        """Whether its format may be seekable, so that opening it is cheap."""
        return self.name.lower().endswith(SEEKABLE_SUFFIXES)

    @property
    def directory_name(self) -> str:
        return Path(os.path.normpath(self.path)).parent.name

    @property
    def parent_directory_name(self) -> str:
        return Path(os.path.normpath(self.path)).parent.parent.name

    def open(self, options: ReadOptions) -> list[Recording]:
        """Return its recordings: none, if a search found a table that fracspan wrote."""
        try:
            return open_recordings(self.path, self.name, options)
        except ReadError as error:
            if self.is_discovered and error.code == OutputFileAsInputError.default_code:
                return []
            raise

    def has_changed(self) -> bool:
        try:
            return get_stat_signature([self.path, *self.companion_paths]) != self.stat_signature
        except OSError:
            return True


class _Match(NamedTuple):
    name: str
    is_discovered: bool
    depth: int


def _is_metadata_file(name: str) -> bool:
    base_name = name.rpartition("/")[2]
    return bool(_DOCUMENTATION_PATTERN.fullmatch(base_name)) or is_sidecar(base_name)


def _walk_directory(directory: str, reporter: Reporter) -> Iterator[str]:
    def record_error(error: OSError) -> None:
        reporter.record_failure(error.filename, ReadError(error, "os-error", error.filename))

    visited_paths = set()
    for parent, directories, files in os.walk(directory, onerror=record_error, followlinks=True):
        if (real_path := os.path.realpath(parent)) in visited_paths:
            directories.clear()
            continue
        visited_paths.add(real_path)
        names = set(directories) - get_skipped_directories(directories, files)
        directories[:] = sorted(name for name in names if not name.startswith((".", "__MACOSX")))
        prefix = "" if (base := Path(parent).as_posix()) == "." else base.rstrip("/") + "/"
        yield from (prefix + name for name in files if not name.startswith((".", "~$")))


def _expand_pattern(pattern: str, reporter: Reporter, skipped_names: set[str]) -> list[_Match]:
    """Return the recordings that a path or pattern matches; add other files to `skipped_names`."""
    if os.path.lexists(pattern) or not re.search(r"[*?\[]", pattern):
        if not Path(pattern).is_dir():
            return [_Match(pattern, is_discovered=False, depth=0)]
        roots = [pattern]
    else:
        roots = glob.glob(os.path.expanduser(pattern), recursive=True)  # noqa: PTH111, PTH207
        roots = [root.replace(os.sep, "/") for root in roots]  # As in the names of a directory.
    depths, other_names = {}, set()
    for root in roots:
        is_directory = Path(root).is_dir()
        # A pattern that ends in a literal selects its files whatever their extension.
        is_requested = not is_directory and not pattern.endswith("*")
        for name in _walk_directory(root, reporter) if is_directory else [root]:
            is_recording = is_requested or (
                name.lower().endswith(SUFFIXES)
                and not is_auxiliary_recording(name.rpartition("/")[2])
            )
            if is_recording and not _is_metadata_file(name):
                depths[name] = len(Path(name).parts) - len(Path(root).parts) - is_directory
            else:
                other_names.add(name)
    if companions := set(find_companion_files(depths)):
        depths = {name: depth for name, depth in depths.items() if Path(name) not in companions}
        other_names = {name for name in other_names if Path(name) not in companions}
    skipped_names.update(other_names)
    if not depths:
        cause = "contains no recordings" if roots else "matches no file"
        reporter.record_failure(pattern, ReadError(cause, "no-recordings", pattern))
    names = sorted(depths, key=lambda name: name.split("/"))
    return [_Match(name, is_discovered=True, depth=depths[name]) for name in names]


def _report_skipped_files(names: set[str], reporter: Reporter) -> None:
    metadata_names = set(filter(_is_metadata_file, names))
    groups: list[tuple[set[str], str, str, Severity]] = [
        (names - metadata_names, "skipped-files", "other file", "warning"),
        (metadata_names, "skipped-metadata-files", "metadata file", "info"),
    ]
    for group, code, noun, severity in groups:
        if group:
            message = t"skipped {format_count(len(group), noun)}: {format_list(sorted(group), 3)}"
            reporter.warn(Diagnostic(code, message, severity))


def _is_output_table(file: InputFile) -> bool:
    with suppress(ReadError):
        return not replace(file, is_discovered=True).open(ReadOptions())
    return False


def _get_file_identity(path: Path) -> tuple[int, int | str]:
    """Use the real path where all inode numbers are 0, as on some network drives of Windows."""
    file_stat = path.stat()
    return file_stat.st_dev, file_stat.st_ino or os.path.realpath(path)


def _get_output_identity(output: Path | IO[Any] | None) -> tuple[int, int | str] | None:
    with suppress(OSError, ValueError):
        if isinstance(output, Path):
            return _get_file_identity(output)
        if output is not None:
            file_stat = os.fstat(output.fileno())
            return file_stat.st_dev, file_stat.st_ino
    return None


def _make_overwrite_error(name: str) -> UsageError:
    message = t"the output would replace the input {name}: choose another name"
    return UsageError(message, "output-is-input")


def find_inputs(
    patterns: Sequence[str], output: Path | IO[Any] | None, reporter: Reporter
) -> list[InputFile]:
    """List the files in the order given, each directory and pattern sorted, and each file once.

    Raises `UsageError` if `output`, a path or an open file, is one of them or a companion of one.
    """
    output_identity, working_directory = _get_output_identity(output), Path.cwd()
    files: dict[object, InputFile] = {}
    skipped_names: set[str] = set()
    matches = [m for pattern in patterns for m in _expand_pattern(pattern, reporter, skipped_names)]
    for name, is_discovered, depth in matches:
        path = working_directory / name
        try:
            identity, companions = _get_file_identity(path), tuple(list_dependencies(path))
            signature = get_stat_signature([path, *companions])
        except OSError as error:
            reporter.record_failure(name, ReadError(error, "os-error", name))
            continue
        file = InputFile(name, path, signature, is_discovered, depth, companions)
        if identity == output_identity:
            is_new_redirection = is_discovered and not isinstance(output, Path) and not file.size
            if is_new_redirection or _is_output_table(file):
                continue
            raise _make_overwrite_error(name)
        for companion in companions:
            if output_identity and _get_file_identity(companion) == output_identity:
                raise _make_overwrite_error(companion.name)
        files.setdefault(identity, file)
    _report_skipped_files(skipped_names, reporter)
    if not files and not reporter.failures:
        raise UsageError("the only input is the output: choose another name", "output-is-input")
    return list(files.values())
