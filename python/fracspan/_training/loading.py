"""From inputs to datasets: opened, validated, aligned, labelled and grouped."""

import sys
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from fracspan._data.arrays import is_mne_object
from fracspan._data.dataset import Dataset, DatasetRow, RecordingKind, is_missing_value
from fracspan._data.recording import Recording
from fracspan._data.schema import ChannelSchema, map_schema, match_schemas
from fracspan._input.bad_spans import mask_bad_spans
from fracspan._preprocessing.alignment import align_recording
from fracspan._preprocessing.preprocessor import Preprocessor
from fracspan._training.copies import find_originals
from fracspan._training.groups import (
    GroupKind,
    infer_groups,
    merge_copy_groups,
    validate_group_values,
)
from fracspan._training.metadata_rules import (
    apply_rule,
    distribute_values,
    get_default_labels,
    is_keyword,
    is_rule,
)
from fracspan._training.sample_store import SampleStore
from fracspan._training.study import Study
from fracspan._utils.errors import JobError, ReadError, UsageError, prefix_errors
from fracspan._utils.formatting import format_count, format_list
from fracspan.io._annotation_sources import resolve_annotations
from fracspan.io._inputs import InMemoryInput, Input, collect_inputs, get_source_name

_EPOCH_FILE_SUFFIXES = (".fif", ".fif.gz", ".set", ".vhdr")
_MAX_FRACTIONAL_CLASS_COUNT = 5


class StudyData(NamedTuple):
    """Whole recordings in one schema, before preprocessing, with their annotations."""

    training: Dataset
    test: Dataset
    unlabelled: Dataset
    schema: ChannelSchema
    group_kind: GroupKind
    test_group_kind: GroupKind
    input_count: int  # Including the inputs that failed.


def _collect_recording_inputs(study: Study, data: Any, output: Path | None) -> list[Input]:
    if data is None:
        return []
    table_paths = {path.resolve() for path in study.options.table_paths}
    inputs = collect_inputs(data, output or sys.stdout, study.reporter)
    return [item for item in inputs if not table_paths or item.path.resolve() not in table_paths]


def _validate_disjoint_files(training: Sequence[Input], test: Sequence[Input]) -> None:
    files = {(item.stat_signature, item.path.resolve()) for item in training} if test else set()
    for item in test:
        if (item.stat_signature, item.path.resolve()) in files:
            raise UsageError(t"{item.name} is among both the inputs and `test=`", "test-overlap")


def _get_kind(job_input: Input, recording: Recording) -> RecordingKind:
    if recording.part is None:
        return "whole"
    if isinstance(job_input, InMemoryInput):
        is_epoch = is_mne_object(job_input.data)
    else:
        is_epoch = job_input.name.lower().endswith(_EPOCH_FILE_SUFFIXES)
    return "epoch" if is_epoch else "id" if recording.has_id else "case"


def _load_rows(
    study: Study, store: SampleStore, job_input: Input, annotations: Any
) -> list[DatasetRow]:
    options, rows = study.options, []
    for recording in job_input.open(options.read_options):
        if annotations is not None:
            masked = mask_bad_spans(recording, lambda: annotations)
            loaded = store.load(masked.derive(annotations=annotations))
        else:
            if options.has_window_labels or options.epochs:
                _ = recording.annotations  # An error in them is a failure of this input.
            loaded = store.load(recording)
        source = get_source_name(job_input, recording.part)
        location = job_input.name, job_input.path, job_input.depth
        kind = _get_kind(job_input, recording)
        rows.append(DatasetRow(loaded.recording, source, *location, kind, has_gaps=loaded.has_gaps))
        study.reporter.warn_for_file(job_input.name, recording.diagnostics)
    return rows


def _load_dataset(
    study: Study, store: SampleStore, inputs: Sequence[Input], annotations: dict[str, Any]
) -> Dataset:
    """Read each input once. One that fails is reported and omitted."""
    rows: list[DatasetRow] = []
    with study.reporter.track_progress(sum(item.size for item in inputs)) as advance:
        for job_input in inputs:
            try:
                rows += _load_rows(study, store, job_input, annotations.get(job_input.name))
            except ReadError as error:
                study.reporter.record_failure(job_input.name, error)
            advance(job_input.size)
    return Dataset(rows)


