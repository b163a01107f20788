"""One recording in a table: its rate, its samples with their gaps, and its annotations."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import datetime

import numpy as np

from fracspan._data.annotations import Annotation
from fracspan._data.gaps import insert_gaps, validate_gap_size
from fracspan._input.bad_spans import select_bad_spans
from fracspan._input.options import ReadOptions
from fracspan._input.source import Source
from fracspan._input.tables.annotations import MarkerColumn, collect_annotations
from fracspan._input.tables.column_names import is_flag_name
from fracspan._input.tables.column_roles import ColumnRoles, build_channels
from fracspan._input.tables.rows import RowReader, SampleBlock
from fracspan._input.tables.sampling import SamplingEstimate, estimate_sampling
from fracspan._input.tables.table import ColumnKind, InputTable
from fracspan._input.tables.time_column import TimeColumn
from fracspan._input.tables.time_jumps import (
    IGNORE_TIME_HINT,
    NO_JUMPS,
    TimeJumps,
    find_time_jumps,
    iter_time_jumps,
)
from fracspan._input.tables.timestamps import SECONDS_PER_DAY
from fracspan._utils.diagnostics import Diagnostic
from fracspan._utils.errors import FormatError
from fracspan._utils.typing import Float64Array


class TableRecordingReader:
    """Reads a table that holds one recording. It uses `preferred_rate` if the times allow it."""

    def __init__(
        self,
        table: InputTable,
        roles: ColumnRoles,
        options: ReadOptions,
        preferred_rate: float | None = None,
    ) -> None:
        self._table, self._roles, self._rate_option = table, roles, options.rate
        self._time_column = next(iter(roles.time_columns), None)
        self._diagnostics = [*table.diagnostics, *roles.diagnostics]
        self._has_reported_jump = False
        self.sampling: SamplingEstimate | None = None
        self.first_time = math.nan
        self.start_time: datetime | None = table.start_time
        self.rate, self._rate_source = table.rate, "the lines above the table"
        if self._time_column:
            self._estimate_sampling(self._time_column, preferred_rate)
            self._find_start_time()

    def _format_location(self, row_number: int) -> str:
        name = self._time_column.name if self._time_column else ""
        return f"{self._table.row_noun} {row_number}: its time ({name})"

    def _read_head(self, time_column: TimeColumn) -> SampleBlock:
        roles = replace(self._roles, time_columns=[time_column])
        signals = roles.signals[:1] if roles.event_columns else roles.signals
        reader = RowReader(self._table, roles, signals)
        head = self._table.read_head(reader.number_columns, reader.string_columns)
        return next(reader.iter_samples([head], None))

    def _estimate_sampling(self, time_column: TimeColumn, preferred_rate: float | None) -> None:
        head, unit = self._read_head(time_column), time_column.unit
        timed = np.flatnonzero(~np.isnan(head.times))
        if not timed.size:
            return
        times = np.interp(np.arange(timed[0], timed[-1] + 1), timed, head.times[timed])
        sampling = estimate_sampling(times if len(timed) < 0.9 * len(times) else head.times[timed])
        if sampling and unit and sampling.packet_size > 1:
            # Dates do not give the times of the rows within a day.
            is_daily = sampling.packet_size * sampling.step * unit > SECONDS_PER_DAY / 2
            sampling = None if is_daily and sampling.step * unit < SECONDS_PER_DAY else sampling
        rate = None
        if sampling and unit:
            interval, tolerance = sampling.step * unit, sampling.relative_tolerance
            known_rates = filter(None, (self.rate, preferred_rate))
            matches = [known for known in known_rates if abs(known * interval - 1) <= tolerance]
            rate = matches[0] if matches else sampling.compute_rate(unit)
            sampling = replace(sampling, step=1 / rate / unit)
        elif preferred_rate and unit and len(times) < 3:
            sampling, rate = SamplingEstimate(1 / preferred_rate / unit), preferred_rate
        self.sampling = sampling
        self.first_time = float(times[0] - timed[0] * (sampling.step if sampling else 0))
        if len(timed) == len(head.times):
            locate = self._format_location
            find_time_jumps(head.times, head.row_numbers, sampling, locate, is_last=False)
        if sampling is None and len(times) > 3:
            message = t"{time_column.name} is not evenly spaced, so the rows are read in order"
            self._diagnostics.append(Diagnostic("uneven-time", message))
        if sampling and rate:
            self._set_rate(rate, sampling.relative_tolerance, time_column.name)

    def _set_rate(self, rate: float, tolerance: float, column_name: str) -> None:
        if not self.rate:
            self.rate, self._rate_source = rate, f"the time ({column_name})"
        elif abs(self.rate / rate - 1) > max(0.05, tolerance) and not self._rate_option:
            raise FormatError(
                t"declares a rate of {self.rate:g} Hz, but its time ({column_name}) gives "
                t"{rate:g} Hz: set `rate=` to the correct one",
                "conflicting-rate",
            )

    def _find_start_time(self) -> None:
        column = next((column for column in self._roles.time_columns if column.has_date), None)
        if column is None:
            return
        time = self.first_time
        if column is not self._time_column:
            time = np.r_[self._read_head(column).times, np.nan][0]
        if any(parser.has_ambiguous_date for parser in column.parsers.values()):
            message = t"{column.name} does not distinguish day from month: no start time"
            self._diagnostics.append(Diagnostic("ambiguous-date", message, "info"))
        self.start_time = column.to_datetime(time) or self.start_time

    def iter_blocks_with_gaps(
        self, channel_indices: Sequence[int], marker_columns: Sequence[int] = ()
    ) -> Iterator[tuple[SampleBlock, TimeJumps]]:
        """Yield each block of samples with the positions and lengths of its gaps."""
        table = self._table
        reader = RowReader(table, self._roles, channel_indices, marker_columns)
        blocks = reader.iter_samples(
            table.read_blocks(reader.number_columns, reader.string_columns),
            self.sampling.step if self.sampling else 0.0,
        )
        if self._time_column is None:
            yield from ((block, NO_JUMPS) for block in blocks)
            return
        present_count, missing_count = 0, 0.0
        file_channel_count = (len(self._roles.signals) or 1) * table.sibling_count
        for block, jumps in iter_time_jumps(blocks, self.sampling, self._format_location):
            present_count += len(block.row_numbers)
            if jumps.rows.size:
                row_numbers = block.row_numbers[jumps.rows]
                missing_count += float(jumps.lost_counts.sum())
                location = self._format_location(row_numbers[np.argmax(jumps.lost_counts)])
                cause = t"{location} jumps; {IGNORE_TIME_HINT}"
                validate_gap_size(missing_count, present_count, file_channel_count, cause)
                if not self._has_reported_jump:
                    self._has_reported_jump = True
                    location = self._format_location(row_numbers[0])
                    message = t"{location} jumps; every jump is read as a gap"
                    table.read_warnings.append(Diagnostic("time-jump", message))
            yield block, jumps

    def _read_chunks(
        self, channel_indices: Sequence[int], start: int, stop: int | None
    ) -> Iterator[Float64Array]:
        for block, jumps in self.iter_blocks_with_gaps(channel_indices):
            yield from insert_gaps(block.values, jumps.rows, jumps.lost_counts.astype(np.intp))

    def _read_annotations(self) -> list[Annotation]:
        if not (rate := self._rate_option or self.rate):
            return []
        columns = [MarkerColumn(index, is_sparse=True) for index in self._roles.event_columns]
        for index in self._roles.state_columns:
            name = self._table.columns[index].name
            columns.append(MarkerColumn(index, False, name if is_flag_name(name) else None))
        blocks = self.iter_blocks_with_gaps(self._roles.signals, [c.column_index for c in columns])
        step = self.sampling.step if self.sampling else None
        return collect_annotations(blocks, columns, step, rate)

    def _find_bad_spans(self) -> list[Annotation]:
        """Return runs such as ``BAD_motion``. One word, such as ``BAD``, is the name of a class."""
        table, prefilter = self._table, self._table.bad_span_prefilter
        indices = [*self._roles.event_columns, *self._roles.state_columns]
        has_text = any(table.columns[index].kind == ColumnKind.TEXT for index in indices)
        if not has_text or (prefilter and not prefilter.has_candidate):
            return []
        spans = select_bad_spans(self._read_annotations())
        return [span for span in spans if not span.text.isalnum()]

    def _find_length(self) -> int | None:
        """Return the row count, if it is cheap to find and each row is the next sample."""
        length, has_events = self._table.length, bool(self._roles.event_columns)
        if length is None or not (self._time_column or has_events):
            return length
        sample_count = 0
        for block, jumps in self.iter_blocks_with_gaps(self._roles.signals[:has_events]):
            if jumps.rows.size:
                return None
            sample_count += len(block.row_numbers)
        return length if sample_count == length else None

    def build_source(self) -> Source:
        length, roles, table = self._find_length(), self._roles, self._table
        read_slices = None if length is None else table.read_slices
        has_markers, diagnostics = roles.event_columns or roles.state_columns, self._diagnostics
        if has_markers and not (self._rate_option or self.rate):
            message = "its markers become annotations only with a sampling rate: set `rate=`"
            diagnostics = [*diagnostics, Diagnostic("markers-without-rate", message, "info")]
        may_have_annotations = has_markers or table.length is None  # Text may have comment rows.
        return Source(
            build_channels(table, roles, length),
            read_slices or self._read_chunks,
            seekable=read_slices is not None,
            implied_rate=self.rate,
            diagnostics=tuple(diagnostics),
            start_time=self.start_time,
            find_annotations=self._read_annotations if may_have_annotations else None,
            find_bad_spans=self._find_bad_spans,
            rate_source=self._rate_source,
            may_have_fill_values=True,
            read_warnings=table.read_warnings,
            metadata=table.metadata,
        )
