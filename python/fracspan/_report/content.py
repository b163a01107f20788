"""The parts of a page. They hold plain text, which only the template escapes."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import islice
from math import isfinite
from typing import Any, NamedTuple, Self

# These limits, and that on the number of figures, bound the size of a page.
MAX_ROW_COUNT = 500
_MAX_CELL_LENGTH = 400


def format_number(value: float, spec: str = "") -> str:
    """Format with `spec`, or by default with 3 significant digits or all integer digits."""
    if not isfinite(value):
        return "n/a" if value != value else str(value)
    return format(value, spec or (",.0f" if 1000 <= abs(value) < 1e9 else ".3g"))


def format_clock(seconds: float) -> str:
    """Return ``h:mm:ss``, with up to 3 decimals."""
    minutes, remainder = divmod(round(seconds, 3), 60)
    return f"{minutes // 60:.0f}:{minutes % 60:02.0f}:{remainder:06.3f}".rstrip("0").rstrip(".")


def format_cell(value: Any) -> str:
    if isinstance(value, int | float) and not isinstance(value, bool):
        return f"{value:,}" if isinstance(value, int) else format_number(value)
    text, half = "" if value is None else str(value), _MAX_CELL_LENGTH // 2
    return text if len(text) <= _MAX_CELL_LENGTH else f"{text[:half]}…{text[-half:]}"


class Column(NamedTuple):
    title: str
    values: Sequence[Any]  # Or a pandas series.
    format: Callable[[Any], str] = format_cell
    is_numeric: bool = False


def make_number_column(title: str, values: Any, spec: str = "") -> Column:
    return Column(title, values, lambda value: format_number(value, spec), is_numeric=True)


def make_count_column(title: str, values: Any) -> Column:
    return Column(title, values, is_numeric=True)


@dataclass(frozen=True)
class Table:
    caption: str
    columns: list[Column]
    rows: list[tuple[str, ...]]
    row_count: int  # Before truncation.
    kind = "table"

    @classmethod
    def from_columns(cls, columns: Sequence[Column], caption: str = "") -> Self:
        """Format the first `MAX_ROW_COUNT` rows, without the columns that are empty in them."""
        cells = [list(map(item.format, islice(item.values, MAX_ROW_COUNT))) for item in columns]
        indices = [index for index, texts in enumerate(cells) if any(texts)]
        rows = list(zip(*(cells[index] for index in indices), strict=True))
        return cls(caption, [columns[index] for index in indices], rows, len(columns[0].values))

    @classmethod
    def from_rows(cls, titles: Sequence[str], rows: Iterable[Sequence[Any]]) -> Self:
        pairs = zip(titles, zip(*rows, strict=True), strict=True)
        return cls.from_columns([Column(title, values) for title, values in pairs])


@dataclass(frozen=True)
class Figure:
    caption: str
    data_uri: str
    title: str = ""
    kind = "figure"


type Block = str | Table | Figure  # A string is a paragraph.


class Section(NamedTuple):
    title: str
    blocks: Sequence[Block]


class Page(NamedTuple):
    title: str
    summary: Sequence[str]
    sections: Sequence[Section]