def require_recordings(study: Study, dataset: Sequence[Any]) -> None:
    if not dataset:
        excluded = [f"{item['source']}: {item['reason']}" for item in study.exclusions]
        causes = study.reporter.format_unreported_failures() or format_list(excluded, 3)
        message = t"there is no recording to train on{t': {causes}' if causes else ''}"
        raise JobError(message, "no-recordings")


def _align_training(study: Study, dataset: Dataset) -> tuple[Dataset, ChannelSchema]:
    names = {row.recording.rate is None: row.input_name for row in dataset}
    if len(names) > 1:  # The rate alone could reveal the class.
        raise UsageError(
            t"the sampling rates differ, as {names[True]} declares none and {names[False]} does: "
            t"set the missing one with `rate=`, and convert them to one with `resample=`",
            "mixed-rates",
        )
    recordings = [row.recording for row in dataset]
    mappings = match_schemas(
        [recording.schema for recording in recordings],
        [row.source for row in dataset],
        None,
        study.options.match_channels,
    )
    aligned = dataset.with_columns(
        recording=map(align_recording, recordings, mappings, strict=True)
    )
    return aligned, mappings[0].target


def _align_to_schema(
    study: Study, store: SampleStore, dataset: Dataset, schema: ChannelSchema
) -> Dataset:
    """Convert the recordings to the training `schema`. One that does not match is a failure."""
    rows = []
    for row in dataset:
        try:
            mapping = map_schema(row.recording.schema, schema, study.options.match_channels)
            recording = align_recording(row.recording, mapping)
            if mapping.needs_resampling:
                recording = store.load(recording).recording
            rows.append(replace(row, recording=recording))
        except (UsageError, ReadError) as error:
            study.reporter.record_failure(row.input_name, error)
    return Dataset(rows)


def _mark_labelled_sets(dataset: Dataset) -> Dataset:
    """Find the arrays of cases whose labels differ. One label per file suggests one subject."""
    labels_by_input = defaultdict(set)
    for row in dataset:
        labels_by_input[row.input_name].add(row.label)
    return dataset.with_columns(
        is_in_labelled_set=[
            row.kind == "case" and len(labels_by_input[row.input_name]) > 1 for row in dataset
        ]
    )


def _validate_discrete_labels(dataset: Dataset) -> None:
    fractions = {
        row.label
        for row in dataset
        if isinstance(row.label, float | np.floating) and row.label % 1 > 0
    }
    if len(fractions) > max(_MAX_FRACTIONAL_CLASS_COUNT, len(dataset) / 2):
        raise UsageError(
            "the labels are continuous numbers, not classes: train with `task='regress'`",
            "continuous-labels",
        )


def _drop_unlabelled(study: Study, dataset: Dataset) -> Dataset:
    if sources := [row.source for row in dataset if is_missing_value(row.label)]:
        count = format_count(len(sources), "recording")
        message = t"excluded {count} for which `label=` has no value: {format_list(sources, 3)}"
        study.warn("missing-label", message)
        for source in sources:
            study.record_exclusion(source, "missing-label", "has no label", None)
    return Dataset(row for row in dataset if not is_missing_value(row.label))


