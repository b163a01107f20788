"""The rate, names, units, labels and events that a file's small variables declare."""

import math
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import datetime
from typing import NamedTuple

from fracspan._data.annotations import Annotation
from fracspan._data.units import get_seconds_per_unit
from fracspan._input.options import ReadOptions
from fracspan._input.tables.timestamps import parse_datetime
from fracspan._utils.errors import FormatError
from fracspan._utils.formatting import format_list
from fracspan.io._readers.arrays.variable import Variable

_RATE_PATTERN = re.compile(
    r"(?P<name>f_?s|sr|srate|sfreq|fsamp(le)?|rate|samp(le|ling)?[ _]?(rate|freq|frequency))"
    r"([ _]?\(?(?P<unit>k?hz)\)?)?",
    re.I,
)
_INTERVAL_PATTERN = re.compile(
    r"(?:(?P<explicit>sampl(e|ing)[ _]?(interval|period)|t_?interval|x_?inc(rement)?)"
    r"|isi|dt|ts|time_?step|interval)([ _]\(?(?P<unit>[^\W\d]+)\)?)?",
    re.I,
)
_LABELS_PATTERN = re.compile(r"y(_?(train|test))?|(class_?)?labels?|targets?|class(es)?", re.I)
_NAMES_PATTERN = re.compile(r"(ch|chan|channel)_?(names?|labels?)|channels|columns|labels?", re.I)
_UNITS_PATTERN = re.compile(r"units?", re.I)
_START_PATTERN = re.compile(r"start_?(time|date|datetime)?", re.I)


class _DeclaredRate(NamedTuple):
    variable: Variable
    rate: float
    is_explicit: bool  # A plain `rate` may be a shaft speed or a heart rate.


def _read_positive_number(variable: Variable) -> float | None:
    with suppress(ValueError, TypeError):
        value = float(variable.read_values()[0] if variable.is_real else variable.read_strings()[0])
        return value if 0 < value < math.inf else None
    return None


