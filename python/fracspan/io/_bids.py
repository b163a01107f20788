"""BIDS: entities in paths, sidecar tables, and the directories that hold no raw recordings."""

import csv
import math
import os
import re
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache, lru_cache
from itertools import combinations
from pathlib import Path
from typing import Any, NamedTuple

from fracspan._data.annotations import Annotation
from fracspan._input.bad_spans import load_bad_spans, may_contain_bad_span, select_bad_spans
from fracspan._input.source import Channel, Source
from fracspan._utils.diagnostics import Diagnostic
from fracspan._utils.errors import FormatError, wrap_read_errors
from fracspan._utils.formatting import format_list
from fracspan.io._stat_signature import StatSignature, get_stat_signature

type TableRow = dict[str, str]

_DESCRIPTION_FILE, _PARTICIPANTS_FILE = "dataset_description.json", "participants.tsv"
_ENTITY_PATTERN = re.compile(r"(?:^|_)([a-z]+)-([A-Za-z0-9+]+)(?=[_.]|$)")
_METADATA_KEYS = {"sub": "subject", "ses": "session", "task": "task", "run": "run"}
_SIDECAR_PATTERN = re.compile(
    r"(participants|(.*_)?events"
    r"|(sub|task)-.*_(channels|electrodes|optodes|scans|sessions|beh|physioevents))\.tsv(\.gz)?"
    r"|((sub|task)-.*|dataset_description|participants)\.json"
    r"|sub-.*_acq-(calibration|crosstalk)_meg\.\w+"
)
_AUXILIARY_PATTERN = re.compile(r"(sub|task)-.*_(physio|stim)\.tsv(\.gz)?")
_COPY_DIRECTORIES = {"derivatives", "sourcedata"}
_DATA_TYPE_PATTERN = re.compile(r"EEG|ECOG|SEEG|DBS|MEG(MAG|GRAD\w*)|NIRS\w*")
_MISSING_CELLS = ("", "n/a")
_MAX_DEPTH = 4  # The root, sub-*, ses-* and the data type.
_MAX_INHERITED_ENTITY_COUNT = 7


class Sidecars(NamedTuple):
    """The tables that describe one recording."""

    channels: Path | None = None
    events: Path | None = None
    participants: Path | None = None


def is_sidecar(name: str) -> bool:
    """Return whether a file name is that of a BIDS file that describes recordings."""
    return bool(_SIDECAR_PATTERN.fullmatch(name))


def is_auxiliary_recording(name: str) -> bool:
    """Return whether a file name is that of signals that accompany a BIDS recording."""
    return bool(_AUXILIARY_PATTERN.fullmatch(name))


def get_skipped_directories(directories: Collection[str], files: Collection[str]) -> set[str]:
    """Return the subdirectories that a search skips, given the entries of one directory."""
    if _DESCRIPTION_FILE in files:
        return _COPY_DIRECTORIES | {"code", "phenotype", "stimuli"}
    has_subjects = any(name.startswith("sub-") for name in directories)
    return _COPY_DIRECTORIES if has_subjects else set()


def parse_entities(path: str | Path) -> dict[str, Any]:
    """Return the subject, session, task and run in `path`. The file name takes precedence."""
    if not re.search("(sub|ses|task|run)-", text := os.fspath(path)):
        return {}
    *directories, name = Path(os.path.normpath(text)).parts
    entities = {
        key: value
        for directory in directories
        for key, value in _ENTITY_PATTERN.findall(directory)
        if key in ("sub", "ses")
    } | dict(_ENTITY_PATTERN.findall(name))
    return {field: entities[key] for key, field in _METADATA_KEYS.items() if key in entities}


def _list_ancestors(path: Path) -> list[Path]:
    """Return the directories from that of `path` to the dataset's root, or only the first."""
    parents = Path(os.path.normpath(path)).parents[:_MAX_DEPTH]
    for count, parent in enumerate(parents, 1):
        if (parent / _DESCRIPTION_FILE).is_file() or (parent / _PARTICIPANTS_FILE).is_file():
            return list(parents[:count])
    return list(parents[:1])


def _iter_sidecar_stems(name: str) -> Iterator[str]:
    """Yield the subsets of a file name's entities, largest first, as BIDS inheritance requires."""
    entities = [f"{part}_" for part in name.partition(".")[0].split("_") if "-" in part]
    min_count = 0 if len(entities) <= _MAX_INHERITED_ENTITY_COUNT else len(entities) - 1
    for count in range(len(entities), min_count - 1, -1):
        yield from map("".join, combinations(entities, count))


def _find_sidecar(name: str, directories: Sequence[Path], suffix: str) -> Path | None:
    # A plain events.tsv beside a file is not known to describe it.
    names = [f"{stem}{suffix}.tsv" for stem in _iter_sidecar_stems(name) if stem]
    paths = (f"{directory}/{name}" for directory in directories for name in names)
    return next(map(Path, filter(os.path.isfile, paths)), None)


def find_sidecars(path: Path) -> Sidecars:
    """Return the tables that apply to the recording at `path`."""
    if "subject" not in parse_entities(path) or is_sidecar(path.name):
        return Sidecars()
    directories = _list_ancestors(path)
    participants = directories[-1] / _PARTICIPANTS_FILE
    if not path.name.startswith("sub-") or is_auxiliary_recording(path.name):
        return Sidecars(participants=participants if participants.is_file() else None)
    return Sidecars(
        _find_sidecar(path.name, directories, "channels"),
        _find_sidecar(path.name, directories, "events"),
        participants if participants.is_file() else None,
    )


