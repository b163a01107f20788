"""Converts resume files of format 1 (release 0.1.0) and format 2 (0.2.0) to the current format.

Those formats identify a job by the `repr` of its classes, so the names here are stored data.
"""

import ast
import hashlib
import json
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any

import numpy as np

from fracspan._jobs.checkpoint import DatabaseStore
from fracspan._jobs.job import Job
from fracspan._jobs.result_table import ResultBlock
from fracspan._jobs.shards import Shard, ShardMetadata

LEGACY_TABLES = ("job", "pieces", "blocks", "earlier")


def _parse_repr(node: ast.expr) -> Any:
    """Parse the `repr` of nested records as dictionaries, without evaluating it."""
    match node:
        case ast.Call(ast.Name("FeatureSet"), [text]):
            return ast.literal_eval(text)
        case ast.Call(_, [number]):  # Such as np.float64(256.0).
            return _parse_repr(number)
        case ast.Call(_, [], keywords):
            return {keyword.arg: _parse_repr(keyword.value) for keyword in keywords}
        case ast.Tuple(items):
            return [_parse_repr(item) for item in items]
        case ast.Name("inf" | "nan" as name):
            return float(name)
    return ast.literal_eval(node)


def _convert_identity(description: str, version: int) -> dict[str, Any]:
    fields = _parse_repr(ast.parse(description, mode="eval").body)
    if version == 1:
        fields = fields[2]
        options = dict(fields["options"])
        processor = {"name": "features", "features": fields["sets"], "options": options}
    elif "features" in fields["task"]:
        processor = {"name": "features", "features": fields["task"]["features"]}
    else:
        processor = {"name": "prediction", "model_checksum": fields["task"]["checksum"]}
    windowing = {
        name: [fields[name]["amount"], fields[name]["in_seconds"]]
        for name in ("window", "step")
        if fields[name]
    }
    if fields.get("whole_up_to"):
        windowing["max_whole_length"] = fields["whole_up_to"]
    read_options, design = fields["reading"].items(), fields.get("filters")
    return {
        "processor": processor | {"windowing": windowing},
        "read_options": {name: value for name, value in read_options if value is not None},
        "preprocessing": {"filter_design": design} if design else {},
    }


def is_legacy_file_of_job(database: sqlite3.Connection, version: int, job: Job) -> bool:
    """Return whether a resume file of an earlier format has the options of `job`."""
    try:
        (description,) = database.execute("SELECT description FROM job").fetchone()
        identity = _convert_identity(description, version)
    except SyntaxError, ValueError, TypeError, LookupError:
        return False
    # Labels are not migrated but computed again, so they do not affect the stored rows.
    return job.has_identity(identity | {"uses_annotations": job.uses_annotations})


def _compute_digest(text: str) -> bytes:
    return hashlib.blake2b(text.encode(), digest_size=16).digest()


def _iter_legacy_keys(shard: Shard) -> Iterator[bytes]:
    """Yield the keys that `shard` may have had. Earlier releases knew fewer companion files."""
    start, stop, _ = shard.sample_range
    signature = shard.input.stat_signature
    events = ", ".join(
        f"Annotation(onset={onset!a}, duration={duration!a}, text={text!a})"
        for onset, duration, text in shard.annotations or ()
    )
    for length in range(len(signature), 0, -3):
        key = _compute_digest(ascii((str(shard.input.path), signature[:length], start, stop)))
        yield key
        if shard.annotations is not None:
            yield _compute_digest(f"({key!a}, [{events}])")


def _convert_block(about: str, starts: bytes, values: bytes, is_prediction: bool) -> ResultBlock:
    start_indices = np.frombuffer(starts, "<i8")
    matrix = np.frombuffer(values, "<f8").reshape(len(start_indices), -1)
    if not is_prediction:
        return {"start": start_indices, "features": matrix}
    return {
        "start": start_indices,
        "values": matrix[:, :-1],
        "is_unknown": matrix[:, -1] != 0,
        "note": json.loads(about)[-1],
    }


def migrate_rows(
    database: sqlite3.Connection, version: int, job: Job, shards: Sequence[Shard]
) -> None:
    """Copy the rows of `shards` to the current tables, as rows of another build."""
    store = DatabaseStore(database, f"resume format {version}")
    is_prediction = job.processor.to_json()["name"] == "prediction"
    # In format 2, `earlier` holds rows that were themselves migrated, and `blocks` supersedes it.
    tables = {
        key: table
        for table in (["blocks"] if version == 1 else ["earlier", "blocks"])
        for (key,) in database.execute(f"SELECT DISTINCT key FROM {table}")
    }
    for shard in shards:
        if key := next((key for key in _iter_legacy_keys(shard) if key in tables), None):
            query = (
                f"SELECT about, starts, features FROM {tables[key]} WHERE key = ? ORDER BY rowid"
            )
            with suppress(ValueError, TypeError):  # A corrupted shard is computed again.
                blocks = [
                    _convert_block(about, starts, values, is_prediction)
                    for about, starts, values in database.execute(query, (key,))
                ]
                store.insert_shard(shard.key, blocks, ShardMetadata())
