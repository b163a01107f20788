"""Predicts a number from a time series."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from sklearn.base import RegressorMixin
from sklearn.utils import check_array

from fracspan._data.schema import ChannelMatching
from fracspan._model.fitting.options import FAMILIES, Family
from fracspan._utils.public import set_public_module
from fracspan._utils.typing import Float64Array
from fracspan.sklearn._fit_arguments import validate_sample_weight, validate_targets
from fracspan.sklearn._model_estimator import SupervisedEstimator


@set_public_module("fracspan.sklearn")
class FracspanRegressor(RegressorMixin, SupervisedEstimator):  # type: ignore[misc]
    """Predict a number for each time series, by the features and the ridge of the classifier.

    It does not extrapolate: predictions stay near the range of the training targets.

    Parameters
    ----------
    amplitude, random_state, n_jobs, families, length, padding, match_channels
        As in `FracspanClassifier`.

    Attributes
    ----------
    model_, feature_names_, feature_importances_
        As in `FracspanClassifier`.

    Examples
    --------
    >>> periods = np.linspace(10, 30, 60)
    >>> X = np.sin(2 * np.pi * np.arange(300) / periods[:, None])
    >>> FracspanRegressor().fit(X[::2], periods[::2]).score(X[1::2], periods[1::2]) > 0.99
    True
    """

    def __init__(
        self,
        *,
        amplitude: bool = True,
        random_state: Any = 0,
        n_jobs: int | None = None,
        families: Sequence[Family] = FAMILIES,
        length: int | None = None,
        padding: bool = True,
        match_channels: ChannelMatching = "name",
    ) -> None:
        self.amplitude = amplitude
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.families = families
        self.length = length
        self.padding = padding
        self.match_channels = match_channels

    def fit(self, X: Any, y: Any, sample_weight: Any = None, *, groups: Any = None) -> Self:
        """Train on the cases in `X` and their targets `y`.

        `groups` has a value for each case, such as its subject. Whole groups are held out to
        choose the penalty and the weights of the features. By default, recordings are grouped by
        their subject, and other cases are independent.
        """
        batch = self._fit_input(X)
        targets = validate_targets(y, len(batch), type(self).__name__)
        targets = check_array(targets, dtype=np.float64, ensure_2d=False, input_name="y")
        weights = validate_sample_weight(sample_weight, len(batch))
        result = self._fit_model("regress", X, batch, groups, targets, weights)
        self._importances = result.importances
        return self

    def predict(self, X: Any) -> Float64Array:
        """Return each case's prediction, or NaN if it has no usable channel."""
        return self._call_model("predict", X)
