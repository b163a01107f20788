"""Raises an alarm for a time series that is unlike the healthy ones."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.utils import Tags

from fracspan._data.schema import ChannelMatching
from fracspan._model.fitting.options import FAMILIES, Family
from fracspan._utils.public import set_public_module
from fracspan._utils.typing import Float64Array
from fracspan.sklearn._model_estimator import ModelEstimator


@set_public_module("fracspan.sklearn")
class FracspanNovelty(ModelEstimator):
    """Train on healthy cases, and raise an alarm for cases that differ from them.

    A case's anomaly score is the residual of the classifier's features after projection on those
    of the healthy cases. A case with an unusable channel is an alarm.

    Parameters
    ----------
    false_alarms : float
        The fraction of new healthy cases that may raise an alarm, above 0 and at most 0.5.
    amplitude, random_state, n_jobs, families, length, padding, match_channels
        As in `FracspanClassifier`.

    Attributes
    ----------
    model_ : Model
    offset_ : float
        `score_samples` below this are alarms.

    Examples
    --------
    >>> noise = np.random.default_rng(0).standard_normal((101, 200))
    >>> knocking = noise[100] + 4 * (np.arange(200) % 20 == 0)
    >>> FracspanNovelty().fit(noise[:100]).predict([noise[100], knocking])
    array([ 1, -1])
    """

    def __init__(
        self,
        *,
        false_alarms: float = 0.01,
        amplitude: bool = True,
        random_state: Any = 0,
        n_jobs: int | None = None,
        families: Sequence[Family] = FAMILIES,
        length: int | None = None,
        padding: bool = True,
        match_channels: ChannelMatching = "name",
    ) -> None:
        self.false_alarms = false_alarms
        self.amplitude = amplitude
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.families = families
        self.length = length
        self.padding = padding
        self.match_channels = match_channels

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.estimator_type = "outlier_detector"
        return tags

    def fit(self, X: Any, y: Any = None, *, groups: Any = None) -> Self:
        """Train on the healthy cases in `X`, in chronological order if they have one.

        `groups` has a value for each case, such as its subject. Whole groups are held out to
        choose the alarm threshold from the anomaly scores. By default, recordings are grouped by
        their subject, and other cases are independent.
        """
        self._fit_model("novelty", X, self._fit_input(X), groups)
        self.offset_ = -self.model_.threshold
        return self

    def score_samples(self, X: Any) -> Float64Array:
        """Return each case's negated anomaly score, so that lower is more anomalous."""
        return self._call_model("score_samples", X)

    def decision_function(self, X: Any) -> Float64Array:
        """Return `score_samples` minus `offset_`, which is negative for an alarm."""
        return self._call_model("decision_function", X)

    def predict(self, X: Any) -> NDArray[np.int64]:
        """Return -1 for an alarm, and 1 for a healthy case."""
        return self._call_model("predict", X)
