"""MNE's Raw, Evoked and Epochs as sources. MNE is imported only when a caller passes one."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import timedelta
from threading import RLock
from typing import Any

from fracspan._data.annotations import Annotation
from fracspan._input.segments import clear_boundary_durations, find_boundaries, is_boundary
from fracspan._input.source import ArrayReader, Channel, Source, make_slice_reader
from fracspan._input.triggers import find_triggers
from fracspan._utils.dependencies import require_extra
from fracspan._utils.typing import Float64Array

_UNITS_BY_FIF_CODE = {107: "V", 112: "T", 201: "T/m"}
_NON_SIGNAL_TYPES = ("stim", "syst", "ias", "exci", "chpi")
_COMBINED_TRIGGER_NAMES = ("STI101", "STI 014")

_log_level_lock = RLock()


@contextmanager
def silence_mne() -> Iterator[Any]:
    """Yield the module `mne` with its log messages and warnings turned off.

    MNE's log level is global, so overlapping changes would restore it in the wrong order. The level
    also gates MNE's warnings, which leaves Python's warning filters untouched.
    """
    with require_extra("formats"):
        import mne

    with _log_level_lock, mne.use_log_level("error"):
        yield mne


def is_mne_bad_span(annotation: Annotation) -> bool:
    """MNE rejects ``bad`` in any letter case, which includes BrainVision's ``Bad Interval``."""
    return annotation.duration > 0 and annotation.text.upper().startswith("BAD")


def list_channels(mne_object: Any, length: int) -> list[Channel]:
    """Select the good data channels, or every good signal if MNE classifies none as data."""
    info, types = mne_object.info, mne_object.get_channel_types()
    try:
        data_types = set(mne_object.get_channel_types(only_data_chs=True))
    except ValueError:
        data_types = set()
    data_types = data_types or set(types).difference(_NON_SIGNAL_TYPES)
    channels = []
    for fields, channel_type in zip(info["chs"], types, strict=True):
        name = fields["ch_name"]
        reason = None if channel_type in data_types else f"{channel_type} channel"
        reason = "marked bad" if name in info["bads"] else reason
        channels.append(
            Channel(
                name,
                reason,
                float(info["sfreq"]),
                length,
                unit=_UNITS_BY_FIF_CODE.get(int(fields["unit"])),
                is_excluded_signal=bool(reason) and channel_type not in _NON_SIGNAL_TYPES,
            )
        )
    return channels


def _find_trigger_channel(raw: Any) -> int | None:
    """Return the index of the only stimulus channel, or of the one that combines the others."""
    indices = [index for index, kind in enumerate(raw.get_channel_types()) if kind == "stim"]
    names = {raw.ch_names[index]: index for index in indices}
    combined_indices = (names[name] for name in _COMBINED_TRIGGER_NAMES if name in names)
    return indices[0] if len(indices) == 1 else next(combined_indices, None)


def _open_raw(raw: Any) -> Source:
    def read_slice(indices: Sequence[int], start: int, stop: int) -> Float64Array:
        values: Float64Array = raw.get_data(list(indices), start, stop)
        return values

    read = make_slice_reader(read_slice, len(raw.ch_names))
    rate, length, date = float(raw.info["sfreq"]), int(raw.n_times), raw.info["meas_date"]
    onsets, texts = raw.annotations.onset - raw.first_time, map(str, raw.annotations.description)
    annotations = clear_boundary_durations(
        map(Annotation, onsets.tolist(), raw.annotations.duration.tolist(), texts, strict=True)
    )
    # Annotated events usually repeat the triggers.
    has_events = not all(is_boundary(item.text) or is_mne_bad_span(item) for item in annotations)
    trigger_index = None if has_events else _find_trigger_channel(raw)

    def find_annotations() -> list[Annotation]:
        return (
            [] if trigger_index is None else find_triggers(read([trigger_index], 0, length), rate)
        )

    return Source(
        list_channels(raw, length),
        read,
        seekable=True,
        start_time=date and date + timedelta(seconds=float(raw.first_time)),
        annotations=annotations,
        find_annotations=find_annotations,
        find_bad_spans=lambda: list(filter(is_mne_bad_span, annotations)),
        boundaries=find_boundaries(annotations, rate),
        is_in_memory=bool(raw.preload),
    )


def _open_epochs(epochs: Any) -> list[Source]:
    with silence_mne():
        cases = epochs.get_data(copy=False)  # First, because it may drop bad epochs.
    channels = list_channels(epochs, len(epochs.times))
    labels = {code: name for name, code in epochs.event_id.items()}
    rows: list[dict[str, Any]] = [{}] * len(cases)
    if (frame := epochs.metadata) is not None and len(frame.columns):
        rows = (
            frame.astype(object).where(frame.notna(), None).rename(columns=str).to_dict("records")
        )
    return [
        Source(
            channels,
            ArrayReader(cases[index]),
            seekable=True,
            case=index,
            label=labels.get(code),
            metadata=rows[index],
        )
        for index, code in enumerate(epochs.events[:, 2])
    ]


def open_mne_object(mne_object: Any) -> list[Source]:
    """Return one source, or one for each epoch, with its event's name as the label."""
    import mne

    if isinstance(mne_object, mne.io.BaseRaw):
        return [_open_raw(mne_object)]
    if isinstance(mne_object, mne.BaseEpochs):
        return _open_epochs(mne_object)
    if isinstance(mne_object, mne.Evoked):
        channels = list_channels(mne_object, len(mne_object.times))
        return [Source(channels, ArrayReader(mne_object.data), seekable=True)]
    raise TypeError(f"an MNE input must be Raw, Evoked or Epochs, not {type(mne_object).__name__}")
