"""The recordings of a table: one, one per id, or those of the long format."""

from collections.abc import Mapping
from dataclasses import replace

from fracspan._input.options import ReadOptions
from fracspan._input.source import Source
from fracspan._input.tables.column_names import is_subject_name, may_be_id, normalize_name
from fracspan._input.tables.column_roles import NO_COLUMN, find_named_column, infer_column_roles
from fracspan._input.tables.column_values import is_id
from fracspan._input.tables.groups import GroupKey, group_rows
from fracspan._input.tables.long_format import build_long_source, find_channel_column
from fracspan._input.tables.reader import TableRecordingReader
from fracspan._input.tables.table import ColumnKind, InputTable, Role
from fracspan._utils.spreadsheet import unescape_formula

_LABEL_NAMES = ("label", "class", "target")


def _infer_id_columns(table: InputTable) -> list[int]:
    return [
        index
        for index in table.find_columns(ColumnKind.NUMBER, ColumnKind.TEXT)
        if may_be_id(name := table.columns[index].name)
        and is_id(name, table.read_column_head(index))
    ]


def _read_constant(table: InputTable, index: int) -> str | None:
    """Return the value of a column if it is the same in all rows."""
    values = table.read_distinct_strings(index)
    return (unescape_formula(values.pop()) or None) if len(values) == 1 else None


def _read_label(table: InputTable) -> str | None:
    for index, column in enumerate(table.columns):
        if normalize_name(column.name) in _LABEL_NAMES:
            return _read_constant(table, index)
    return None


def _build_metadata(table: InputTable, ids: Mapping[int, str | None]) -> dict[str, str]:
    """Name each id by its column, except that the first subject-like one is the ``subject``."""
    metadata: dict[str, str] = {}
    for index, value in sorted(ids.items()):
        name = table.get_column_name(index)
        if value is not None:
            is_subject = is_subject_name(name) and "subject" not in metadata
            metadata.setdefault("subject" if is_subject else name, value)
    return metadata


def open_table(table: InputTable, options: ReadOptions) -> list[Source]:
    """Return a source for each recording of `table`."""
    if (options.id or "").casefold() == NO_COLUMN:
        id_columns, key_columns, channel_column = [], [], None
    else:
        id_columns = key_columns = _infer_id_columns(table)
        if options.id is not None and (
            (requested := find_named_column(table, options.id, "id")) is not None
        ):
            id_columns, key_columns = sorted({*id_columns, requested}), [requested]
        channel_column = find_channel_column(table, key_columns)
    if channel_column is not None:
        key_columns = [*key_columns, channel_column]
    if not key_columns:
        roles = infer_column_roles(table, options)
        return [TableRecordingReader(table, roles, options).build_source()]

    key_roles = dict.fromkeys(key_columns, Role.CHANNEL) | dict.fromkeys(id_columns, Role.ID)
    columns = [replace(c, role=key_roles.get(i, c.role)) for i, c in enumerate(table.columns)]
    groups = group_rows(replace(table, columns=columns), key_columns)
    longest = max(groups.values(), key=lambda group: group.row_count).table
    roles = infer_column_roles(longest, options)
    preferred_rate = TableRecordingReader(longest, roles, options).rate
    # Beside several signals, a column such as "sensor" separates recordings.
    is_long = channel_column is not None and len(roles.signals) == 1
    id_count = len(key_columns) - is_long
    varying_positions = [i for i in range(id_count) if len({key[i] for key in groups}) > 1]
    recordings: dict[GroupKey, dict[str, InputTable]] = {}
    for key, group in groups.items():
        recordings.setdefault(key[:id_count], {})[key[-1]] = group.table
    channel_order = dict.fromkeys(key[-1] for key in groups)

    sources = []
    for case, (key, tables) in enumerate(recordings.items()):
        part = next(iter(tables.values()))
        if is_long:
            ordered = {name: tables[name] for name in channel_order if name in tables}
            source = build_long_source(ordered, roles, options, preferred_rate)
        else:
            source = TableRecordingReader(part, roles, options, preferred_rate).build_source()
        ids = {i: _read_constant(part, i) for i in id_columns if i not in key_columns}
        ids |= dict(zip(key_columns, key, strict=False))
        source = replace(source, metadata={**table.metadata, **_build_metadata(table, ids)})
        if varying_positions:
            name = "/".join(key[position] for position in varying_positions)
            source = replace(source, id=name, case=case, label=_read_label(part))
        sources.append(source)
    return sources
