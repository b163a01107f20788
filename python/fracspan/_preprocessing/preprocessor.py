"""The options `reference=`, `bandpass=`, `notch=` and `reject=`, from keywords to windows."""

import math
import re
from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from itertools import tee
from typing import Any, NamedTuple, Self, override

import numpy as np

from fracspan._core import native
from fracspan._data.batch import Batch, Cases
from fracspan._data.chunks import zip_channel_streams
from fracspan._data.recording import Recording
from fracspan._data.schema import ChannelSchema
from fracspan._data.units import get_conversion_factor, normalize_unit
from fracspan._preprocessing.filters import (
    CausalFilter,
    FilterDesign,
    ZeroPhaseFilter,
    compute_filter_coefficients,
)
from fracspan._preprocessing.pipeline import Chunks, Pipeline, Step, Warn
from fracspan._preprocessing.reference import (
    Reference,
    Rereference,
    build_reference_step,
    validate_reference,
)
from fracspan._utils.diagnostics import Diagnostic
from fracspan._utils.errors import UsageError
from fracspan._utils.typing import BoolArray
from fracspan._utils.validation import validate_float


class PeakToPeakLimit(NamedTuple):
    """The value of `reject=`. Without a unit, it is in each channel's own unit."""

    amount: float
    unit: str | None = None

    @classmethod
    def from_keyword(cls, value: Any) -> Self:
        expected = "a positive peak-to-peak limit, such as '150uV'"
        if not isinstance(value, str):
            limit = cls(validate_float("`reject=`", value, expected))
        elif match := re.fullmatch(
            r"((?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?) *(\D.*)?", value.strip()
        ):
            limit = cls(float(match[1]), normalize_unit(match[2]))
        else:
            limit = cls(math.nan)
        if not 0 < limit.amount < math.inf:
            raise ValueError(f"`reject=` must be {expected}, not {value!r}")
        return limit

    def convert(self, schema: ChannelSchema) -> tuple[float, ...]:
        """Return the limit of each channel. One that measures another quantity has none."""
        if self.unit and None in schema.units:
            raise UsageError(
                t"declares no unit for {schema.labels[schema.units.index(None)]}, so `reject=` "
                t"cannot be in {self.unit}: pass a number in the unit of the samples",
                "missing-unit",
            )
        factors = [get_conversion_factor(self.unit, unit) for unit in schema.units]
        if not any(factors):
            message = t"has no channel whose unit converts to the {self.unit} of `reject=`"
            raise UsageError(message, "incompatible-unit")
        return tuple(self.amount * factor if factor else math.inf for factor in factors)


@dataclass(frozen=True)
class _AppendInput(Step):
    """Runs a filter, and appends its input as further channels, to recognize constant windows."""

    step: Step
    has_memory = True

    @override
    def get_output_schema(self, schema: ChannelSchema) -> ChannelSchema:
        return ChannelSchema(None, self.step.get_output_schema(schema).units * 2, schema.rate)

    @override
    def get_input_range(self, schema: ChannelSchema, start: int, stop: int) -> tuple[int, int]:
        return self.step.get_input_range(schema, start, stop)

    @override
    def transform(self, schema: ChannelSchema, chunks: Chunks, warn: Warn) -> Chunks:
        inputs, unfiltered = tee(chunks)
        return zip_channel_streams([iter(self.step.transform(schema, inputs, warn)), unfiltered])


