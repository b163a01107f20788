"""The inputs of a job: files, and objects in memory."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import groupby
from pathlib import Path
from typing import IO, Any
from uuid import uuid4

from fracspan._data.recording import Recording
from fracspan._input.convert import get_object_name, has_metadata, is_series_list, to_recordings
from fracspan._input.options import ReadOptions
from fracspan._utils.errors import UsageError
from fracspan._utils.formatting import deduplicate_names
from fracspan._utils.reporter import Reporter
from fracspan.io._bids import parse_entities
from fracspan.io._discovery import InputFile, find_inputs


@dataclass(frozen=True, eq=False)
class InMemoryInput:
    """An object in memory, with the interface of `InputFile`."""

    name: str
    data: Any
    # If so, its ids or case numbers are the source names, without a prefix.
    is_sole_unnamed_input: bool
    # Random, because a later job cannot tell whether it has the same object.
    stat_signature: str = field(default_factory=lambda: uuid4().hex)
    size = 1
    depth = 0
    companion_paths = ()

    @property
    def path(self) -> Path:
        return Path(self.name)

    @property
    def directory_name(self) -> str:
        return self.path.parent.name

    @property
    def parent_directory_name(self) -> str:
        return self.path.parent.parent.name

    def open(self, options: ReadOptions) -> list[Recording]:
        recordings = to_recordings(self.data, options, self.name)
        if entities := parse_entities(self.name):
            return [item.derive(metadata=entities | item.metadata) for item in recordings]
        return recordings

    def has_changed(self) -> bool:
        return False


type Input = InputFile | InMemoryInput


def get_source_name(job_input: Input, part: str | None) -> str:
    """Return the value of the ``source`` column for one recording of an input."""
    if part is None:
        return job_input.name
    if isinstance(job_input, InMemoryInput):
        if job_input.is_sole_unnamed_input:
            return part
        if "#" in job_input.name:  # A `Recording` has its part in its name.
            return job_input.name
    return f"{job_input.name}#{part}"


def _is_path(item: Any) -> bool:
    return isinstance(item, str | os.PathLike)


def _list_items(data: Any) -> Sequence[Any]:
    if hasattr(data, "__next__") and not has_metadata(data):  # MNE epochs are iterators too.
        data = list(data)
    if not isinstance(data, list | tuple):
        return [data]
    if not data:
        raise UsageError("there is no input", "no-input")
    return data if _is_path(data[0]) or has_metadata(data[0]) or is_series_list(data) else [data]


def collect_inputs(data: Any, output: Path | IO[Any] | None, reporter: Reporter) -> list[Input]:
    """List the inputs in the order given. An unnamed object is named by its index."""
    items = _list_items(data)
    inputs: list[Input] = []
    for are_paths, group in groupby(enumerate(items), lambda pair: _is_path(pair[1])):
        if are_paths:
            inputs += find_inputs([os.fspath(path) for _, path in group], output, reporter)
            continue
        for index, item in group:
            name = get_object_name(item)
            inputs.append(InMemoryInput(name or str(index), item, len(items) == 1 and not name))
    inputs = list(dict.fromkeys(inputs))
    # Files keep their names, and an object that shares one is numbered.
    files_first = sorted(inputs, key=lambda item: isinstance(item, InMemoryInput))
    names = dict(zip(files_first, deduplicate_names(i.name for i in files_first), strict=True))
    return [
        replace(item, name=names[item]) if isinstance(item, InMemoryInput) else item
        for item in inputs
    ]