class ArrayMetadata:
    """Looks up the metadata of a signal. `used_variables` collects those that supplied any."""

    def __init__(self, variables: Sequence[Variable], options: ReadOptions) -> None:
        self._options = options
        self.used_variables: set[Variable] = set()
        self._variables_by_name = {variable.name: variable for variable in variables}
        self._texts_by_parent = defaultdict(list)
        for variable in variables:
            if variable.is_text:
                self._texts_by_parent[variable.parent_name].append(variable)
        self._label_variables = [v for v in variables if _LABELS_PATTERN.fullmatch(v.base_name)]
        self._rates = list(self._iter_rates(variables))
        self._speed_variables = [
            v for v in variables if v.size == 1 and v.base_name.lower().endswith("rpm")
        ]

    def _get_sibling(self, variable: Variable, name: str) -> Variable | None:
        return self._variables_by_name.get(f"{variable.parent_name}.{name}".lstrip("."))

    def _find_interval_unit(self, interval: Variable) -> str | None:
        for suffix in ("_units", "_unit", ".units", ".unit"):
            unit = self._variables_by_name.get(interval.name + suffix)
            if unit and unit.is_text and unit.size == 1:
                self.used_variables.add(unit)
                return unit.read_strings(self._options.encoding)[0]
        return None

    def _iter_rates(self, variables: Sequence[Variable]) -> Iterator[_DeclaredRate]:
        for variable in variables:
            if variable.size != 1:
                continue
            if match := _RATE_PATTERN.fullmatch(variable.base_name):
                if rate := _read_positive_number(variable):
                    scale = 1000 if (match["unit"] or "").lower() == "khz" else 1
                    yield _DeclaredRate(variable, rate * scale, match["name"].lower() != "rate")
            elif (match := _INTERVAL_PATTERN.fullmatch(variable.base_name)) and (
                interval := _read_positive_number(variable)
            ):
                # Without a unit, only an explicit name on a fraction implies seconds.
                unit = match["unit"] or self._find_interval_unit(variable)
                unit = unit or ("s" if match["explicit"] and interval < 1 else "")
                if seconds := get_seconds_per_unit(unit):
                    rate = float(f"{1 / (interval * seconds):.12g}")
                    yield _DeclaredRate(variable, rate, is_explicit=bool(match["explicit"]))

    def is_eeglab_data(self, variable: Variable) -> bool:
        """Return whether a variable is the field ``data`` of an EEGLAB struct."""
        fields = ("nbchan", "pnts", "srate")
        return variable.base_name == "data" and all(self._get_sibling(variable, f) for f in fields)

    def get_rate(self, signal: Variable) -> float | None:
        """Return the rate in the scope nearest to a signal, or else the file's only rate."""
        if signal.rate:
            return signal.rate
        for is_explicit in (True, False):
            candidates = [item for item in self._rates if item.is_explicit == is_explicit]
            for scope in (signal.name, signal.parent_name, None):
                matches = [c for c in candidates if scope in (c.variable.parent_name, None)]
                if not matches:
                    continue
                if all(math.isclose(m.rate, matches[0].rate, rel_tol=1e-6) for m in matches):
                    self.used_variables.update(match.variable for match in matches)
                    return matches[0].rate
                if scope is None or self._options.rate:
                    return None
                rates = format_list([f"{m.variable.name}: {m.rate:g} Hz" for m in matches])
                raise FormatError(
                    t"declares several rates ({rates}): set `rate=`", "conflicting-rate"
                )
        return None

    def _find_strings(
        self, pattern: re.Pattern[str], signal: Variable, count: int
    ) -> list[str] | None:
        locations = f"{signal.parent_name}.chanlocs".lstrip(".")
        for scope in (signal.name, signal.parent_name, locations, ""):
            for variable in self._texts_by_parent.get(scope, ()):
                if variable.size == count and pattern.fullmatch(variable.base_name):
                    self.used_variables.add(variable)
                    return variable.read_strings(self._options.encoding)
        return None

    def get_channel_names(self, signal: Variable, channel_count: int) -> list[str] | None:
        names = self._find_strings(_NAMES_PATTERN, signal, channel_count)
        return names if names and len(set(names)) == channel_count else None

    def find_layout(self, signal: Variable, row_count: int, column_count: int) -> str | None:
        """Return whether the channels are ``rows`` or ``columns``, if the metadata shows it."""
        if self.is_eeglab_data(signal):
            return "rows"
        has_row_names = bool(self.get_channel_names(signal, row_count))
        if has_row_names == bool(self.get_channel_names(signal, column_count)):
            return None
        return "rows" if has_row_names else "columns"

    def get_units(self, signal: Variable, channel_count: int) -> list[str | None]:
        if signal.unit:
            return [signal.unit] * channel_count
        if units := self._find_strings(_UNITS_PATTERN, signal, channel_count):
            return list(units)
        if units := self._find_strings(_UNITS_PATTERN, signal, 1):
            return [units[0]] * channel_count
        return ["uV" if self.is_eeglab_data(signal) else None] * channel_count

    def get_fields(self) -> dict[str, float]:
        """Return the entries for `Source.metadata`: the shaft speed, if the file has only one."""
        speeds = set(filter(None, map(_read_positive_number, self._speed_variables)))
        return {"rpm": speeds.pop()} if len(speeds) == 1 else {}

    def get_start_time(self, signal: Variable) -> datetime | None:
        texts = self._find_strings(_START_PATTERN, signal, 1)
        return parse_datetime(texts[0]) if texts else None

    def get_labels(self, cases: Variable, case_count: int) -> list[str] | None:
        """Return the class of each case. ``X_test`` prefers ``y_test`` to ``y_train``."""
        preferred_name = "y" + cases.base_name[1:].lower()
        candidates = sorted(
            self._label_variables, key=lambda v: v.base_name.lower() != preferred_name
        )
        for variable in candidates:
            # EEGLAB and FieldTrip call their channel names labels.
            has_channel_names = variable.parent_name.endswith("chanlocs") or self._get_sibling(
                variable, "fsample"
            )
            is_vector = variable.size == case_count and len(variable.long_axes) <= 1
            if is_vector and not has_channel_names and variable is not cases:
                self.used_variables.add(variable)
                return variable.read_strings(self._options.encoding)
        return None

    def get_events(self, signal: Variable) -> list[Annotation]:
        """Return the events of an EEGLAB struct, which counts samples from 1."""
        latencies, types, durations = (
            self._get_sibling(signal, f"event.{field}") for field in ("latency", "type", "duration")
        )
        is_eeglab = self.is_eeglab_data(signal)
        if not (is_eeglab and latencies and types and (rate := self.get_rate(signal))):
            return []
        lengths = durations.read_strings() if durations else [""] * latencies.size
        rows = zip(latencies.read_strings(), lengths, types.read_strings(), strict=True)
        return [
            Annotation((float(latency) - 1) / rate, float(length or 0) / rate, text)
            for latency, length, text in rows
            if latency
        ]