@dataclass(frozen=True)
class Preprocessor:
    """Preprocessing for recordings of one schema.

    Call `apply` on a recording, cut the result into windows, and pass each batch to `finish`.
    """

    input_schema: ChannelSchema
    reference: Rereference | None = None
    filter: CausalFilter | ZeroPhaseFilter | None = None
    peak_to_peak_limits: tuple[float, ...] = ()

    @classmethod
    def from_fields(
        cls,
        schema: ChannelSchema,
        fields: Mapping[str, Any] | native.ModelParameters,
        output_names: tuple[str, ...] | None,
    ) -> Self:
        """Return the causal preprocessor with these fields of `PreprocessingParameters` in C++."""
        names = ("signal_channels", "reference_channels", "common_channels")
        signals, references, common = (tuple(map(int, fields[name])) for name in names)
        sections = tuple(map(float, fields["filter_sections"]))
        return cls(
            schema,
            Rereference(output_names, signals, references, common) if signals else None,
            CausalFilter(sections, int(fields["response_length"])) if sections else None,
            tuple(map(float, fields["peak_to_peak_limits"])),
        )

    def to_fields(self) -> dict[str, Any]:
        """Return the fields of `PreprocessingParameters` in C++. The filter must be causal."""
        assert not isinstance(self.filter, ZeroPhaseFilter)
        fields = asdict(self.reference or Rereference(None, (), (), ()))
        del fields["output_names"]
        fields |= asdict(self.filter or CausalFilter((), 0))
        return fields | {"peak_to_peak_limits": self.peak_to_peak_limits}

    def describe(self) -> dict[str, Any]:
        """Return the values of `reference=`, `bandpass=`, `notch=` and `reject=` of a model."""
        schema, values = self.input_schema, dict[str, Any]()
        if self.reference:
            common = [schema.labels[index] for index in self.reference.common_channels]
            is_average = len(common) == len(schema)
            values["reference"] = "average" if is_average else common or self.output_schema.labels
        if isinstance(self.filter, CausalFilter) and schema.rate:
            sections = np.reshape(self.filter.filter_sections, (-1, 6))
            design = FilterDesign.from_sections(sections, schema.rate)
            if design.low or design.high:
                values["bandpass"] = [design.low, design.high]
            if design.notches:
                values["notch"] = list(design.notches)
        if self.peak_to_peak_limits:
            limits = zip(self.peak_to_peak_limits, self.output_schema.units, strict=True)
            texts = (f"{x:g} {unit or ''}".strip() for x, unit in limits if math.isfinite(x))
            values["reject"] = list(dict.fromkeys(texts))
        return values

    @cached_property
    def output_schema(self) -> ChannelSchema:
        """The schema of the batches that `finish` returns."""
        schema = self.input_schema
        return self.reference.get_output_schema(schema) if self.reference else schema

    @property
    def pipeline(self) -> Pipeline:
        return Pipeline(filter(None, (self.reference, self.filter and _AppendInput(self.filter))))

    def apply(self, recording: Recording) -> Recording:
        """Return the referenced and filtered recording, with extra channels for `finish`."""
        return self.pipeline.apply(recording)

    def finish(self, batch: Batch) -> tuple[Batch, BoolArray]:
        """Restore constant windows and reject artifacts. Only the affected cases are copied.

        Also return whether each channel of each case was rejected.
        """
        schema, channel_count = self.output_schema, len(self.output_schema)
        if not (self.filter or self.peak_to_peak_limits) or not len(batch):
            return batch, np.zeros((len(batch), channel_count), bool)
        limits = self.peak_to_peak_limits or (math.inf,) * channel_count
        if not self.peak_to_peak_limits and not isinstance(batch.cases, list):
            unfiltered = batch.cases[:, channel_count:]
            if not (unfiltered[..., 0] == unfiltered[..., -1]).any():  # No window is constant.
                filtered = replace(batch, cases=batch.cases[:, :channel_count], schema=schema)
                return filtered, np.zeros((len(batch), channel_count), bool)
        statuses = native.check_windows(batch.cases, limits)
        is_rejected, is_constant = (
            statuses == native.rejected_window,
            statuses == native.constant_window,
        )
        cases: Cases
        if statuses.any() or isinstance(batch.cases, list):
            cases = [case[:channel_count] for case in batch.cases]
            for index in np.flatnonzero(statuses.any(axis=1)):
                case = cases[index] = cases[index].astype(np.float64)
                levels = batch.cases[index][-channel_count:, :1] * self._offset_gain
                case[is_constant[index]] = levels[is_constant[index]]
                case[is_rejected[index]] = np.nan
        else:
            cases = batch.cases[:, :channel_count]
        return replace(batch, cases=cases, schema=schema), is_rejected

    @cached_property
    def _offset_gain(self) -> float:
        if self.filter is None:
            return 1.0
        ones = np.ones((len(self.output_schema), 2))
        (output,) = self.filter.transform(self.output_schema, [ones], lambda diagnostic: None)
        return float(output[0, 0])


@dataclass(frozen=True)
class PreprocessingOptions:
    """The preprocessing keywords of `extract`, `train` and `classify`."""

    reference: Reference = ()
    filter_design: FilterDesign | None = None
    reject: PeakToPeakLimit | None = None

    @classmethod
    def pop_keywords(cls, keywords: dict[str, Any]) -> Self:
        """Remove the four options from `keywords`, and return them validated."""
        reject = keywords.pop("reject", None)
        return cls(
            validate_reference(keywords.pop("reference", None)),
            FilterDesign.from_keywords(keywords.pop("bandpass", None), keywords.pop("notch", None)),
            None if reject is None else PeakToPeakLimit.from_keyword(reject),
        )

    def __bool__(self) -> bool:
        return self != PreprocessingOptions()

    def resolve(self, schema: ChannelSchema, *, causal: bool) -> Preprocessor:
        """Return the preprocessor for `schema`. Only models use `causal` filters."""
        reference = build_reference_step(self.reference, schema) if self.reference else None
        preprocessor = Preprocessor(schema, reference)
        if self.filter_design:
            sections, length, _ = compute_filter_coefficients(self.filter_design, schema.rate)
            step = CausalFilter(tuple(sections.ravel().tolist()), length)
            preprocessor = replace(
                preprocessor, filter=step if causal else ZeroPhaseFilter(self.filter_design)
            )
        limits = self.reject.convert(preprocessor.output_schema) if self.reject else ()
        return replace(preprocessor, peak_to_peak_limits=limits)


def describe_rejections(rejected_count: int, total_count: int) -> Diagnostic:
    """Report how many of `total_count` pairs of window and channel `reject=` excluded."""
    return Diagnostic(
        "rejected-windows",
        f"`reject=` excluded {rejected_count:,} of {total_count:,} channel windows "
        f"({rejected_count / max(total_count, 1):.1%})",
        "warning" if rejected_count else "info",
    )
