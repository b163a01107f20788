"""Predicts with a `FracspanClassifier` that release 0.1.0 pickled. Nothing here can be fitted.

The names of these classes, of their attributes and of their modules in 0.1.0 are stored data.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fracspan._measures._kernel import get_kernel
from fracspan._measures.cmfts import cmfts
from fracspan._measures.interval_features import interval_features
from fracspan._measures.mtecm_features import mtecm_features
from fracspan._utils.options import fill_defaults
from fracspan._utils.public import set_public_module
from fracspan._utils.typing import Float64Array, NumericArray
from fracspan._utils.warnings import UndefinedWarning, warn_at_call_site

_VIEW_WEIGHTS = {"shape": 2, "whole": 1, "mtecm": 1}
_MTECM_OPTIONS = {"alpha": (0.1, 0.4, 0.8), "amplitude": "log_variance"}


@set_public_module("fracspan.sklearn._view_learner")
class KernelLearner:
    """Kernel ridge regression on z-scores."""

    center: Float64Array
    spread: Float64Array
    kernel: Any
    error: float

    def compute_votes(self, features: Float64Array) -> Float64Array:
        with np.errstate(invalid="ignore", over="ignore"):
            z_scores = (features - self.center) / self.spread
        z_scores[np.isnan(z_scores)] = 0
        return self._predict_votes(np.clip(z_scores, -1e30, 1e30).astype(np.float32))

    def _predict_votes(self, z_scores: NDArray[np.float32]) -> Float64Array:
        return np.reshape(self.kernel.predict(self._bound_scores(z_scores)), (len(z_scores), -1))

    def _bound_scores(self, z_scores: NDArray[np.float32]) -> Float64Array:
        return np.asarray(np.clip(z_scores, -3, 3, dtype=np.float64))


@set_public_module("fracspan.sklearn._view_learner")
class PairedLearner(KernelLearner):
    """Extra trees, and a kernel model on quantized ranks."""

    forest: Any
    knots: NDArray[np.float32]

    def _predict_votes(self, z_scores: NDArray[np.float32]) -> Float64Array:
        votes = self.forest.predict_proba(z_scores) + super()._predict_votes(z_scores)
        return np.asarray(votes / 2)

    def _bound_scores(self, z_scores: NDArray[np.float32]) -> Float64Array:
        ranks = sum(z_scores > knot for knot in self.knots)
        return np.asarray(ranks * (np.sqrt(12) / len(self.knots)))


def _get_measure(function: Any, **options: Any) -> Any:
    return get_kernel(function.__name__, fill_defaults(function, options)).measure


@set_public_module("fracspan.sklearn._classifier_features")
class ClassifierFeatures:
    """Computes three feature tables, called views, each of which has a learner."""

    families: set[str]
    padding: bool
    crop: int | None
    units: Float64Array

    def predict_proba(self, classifier: Any, X: Any) -> Float64Array:
        cases = [self._preprocess_case(case) for case in classifier._to_batch(X).cases]
        if not cases:
            return np.empty((0, len(classifier.classes_)))
        thread_count = classifier._get_run_options().thread_count
        blocks: dict[str, list[Float64Array]] = {}
        for views, measure, columns in self._iter_measures():
            rows, summary = measure.compute_rows(cases, thread_count, padding=self.padding)
            for view in views:
                blocks.setdefault(view, []).append(rows.reshape(len(cases), -1)[:, columns])
        tables = {view: np.hstack(view_blocks) for view, view_blocks in blocks.items()}
        classifier._warn_of_unequal_lengths(summary)
        is_empty = np.all([np.isnan(table).all(axis=1) for table in tables.values()], axis=0)
        if is_empty.any():
            warn_at_call_site(
                f"{is_empty.sum()} of {len(is_empty)} cases have no features, so they count as "
                f"average cases. The first is at index {is_empty.argmax()}: it has too few finite "
                "samples.",
                UndefinedWarning,
            )
        votes = [
            _VIEW_WEIGHTS[view] / (learner.error + 1e-3) ** 4 * learner.compute_votes(tables[view])
            for view, learner in classifier._learners.items()
        ]
        probabilities: Float64Array = np.maximum(np.sum(votes, axis=0), 0)
        probabilities /= probabilities.sum(axis=1, keepdims=True)
        return probabilities

    def _preprocess_case(self, samples: NumericArray) -> Float64Array:
        """Crop a case, interpolate its gaps and divide it by `units`. Padding stays NaN."""
        case = samples[:, : self.crop].astype(np.float64)
        nonempty = np.flatnonzero(~np.isnan(case).all(axis=0))
        length = case.shape[1] if not self.padding else nonempty[-1] + 1 if len(nonempty) else 0
        for channel in case[:, :length]:
            finite = np.flatnonzero(np.isfinite(channel))
            if 0 < len(finite) < length:
                channel[:] = np.interp(np.arange(length), finite, channel[finite])
        return case / self.units[:, None]

    def _iter_measures(self) -> Iterator[tuple[tuple[str, ...], Any, Any]]:
        """Yield each measure between the views that use it and the columns that they use."""
        all_columns = slice(None)
        if self.families & {"differences", "spectrum"}:
            alpha = (0, 0.5, 1, 2) if "differences" in self.families else ()
            spectrum = "spectrum" in self.families
            measure = _get_measure(interval_features, alpha=alpha, spectrum=spectrum)
            yield ("shape",), measure, all_columns
        if "mtecm" in self.families:
            measure = _get_measure(mtecm_features, per_channel=True, **_MTECM_OPTIONS)
            yield ("whole", "mtecm"), measure, all_columns
            if len(self.units) > 1:
                measure = _get_measure(mtecm_features, **_MTECM_OPTIONS)
                is_between = ["between" in column[0] for column in measure.get_columns(["a", "b"])]
                yield ("whole", "mtecm"), measure, is_between
        if "cmfts" in self.families:
            yield ("whole",), _get_measure(cmfts), all_columns
