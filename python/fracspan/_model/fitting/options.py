"""The options of a fit."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal, get_args

from fracspan._model.thresholds import DEFAULT_FALSE_ALARM_RATE, validate_false_alarm_rate
from fracspan._preprocessing.preprocessor import Preprocessor
from fracspan._utils.errors import UsageError
from fracspan._utils.validation import (
    validate_bool,
    validate_choice,
    validate_optional,
    validate_positive_int,
)

Family = Literal["states", "differences", "spectrum", "mtecm", "cmfts", "covariance"]
FAMILIES: tuple[Family, ...] = get_args(Family)


@dataclass(frozen=True)
class FitOptions:
    """The first six fields are the estimators' parameters of the same names."""

    families: Sequence[Family] = FAMILIES
    amplitude: bool = True
    padding: bool = True
    length: int | None = None
    unknown: Any = None
    false_alarms: float = DEFAULT_FALSE_ALARM_RATE
    seed: int = 0
    thread_count: int = 0  # 0 is all usable cores.
    # The causal preprocessor that produced the training cases, for the model to store.
    preprocessing: Preprocessor | None = None

    def __post_init__(self) -> None:
        families: Any = self.families
        if isinstance(families, str) or not isinstance(families, Sequence) or not families:
            raise UsageError(t"`families=` must list some of {FAMILIES}, not {families!r}")
        for family in families:
            validate_choice("each of families", family, FAMILIES)
        validate_bool("amplitude", self.amplitude)
        validate_bool("padding", self.padding)
        validate_optional(validate_positive_int, "length", self.length)
        validate_false_alarm_rate(self.false_alarms)
