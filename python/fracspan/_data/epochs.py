"""Epochs: one window for each annotation of some kinds."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import timedelta
from typing import Any, Self

import numpy as np

from fracspan._data.annotations import BACKGROUND, Annotation
from fracspan._data.duration import Duration, parse_duration
from fracspan._data.recording import Recording
from fracspan._data.schema import require_rate
from fracspan._data.windows import is_within_segment
from fracspan._utils.diagnostics import Diagnostic
from fracspan._utils.formatting import format_count, format_list
from fracspan._utils.typing import IndexArray


def _parse_offset(value: Any) -> Duration:
    """Parse a duration that may be zero or negative."""
    sign = 1
    if isinstance(value, str):
        sign, value = -1 if value.strip().startswith("-") else 1, value.strip().lstrip("+-")
        if not value.rstrip("abcdefghijklmnopqrstuvwxyz ").strip("0.") and value[:1] in ("0", "."):
            return Duration(0)
    elif isinstance(value, timedelta | int | np.integer) and value:
        sign, value = 1 if abs(value) == value else -1, abs(value)
    duration = parse_duration("offset", value) if value else None
    return Duration(sign * duration.amount, duration.in_seconds) if duration else Duration(0)


@dataclass(frozen=True)
class EpochOptions:
    """The annotation texts that start an epoch (None for all), and the offset from their onset."""

    texts: tuple[str, ...] | None
    offset: Duration

    @classmethod
    def from_keywords(cls, epochs: Any, offset: Any, window: Any, step: Any) -> Self | None:
        """Validate `epochs=` and `offset=`. Return None if they request no epochs."""
        if epochs is None or epochs is False:
            if offset is not None:
                raise ValueError("`offset=` needs `epochs=`")
            return None
        if window is None or step is not None:
            raise ValueError("`epochs=` needs `window=`, and takes no `step=`")
        if epochs is True:
            return cls(None, _parse_offset(offset))
        is_sequence = isinstance(epochs, Iterable) and not isinstance(epochs, str)
        if not (texts := tuple(map(str, epochs if is_sequence else [epochs]))):
            raise ValueError("`epochs=` is empty: name an annotation text, or pass True for all")
        return cls(texts, _parse_offset(offset))

    def _get_label(self, text: str) -> str | None:
        """Return the label of an annotation, or None if it starts no epoch."""
        if self.texts is None:
            is_event = text not in ("", BACKGROUND) and not text.startswith(("BAD", "bad_", "EDGE"))
            return text if is_event else None
        if text in self.texts:
            return text
        return next(
            (t for t in self.texts if t.strip().casefold() == text.strip().casefold()), None
        )

    def find_epochs(
        self, recording: Recording, annotations: Sequence[Annotation], window_length: int
    ) -> tuple[IndexArray, list[str]]:
        """Return the sorted start and the label of each epoch that lies within one segment.

        If the length of `recording` is unknown, epochs past its end are included.
        """
        rate = require_rate(recording.rate, "`epochs=`")
        events = sorted(
            (onset, label) for onset, _, text in annotations if (label := self._get_label(text))
        )
        offset = self.offset.amount * (rate if self.offset.in_seconds else 1)
        starts = np.rint(np.array([onset for onset, _ in events]) * rate) + round(offset)
        is_valid = (starts >= 0) & (starts + window_length <= (recording.length or 1 << 62))
        starts = np.where(is_valid, starts, 0).astype(np.intp)
        is_valid &= is_within_segment(recording.boundaries, starts, window_length)
        if not events:
            texts = format_list(sorted({text for *_, text in annotations})) or "none"
            message = t"has no annotation that `epochs=` names; its annotations are: {texts}"
            recording.add_diagnostic(Diagnostic("no-epochs", message))
        elif not is_valid.all():
            count = format_count(int((~is_valid).sum()), "epoch")
            message = t"excluded {count} beyond the recording's ends or across a discontinuity"
            recording.add_diagnostic(Diagnostic("incomplete-epochs", message))
        return starts[is_valid], [events[index][1] for index in np.flatnonzero(is_valid)]
