"""Converts scikit-learn's conventions for seeds, targets and weights to those of `fit_model`."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.utils import check_array, check_random_state
from sklearn.utils.class_weight import compute_class_weight
from sklearn.utils.validation import column_or_1d

from fracspan._model.fitting.options import FitOptions
from fracspan._utils.typing import Float64Array
from fracspan._utils.validation import resolve_thread_count

_FIT_OPTION_NAMES = ("families", "amplitude", "padding", "length", "unknown", "false_alarms")


def build_fit_options(parameters: Mapping[str, Any]) -> FitOptions:
    """Return the options that the `parameters` of an estimator specify."""
    return FitOptions(
        seed=check_random_state(parameters["random_state"]).randint(2**31 - 1),
        thread_count=resolve_thread_count(parameters["n_jobs"], "n_jobs"),
        **{name: parameters[name] for name in _FIT_OPTION_NAMES if name in parameters},
    )


def validate_targets(y: Any, case_count: int, estimator_name: str) -> NDArray[Any]:
    if y is None:
        raise ValueError(f"{estimator_name} requires y to be passed, but the target y is None")
    targets: NDArray[Any] = column_or_1d(y, warn=True)
    if len(targets) != case_count:
        raise ValueError(f"X has {case_count} cases, but y has {len(targets)} labels")
    return targets


def validate_sample_weight(sample_weight: Any, case_count: int) -> Float64Array:
    """Return a weight for each case. The maximum is 1."""
    if sample_weight is None:
        return np.ones(case_count)
    weights: Float64Array = check_array(
        np.full(case_count, sample_weight) if np.isscalar(sample_weight) else sample_weight,
        dtype=np.float64,
        ensure_2d=False,
        input_name="sample_weight",
    )
    if weights.shape != (case_count,):
        raise ValueError(f"sample_weight must have shape ({case_count},), not {weights.shape}")
    if weights.min() < 0 or not weights.any():
        raise ValueError("sample_weight must not be negative, and its weights not all zero")
    return weights / float(weights.max())


def apply_class_weight(
    class_weight: Any, labels: NDArray[Any], weights: Float64Array
) -> Float64Array:
    """Return `weights` multiplied by the weight of each case's class."""
    if class_weight is None:
        return weights
    classes, class_indices = np.unique(labels, return_inverse=True)
    with np.errstate(divide="ignore"):
        factors: Float64Array = compute_class_weight(
            class_weight, classes=classes, y=labels, sample_weight=weights
        )
    if class_weight == "balanced":
        factors = np.where(np.isfinite(factors), factors, 0)  # A class may have a weight of 0.
    elif not (np.isfinite(factors) & (factors >= 0)).all():
        raise ValueError(f"class_weight must be finite and not negative: {class_weight}")
    return weights * factors[class_indices]
