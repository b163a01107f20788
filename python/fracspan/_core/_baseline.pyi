"""The compiled module. Every instruction set's build has this interface."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

version: str
cmfts_names: tuple[str, ...]

class RunSummary:
    undefined_count: int
    merged_count: int
    first_undefined_index: int
    cause: str
    min_length: int
    max_length: int
    def merge(self, other: RunSummary, first_index: int, /) -> None: ...

class Measure:
    axes: dict[str, int]
    has_channels: bool
    def apply(
        self, x: NDArray[Any], workers: int, /
    ) -> tuple[NDArray[np.float64], RunSummary | None]: ...
    def compute_rows(
        self,
        cases: NDArray[Any] | list[NDArray[Any]],
        workers: int,
        *,
        padding: bool = False,
        crop: int | None = None,
    ) -> tuple[NDArray[np.float64], RunSummary]: ...
    def get_columns(
        self, channels: list[str], /
    ) -> list[tuple[str, int | None, dict[str, Any], int | None]]: ...
    def get_column_count(self, channels: int, length: int, /) -> int: ...
    def get_min_length(self) -> int: ...
    def require_length(self, length: int, /) -> None: ...

class BearingDiagnoser:
    min_revolutions: float
    fault_score: float
    def __init__(
        self, rate: float, orders: Sequence[float], tolerance: float, exclude: Sequence[float], /
    ) -> None: ...
    def diagnose(
        self, cases: NDArray[Any] | list[NDArray[Any]], speeds: Sequence[float], workers: int, /
    ) -> dict[str, Any]: ...

def compute_fault_orders(
    element_count: int, element_diameter: float, pitch_diameter: float, contact_angle: float, /
) -> list[float]: ...

class Preprocessor:
    def __init__(
        self,
        input_channel_count: int,
        signal_channels: Sequence[int] = ...,
        reference_channels: Sequence[int] = ...,
        common_channels: Sequence[int] = ...,
        filter_sections: Sequence[float] = ...,
        response_length: int = 0,
    ) -> None: ...
    def process(self, chunk: NDArray[Any], /) -> NDArray[np.float64]: ...

common_reference: int
constant_window: int
rejected_window: int

def check_windows(
    cases: NDArray[Any] | list[NDArray[Any]], limits: Sequence[float], /
) -> NDArray[np.uint8]: ...

class Stream:
    def __init__(self, size: int, step: int, channels: int, features: Measure, /) -> None: ...
    def push(
        self, chunk: NDArray[Any], workers: int, /
    ) -> tuple[NDArray[np.int64], NDArray[np.float64], RunSummary]: ...
    def reset(self) -> None: ...

class ModelParameters:
    def __init__(self, **fields: Any) -> None: ...
    @staticmethod
    def from_bytes(file: bytes, /) -> ModelParameters: ...
    def to_bytes(self) -> bytes: ...
    def compute_checksum(self) -> int: ...
    def replace(self, **fields: Any) -> ModelParameters: ...
    def __getitem__(self, name: str, /) -> Any: ...

class LinearModel:
    def __init__(self, parameters: ModelParameters, /) -> None: ...
    def assess(
        self, cases: Any, workers: int, is_preprocessed: bool, /
    ) -> dict[str, NDArray[Any]]: ...
    def decode_predictions(
        self, values: NDArray[np.float64], is_unknown: NDArray[np.bool_], /
    ) -> NDArray[np.float64]: ...

class AnomalyModel:
    latency: int
    def __init__(self, parameters: ModelParameters, /) -> None: ...

class AnomalyStream:
    def __init__(self, model: AnomalyModel, /) -> None: ...
    def push(self, chunk: NDArray[Any], /) -> tuple[NDArray[Any], ...]: ...
    def finish(self) -> tuple[NDArray[Any], ...]: ...

ANOMALY_LAYOUT: dict[str, Any]
SENSOR_STATUSES: dict[str, int]

def condition_samples(
    samples: NDArray[Any], max_gap_length: int, warm_up_length: int, peak_to_peak_limit: float, /
) -> NDArray[np.float64]: ...
def standardize_values(
    values: NDArray[Any], offset: float, deviation: float, /
) -> NDArray[np.float32]: ...
def extract_textures(
    series: NDArray[np.float32], taps: NDArray[np.float32], max_count: int, /
) -> list[tuple[NDArray[np.int64], NDArray[np.float32]]]: ...
def extract_shapes(
    series: NDArray[np.float32], scale: int, starts: NDArray[Any], /
) -> tuple[NDArray[np.float32], NDArray[np.float32]]: ...
def compute_shape_distances(
    shapes: NDArray[np.float32], references: NDArray[np.float32], /
) -> NDArray[np.float32]: ...

class FeatureMap:
    column_count: int
    ranked_column_count: int
    per_channel_measures: Measure
    cross_channel_measures: Measure
    def __init__(self, parameters: ModelParameters, /) -> None: ...
    def compute(self, cases: Any, workers: int, /) -> NDArray[np.float32]: ...
    def list_views(self) -> list[tuple[int, list[int]]]: ...

MODEL_HEADER_SIZE: int
BANK_INPUT_COUNT: int
BANK_FILTER_COUNT: int
FILTER_TAP_COUNT: int
MAX_TAP_VALUE: int
RANK_KNOT_COUNT: int
MAX_COVARIANCE_DIMENSION: int

def validate_model_header(header: bytes, file_size: int, /) -> None: ...
def describe_fault(fault: int, /) -> str: ...
def get_memory_limit() -> int: ...
def count_band_bins(low: float, high: float, length: int, /) -> int: ...
def compute_channel_statistics(
    parameters: ModelParameters, cases: Any, workers: int, /
) -> dict[str, NDArray[np.float64]]: ...
def sample_bit_responses(
    parameters: ModelParameters,
    case: NDArray[Any],
    banks: list[int],
    fractions: NDArray[np.float64],
    /,
) -> NDArray[np.float64]: ...
def compute_cross_spectra(
    parameters: ModelParameters, case: NDArray[Any], /
) -> NDArray[np.float64] | None: ...
def rank_columns(table: NDArray[np.float32], knots: NDArray[Any], overshoot: float) -> None: ...
def compute_column_moments(
    table: NDArray[np.float32],
) -> tuple[NDArray[np.float64], NDArray[np.float64]]: ...
def standardize_columns(
    table: NDArray[np.float32], indices: NDArray[Any], means: NDArray[Any], scales: NDArray[Any]
) -> None: ...
def detect_events(
    starts: NDArray[Any],
    ends: NDArray[Any],
    labels: NDArray[Any],
    scores: NDArray[Any],
    follows_previous: NDArray[np.bool_],
    label_count: int,
    min_duration: float,
    merge_gap: float,
    /,
) -> tuple[NDArray[np.int64], NDArray[np.int64], NDArray[np.float64]]: ...
def format_rows(values: NDArray[np.float64], delimiter: str, /) -> list[bytes]: ...
def wrap_with_fast_call[F](
    fallback: F, get_kernel: Callable[[str, dict[str, Any]], Any], /
) -> F: ...
def generate_surrogates(
    x: NDArray[Any], out: NDArray[np.float64], options: dict[str, Any], workers: int, /
) -> RunSummary: ...
def get_cpu_level() -> int: ...
def get_usable_core_count() -> int: ...
def create_feature_set(measures: list[Measure], /) -> Measure: ...
def create_measure(name: str, keywords: dict[str, Any], /) -> Measure: ...
def compute_transition_network(
    x: NDArray[Any], keywords: dict[str, Any], /
) -> tuple[NDArray[np.int64], NDArray[np.int64], NDArray[np.int64], int]: ...