def _read_rows(path: Path, key_column: str) -> list[TableRow]:
    """Read a sidecar table. Column names are in lower case only where BIDS defines them."""
    with path.open(encoding="utf-8-sig", errors="backslashreplace", newline="") as file:
        rows = [[cell.strip() for cell in row] for row in csv.reader(file, delimiter="\t")]
    names, *rows = [row for row in rows if any(row)] or [[key_column]]
    standard_names = (key_column, "type", "status")
    names = [name.lower() if name.lower() in standard_names else name for name in names]
    if key_column not in names or any(any(row[len(names) :]) for row in rows):
        raise FormatError(
            t"its sidecar {path.name} must be tab-separated, "
            t"with a name for each column and a column {key_column}",
            "invalid-sidecar",
        )
    return [dict(zip(names, row + [""] * len(names), strict=False)) for row in rows]


def _convert_column(cells: Sequence[str]) -> list[Any]:
    """Return integers, floats or strings, with None for a missing value."""
    present_cells = [cell for cell in cells if cell.lower() not in _MISSING_CELLS]
    values: dict[str, Any] = {cell: cell for cell in present_cells}
    if not any(re.match(r"0\d|.*_", cell) for cell in present_cells):  # Codes such as 007.
        for convert in (int, float):
            with suppress(ValueError):
                numbers = {cell: convert(cell) for cell in present_cells}
                values = {cell: value for cell, value in numbers.items() if not math.isnan(value)}
                break
    return [values.get(cell) for cell in cells]


@lru_cache(maxsize=4)
def _read_participants(path: Path, _: StatSignature) -> dict[str, dict[str, Any]]:
    """Return the columns of each subject."""
    rows = _read_rows(path, "participant_id")
    subjects = [row.pop("participant_id").removeprefix("sub-") for row in rows]
    names = filter(None, rows[0] if rows else ())
    columns = {name: _convert_column([row[name] for row in rows]) for name in names}
    participants: dict[str, dict[str, Any]] = {}
    for index, subject in enumerate(subjects):
        values = {name: column[index] for name, column in columns.items()}
        # Some datasets repeat a subject for each session. Conflicting values are unknown.
        previous = participants.get(subject, values)
        participants[subject] = {k: v if v == previous[k] else None for k, v in values.items()}
    return participants


def _apply_channel_table(source: Source, path: Path) -> Source:
    """Exclude bad channels, and channels of other types beside brain signals."""
    rows, channels = _read_rows(path, "name"), list(source.channels)
    if len(rows) == len(channels) and not any(channel.name for channel in channels):
        channels = [replace(c, name=row["name"]) for c, row in zip(channels, rows, strict=True)]
    rows_by_name = {row["name"].casefold(): row for row in rows}
    names = {channel.name.casefold() for channel in channels}
    types = {name: row.get("type", "").upper() for name, row in rows_by_name.items()}
    bad_names = {n for n, row in rows_by_name.items() if row.get("status", "").lower() == "bad"}
    has_data_type = any(_DATA_TYPE_PATTERN.fullmatch(types.get(name, "")) for name in names)

    def apply_row(channel: Channel) -> Channel:
        name = channel.name.casefold()
        if name not in rows_by_name or channel.exclusion_reason:
            return channel
        if name in bad_names:
            return replace(channel, exclusion_reason="marked bad", is_excluded_signal=True)
        is_other_type = has_data_type and not _DATA_TYPE_PATTERN.fullmatch(types[name])
        if types[name] == "TRIG" or (is_other_type and types[name] not in ("", "N/A")):
            reason = f"{types[name].lower()} channel"
            return replace(
                channel, exclusion_reason=reason, is_excluded_signal=types[name] != "TRIG"
            )
        return channel

    diagnostics = source.diagnostics
    if unknown_names := [rows_by_name[name]["name"] for name in sorted(bad_names - names)]:
        message = t"has no channel {format_list(unknown_names)}, which {path.name} marks as bad"
        diagnostics += (Diagnostic("unknown-bad-channel", message),)
    return replace(source, channels=list(map(apply_row, channels)), diagnostics=diagnostics)


def _apply_event_table(source: Source, path: Path) -> Source:
    """Replace the annotations, which the table usually repeats, but keep the file's bad spans."""

    @cache
    def read_events() -> list[Annotation]:
        from fracspan.io._readers.annotation_table import read_text_annotations

        with wrap_read_errors(str(path)):
            return read_text_annotations(path, None).annotations

    def find_annotations() -> list[Annotation]:
        if not read_events():
            return source.load_annotations()
        return list(dict.fromkeys([*read_events(), *load_bad_spans(source)]))

    def find_bad_spans() -> list[Annotation]:
        events = read_events() if may_contain_bad_span(path.read_bytes()) else []
        return [*load_bad_spans(source), *select_bad_spans(events)]

    return replace(
        source, annotations=(), find_annotations=find_annotations, find_bad_spans=find_bad_spans
    )


def apply_bids(sources: list[Source], path: Path, sidecars: Sidecars) -> list[Source]:
    """Add the entities of `path` and the contents of its sidecars to the sources of one file."""
    if not (metadata := parse_entities(path)):
        return sources
    if table := sidecars.participants:
        participants = _read_participants(table, get_stat_signature([table]))
        columns = participants.get(metadata["subject"], {})
        metadata |= {name: value for name, value in columns.items() if name not in metadata}
    if sidecars.channels:
        sources = [_apply_channel_table(source, sidecars.channels) for source in sources]
    if sidecars.events and len(sources) == 1:  # Onsets do not apply to epochs.
        sources = [_apply_event_table(sources[0], sidecars.events)]
    return [replace(source, metadata=metadata | dict(source.metadata)) for source in sources]
