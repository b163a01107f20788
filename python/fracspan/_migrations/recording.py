"""Converts a pickled `Recording` of 0.2.0, which always held its samples in memory."""

from typing import Any

from fracspan._data.recording import Recording
from fracspan._input.options import ReadOptions
from fracspan._input.recordings import build_recording
from fracspan._input.source import ArrayReader, Channel, Source
from fracspan._utils.diagnostics import Diagnostic

_UNCHANGED_ATTRIBUTES = (
    *("name", "channel_names", "named", "units", "rate_from"),
    *("start_time", "part", "case", "label"),
)


class StoredRecording:
    """Becomes a `Recording` when pickle restores its state."""

    def __setstate__(self, state: dict[str, Any]) -> None:
        stored_source, indices = vars(state["_source"]), state["_chosen"]
        length = stored_source["channels"][indices[0]].length
        source = Source(
            [Channel(rate=rate, length=length) for rate in state["_rates"]],
            ArrayReader(stored_source["read"].values[indices]),
            seekable=True,
            diagnostics=tuple(Diagnostic("stored-note", note, "info") for note in state["notes"]),
            may_have_fill_values=stored_source["has_fills"],
        )
        resample = state["rate"] if state["_resampling"] else None
        options = ReadOptions(missing=state["_missing"], resample=resample)
        vars(self).update(vars(build_recording("", source, options)))
        vars(self).update({name: state[name] for name in _UNCHANGED_ATTRIBUTES})
        # Not passed to the source, where bad spans would become gaps that the pickle did not have.
        self.annotations = list(state.get("annotations", stored_source["annotations"]))
        self.__class__ = Recording  # type: ignore[assignment]
