"""The processor that computes a feature set for each window."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, override

import numpy as np

from fracspan._data.batch import Batch
from fracspan._data.recording import Recording
from fracspan._data.schema import ChannelSchema, SchemaMapping, map_schema
from fracspan._features.feature_set import FeatureSet, get_column_names, get_native_measure
from fracspan._jobs.output_schema import OutputSchemaBuilder
from fracspan._jobs.processor import WindowProcessor
from fracspan._jobs.result_table import ResultBlock
from fracspan._utils.diagnostics import Diagnostic
from fracspan._utils.warnings import MERGED_VALUES_MESSAGE


@lru_cache(maxsize=16)
def _has_cross_channel_columns(features: FeatureSet) -> bool:
    return any(column.channel is None for column in features.columns(2))


@dataclass(frozen=True)
class FeatureProcessor(WindowProcessor):
    """Its blocks have the 2-D column ``features``."""

    features: FeatureSet

    @override
    def to_json(self) -> dict[str, Any]:
        windowing = self.windowing.to_json()
        return {"name": "features", "features": str(self.features), "windowing": windowing}

    @override
    def normalize_identity(self, identity: dict[str, Any]) -> dict[str, Any]:
        # A measure may have gained parameters, and format 1 stored the options separately.
        identity = dict(identity)
        features = FeatureSet(identity["features"], **identity.pop("options", {}))
        return identity | {
            "features": str(self.features if features == self.features else features)
        }

    @override
    def map_schema(
        self, schema: ChannelSchema, output_schema: OutputSchemaBuilder
    ) -> SchemaMapping:
        shares_columns = len(schema) == 1 or _has_cross_channel_columns(self.features)
        return map_schema(schema, output_schema.merge_schema(schema, shares_columns))

    @override
    def get_min_length(self, schema: ChannelSchema) -> int:
        return get_native_measure(self.features, schema.rate, schema.units).get_min_length()

    @override
    def get_value_count(self, schema: ChannelSchema) -> int:
        return len(get_column_names(self.features, tuple(schema.labels)))

    @override
    def process_batch(
        self, batch: Batch, recordings: Sequence[Recording], thread_count: int
    ) -> ResultBlock:
        measure = get_native_measure(self.features, batch.schema.rate, batch.schema.units)
        rows, summary = measure.compute_rows(batch.cases, thread_count)
        indices = np.unique(batch.recording_indices) if summary.merged_count else ()
        # The summary does not identify the cases, so each recording is rerun.
        for index in indices:
            cases = batch.select(np.flatnonzero(batch.recording_indices == index)).cases
            if len(indices) == 1 or measure.compute_rows(cases, thread_count)[1].merged_count:
                recordings[index].add_diagnostic(Diagnostic("merged-values", MERGED_VALUES_MESSAGE))
        return {"features": rows}
