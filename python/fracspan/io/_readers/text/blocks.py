"""A text file as blocks of complete rows."""

import re
from collections.abc import Generator
from contextlib import closing
from functools import partial
from itertools import islice
from pathlib import Path
from unicodedata import normalize

from fracspan._utils.errors import FormatError
from fracspan.io._readers.text.decoding import (
    COMPRESSION_MODULES,
    detect_file_encoding,
    open_decoded,
)

BLOCK_LENGTH = 1 << 21  # In characters.
QUOTED_LINE_BREAK = "\v"  # Replaces a line break in a quoted cell, so that a row is one line.

_PART_COUNT = 32  # Reads per block. The decoder's copies of a part stay in the cache.
_MAX_LINE_LENGTH = 1 << 27
_MAX_CELL_LINE_COUNT = 200
_OPENING_QUOTE = re.compile(r'(?:^|[,;\t| ])"(?:[^"]|"")*+$')
_CLOSING_QUOTE = re.compile(r'(?:[^"]|"")*+"(?:[,;\t| ]|$)')


def split_lines(block: str) -> list[str]:
    """Return the lines of a block, without their line breaks."""
    return block.split("\n")[:-1]


def _join_quoted_lines(lines: list[str]) -> tuple[list[str], list[str]]:
    """Join the lines of each quoted cell. Also return the last lines if they leave one open."""
    rows: list[str] = []
    position = 0
    unbalanced = [index for index, line in enumerate(lines) if line.count('"') % 2]
    for first, last in zip(unbalanced, [*unbalanced[1:], len(lines)], strict=False):
        is_candidate = position <= first and last - first <= _MAX_CELL_LINE_COUNT
        if not (is_candidate and _OPENING_QUOTE.search(lines[first])):
            continue
        if last == len(lines):
            return rows + lines[position:first], lines[first:]
        if _CLOSING_QUOTE.match(rest := QUOTED_LINE_BREAK.join(lines[first + 1 : last + 1])):
            rows += [*lines[position:first], lines[first] + QUOTED_LINE_BREAK + rest]
            position = last + 1
    return rows + lines[position:], []


def _iter_blocks(path: Path, encoding: str) -> Generator[tuple[str, bool]]:
    """Yield each block, and whether it is the last."""
    pending_lines: list[str] = []
    is_last = False
    with open_decoded(path, encoding) as file:
        prefix = file.read(1).removeprefix("\ufeff")
        iter_parts = iter(partial(file.read, BLOCK_LENGTH // _PART_COUNT), "")
        while not is_last:
            parts = list(islice(iter_parts, _PART_COUNT))
            line = file.readline(_MAX_LINE_LENGTH)
            if len(line) == _MAX_LINE_LENGTH:
                message = f"has a line of over {_MAX_LINE_LENGTH:,} characters"
                raise FormatError(message, "line-length-limit")
            block, prefix = "".join([prefix, *parts, line]), file.read(1)
            parts.clear()
            if is_last := not prefix:
                block = block.rstrip("\x1a\0")  # DOS ends a file with Ctrl-Z.
                block += "\n" if block and not block.endswith("\n") else ""
            if pending_lines or '"' in block:
                rows, pending_lines = _join_quoted_lines(pending_lines + split_lines(block))
                block = "\n".join([*rows, *(pending_lines if is_last else ()), ""])
            if block:
                yield normalize("NFC", block), is_last  # An accent may be a separate code point.


class TextFile:
    """A text file that can be read repeatedly. Each block ends with a line break."""

    def __init__(self, path: Path, encoding: str | None) -> None:
        self._path, self._encoding = path, encoding or detect_file_encoding(path)
        with closing(_iter_blocks(path, self._encoding)) as blocks:
            self.first_block, self.has_one_block = next(blocks, ("", True))
        is_compressed = path.suffix.lower() in COMPRESSION_MODULES
        self.stem = Path(path.stem).stem if is_compressed else path.stem
        self.estimated_length = path.stat().st_size * (3 if is_compressed else 1)

    def iter_blocks(self) -> Generator[str]:
        if self.has_one_block:
            yield self.first_block
        else:
            yield from (block for block, _ in _iter_blocks(self._path, self._encoding))

    def iter_lines(self) -> Generator[str]:
        for block in self.iter_blocks():
            yield from split_lines(block)
