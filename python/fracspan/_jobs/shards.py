"""A job's unit of work, and what is known about a finished one apart from its rows."""

import hashlib
import json
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property, reduce
from typing import Any, NamedTuple, Self

import numpy as np

from fracspan._data.annotations import Annotation
from fracspan._data.recording import Recording
from fracspan._data.schema import ChannelSchema
from fracspan._jobs.result_table import ResultBlock, count_rows, is_matrix
from fracspan._jobs.windowing import SampleRange
from fracspan._utils.diagnostics import Diagnostic
from fracspan.io._inputs import Input

_NUMPY_SCALAR_TYPES = (np.number, np.bool_)
_JSON_SCALAR_TYPES = (str, int, float, type(None))


@dataclass(frozen=True, eq=False)
class Shard:
    """An input, or a range of the samples of a long one."""

    input: Input
    annotations: Sequence[Annotation] | None = None  # These replace the input's own.
    sample_range: SampleRange = field(default_factory=SampleRange)

    @cached_property
    def key(self) -> bytes:
        """The identifier of its stored rows. It changes when the file does."""
        start, stop, _ = self.sample_range
        identity = [str(self.input.path), self.input.stat_signature, start, stop, self.annotations]
        return hashlib.blake2b(
            json.dumps(identity, default=float).encode(), digest_size=16
        ).digest()

    @property
    def byte_count(self) -> int:
        return round(self.input.size * self.sample_range.file_fraction)


def _to_json_scalar(value: Any) -> Any:
    if isinstance(value, _NUMPY_SCALAR_TYPES):
        value = value.item()
    return value if isinstance(value, _JSON_SCALAR_TYPES) else str(value)


class RecordingInfo(NamedTuple):
    """What a result table needs to know about a processed recording."""

    schema: ChannelSchema  # After preprocessing.
    part: str | None
    label: str | None
    start_time: str | None  # In ISO 8601 form.
    metadata: dict[str, Any]

    @classmethod
    def from_recording(cls, recording: Recording, schema: ChannelSchema) -> Self:
        start_time = recording.start_time.isoformat() if recording.start_time else None
        metadata = {str(name): _to_json_scalar(value) for name, value in recording.metadata.items()}
        return cls(schema, recording.part, _to_json_scalar(recording.label), start_time, metadata)


@dataclass
class ShardMetadata:
    """Filled in while a shard is computed, and stored with its rows."""

    recordings: list[RecordingInfo] = field(default_factory=list)
    # Maps the schema of each recording to the one that it was converted to.
    target_schemas: dict[ChannelSchema, ChannelSchema] = field(default_factory=dict)
    diagnostics: list[Diagnostic] = field(default_factory=list)
    row_count: int = 0
    undefined_row_count: int = 0  # The rows with NaN in a 2-D column.
    # The pairs of window and channel that `reject=` excluded, and that it examined.
    rejected_count: int = 0
    checked_count: int = 0
    first_row_note: str = ""  # The first text in a column `note`.
    no_rows_cause: Diagnostic | None = None  # It fails the input unless another shard has rows.

    def count_block(self, block: ResultBlock) -> None:
        self.row_count += count_rows(block)
        masks = [np.isnan(column).any(axis=1) for column in block.values() if is_matrix(column)]
        self.undefined_row_count += int(np.count_nonzero(reduce(np.logical_or, masks, False)))
        self.first_row_note = self.first_row_note or next(filter(None, block.get("note", ())), "")

    def to_json(self) -> dict[str, Any]:
        indices: dict[ChannelSchema, int] = {}

        def get_index(schema: ChannelSchema) -> int:
            return indices.setdefault(schema, len(indices))

        return vars(self) | {
            "recordings": [[get_index(info.schema), *info[1:]] for info in self.recordings],
            "target_schemas": [list(map(get_index, pair)) for pair in self.target_schemas.items()],
            "diagnostics": [diagnostic.to_json() for diagnostic in self.diagnostics],
            "no_rows_cause": self.no_rows_cause and self.no_rows_cause.to_json(),
            "schemas": [[schema.names, schema.units, schema.rate] for schema in indices],
        }

    @classmethod
    def from_json(cls, fields: dict[str, Any]) -> Self:
        schemas = [
            ChannelSchema(names and tuple(names), tuple(units), rate)
            for names, units, rate in fields["schemas"]
        ]
        return cls(
            [RecordingInfo(schemas[index], *values) for index, *values in fields["recordings"]],
            {schemas[source]: schemas[target] for source, target in fields["target_schemas"]},
            list(map(Diagnostic.from_json, fields["diagnostics"])),
            fields["row_count"],
            fields["undefined_row_count"],
            fields["rejected_count"],
            fields["checked_count"],
            fields["first_row_note"],
            fields["no_rows_cause"] and Diagnostic.from_json(fields["no_rows_cause"]),
        )
