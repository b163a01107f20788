"""Text files: a table of channels in columns or in rows, or a labelled set."""

import re
from pathlib import Path

from fracspan._input.options import ReadOptions
from fracspan._input.source import Source
from fracspan._input.tables.sources import open_table
from fracspan._utils.errors import FormatError, OutputFileAsInputError
from fracspan.io._readers.text.blocks import TextFile
from fracspan.io._readers.text.cells import is_blank, split_cells
from fracspan.io._readers.text.dialect import detect_dialect
from fracspan.io._readers.text.layout import infer_layout
from fracspan.io._readers.text.lines import LazyLines
from fracspan.io._readers.text.series import (
    detect_orientation,
    open_channel_rows,
    open_labelled_rows,
)
from fracspan.io._readers.text.table import build_text_table, find_trailing_blank_lines


def open_text(path: Path, options: ReadOptions) -> list[Source]:
    """Open a CSV, TSV or plain text file, which may be compressed."""
    file = TextFile(path, options.encoding)
    first_cells = re.split(r'"?[,;\t]"?', file.first_block[:32].lstrip('"'))
    if OutputFileAsInputError.has_columns(first_cells):
        raise OutputFileAsInputError
    text = file.first_block
    text = text[: find_trailing_blank_lines(text)] if file.has_one_block else text
    if not (head := LazyLines(text)):
        raise FormatError("is empty", "empty-file")
    dialect = detect_dialect(head, options)
    head_fraction = 1 if file.has_one_block else len(file.first_block) / file.estimated_length
    orientation = options.layout or detect_orientation(
        head, dialect.delimiter, file.stem, min(1, head_fraction)
    )
    if orientation == "columns":
        layout = infer_layout(head, dialect, options.header)
        return open_table(build_text_table(file, layout, options), options)
    rows = (
        [] if is_blank(line) else split_cells(line, dialect.delimiter) for line in file.iter_lines()
    )
    if orientation == "labelled":
        return open_labelled_rows(rows, dialect.decimal, options)
    return open_channel_rows(rows, head, dialect, options)
