"""The rate, start time, names and units that the lines above a table declare."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import Any

from fracspan._data.units import get_seconds_per_unit, looks_like_unit
from fracspan._input.tables.numeric_dates import UNIX_EPOCH, is_unix_seconds
from fracspan._input.tables.timestamps import is_timestamp, parse_datetime, parse_duration
from fracspan._utils.diagnostics import Diagnostic
from fracspan.io._readers.text.cells import is_number, split_cells

_MAX_LINE_COUNT = 1000
_MAX_SETTING_LENGTH = 1000

_VALUE = (
    r"\s*(?:[(\[] *(?P<before>[^\W\d][\w/]*) *[)\]]|in (?P<in>\w+)|_(?P<suffix>k?hz|m?s))?"
    r"[\s\"':=,;|]*(?:of |at |is )?"
    r"(?P<value>\d{1,3}(?:[, ]\d{3})+(?= ?hz)|\d*[.,]?\d+(?:e[-+]?\d+)?)(?![-/:\d]|\.\d)"
    r"[\s\",;]*(?P<after>[^\W\d][\w/]*)?"
)
_RATE = re.compile(
    r"(?:(?<![a-z])(?:sampl(?:e|es|ing)[ _-]?(?:rate|freq(?:uency)?|per[ _]second)|sampled"
    r"|(?:data|scan|acquisition|frame)[ _]?rate|abtastrate|fs|sfreq|srate)"
    rf"|^\W*(?:rate|sampling)){_VALUE}",
    re.I,
)
_INTERVAL_KEY = (
    r"(?:sampl(?:e|ing)[ _-]?(?:interval|period)|time[ _]?step|delta[ _]?[tx]"
    r"|epoch[ _](?:period|length)|^\W*(?:(?:[xt]|time|horizontal)[ _]?)?(?:interval|increment|dt))"
)
_INTERVAL = re.compile(_INTERVAL_KEY + _VALUE, re.I)
_INTERVAL_AS_DURATION = re.compile(
    rf"{_INTERVAL_KEY}(?: ?[(\[][hms:.]+[)\]])?[\s\"':=,;|]*(\d+:\d\d:\d\d(?:\.\d+)?)", re.I
)
_INTERVAL_PER_SAMPLE = re.compile(r"^\W*?(\d*[.,]?\d+(?:e[-+]?\d+)?) ?(\w+)/sample\b", re.I)
_RATE_IN_TITLE = re.compile(
    r"\W*(?:data )?file (?:created|generated|exported) by (?:(?!filter|notch|pass).)*?"
    r" at ?(\d+(?:\.\d+)?) ?hz",
    re.I,
)
_HERTZ_PER_UNIT = {
    **dict.fromkeys(("hz", "hertz", "sps", "fps", "s/s", "sa/s", "samples/s"), 1.0),
    **dict.fromkeys(("khz", "ksps", "ks/s", "ksa/s"), 1e3),
    **dict.fromkeys(("MHz", "msps", "MS/s", "msa/s"), 1e6),
}
_START_TIME = re.compile(
    r"\W*(?:(?:recording|measurement|acquisition|session|test|orig)[ _])?"
    r"(?:start(?:ed)?|begin|record(?:ed|ing)|date|time)"
    r"(?:[ _/]?(?:date|time|stamp|started|at|on|and))*"
    r"(?P<utc> \(utc\))?[\s\"':=,;|]+(?P<value>.+?)[\s\"',;|]*",
    re.I,
)
_RPM = re.compile(
    r"\W*(?:(?:shaft|motor|rotation(?:al)?|running)[ _])?"
    r"(?:(?:speed[ _]?)?[(\[]?rpm[)\]]?[\s\"':=,;|]+(\d+(?:[.,]\d+)?)(?: ?rpm)?"
    r"|speed[\s\"':=,;|]+(\d+(?:[.,]\d+)?)[\s\",;]*rpm)[\s\",;]*",
    re.I,
)
_UNITS = re.compile(
    r"\W*(?:(?:y|signal|data|vertical)[ _])?units?(?:[ _]?(?:label|name))?\"?\s*[:=,;\t]=?(.*)",
    re.I,
)
_NAMES = re.compile(
    r"\W*(?:(?:channel|column|signal|field)[ _]?(?:name|label|title)?|label|name)s?"
    r"\"?\s*[:=]=?(.*)",
    re.I,
)


@dataclass(frozen=True)
class PreambleMetadata:
    """What a preamble declares."""

    rate: float | None = None
    start_time: datetime | None = None
    units: Sequence[str] = ()  # One for all signals, or one for each signal or column.
    name_lists: Sequence[list[str]] = ()  # Any of them may name the columns.
    line_indices: set[int] = field(default_factory=set)  # The lines that declare something.
    diagnostics: tuple[Diagnostic, ...] = ()
    metadata: Mapping[str, float] = field(default_factory=dict)  # The shaft speed, as "rpm".


def _iter_json_settings(value: Any, key: str = "") -> Iterator[str]:
    if isinstance(value, dict):
        for child_key, child in value.items():
            yield from _iter_json_settings(child, child_key)
    else:
        yield f"{key}: " + "\t".join(map(str, value if isinstance(value, list) else [value]))


def _split_settings(line: str, delimiter: str) -> list[str]:
    """Split a JSON object or a row of ``key:value`` cells. Any other line is one setting."""
    if (content := line.lstrip("#% ")).startswith("{"):
        with suppress(ValueError, RecursionError):
            return list(_iter_json_settings(json.loads(content)))[:_MAX_LINE_COUNT]
    cells = [cell.strip() for cell in content.split(delimiter, 64) if cell.strip()]
    has_keys = len(cells) > 2 and all(re.match(r"[^\W\d][\w ]*[:=]", cell) for cell in cells)
    return cells if has_keys else [line]


def _parse_value(match: re.Match[str], delimiter: str) -> float:
    text = match["value"]
    with_unit = match.string[match.start("value") : match.end()]
    if re.fullmatch(r"[1-9]\d{0,2}([, ]\d{3})+ ?hz", with_unit, re.I):
        return float(re.sub("[, ]", "", text))
    if delimiter == "," and not match["after"]:
        text = text.partition(",")[0]  # One cell per channel.
    return float(text.replace(",", ".").replace(" ", "") or 0)


def _iter_rates(setting: str, delimiter: str) -> Iterator[float]:
    if match := _INTERVAL_AS_DURATION.search(setting):
        yield 1 / (parse_duration(match[1]) or float("inf"))
        return
    setting = _INTERVAL_PER_SAMPLE.sub(r"interval \1 \2", setting)
    setting = re.sub(r"(?i)(?<=\d) ?(samples?|scans?)? ?(per |/)s(ec|econd)?\b", " Hz", setting)
    if not (match := _RATE.search(setting) or _INTERVAL.search(setting)):
        return
    unit = match["before"] or match["in"] or match["suffix"] or match["after"] or ""
    values = [_parse_value(match, delimiter)]
    if delimiter in "\t;":  # One cell per channel.
        cells = setting[match.end("value") :].replace(",", ".").split(delimiter)
        values += [float(cell) for cell in cells[1:] if is_number(cell, ".") and cell.isascii()]
    for value in filter(None, values):
        if match.re is _INTERVAL:
            is_seconds = value < 1 or match[0].lower().startswith("delta_x")  # As in LabVIEW.
            seconds = get_seconds_per_unit(unit) if unit else float(is_seconds)
            yield 1 / value / seconds if seconds else 0
        else:
            # What looks like a unit may be the key of the next setting.
            has_no_unit = not unit or bool(re.match(r"\s*[:=]", setting[match.end() :]))
            yield value * _HERTZ_PER_UNIT.get(unit, _HERTZ_PER_UNIT.get(unit.lower(), has_no_unit))


def parse_rates(setting: str, delimiter: str) -> list[float]:
    """Return the rates in Hz that a setting declares, directly or as a sampling interval."""
    rates = _iter_rates(setting[:_MAX_SETTING_LENGTH], delimiter)
    return [float(f"{rate:.12g}") for rate in rates if 1e-12 < rate < 1e12]


def _parse_start_time(text: str) -> datetime | None:
    if is_number(text, ".") and text.isascii() and is_unix_seconds(float(text)):
        return UNIX_EPOCH + timedelta(seconds=float(text))
    return parse_datetime(text) if re.search(r":|[ T_]\d\d([-.]?)\d\d\1\d\d", text) else None


def _split_list(text: str) -> list[str]:
    text = text.replace('"', "").strip()
    return list(filter(None, re.split(r"\s*[,;\t]\s*", text)))


def parse_preamble(lines: Sequence[str], delimiter: str) -> PreambleMetadata:
    """Parse lines such as ``# Sampling rate: 500 Hz`` or ``Start,2024-03-05 09:30``."""
    rates, times, units, name_lists, line_indices = list[float](), [], [], [], set()
    metadata = {}
    for index, line in enumerate(lines[:_MAX_LINE_COUNT]):
        for setting in _split_settings(line, delimiter):
            if setting_rates := parse_rates(setting, delimiter):
                rates += setting_rates
                # A header may declare the rate in a name, as in "EEG (fs=250)".
                if re.search(r"\w\s*[(\[][^)\]]*\d", setting[:200]) and line[0] not in "#%":
                    continue
            elif match := _START_TIME.fullmatch(setting[:_MAX_SETTING_LENGTH]):
                time = re.sub(r'"?[;\t]"?', " ", match["value"])
                if not (is_timestamp(time) or _parse_start_time(time)):
                    continue
                times.append(
                    f"{time} UTC" if match["utc"] and is_timestamp(f"{time} UTC") else time
                )
            elif match := _RPM.fullmatch(setting[:_MAX_SETTING_LENGTH]):
                # With commas as the delimiter, there may be one cell per channel.
                value = (match[1] or match[2]).partition("," if delimiter == "," else " ")[0]
                metadata["rpm"] = float(value.replace(",", "."))
            elif match := _UNITS.fullmatch(setting):
                if not any(map(looks_like_unit, items := _split_list(match[1]))):
                    continue
                units = items
            elif match := _NAMES.fullmatch(setting):
                if not (items := _split_list(match[1])) or any(is_number(i, ".") for i in items):
                    continue
                name_lists += [items, items[0].split()] if len(items) == 1 else [items]
            else:
                continue
            line_indices.add(index)
    # The date and the time may have a line each, in either order.
    candidates = [" ".join(times[:2]), " ".join(times[1::-1]), *times]
    start_time = next(filter(None, map(_parse_start_time, candidates)), None) if times else None
    # Such a title may give the rate of the sensor above data that was aggregated.
    if not rates and lines and (match := _RATE_IN_TITLE.match(lines[0][:_MAX_SETTING_LENGTH])):
        rates = parse_rates(f"rate {match[1]}", delimiter)
    diagnostics = []
    if rates and max(rates) > min(rates) * 1.001:  # A rounded interval may accompany the rate.
        listed = " and ".join(f"{rate:g}" for rate in list(dict.fromkeys(rates))[:8])
        message = f"declares several rates ({listed} Hz), so none is used"
        diagnostics, rates = [Diagnostic("conflicting-rate", message)], []
    rate = min(rates, key=lambda rate: len(repr(rate)), default=None)
    return PreambleMetadata(
        rate, start_time, units, name_lists, line_indices, tuple(diagnostics), metadata
    )


def parse_numeric_preamble(lines: Sequence[str], delimiter: str) -> PreambleMetadata | None:
    """Parse a line with the start time and one with the rate, as Empatica wristbands write them."""
    if len(lines) < 4 or len(starts := set(split_cells(lines[0], delimiter))) != 1:
        return None
    if (start_time := _parse_start_time(starts.pop().replace(",", "."))) is None:
        return None
    rates, first_row = set(split_cells(lines[1], delimiter)), split_cells(lines[2], delimiter)
    cells = [cell.replace(",", ".") for cell in [*rates, *first_row]]
    if len(rates) != 1 or not all(is_number(cell, ".") and cell.isascii() for cell in cells):
        return None
    rate, *samples = map(float, cells)
    is_plausible = 0 < rate < 1e6 and max(map(abs, samples), default=0) <= 1e8
    return PreambleMetadata(rate, start_time) if is_plausible else None
