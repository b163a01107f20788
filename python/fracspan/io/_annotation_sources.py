"""Loads annotations from files and objects, and assigns them to the inputs of a job.

The readers are imported on first use, because every job imports this module at start-up.
"""

import os
import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import suppress
from datetime import datetime
from pathlib import Path, PurePosixPath
from typing import Any, NamedTuple

from fracspan._data.annotations import Annotation, validate_annotations
from fracspan._data.arrays import is_data_frame, is_mne_object
from fracspan._input.convert import has_metadata, to_recordings
from fracspan._input.options import ReadOptions
from fracspan._input.tables.annotation_table import AnnotationTable
from fracspan._utils.errors import ReadError, UsageError, wrap_read_errors
from fracspan._utils.formatting import format_list
from fracspan.io._bids import find_sidecars
from fracspan.io._companions import WFDB_ANNOTATORS
from fracspan.io._discovery import InputFile
from fracspan.io._formats import WORKBOOKS
from fracspan.io._inputs import InMemoryInput, Input

_EDF_SUFFIXES = (".edf", ".bdf")


class AnnotationSet(NamedTuple):
    """The content of an annotation file or object."""

    # By the recording that they name. Those under None apply to every recording.
    by_source: Mapping[str | None, list[Annotation]]
    # The time that onsets count from, if it may differ from the recording's start.
    origin: datetime | None = None
    is_absolute: bool = False  # Whether the onsets were dates, which mean nothing unless aligned.

    @property
    def source_names(self) -> list[str]:
        return [name for name in self.by_source if name is not None]

    def align(self, annotations: list[Annotation], start_time: datetime | None) -> list[Annotation]:
        """Make the onsets of `annotations` from this set count from a recording's `start_time`."""
        if self.is_absolute and self.origin and annotations:
            advice = "write the onsets as seconds from the start of the recording"
            if start_time is None:
                message = f"the onsets are dates, but the start time is unknown: {advice}"
                raise UsageError(message, "missing-start-time")
            if (start_time.tzinfo is None) != (self.origin.tzinfo is None):
                message = f"only one of the onsets and the start time has a time zone: {advice}"
                raise UsageError(message, "missing-time-zone")
        if self.origin is None:
            return annotations
        from fracspan.io._readers.edf.reader import shift_annotations

        return shift_annotations(annotations, self.origin, start_time)


def _group_rows(table: AnnotationTable) -> AnnotationSet:
    by_source = defaultdict(list)
    for index, annotation in enumerate(table.annotations):
        by_source[(table.sources and table.sources[index]) or None].append(annotation)
    return AnnotationSet(dict(by_source), table.start_time, table.is_absolute)


def _read_annotation_file(name: str | os.PathLike[str], encoding: str | None) -> AnnotationSet:
    from fracspan.io._readers.annotation_table import (
        read_text_annotations,
        read_workbook_annotations,
    )
    from fracspan.io._readers.chbmit import is_summary_file, read_summary_file
    from fracspan.io._readers.edf.reader import read_edf_annotations
    from fracspan.io._readers.wfdb import read_wfdb_annotations

    path = Path(name)
    with wrap_read_errors(os.fspath(name)):
        if path.suffix.lower() in _EDF_SUFFIXES:
            annotations, origin = read_edf_annotations(path, encoding)
            return AnnotationSet({None: annotations}, origin)
        if is_summary_file(path):
            return AnnotationSet(dict(read_summary_file(path).items()))
        if path.suffix[1:] in WFDB_ANNOTATORS:
            return AnnotationSet({None: read_wfdb_annotations(path)})
        if path.suffix.lower() in WORKBOOKS:
            return _group_rows(read_workbook_annotations(path))
        return _group_rows(read_text_annotations(path, encoding))


def load_annotation_set(value: Any) -> AnnotationSet:
    """Load a file, a data frame, `mne.Annotations`, a recording's annotations, or triples."""
    if isinstance(value, str | os.PathLike):
        return _read_annotation_file(value, None)
    if is_data_frame(value):
        from fracspan._input.from_dataframe import read_data_frame_annotations

        return _group_rows(read_data_frame_annotations(value))
    if is_mne_object(value) and hasattr(value, "orig_time"):
        triples = zip(value.onset, value.duration, value.description, strict=True)
        return AnnotationSet({None: validate_annotations(triples)}, value.orig_time)
    if has_metadata(value):
        return AnnotationSet({None: list(to_recordings(value, ReadOptions())[0].annotations)})
    return AnnotationSet({None: validate_annotations(value)})