def _assign_metadata(
    study: Study, parts: Sequence[Dataset], inputs: Sequence[Sequence[Input]]
) -> list[Dataset]:
    """Set the labels and explicit groups of the training and test rows.

    A sequence of values covers both parts, in that order.
    """
    options, failed_names = study.options, set(study.reporter.failures)
    dataset = Dataset(row for part in parts for row in part)
    row_indices: list[Sequence[int | None]] = []
    offset = 0
    for part, part_inputs in zip(parts, inputs, strict=True):
        indices_by_input = defaultdict(list)
        for index, row in enumerate(part, offset):
            indices_by_input[row.input_name].append(index)
        # An input that could not be read takes one value, which keeps the others in position.
        row_indices += [
            indices_by_input.get(item.name, [None] * (item.name in failed_names))
            for item in part_inputs
        ]
        offset += len(part)

    def evaluate(rule: Any, keyword: str) -> list[Any]:
        if is_rule(rule):
            return apply_rule(rule, keyword, dataset)
        return distribute_values(rule, keyword, row_indices)

    if options.has_explicit_groups:
        groups = validate_group_values(dataset, evaluate(options.group, "group"))
        dataset = dataset.with_columns(group=groups)
    has_labels = options.is_supervised and not options.has_window_labels
    if has_labels and options.label is None:
        level = 2 if is_keyword(options.group, "folder") else 1
        dataset = dataset.with_columns(label=get_default_labels(dataset, level))
    elif has_labels:
        dataset = dataset.with_columns(label=evaluate(options.label, "label"))
    results = [Dataset(dataset[: len(parts[0])]), Dataset(dataset[len(parts[0]) :])]
    if has_labels and options.task == "classify":
        _validate_discrete_labels(results[0])
    if has_labels and options.label is not None:
        results = [_drop_unlabelled(study, part) for part in results]
    return list(map(_mark_labelled_sets, results))


def _assign_groups(study: Study, dataset: Dataset) -> tuple[Dataset, GroupKind]:
    if study.options.has_explicit_groups:
        return dataset, "group"
    if study.options.group is not None:
        return dataset.with_columns(group=[row.source for row in dataset]), "recording"
    groups, kind = infer_groups(dataset)
    return dataset.with_columns(group=groups), kind


def _mark_copies(study: Study, training: Dataset, test: Dataset) -> tuple[Dataset, Dataset]:
    originals = find_originals([row.recording for row in (*training, *test)]).tolist()
    training = training.with_columns(original_index=originals[: len(training)])
    if sources := [row.source for index, row in enumerate(training) if row.original_index < index]:
        message = (
            t"found {format_count(len(sources), 'duplicate recording')}, each kept in the group "
            t"of its original: {format_list(sources, 3)}"
        )
        study.warn("duplicate-recordings", message)
    return merge_copy_groups(training), test.with_columns(original_index=originals[len(training) :])


def load_study_data(
    study: Study, output: Path | None, data: Any, test: Any = None, unlabelled: Any = None
) -> StudyData:
    """Load the training `data`, and the inputs to score and to predict."""
    options = study.options
    inputs = [_collect_recording_inputs(study, part, output) for part in (data, test, unlabelled)]
    store = study.create_store(sum(item.size for part in inputs for item in part))
    input_count = sum(map(len, inputs)) + len(study.reporter.failures)
    _validate_disjoint_files(inputs[0], inputs[1])
    annotations = {}
    if options.annotations is not None:
        annotated = [*inputs[0], *inputs[1], *(inputs[2] if options.epochs else ())]
        annotations = resolve_annotations(options.annotations, annotated, options.read_options)
    parts = [
        _load_dataset(study, store, part, annotations if index < 2 or options.epochs else {})
        for index, part in enumerate(inputs)
    ]
    require_recordings(study, parts[0])
    training, test_set = _assign_metadata(study, parts[:2], inputs[:2])
    require_recordings(study, training)
    training, schema = _align_training(study, training)
    test_set = _align_to_schema(study, store, test_set, schema)
    unlabelled_set = _align_to_schema(study, store, parts[2], schema)
    training, group_kind = _assign_groups(study, training)
    test_set, test_group_kind = _assign_groups(study, test_set)
    training, test_set = _mark_copies(study, training, test_set)
    unlabelled_set = unlabelled_set.with_columns(original_index=range(len(unlabelled_set)))
    if sources := [row.source for row in (*training, *test_set, *unlabelled_set) if row.has_gaps]:
        count = format_count(len(sources), "recording")
        study.warn("gaps", t"gaps in {count}: {format_list(sources, 3)}")
    return StudyData(
        training, test_set, unlabelled_set, schema, group_kind, test_group_kind, input_count
    )


def resolve_preprocessor(study: Study, data: StudyData) -> Preprocessor:
    with prefix_errors(data.training[0].input_name):
        return study.options.preprocessing.resolve(data.schema, causal=True)
