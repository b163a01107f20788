"""What the name of a column suggests about its role. `column_values` confirms it."""

import re
from functools import lru_cache

from fracspan._data.units import get_seconds_per_unit, split_unit_from_name
from fracspan._input.tables.table import Role

_TIME_WORDS = {
    *("time", "times", "timestamp", "timestamps", "datetime", "date", "elapsed"),
    *("zeit", "zeitstempel", "tiempo"),
}
_TIME_QUALIFIERS = {"stamp", "stamps", "utc", "gmt", "unix", "local", "in"}
# These also name signals, such as a temperature.
_WEAK_TIME_WORDS = {
    "t",
    "ts",
    "epoch",
    "timer",
    "clock",
    "uptime",
    "temps",
    "tempo",
    "时间",
    "時間",
}
_INDEX_WORDS = {"index", "idx", "id", "unnamed"}
_COUNTER_WORDS = {
    *("sample", "samples", "n", "i", "no", "nr", "num", "number", "row", "frame", "step", "tick"),
    *("counter", "count", "cnt", "index", "idx", "seq", "sequence", "packet", "package", "id"),
}
_SAWTOOTH_WORDS = {"angle", "position", "pos", "phase", "encoder", "ramp", "saw", "sawtooth", "deg"}
_ANNOTATION_WORDS = {
    *("annotation", "marker", "event", "trigger", "label", "comment", "note", "status"),
    *("annotations", "markers", "events", "triggers", "labels", "comments", "notes", "class"),
}
_FLAG = "anomaly|anomalous|change ?point|outlier|fault|failure|attack|seizure|art[ie]fact"
_FLAG_NAME = re.compile(rf"(.+ )?({_FLAG})( flag)?")
_LABEL_NAME = re.compile(
    rf"(.+ )?({_FLAG}|labels?|class|marker|trigger|annotation|ground ?truth|gesture|sleep stage)"
    r"( (id|code|type|flag|value|channel))?|(target|activity|stage|condition)( (id|code|type))?"
)
_ID_NAME = re.compile(
    r"(?!(event|label|class|activity|marker|trigger|packet|frame|row|channel|ch) )(.* )?(uu)?id"
    r"|id .*|(subject|patient|user|series|record|case|run|trial|session|device|sensor|machine)id"
)
_SUBJECT = (
    "subject|subj|patient|participant|person|user|animal|machine|engine|turbine|asset|unit(?= n|$)"
)
_SUBJECT_NAME = re.compile(
    rf"(id )?({_SUBJECT}|(unit|device|bearing|sub)(?= ?id))( ?(id|uuid|no|nr|num|number|name))?"
)
_GROUP_NAME = re.compile(
    rf"({_SUBJECT}|recording|record|run|trial|session|case|series|segment|epoch|repetition"
    r"|file|filename)( (no|nr|num|number|name))?"
)
# A fast filter: frames with thousands of columns are checked on each call of a measure.
_MAY_HAVE_ROLE = re.compile(
    "time|date|elapsed|zeit|tiempo|clock|id|index|unnamed|sample|count|cnt|seq|pack|frame|row"
    "|tick|step|subj|patient|participant|person|user|animal|machine|engine|turbine|asset|record"
    "|run|trial|session|case|series|segment|epoch|repetition|file|unit|sec|min|hour|day"
    r"|^\W*[^\W\d]{1,3}\b",
    re.I,
)


@lru_cache(maxsize=1024)
def split_words(name: str) -> tuple[str, ...]:
    """Split a name such as ``SampleIndex`` or ``time_ms`` into lower-case words."""
    spaced = re.sub(r"(?<=[a-z]{2})(?=[A-Z])", " ", name)
    return tuple(re.findall(r"[^\W\d_]+", spaced.casefold()))


def normalize_name(name: str) -> str:
    """Return the words of `name`, separated by spaces."""
    return " ".join(split_words(name))


def may_have_role(name: str) -> bool:
    """Return False if `name` cannot be that of a time, index, counter or id column."""
    return _MAY_HAVE_ROLE.search(name) is not None


def get_role_by_name(name: str) -> Role | None:
    """Return the role of a column whose name alone shows that it is not a signal."""
    words = split_words(name)
    if not words:
        return None
    if any(word.endswith("rpm") for word in words):
        return Role.RPM
    if words[0] in _TIME_WORDS and all(
        word in _TIME_WORDS or word in _TIME_QUALIFIERS or get_seconds_per_unit(word)
        for word in words
    ):
        return Role.TIME
    if _INDEX_WORDS.issuperset(words):
        # pandas calls an unnamed column "Unnamed: 3", and only column 0 is its index.
        return None if re.fullmatch(r"unnamed: [1-9]\d*", name.casefold()) else Role.INDEX
    is_annotation = _ANNOTATION_WORDS.issuperset(words[:-1] if words[-1] == "id" else words)
    return Role.ANNOTATIONS if is_annotation else None


def has_time_word(name: str) -> bool:
    """Return whether `name` contains a word such as ``time`` or ``date``."""
    return not _TIME_WORDS.isdisjoint(split_words(name))


def may_be_time(name: str) -> bool:
    """Return whether `name` may be that of a time column: ``T`` may also be a temperature."""
    words = split_words(name)
    # LabVIEW calls its time column X_Value.
    if words in (("x", "value"), ("t", "d")) or get_seconds_per_unit(
        split_unit_from_name(name)[1] or ""
    ):
        return True
    is_short_form = all(word in _WEAK_TIME_WORDS or get_seconds_per_unit(word) for word in words)
    return bool(words) and (is_short_form or has_time_word(name))


def may_be_counter(name: str) -> bool:
    return not _COUNTER_WORDS.isdisjoint(split_words(name))


def may_be_label(name: str) -> bool:
    """Return whether `name` is like ``anomaly``, ``fault_type`` or ``activity``."""
    return _LABEL_NAME.fullmatch(normalize_name(name)) is not None


def is_flag_name(name: str) -> bool:
    """Return whether a label column is named after what its value 1 means, such as ``anomaly``."""
    return _FLAG_NAME.fullmatch(normalize_name(name)) is not None


def is_measurement_name(name: str) -> bool:
    """Return whether `name` has a unit, or is that of a quantity that rises like a counter."""
    has_unit = split_unit_from_name(name)[1] is not None
    return has_unit or not _SAWTOOTH_WORDS.isdisjoint(split_words(name))


def has_id_word(name: str) -> bool:
    """Return whether `name` is like ``id`` or ``subject_id``."""
    return _ID_NAME.fullmatch(normalize_name(name)) is not None


def may_be_id(name: str) -> bool:
    """Return whether `name` is like ``id``, ``subject_id`` or ``trial``."""
    if not may_have_role(name) or re.search(r"\d", name) or split_unit_from_name(name)[1]:
        return False
    return has_id_word(name) or _GROUP_NAME.fullmatch(normalize_name(name)) is not None


def is_subject_name(name: str) -> bool:
    """Return whether an id column with this `name` identifies a person, animal or machine."""
    return _SUBJECT_NAME.fullmatch(normalize_name(name)) is not None
