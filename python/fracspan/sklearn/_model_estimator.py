"""The base of the classifier, the regressor and the novelty detector."""

import os
import sys
from collections.abc import Sequence
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray
from sklearn.utils.validation import check_is_fitted

from fracspan._data.batch import Batch
from fracspan._data.dataset import encode_groups, get_subject
from fracspan._input.convert import contains_recordings, has_metadata, to_recordings
from fracspan._input.options import ReadOptions
from fracspan._model.fitting.fit import FitResult, fit_model
from fracspan._model.fitting.options import Family
from fracspan._model.importances import Grouping, aggregate_importances, describe_features
from fracspan._model.model import Model
from fracspan._model.predictor import Task
from fracspan._utils.reporter import Reporter
from fracspan._utils.typing import Float64Array, IndexArray
from fracspan.sklearn._base import CaseEstimator
from fracspan.sklearn._fit_arguments import build_fit_options


def _infer_groups(X: Any) -> IndexArray | None:
    """Group the cases of `X` by their subject, or else by the item of a list that holds them."""
    if isinstance(X, Batch) or not contains_recordings(X):
        return None
    items = list(X) if isinstance(X, list | tuple | np.ndarray) else [X]
    if not all(map(has_metadata, items)) or (len(items) == 1 and hasattr(items[0], "dims")):
        return None
    origins = [
        (get_subject(recording), index)
        for index, item in enumerate(items)
        for recording in to_recordings(item, ReadOptions())
    ]
    if len({subject for subject, _ in origins}) > 1:
        return encode_groups(index if subject is None else subject for subject, index in origins)
    return encode_groups(index for _, index in origins) if len(items) > 1 else None


def _validate_groups(groups: Any, case_count: int) -> IndexArray:
    values = np.asarray(groups, dtype=object)
    if values.shape != (case_count,):
        raise ValueError(f"groups must have shape ({case_count},), not {values.shape}")
    return encode_groups(values)


class ModelEstimator(CaseEstimator):
    # With metadata routing enabled, the groups of a splitter also reach `fit`.
    __metadata_request__fit: ClassVar[dict[str, bool]] = {"groups": True}

    random_state: Any
    families: Sequence[Family]
    amplitude: bool
    model_: Model

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "model_")

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the model to a file that `fracspan.load` and C++ read."""
        self._get_model().save(path)

    def scan(self, data: Any, step: Any = None, **options: Any) -> Any:
        """Predict each window of some recordings, as `Model.scan` does."""
        if self.match_channels != "name":
            options.setdefault("match_channels", self.match_channels)
        return self._get_model().scan(data, step, **options)

    def _get_model(self) -> Model:
        check_is_fitted(self)
        return self.model_

    def _fit_input(self, X: Any) -> Batch:
        self.__dict__.pop("model_", None)  # A failed fit must not leave a model of another schema.
        return super()._fit_input(X)

    def _fit_model(
        self,
        task: Task,
        X: Any,
        batch: Batch,
        groups: Any,
        targets: NDArray[Any] | None = None,
        weights: Float64Array | None = None,
    ) -> FitResult:
        """Set `model_` from `batch`, which is `X` after `_fit_input`."""
        options = build_fit_options(self.get_params(deep=False))
        groups = _infer_groups(X) if groups is None else _validate_groups(groups, len(batch))
        result = fit_model(task, batch, targets, options, groups, weights)
        for diagnostic in result.diagnostics:
            Reporter().warn(diagnostic)
        self.model_ = result.model
        return result

    def _call_model(self, method_name: str, X: Any) -> NDArray[Any]:
        method = getattr(self._get_model(), method_name)
        workers = self._get_run_options().thread_count or None
        result: NDArray[Any] = method(self._to_batch(X), workers=workers)
        return result


class SupervisedEstimator(ModelEstimator):
    _importances: Float64Array  # Pickles store this name.

    @property
    def feature_names_(self) -> NDArray[np.object_]:
        features = describe_features(self._get_model())
        return np.array([feature.name for feature in features], dtype=object)

    @property
    def feature_importances_(self) -> Float64Array:
        self._get_model()
        # A feature selector would interpret these as the importances of the columns of X.
        if sys._getframe(1).f_globals.get("__name__", "").startswith("sklearn.feature_selection"):
            raise ValueError(
                f"{type(self).__name__} cannot select columns of X: its importances are those of "
                "features that it computes. Select after a transformer such as FeatureTransformer, "
                "or choose channels by importances(by='channel')"
            )
        return self._importances.astype(float)

    def get_feature_names_out(self, input_features: Any = None) -> NDArray[np.object_]:
        """Return `feature_names_`."""
        return self.feature_names_

    def importances(self, by: Grouping = "feature") -> dict[str, float]:
        """Return fractions of the variance that the model explains, which sum to 1.

        Parameters
        ----------
        by : {"feature", "channel", "family", "scale"}
            The key to sum them by. Scales are octaves in descending frequency, in Hz if the rate
            is known. The other keys are in descending order of importance.
        """
        return aggregate_importances(self._get_model(), self.feature_importances_, by)
