"""Builds the table of `extract` from the rows of its job."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import lru_cache
from typing import Any, Literal

import numpy as np

from fracspan._core.build_info import __version__
from fracspan._data.schema import ChannelSchema, is_same_rate
from fracspan._features.feature_set import Column, FeatureSet, get_column_names
from fracspan._jobs.job_result import InputBlock, InputResult, JobResult
from fracspan._jobs.result_table import ResultBlock, ResultTable, count_rows, take_rows
from fracspan._utils.diagnostics import Diagnostic
from fracspan._utils.formatting import deduplicate_names, format_count, format_list
from fracspan._utils.reporter import Reporter
from fracspan._utils.typing import Float64Array, NumericArray

type StartIn = Literal["samples", "seconds", "clock"]


@lru_cache(maxsize=16)
def _parse_start_time(text: str) -> np.datetime64:
    time = datetime.fromisoformat(text)
    return np.datetime64(time.astimezone(UTC).replace(tzinfo=None) if time.tzinfo else time, "us")


def _compute_starts(block: InputBlock, unit: StartIn) -> NumericArray:
    starts: NumericArray = block.columns["start"]
    if unit == "samples" or not (rate := block.schema.rate):
        return starts
    if unit == "seconds":
        return starts / rate
    origins = np.array([_parse_start_time(info.start_time or "") for info in block.recordings])
    offsets = np.rint(starts * (1e6 / rate)).astype("m8[us]")
    return np.asarray(block.broadcast_to_rows(origins) + offsets)


def _validate_start_unit(result: JobResult, unit: StartIn) -> bool:
    """Fail the inputs whose starts cannot be given in `unit`. Return whether times are in UTC."""
    is_zoned: set[bool] = set()
    for item in result.inputs if unit != "samples" else ():
        error = None
        times = {info.start_time for info in item.recordings} if unit == "clock" else set()
        zones = {bool(datetime.fromisoformat(time).tzinfo) for time in times if time}
        if None in item.rates:
            error = (
                "missing-rate",
                f"has no sampling rate, which `start_in='{unit}'` needs: set `rate=`",
            )
        elif None in times:
            error = "missing-start-time", "has no start time, which `start_in='clock'` needs"
        elif len(is_zoned | zones) > 1:
            error = "mixed-time-zones", "cannot share a clock: only some inputs have a time zone"
        if error:
            result.reporter.record_failure(item.input.name, Diagnostic(*error))
        else:
            is_zoned |= zones
    return True in is_zoned


def _warn_of_undefined_rows(item: InputResult, reporter: Reporter) -> None:
    if item.undefined_row_count:
        counts = f"{item.undefined_row_count:,} of {format_count(item.row_count, 'row')}"
        cause = "the signal has a gap, is constant, or is too short for a measure"
        diagnostic = Diagnostic("undefined-rows", f"NaN in {counts}, where {cause}", "undefined")
        reporter.warn_for_file(item.input.name, [diagnostic])


def _warn_of_mixed_rates(
    rates: Sequence[float | None], features: FeatureSet, reporter: Reporter
) -> None:
    known = [rate for rate in rates if rate]
    if known and (not is_same_rate(known[0], known[-1]) or (None in rates and features.takes_rate)):
        listed = format_list([f"{rate:g} Hz" for rate in known] + ["unknown"] * (None in rates))
        message = f"features at different rates ({listed}) are not comparable: set `resample=`"
        reporter.warn(Diagnostic("mixed-rates", message))


def _infer_metadata_types(inputs: Sequence[InputResult]) -> dict[str, type]:
    """Return a column type for each metadata name. Missing numbers make a column of floats."""
    records = [info.metadata for item in inputs for info in item.recordings]
    column_types: dict[str, type] = {}
    for name in dict.fromkeys(name for record in records for name in record):
        types = {type(record.get(name)) for record in records}
        if types in ({bool}, {int}):
            column_types[name] = types.pop()
        else:
            column_types[name] = float if types <= {int, float, type(None)} else str
    return column_types


def _build_metadata_column(block: InputBlock, name: str, column_type: type) -> Any:
    values = [info.metadata.get(name) for info in block.recordings]
    if column_type is not str:
        return block.broadcast_to_rows(np.array(values, column_type))
    is_missing = [value is None or value != value for value in values]
    return block.broadcast_to_rows(
        ["" if missing else str(value) for value, missing in zip(values, is_missing, strict=True)]
    )


def _strip_channel_prefix(column: Column, channel_count: int) -> str:
    if column.partner is not None:
        name = column.name.removeprefix(f"{column.channel}_")
        is_directed = name.startswith(f"to_{column.partner}_")
        return name.removeprefix(f"{'to_' * is_directed}{column.partner}_")
    has_prefix = column.channel is not None and channel_count > 1
    return column.name.removeprefix(f"{column.channel}_") if has_prefix else column.name


@lru_cache(maxsize=16)
def _describe_long_rows(features: FeatureSet, schema: ChannelSchema) -> dict[str, list[str]]:
    """Return the text columns of one window of a long table."""
    columns = features.columns(schema.labels)
    # With one channel, a column that combines all channels is of that channel.
    default_channel = schema.labels[0] if len(schema) == 1 else ""
    texts = {"channel": [column.channel or default_channel for column in columns]}
    if any(column.partner for column in features.columns(2)):
        texts["partner"] = [column.partner or "" for column in columns]
    return texts | {"feature": [_strip_channel_prefix(column, len(schema)) for column in columns]}


@dataclass(frozen=True)
class FeatureTableBuilder:
    """The options of `extract` that shape its table and affect no stored row."""

    features: FeatureSet
    start_in: StartIn = "samples"
    with_label: bool = False
    with_metadata: bool = False
    is_long: bool = False

    def build_table(self, result: JobResult) -> ResultTable:
        is_utc = _validate_start_unit(result, self.start_in)
        inputs, reporter = result.inputs, result.reporter
        for item in inputs:
            _warn_of_undefined_rows(item, reporter)
        schemas = dict.fromkeys(info.schema for item in inputs for info in item.recordings)
        layouts = dict.fromkeys(map(self._get_column_names, schemas))
        if len(set(map(frozenset, layouts))) > 1 and not self.is_long:
            message = (
                "the inputs differ in their channels, so a row has NaN in the columns that its "
                "input lacks; `channels=` selects the same ones from each"
            )
            reporter.warn(Diagnostic("mixed-channels", message))
        rates = sorted({schema.rate for schema in schemas}, key=lambda rate: rate or 0)
        _warn_of_mixed_rates(rates, self.features, reporter)
        units: dict[str, str | None] = {}
        for schema in schemas:
            for name, unit in zip(schema.labels, schema.units, strict=True):
                units[name] = units.get(name) or unit
        names = tuple(dict.fromkeys(name for layout in layouts for name in layout))
        metadata = {
            "features": str(self.features),
            "units": units,
            "rate": rates[0] if len(rates) == 1 else rates,
            "version": __version__,
        }
        blocks = self._iter_blocks(result, names)
        matrix_names = {} if self.is_long else {"features": names}
        return ResultTable(blocks, matrix_names, metadata, "UTC" if is_utc else None)

    def _get_column_names(self, schema: ChannelSchema) -> tuple[str, ...]:
        return get_column_names(self.features, tuple(schema.labels))

    def _iter_blocks(self, result: JobResult, names: tuple[str, ...]) -> Iterator[ResultBlock]:
        metadata_types = _infer_metadata_types(result.inputs) if self.with_metadata else {}
        indices = {name: index for index, name in enumerate(names)}
        for block in result.iter_blocks():
            leading = {
                "source": block.get_sources(),
                "start": _compute_starts(block, self.start_in),
            }
            trailing = {"label": self._build_labels(block)} if self.with_label else {}
            values: Float64Array = block.columns["features"]
            middle: ResultBlock
            if self.is_long:
                texts = _describe_long_rows(self.features, block.schema)
                middle = {name: column * len(values) for name, column in texts.items()}
                middle |= {"value": values.ravel()}
            elif (block_names := self._get_column_names(block.schema)) == names:
                middle = {"features": values}
            else:
                middle = {"features": np.full((len(values), len(names)), np.nan)}
                middle["features"][:, [indices[name] for name in block_names]] = values
            if metadata_types:
                reserved = [*leading, *middle, *trailing, *(() if self.is_long else names)]
                keys = deduplicate_names([*reserved, *metadata_types])[len(reserved) :]
                for key, (name, column_type) in zip(keys, metadata_types.items(), strict=True):
                    trailing[key] = _build_metadata_column(block, name, column_type)
            if self.is_long:
                rows = np.repeat(np.arange(count_rows(leading)), values.shape[1])
                leading = {name: take_rows(column, rows) for name, column in leading.items()}
                trailing = {name: take_rows(column, rows) for name, column in trailing.items()}
            yield leading | middle | trailing

    @staticmethod
    def _build_labels(block: InputBlock) -> Any:
        if "annotation" in block.columns:
            return block.columns["annotation"]
        default = block.input.directory_name
        labels = [
            default if info.label in (None, "") else str(info.label) for info in block.recordings
        ]
        return block.broadcast_to_rows(labels)
