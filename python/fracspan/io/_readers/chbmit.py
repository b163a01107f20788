"""The summary files of the CHB-MIT database, which list the seizures of each recording."""

import re
from itertools import batched
from pathlib import Path

from fracspan._data.annotations import Annotation
from fracspan._utils.errors import FormatError

_HEAD_SIZE = 1 << 14


def is_summary_file(path: Path) -> bool:
    with path.open("rb") as file:
        return bool(re.search(rb"(?im)^Number of Seizures in File:", file.read(_HEAD_SIZE)))


def read_summary_file(path: Path) -> dict[str, list[Annotation]]:
    """Return the seizures by recording name, including the recordings that have none."""
    _, *sections = re.split(r"(?im)^File Name:[ \t]*(\S+)", path.read_text("latin-1"))
    seizures = {}
    for name, section in batched(sections, 2, strict=True):
        # The times are paired by order, because some published files misnumber the seizures.
        onsets, ends = (
            list(map(float, re.findall(rf"(?i)Seizure[ \d]+{edge} Time:\s*(\d+\.?\d*)", section)))
            for edge in ("Start", "End")
        )
        declared_counts = map(int, re.findall(r"(?i)Seizures in File:\s*(\d+)", section))
        spans = list(zip(onsets, ends, strict=False))
        if len({len(onsets), len(ends), *declared_counts}) > 1 or any(a > b for a, b in spans):
            message = t"does not give a start and a later end for each seizure of {name}"
            raise FormatError(message, "invalid-annotation")
        seizures[name] = [Annotation(onset, end - onset, "seizure") for onset, end in spans]
    return seizures
