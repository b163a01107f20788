"""Stores finished shards until the table is complete: in memory, or in an SQLite database."""

import json
import sqlite3
import zlib
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import Any, Protocol

import numpy as np

from fracspan._jobs.result_table import ResultBlock
from fracspan._jobs.shards import ShardMetadata

FORMAT_VERSION = 3
TABLE_DEFINITIONS = (
    "CREATE TABLE identity (json TEXT)",
    # `checksum` is the CRC-32 of the key, the build, every block and the metadata.
    "CREATE TABLE shards (key BLOB PRIMARY KEY, build TEXT, metadata BLOB, checksum INTEGER)",
    "CREATE TABLE result_blocks (key BLOB, header BLOB, arrays BLOB)",
    "CREATE INDEX result_blocks_by_key ON result_blocks (key)",
    f"PRAGMA user_version = {FORMAT_VERSION}",
)
_ARRAY_ALIGNMENT = 8


class CheckpointStore(Protocol):
    """Each shard is stored completely or not at all."""

    def list_finished_keys(self) -> set[bytes]: ...

    def list_cached_keys(self) -> set[bytes]:
        """Return the keys of the shards that another build stored."""

    def write_shard(
        self, key: bytes, blocks: Iterable[ResultBlock], metadata: ShardMetadata
    ) -> None:
        """Store a shard, unless `blocks` raises. `metadata` is read after `blocks` has ended."""

    def read_metadata(self, key: bytes) -> ShardMetadata: ...

    def iter_blocks(self, key: bytes) -> Iterator[ResultBlock]: ...


class MemoryStore:
    """The store of a job that returns its table and writes no file."""

    def __init__(self) -> None:
        self._shards: dict[bytes, tuple[list[ResultBlock], ShardMetadata]] = {}

    def list_finished_keys(self) -> set[bytes]:
        return set(self._shards)

    def list_cached_keys(self) -> set[bytes]:
        return set()

    def write_shard(
        self, key: bytes, blocks: Iterable[ResultBlock], metadata: ShardMetadata
    ) -> None:
        self._shards[key] = list(blocks), metadata

    def read_metadata(self, key: bytes) -> ShardMetadata:
        return self._shards[key][1]

    def iter_blocks(self, key: bytes) -> Iterator[ResultBlock]:
        return iter(self._shards[key][0])


def _encode_block(block: ResultBlock) -> tuple[bytes, bytes]:
    """Return a JSON header with the text columns and the array layouts, and the arrays' bytes."""
    header: dict[str, Any] = {}
    buffers: list[Any] = []
    offset = 0
    for name, column in block.items():
        if isinstance(column, list):
            header[name] = column
            continue
        header[name] = {"dtype": column.dtype.str, "shape": column.shape, "offset": offset}
        padding = bytes(-column.nbytes % _ARRAY_ALIGNMENT)
        buffers += [column.ravel().view(np.uint8), padding]
        offset += column.nbytes + len(padding)
    return json.dumps(header).encode(), b"".join(buffers)


def _decode_block(header: bytes, arrays: bytes) -> ResultBlock:
    return {
        name: entry
        if isinstance(entry, list)
        else np.ndarray(entry["shape"], entry["dtype"], arrays, entry["offset"])
        for name, entry in json.loads(header.decode()).items()
    }


@lru_cache(maxsize=16)  # The files of an archive usually have equal metadata.
def _decode_metadata(text: bytes) -> ShardMetadata:
    return ShardMetadata.from_json(json.loads(text))


def _compute_checksum(parts: Iterable[bytes], checksum: int = 0) -> int:
    for part in parts:
        checksum = zlib.crc32(part, checksum)
    return checksum


class DatabaseStore:
    """The store in a resume file. `build` names the version and instruction set that write."""

    def __init__(self, database: sqlite3.Connection, build: str) -> None:
        self._database, self._build = database, build

    def list_finished_keys(self) -> set[bytes]:
        query = "SELECT key FROM shards WHERE build = ?"
        return {key for (key,) in self._database.execute(query, (self._build,))}

    def list_cached_keys(self) -> set[bytes]:
        query = "SELECT key FROM shards WHERE build != ?"
        return {key for (key,) in self._database.execute(query, (self._build,))}

    def write_shard(
        self, key: bytes, blocks: Iterable[ResultBlock], metadata: ShardMetadata
    ) -> None:
        with self._database:
            self.insert_shard(key, blocks, metadata)

    def insert_shard(
        self, key: bytes, blocks: Iterable[ResultBlock], metadata: ShardMetadata
    ) -> None:
        """Store a shard within the caller's transaction."""
        execute = self._database.execute
        execute("DELETE FROM result_blocks WHERE key = ?", (key,))
        checksum = _compute_checksum([key, self._build.encode()])
        for encoded_block in map(_encode_block, blocks):
            checksum = _compute_checksum(encoded_block, checksum)
            execute("INSERT INTO result_blocks VALUES (?, ?, ?)", (key, *encoded_block))
        text = json.dumps(metadata.to_json(), default=float).encode()
        row = key, self._build, text, zlib.crc32(text, checksum)
        execute("INSERT OR REPLACE INTO shards VALUES (?, ?, ?, ?)", row)

    def read_metadata(self, key: bytes) -> ShardMetadata:
        query = "SELECT metadata FROM shards WHERE key = ?"
        return _decode_metadata(self._database.execute(query, (key,)).fetchone()[0])

    def iter_blocks(self, key: bytes) -> Iterator[ResultBlock]:
        return (_decode_block(*row) for row in self._select_blocks(key))

    def _select_blocks(self, key: bytes) -> sqlite3.Cursor:
        query = "SELECT header, arrays FROM result_blocks WHERE key = ? ORDER BY rowid"
        return self._database.execute(query, (key,))

    def delete_corrupted_shards(self) -> int:
        """Delete the shards whose checksum is wrong, and return their count."""
        query = "SELECT rowid, key, CAST(build AS BLOB), metadata, checksum FROM shards"
        corrupted_row_ids = []
        for row_id, key, build, metadata, expected in self._database.execute(query):
            try:
                checksum = _compute_checksum([key, build])
                for encoded_block in self._select_blocks(key):
                    checksum = _compute_checksum(encoded_block, checksum)
                is_intact = zlib.crc32(metadata, checksum) == expected
            except TypeError:  # The corruption changed the type of a field.
                is_intact = False
            if not is_intact:
                corrupted_row_ids.append((row_id,))
        with self._database:
            self._database.executemany("DELETE FROM shards WHERE rowid = ?", corrupted_row_ids)
        return len(corrupted_row_ids)