def _list_name_variants(name: str) -> list[str]:
    """Return the trailing parts of a path, with and without its extension, longest first."""
    parts = Path(os.path.normpath(Path(name).absolute())).parts
    tails = [Path(*parts[index:]).as_posix() for index in range(len(parts))]
    return [variant for tail in tails for variant in (tail, re.sub(r"\.\w+(\.gz)?$", "", tail))]


def match_source_names(source_names: Sequence[str], input_names: Sequence[str]) -> dict[str, str]:
    """Map the source names that denote an input, as its path or the end of it, to that input."""
    inputs_by_variant: dict[str, dict[str, None]] = defaultdict(dict)
    for input_name in input_names:
        for variant in _list_name_variants(input_name):
            inputs_by_variant[variant][input_name] = None
    exact_names = {os.path.abspath(name): name for name in input_names}  # noqa: PTH100
    matches = {}
    for source_name in source_names:
        key = PurePosixPath(source_name.replace("\\", "/")).as_posix()
        exact_name = exact_names.get(os.path.abspath(key))  # noqa: PTH100
        # The name of another existing file is not the end of an input's path.
        is_other_file = not exact_name and os.path.isfile(key)  # noqa: PTH113
        candidates = [exact_name] if exact_name else list(inputs_by_variant.get(key, ()))
        if len(candidates) > 1 and not is_other_file:
            raise UsageError(
                t"the source {source_name!r} in `annotations=` matches {format_list(candidates, 3)}"
                t": write its directory too",
                "ambiguous-annotation-source",
            )
        if candidates and not is_other_file:
            matches[source_name] = candidates[0]
        elif "#" in key and key.rpartition("#")[0] in inputs_by_variant:
            raise UsageError(
                t"the source {source_name!r} in `annotations=` is one of several recordings in a "
                t"file: pass those of `fracspan.io.read_all` as the inputs",
                "annotation-source-is-part",
            )
    return matches


def _assign_annotations(
    annotations: AnnotationSet, input_names: Sequence[str]
) -> dict[str, list[Annotation]]:
    assigned = {name: list(annotations.by_source.get(None, ())) for name in input_names}
    source_names = annotations.source_names
    matches = match_source_names(source_names, input_names)
    # A table of other existing files just has no events in these inputs.
    if source_names and not matches and not any(map(os.path.isfile, source_names)):
        raise UsageError(
            t"no source in `annotations=` ({format_list(source_names, 3)}) names an input "
            t"({format_list(input_names, 3)}): correct or remove its source column",
            "unmatched-annotation-source",
        )
    for source_name, input_name in matches.items():
        assigned[input_name] += annotations.by_source[source_name]
    return assigned


def _select_annotations(annotations: AnnotationSet, input_name: str | None) -> list[Annotation]:
    """Return the annotations of one input. One without a name takes those of a single source."""
    if input_name:
        return _assign_annotations(annotations, [input_name])[input_name]
    if len(source_names := annotations.source_names) > 1:
        raise UsageError(
            t"the annotations are those of {len(source_names)} recordings "
            t"({format_list(source_names, 3)}): select those of one",
            "ambiguous-annotation-source",
        )
    return [annotation for group in annotations.by_source.values() for annotation in group]


def load_annotations(
    value: Any, input_name: str | None = None, start_time: datetime | None = None
) -> list[Annotation]:
    """Return the annotations in `value` of the recording with this name and start time."""
    annotations = load_annotation_set(value)
    return annotations.align(_select_annotations(annotations, input_name), start_time)


def _read_start_time(job_input: Input, options: ReadOptions) -> datetime | None:
    with suppress(ReadError):  # The job reports an unreadable input.
        if isinstance(job_input, InputFile) and job_input.path.suffix.lower() in _EDF_SUFFIXES:
            from fracspan.io._readers.edf.reader import read_edf_start_time

            with wrap_read_errors(job_input.name):
                return read_edf_start_time(job_input.path)
        return next((recording.start_time for recording in job_input.open(options)), None)
    return None


