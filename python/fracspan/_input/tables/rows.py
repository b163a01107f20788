"""Separation of a table's rows into samples, with their times, and events."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from fracspan._input.tables.column_roles import ColumnRoles
from fracspan._input.tables.table import CellBlock, InputTable, StringArray
from fracspan._utils.errors import FormatError
from fracspan._utils.typing import Float64Array, IndexArray


class EventRow(NamedTuple):
    """A row that has text in place of samples."""

    sample_index: int  # The number of samples before it.
    time: float
    text: str


class SampleBlock(NamedTuple):
    """Consecutive samples. All times are 0 in a table without a time column."""

    values: Float64Array
    times: Float64Array
    row_numbers: IndexArray
    markers: Sequence[StringArray]
    events: list[EventRow]


class RowReader:
    """Converts blocks of `number_columns` and `string_columns` to blocks of samples."""

    def __init__(
        self,
        table: InputTable,
        roles: ColumnRoles,
        channel_indices: Sequence[int],
        marker_columns: Sequence[int] = (),
    ) -> None:
        self._row_noun = table.row_noun
        self._time_column = time_column = next(iter(roles.time_columns), None)
        self._channel_count, self._marker_count = len(channel_indices), len(marker_columns)
        # A row is an event only if all signals are empty, also those that are not selected.
        unselected = sorted({*roles.signals} - {*channel_indices}) if roles.event_columns else []
        self.number_columns = [*channel_indices, *unselected]
        self.string_columns = [*marker_columns, *roles.event_columns]
        self._signal_count, self._text_count = len(self.number_columns), len(self.string_columns)
        if time_column:
            self.number_columns += time_column.number_columns
            self.string_columns += time_column.parsers

    def _compute_times(self, block: CellBlock) -> Float64Array:
        if self._time_column is None:
            return np.zeros(len(block.row_numbers))
        strings = block.strings[self._text_count :]
        times = self._time_column.compute_times(block.numbers[self._signal_count :], strings)
        if strings:
            is_invalid = np.isnan(times) & np.all([cells != "" for cells in strings], axis=0)
            for row in np.flatnonzero(is_invalid)[:1]:
                text = " ".join(cells[row] for cells in strings)[:40]
                raise FormatError(
                    t"{self._row_noun} {block.row_numbers[row]}: {text!r} is not a date or time",
                    "invalid-timestamp",
                )
        return times

    def _split_event_rows(self, block: CellBlock, sample_offset: int) -> SampleBlock:
        times, events = self._compute_times(block), []
        signals, has_time = block.numbers[: self._signal_count], self._time_column is not None
        texts = [*block.strings[self._marker_count : self._text_count]]
        texts += [] if block.comments is None else [block.comments]
        if block.comments is not None or (
            (texts or has_time) and np.isnan(signals[:1]).all(axis=0).any()
        ):
            has_text = np.any([np.zeros(len(times), bool), *(c != "" for c in texts)], axis=0)
            # With a time column, an empty row is a gap only if it has a time of its own.
            is_repeated = (np.diff(times, prepend=np.nan) == 0) & bool(self._signal_count)
            is_spacing = (np.isnan(times) | is_repeated) & has_time
            is_dropped = np.isnan(signals).all(axis=0) & (has_text | is_spacing)
            sample_indices = sample_offset + np.cumsum(~is_dropped)
            events = [
                EventRow(int(sample_indices[row]), times[row] if has_time else np.nan, cells[row])
                for cells in texts
                for row in np.flatnonzero((cells != "") & (is_dropped | (cells is block.comments)))
            ]
            if is_dropped.any():
                block, times = block.select_rows(~is_dropped), times[~is_dropped]
        values, markers = block.numbers[: self._channel_count], block.strings[: self._marker_count]
        return SampleBlock(values, times, block.row_numbers, markers, events)

    def iter_samples(
        self, blocks: Iterable[CellBlock], step: float | None
    ) -> Iterator[SampleBlock]:
        """Yield the samples. With a `step`, a missing time is that much after the previous one."""
        sample_count, last_time, time_column = 0, np.nan, self._time_column
        for block in blocks:
            samples = self._split_event_rows(block, sample_count)
            sample_count += len(times := samples.times)
            if time_column and (timed := np.flatnonzero(~np.isnan(times))).size:
                if period := time_column.period:
                    steps = np.diff(times[timed], prepend=times[timed[0]])
                    wraps = np.nan_to_num(np.floor((last_time - times[timed[0]]) / period + 0.5))
                    times[timed] += period * (max(wraps, 0) + np.cumsum(steps < -period / 2))
                if len(timed) < len(times) and step is not None:
                    rows = np.arange(len(times))
                    previous = timed[np.maximum(np.searchsorted(timed, rows, "right") - 1, 0)]
                    times[:] = times[previous] + (rows - previous) * step
                last_time = times[timed[-1]] if step is None else times[-1]
            elif time_column and step is not None and len(times):
                times[:] = np.nan_to_num(last_time) + step * np.arange(1, len(times) + 1)
                last_time = times[-1]
            yield samples
