"""A support vector machine on a feature set, which is the procedure of Xie et al. (2024)."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize_scalar
from scipy.special import log_softmax, softmax

from fracspan._data.dataset import Dataset
from fracspan._features.feature_set import FeatureSet, get_native_measure
from fracspan._training.cases import CaseSet
from fracspan._training.learners import CaseProbabilities, Classifier
from fracspan._training.splits import assign_folds, iter_folds
from fracspan._utils.diagnostics import Diagnostic
from fracspan._utils.errors import UsageError, prefix_errors
from fracspan._utils.reporter import Reporter
from fracspan._utils.typing import Float64Array, IndexArray

_MAX_CASE_COUNT = 20_000  # The time of a fit is at least quadratic in this.
_PENALTY = 10.0
_CALIBRATION_FOLD_COUNT = 3


def _fit_svm(features: Float64Array, labels: NDArray[Any], weights: Float64Array) -> Any:
    from sklearn.impute import SimpleImputer
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import StandardScaler
    from sklearn.svm import SVC

    svm = make_pipeline(SimpleImputer(keep_empty_features=True), StandardScaler(), SVC(C=_PENALTY))
    return svm.fit(features, labels, svc__sample_weight=weights / weights.mean())


def _compute_logits(svm: Any, features: Float64Array) -> Float64Array:
    scores: Float64Array = svm.decision_function(features)
    return scores if scores.ndim == 2 else np.c_[-scores, scores] / 2


def _fit_inverse_temperature(logits: Float64Array, class_indices: IndexArray) -> float:
    """Return the factor with the minimum log loss. Label smoothing keeps it finite."""
    case_count, class_count = logits.shape
    smoothing = 1 / (case_count + 2)
    is_true = class_indices[:, None] == np.arange(class_count)
    targets = np.where(is_true, 1 - smoothing, smoothing / (class_count - 1))

    def compute_loss(factor: float) -> float:
        return -float((targets * log_softmax(factor * logits, axis=1)).sum())

    return float(minimize_scalar(compute_loss, bounds=(0.01, 100), method="bounded").x)


class _SvmClassifier(NamedTuple):
    classes: NDArray[Any]
    learner: SvmLearner
    svm: Any
    inverse_temperature: float

    def predict(self, cases: CaseSet) -> CaseProbabilities:
        features = self.learner.get_features(cases)
        is_unknown = np.isnan(features).all(axis=1)
        logits = self.inverse_temperature * _compute_logits(self.svm, features)
        logits[is_unknown] = 0
        notes = ["every feature is undefined" * unknown for unknown in is_unknown.tolist()]
        return CaseProbabilities(softmax(logits, axis=1), is_unknown, notes)


@dataclass(frozen=True, eq=False)
class SvmLearner:
    """Standardizes the features and fits an RBF kernel. Undefined values get the training mean."""

    features: FeatureSet
    thread_count: int
    seed: int
    reporter: Reporter
    unknown: Any = None
    # Each case is measured once, not once per fold. The keys are (row, start).
    _cache: dict[Dataset, dict[tuple[int, int], Float64Array]] = field(default_factory=dict)

    @property
    def settings(self) -> dict[str, Any]:
        return {"classifier": f"SVC(C={_PENALTY:g})", "features": str(self.features)}

    def get_features(self, cases: CaseSet) -> Float64Array:
        cache = self._cache.setdefault(cases.dataset, {})
        keys = list(zip(cases.row_indices.tolist(), cases.batch.starts.tolist(), strict=True))
        if new_indices := [index for index, key in enumerate(keys) if key not in cache]:
            rows = self._compute_features(cases.take(np.array(new_indices)))
            cache.update(zip((keys[index] for index in new_indices), rows, strict=True))
        return np.array([cache[key] for key in keys])

    def _compute_features(self, cases: CaseSet) -> Float64Array:
        with prefix_errors(cases.dataset[0].input_name):
            schema = cases.batch.schema
            measure = get_native_measure(self.features, schema.rate, schema.units)
        blocks = []
        for block in cases.batch.iter_blocks():
            rows, summary = measure.compute_rows(block.cases, self.thread_count, padding=True)
            blocks.append(rows.reshape(len(block), -1))
            if summary.undefined_count:
                message = f"undefined features get the training mean: {summary.cause}"
                diagnostic = Diagnostic("undefined-features", message, "undefined")
                self.reporter.warn_for_file("", [diagnostic])
        features = np.concatenate(blocks)
        return np.where(np.isfinite(features), features, np.nan)

    def fit_classifier(self, cases: CaseSet) -> Classifier:
        if len(cases) > _MAX_CASE_COUNT:
            raise UsageError(
                f"`features=` takes at most {_MAX_CASE_COUNT:,} training cases, not "
                f"{len(cases):,}: set a longer `step=`",
                "too-many-cases",
            )
        features, weights = self.get_features(cases), cases.weights
        if np.isnan(features).all():
            message = "every feature of `features=` is undefined in every training case"
            raise UsageError(message, "undefined-features")
        classes, labels = np.unique(cases.labels, return_inverse=True)
        logits = np.full((len(cases), len(classes)), np.nan)
        split = assign_folds(cases, _CALIBRATION_FOLD_COUNT, self.seed)
        for training, held_out in iter_folds(cases, split.folds):
            if len(np.unique(labels[training])) == len(classes):
                svm = _fit_svm(features[training], labels[training], weights[training])
                logits[held_out] = _compute_logits(svm, features[held_out])
        is_scored = ~np.isnan(logits[:, 0])
        factor = 1.0
        if is_scored.any():
            factor = _fit_inverse_temperature(logits[is_scored], labels[is_scored])
        return _SvmClassifier(classes, self, _fit_svm(features, labels, weights), factor)
