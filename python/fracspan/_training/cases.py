"""From a dataset to labelled cases, which are indexed but not read."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import NDArray

from fracspan._data.annotations import BACKGROUND, WindowLabeller, is_background, is_bad_span
from fracspan._data.dataset import CaseIndex, Dataset, DatasetRow, LazyBatch, encode_groups
from fracspan._data.recording import ArraySampleReader, Recording
from fracspan._data.schema import require_rate
from fracspan._data.windows import count_windows, is_within_segment, iter_batches_at
from fracspan._model.fitting.novelty import compute_isolation_offsets
from fracspan._preprocessing.preprocessor import Preprocessor, describe_rejections
from fracspan._training import sample_store
from fracspan._training.study import Study
from fracspan._training.windowing import WindowPlan
from fracspan._utils.errors import ReadError, UsageError, prefix_errors
from fracspan._utils.formatting import format_count, format_list
from fracspan._utils.typing import BoolArray, Float64Array, IndexArray

type Role = Literal["training", "test", "predict"]


@dataclass(frozen=True, eq=False)
class CaseSet:
    """The cases of a dataset in its order, each with a label and a group."""

    dataset: Dataset
    plan: WindowPlan
    batch: LazyBatch
    row_indices: IndexArray
    labels: NDArray[Any]
    groups: IndexArray

    def __len__(self) -> int:
        return len(self.batch)

    @property
    def noun(self) -> str:
        """What one prediction is of."""
        return "recording" if self.plan.is_per_recording else "window"

    @property
    def weights(self) -> Float64Array:
        """Weights under which a long recording does not count more than a short one."""
        if not self.plan.is_per_recording:
            return np.ones(len(self))
        return np.asarray(1 / np.bincount(self.row_indices)[self.row_indices])

    def take(self, indices: IndexArray) -> Self:
        columns = self.row_indices[indices], self.labels[indices], self.groups[indices]
        return type(self)(self.dataset, self.plan, self.batch.take(indices), *columns)


def _label_windows(study: Study, row: DatasetRow, starts: IndexArray, length: int) -> list[str]:
    with prefix_errors(row.source):
        rate = require_rate(row.recording.rate, "`label='annotations'`")
    annotations, min_fraction = row.recording.annotations, 0.5
    if not study.options.is_supervised:
        # A window that contains any part of an event, even of one without duration, is unhealthy.
        min_fraction = 0
        annotations = [
            item._replace(duration=item.duration or 0.5 / rate)
            for item in annotations
            if not is_background(item.text)
        ]
    return WindowLabeller(annotations, min_fraction)(starts / rate, (starts + length) / rate)


def _index_windows(
    study: Study, row: DatasetRow, plan: WindowPlan, role: Role
) -> tuple[IndexArray, int, Sequence[Any]]:
    """Return the starts, the length and the labels of the cases of one recording."""
    options, recording, length = study.options, row.recording, plan.length or row.length
    if options.epochs:
        with prefix_errors(row.source):
            starts, texts = options.epochs.find_epochs(recording, recording.annotations, length)
        study.reporter.warn_for_file(row.input_name, recording.diagnostics)
        if not len(starts):
            study.record_exclusion(row.source, "no-epochs", "has no complete epoch", None)
        return starts, length, texts if options.has_window_labels else [row.label] * len(starts)

    starts = plan.step * np.arange(count_windows(row.length, length, plan.step))
    if recording.boundaries:
        starts = starts[is_within_segment(recording.boundaries, starts, length)]
    if not len(starts) and not plan.is_per_recording:
        message = f"is shorter than the window of {length} samples"
        if row.length >= length:
            message = f"has no window of {length} samples between its discontinuities"
        study.reporter.record_failure(row.input_name, ReadError(message, "too-short", row.source))
    elif not len(starts) and role == "training" and row.length < length:
        message = f"is excluded, as it has {row.length} samples and the others at least {length}"
        study.warn("too-short", t"{row.source} {message}")
        study.record_exclusion(row.source, "too-short", message, None)
    elif not len(starts):
        return np.zeros(1, np.intp), min(row.length, length), [row.label]
    if options.labels_windows_by_annotations and role != "predict" and len(starts):
        return starts, length, _label_windows(study, row, starts, length)
    return starts, length, [row.label] * len(starts)


def _parse_number(label: Any, source: str) -> float:
    # A comma before three digits might be a thousands separator.
    text = re.sub(r"^([^,.]*),(?!\d{3}$)", r"\1.", str(label)).replace("−", "-")
    try:
        if math.isfinite(number := float(text if isinstance(label, str) else label)):
            return number
    except TypeError, ValueError:
        pass
    raise UsageError(
        t"{source} has the label {str(label)!r}, which is not a plain number: "
        t"`label=` must give one for each recording",
        "non-numeric-label",
    )


def _to_label_array(labels: list[Any]) -> NDArray[Any]:
    """Keep the type of the labels. Mixed types become strings."""
    array = np.array(labels)
    return array.astype(str) if array.dtype == object else array


def _exclude_cases(
    study: Study, cases: CaseSet, is_excluded: BoolArray, code: str, reason: str
) -> CaseSet:
    for index, count in zip(
        *np.unique(cases.row_indices[is_excluded], return_counts=True), strict=True
    ):
        study.record_exclusion(cases.dataset[index].source, code, reason, int(count))
    return cases.take(np.flatnonzero(~is_excluded))


def _find_cases_from_gapped_recordings(cases: CaseSet) -> BoolArray:
    return np.array([row.has_gaps for row in cases.dataset], bool)[cases.row_indices]


def _exclude_annotated(study: Study, cases: CaseSet) -> CaseSet:
    if study.options.is_supervised:
        bad_labels = [label for label in np.unique(cases.labels) if is_bad_span(label)]
        # A bad span is a gap. Without one, a label such as BAD is a class.
        is_bad = np.isin(cases.labels, bad_labels) & _find_cases_from_gapped_recordings(cases)
        return _exclude_cases(study, cases, is_bad, "bad-span", "annotated as bad")
    cases = _exclude_cases(study, cases, cases.labels != BACKGROUND, "annotated", "not healthy")
    if not len(cases):
        message = "every window is annotated, so none is known to be healthy"
        raise UsageError(message, "no-healthy-windows")
    return cases


def _exclude_empty(study: Study, cases: CaseSet, preprocessor: Preprocessor, role: Role) -> CaseSet:
    """Report the rejected fraction, and exclude the labelled cases that have no sample left."""
    has_gaps = _find_cases_from_gapped_recordings(cases)
    indices = np.flatnonzero(has_gaps | bool(preprocessor.peak_to_peak_limits))
    is_empty, rejected_count, position = np.zeros(len(cases), bool), 0, 0
    for block in replace(cases.batch.take(indices), transform=None).iter_blocks():
        batch, is_rejected = preprocessor.finish(block)
        rejected_count += int(is_rejected.sum())
        block_indices = indices[position : position + len(batch)]
        is_empty[block_indices] = [not np.isfinite(case).any() for case in batch.cases]
        position += len(batch)
    if preprocessor.peak_to_peak_limits and len(cases):
        total_count = len(cases) * len(cases.batch.schema)
        study.reporter.warn(describe_rejections(rejected_count, total_count))
    if role == "predict" or not is_empty.any():
        return cases
    count = format_count(int(is_empty.sum()), "case")
    study.warn("empty-cases", f"excluded {count} in which every channel is missing or rejected")
    return _exclude_cases(study, cases, is_empty, "empty-cases", "every channel is missing")


def _preprocess_recordings(
    study: Study, dataset: Dataset, preprocessor: Preprocessor
) -> list[Recording]:
    recordings = [row.recording for row in dataset]
    if not preprocessor.pipeline:
        return recordings
    recordings = list(map(preprocessor.apply, recordings))
    frame_bytes = sample_store.SAMPLE_BYTES * len(preprocessor.output_schema)
    byte_count = frame_bytes * sum(row.length for row in dataset)
    if byte_count > sample_store.MAX_CACHE_BYTES:
        return recordings  # The loaded recordings are seekable, so the steps run at each read.
    store = study.create_store(byte_count)
    return [store.load(recording).recording for recording in recordings]


def build_cases(
    study: Study, dataset: Dataset, plan: WindowPlan, preprocessor: Preprocessor, role: Role
) -> CaseSet:
    """Index the cases of `dataset`. They are preprocessed when they are read."""
    windows = [_index_windows(study, row, plan, role) for row in dataset]
    row_indices = np.repeat(np.arange(len(dataset)), [len(starts) for starts, _, _ in windows])
    labels = [label for _, _, row_labels in windows for label in row_labels]
    if study.options.task == "regress":
        sources = (dataset[index].source for index in row_indices)
        labels = list(map(_parse_number, labels, sources, strict=True))
    lengths = np.array([length for _, length, _ in windows], np.intp)[row_indices]
    recordings = _preprocess_recordings(study, dataset, preprocessor)
    batch = LazyBatch(
        CaseIndex(recordings.__getitem__, row_indices, lengths),
        preprocessor.output_schema,
        np.array([row.original_index for row in dataset], np.intp)[row_indices],
        np.concatenate([np.empty(0, np.intp), *(starts for starts, _, _ in windows)]),
        lambda raw_batch: preprocessor.finish(raw_batch)[0],
    )
    groups = encode_groups(row.group for row in dataset)[row_indices]
    cases = CaseSet(dataset, plan, batch, row_indices, _to_label_array(labels), groups)
    if study.options.labels_windows_by_annotations and role != "predict" and len(cases):
        cases = _exclude_annotated(study, cases)
    return _exclude_empty(study, cases, preprocessor, role)


def isolate_windows(cases: CaseSet, preprocessor: Preprocessor) -> LazyBatch | None:
    """Return the same windows, each filtered from its own first sample, or None if that is equal.

    They have the start-up transient of the first window of a scan, and of each case of `predict`.
    """
    starts, lengths = cases.batch.starts, cases.batch.lengths
    if preprocessor.filter is None or not starts.any():
        return None
    offsets = compute_isolation_offsets(lengths)
    starts, lengths = starts + offsets, lengths - offsets

    def get_recording(index: int) -> Recording:
        recording, length = cases.dataset[cases.row_indices[index]].recording, int(lengths[index])
        if length < (recording.length or 0):
            (window,) = iter_batches_at(recording, starts[index : index + 1], length)
            reader = ArraySampleReader(window.cases[0])
            recording = recording.derive(reader, length=length, boundaries=())
        return preprocessor.apply(recording)

    return replace(cases.batch, cases=CaseIndex(get_recording, np.arange(len(cases)), lengths))


def require_two_classes(study: Study, labels: Sequence[Any] | NDArray[Any]) -> None:
    if len(classes := set(labels)) != 1:
        return
    label = str(classes.pop())
    if study.options.labels_windows_by_annotations:
        message = (
            t"every window has the label {label!r}: an annotation labels a window only if it "
            t"covers over half, so check `annotations=`, or use a shorter `window=` or `epochs=`"
        )
    elif study.options.has_window_labels:
        message = t"every epoch has the label {label!r}: name at least two texts in `epochs=`"
    else:
        message = (
            t"every recording has the class {label!r}: "
            t"put each class in its own directory, or use `label=`"
        )
    raise UsageError(message, "single-class")


def count_groups_by_class(cases: CaseSet) -> tuple[NDArray[Any], IndexArray]:
    """Return the classes, and the number of groups in which each occurs."""
    classes, class_indices = np.unique(cases.labels, return_inverse=True)
    pairs = np.unique([class_indices, cases.groups], axis=1)
    return classes, np.bincount(pairs[0], minlength=len(classes))


def validate_explicit_groups(study: Study, cases: CaseSet) -> None:
    """Reject a class that lies in one group of `group=`, which is never split."""
    classes, group_counts = count_groups_by_class(cases)
    if study.options.has_explicit_groups and (group_counts == 1).any():
        names = format_list([str(label) for label in classes[group_counts == 1]])
        raise UsageError(
            t"a class in one group of `group=` cannot be both trained on and held out: {names}",
            "class-in-one-group",
        )
