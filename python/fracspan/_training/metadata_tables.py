"""Tables that give each file a label or a group."""

import re
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple
from unicodedata import normalize

from fracspan._utils.errors import ReadError, UsageError, wrap_read_errors
from fracspan.io._readers.text.blocks import TextFile
from fracspan.io._readers.text.cells import is_blank, split_cells

_DEFAULT_COLUMN_NAMES = {
    "group": ("group", "patient", "subject", "machine"),
    "label": ("label", "class", "target"),
}

type Row = list[str]


class TableReference(NamedTuple):
    path: Path
    column_name: str | None


def parse_table_reference(rule: Any) -> TableReference | None:
    """Return the table and column that a value of `label=` or `group=` names, if it names one."""
    if not isinstance(rule, str | Path):
        return None
    rule = str(rule)
    if rule != "folder" and Path(rule).is_file():
        return TableReference(Path(rule), None)
    file_name, _, column_name = rule.rpartition(":")
    if file_name and Path(file_name).is_file():
        return TableReference(Path(file_name), column_name)
    match = re.fullmatch(r"([^()*]+\.(?:csv|tsv|txt))(?::(.+))?", rule, re.IGNORECASE)
    return TableReference(Path(match[1]), match[2]) if match and "\\." not in match[1] else None


def _normalize_cell(cell: str) -> str:
    return normalize("NFKC", cell).casefold().replace("\\", "/").removeprefix("./")


def _list_path_variants(path: Path) -> list[str]:
    """Return the names that a table may use for a file, from its absolute path to its stem."""
    components = [_normalize_cell(str(variant)).split("/") for variant in (path, path.resolve())]
    suffixes = ["/".join(parts[index:]) for parts in components for index in range(len(parts))]
    suffixes.sort(key=lambda suffix: -suffix.count("/"))
    return [name for suffix in suffixes for name in (suffix, suffix.rpartition(".")[0]) if name]


def _split_rows(lines: list[str], file_names: set[str]) -> tuple[list[Row], list[Row], int]:
    """Return the header rows, the rows that name an input, and the index of the column that does.

    The delimiter and that column are those that match the most inputs.
    """
    result: tuple[list[Row], list[Row], int] = [], [], 0
    max_match_count = 0
    for delimiter in "\t;,| ":
        rows = [split_cells(line, delimiter) for line in lines]
        for index in range(max(map(len, rows), default=0)):
            matches = [
                row
                for row in rows
                if len(row) > max(index, 1) and _normalize_cell(row[index]) in file_names
            ]
            if (match_count := len({row[index] for row in matches})) > max_match_count:
                result = rows[: rows.index(matches[0])], matches, index
                max_match_count = match_count
    return result


def _find_named_column(header_rows: list[Row], names: Sequence[str]) -> int | None:
    for name in names:
        for row in reversed(header_rows):
            if len(row) > 1 and name in (cells := [cell.casefold() for cell in row]):
                return cells.index(name)
    return None


def read_file_values(table: TableReference, keyword: str, paths: dict[str, Path]) -> dict[str, str]:
    """Return the value of `keyword` for each input name in `paths`."""
    try:
        with wrap_read_errors(str(table.path)):
            lines = [line for line in TextFile(table.path, None).iter_lines() if not is_blank(line)]
    except ReadError as error:
        raise UsageError(error) from error
    variants = {name: _list_path_variants(path) for name, path in paths.items()}
    header_rows, rows, key_index = _split_rows(lines, set().union(*variants.values()))
    if not rows:
        message = f"no row has the name of an input and its {keyword}"
        raise UsageError(message, "no-matching-row", str(table.path))

    names = [table.column_name.casefold()] if table.column_name else _DEFAULT_COLUMN_NAMES[keyword]
    value_index = _find_named_column(header_rows, names)
    if value_index is None:
        used = {index for row in rows for index, cell in enumerate(row) if cell} - {key_index}
        if table.column_name or len(used) != 1:
            raise UsageError(
                t"{table.path} has no column {table.column_name or keyword!r}: "
                t"name one as `{keyword}='{table.path}:COLUMN'`",
                "missing-column",
            )
        value_index = used.pop()

    first_spellings: dict[str, str] = {}  # "P1" and "p1" are one patient.
    values_by_file = defaultdict(set)
    for row in rows:
        if cell := "".join(row[value_index : value_index + 1]):
            spelling = first_spellings.setdefault(_normalize_cell(cell), cell)
            values_by_file[_normalize_cell(row[key_index])].add(spelling)

    result = {}
    for name, keys in variants.items():
        values = next((values_by_file[key] for key in keys if key in values_by_file), set())
        if len(values) != 1:
            raise UsageError(
                t"{table.path} gives {'more than one' if values else 'no'} {keyword} for {name}",
                f"{'ambiguous' if values else 'missing'}-{keyword}",
            )
        result[name] = next(iter(values))
    return result