def _find_event_table(name: str) -> Path:
    path = Path(name)
    stem = re.sub(r"(_[^_]*|\.[^_]*)?$", "", path.name, count=1)
    return find_sidecars(path.absolute()).events or path.with_name(f"{stem}_events.tsv")


def resolve_annotations(
    value: Any, inputs: Sequence[Input], options: ReadOptions
) -> dict[str, list[Annotation]]:
    """Return the annotations that `value`, the argument `annotations=`, has for each input."""
    names = [job_input.name for job_input in inputs]
    if isinstance(value, str) and value == "bids":
        value = {name: _find_event_table(name) for name in names}
    if isinstance(value, Mapping):
        values = {Path(name): item for name, item in value.items()}
        if missing_names := [name for name in names if Path(name) not in values]:
            message = t"`annotations=` has no entry for {format_list(missing_names, 3)}"
            raise UsageError(message, "missing-annotations")
        sets = [load_annotation_set(values[Path(name)]) for name in names]
    else:
        sets = [load_annotation_set(value)]
        if len(inputs) > 1:
            if (table := sets[0]).source_names:
                assigned = _assign_annotations(table, names)
                return {
                    item.name: table.align(
                        assigned[item.name], table.origin and _read_start_time(item, options)
                    )
                    for item in inputs
                }
            raise UsageError(
                f"`annotations=` is one table, but there are {len(inputs)} inputs: add a source "
                "column, use `annotations='bids'` for an events.tsv beside each input, or pass a "
                "dictionary by name",
                "ambiguous-annotation-source",
            )
    resolved = {}
    for job_input, annotations in zip(inputs, sets, strict=False):
        is_unnamed = isinstance(job_input, InMemoryInput) and job_input.is_sole_unnamed_input
        # The key of a dictionary already says which input the table of one source belongs to.
        is_keyed = isinstance(value, Mapping) and len(annotations.source_names) == 1
        selected = _select_annotations(
            annotations, None if is_unnamed or is_keyed else job_input.name
        )
        start_time = annotations.origin and _read_start_time(job_input, options)
        resolved[job_input.name] = annotations.align(selected, start_time)
    return resolved


def read_annotations(
    path: str | os.PathLike[str],
    *,
    encoding: str | None = None,
    source: str | None = None,
    start_time: datetime | None = None,
) -> list[Annotation]:
    """Read an annotation file, such as the ``events.tsv`` of BIDS.

    Parameters
    ----------
    path : path-like
        A text table or workbook of onset, duration and text; an EDF+ file such as a hypnogram; a
        WFDB annotation file such as ``.atr`` or ``.seizures``; or a CHB-MIT summary. In a table,
        times are in seconds unless a name has a unit, as in ``onset (ms)``, and ``end`` may
        replace ``duration``.
    encoding : str, optional
    source : str, optional
        The path of the recording, if the file has the annotations of several.
    start_time : datetime, optional
        The start of the recording, from which the returned onsets then count. It is required if
        the onsets in the file are dates.

    Returns
    -------
    list of Annotation

    Examples
    --------
    >>> import pathlib, tempfile
    >>> with tempfile.TemporaryDirectory() as directory:
    ...     path = pathlib.Path(directory, "events.tsv")
    ...     _ = path.write_text("onset\\tduration\\ttrial_type\\n1.5\\tn/a\\tblink\\n")
    ...     read_annotations(path)
    [Annotation(onset=1.5, duration=0.0, text='blink')]
    """
    annotations = _read_annotation_file(path, ReadOptions(encoding=encoding).encoding)
    if source is None and len(names := annotations.source_names) > 1:
        raise ReadError(
            t"has the annotations of {len(names)} recordings ({format_list(names, 3)}): "
            t"select one with `source=`",
            "ambiguous-annotation-source",
            os.fspath(path),
        )
    if annotations.is_absolute and start_time is None:
        message = "its onsets are dates: set `start_time=` to the start of the recording"
        raise ReadError(message, "missing-start-time", os.fspath(path))
    selected = _select_annotations(annotations, source and os.fspath(source))
    return annotations.align(selected, start_time)
