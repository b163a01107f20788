"""A classifier of time series that needs no parameters."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets

from fracspan._data.schema import ChannelMatching
from fracspan._model.fitting.options import FAMILIES, Family
from fracspan._model.model import Model
from fracspan._utils.public import set_public_module
from fracspan._utils.typing import Float64Array
from fracspan.sklearn._fit_arguments import (
    apply_class_weight,
    validate_sample_weight,
    validate_targets,
)
from fracspan.sklearn._model_estimator import SupervisedEstimator


@set_public_module("fracspan.sklearn")
class FracspanClassifier(ClassifierMixin, SupervisedEstimator):  # type: ignore[misc]
    """Classify time series by their shape and their complexity.

    It is a ridge regression on the state counts of random filters, interval quantiles, spatial
    covariance, and the MTECM and CMFTS features. Its probabilities are calibrated on held-out
    training cases. `save` writes a file from which `fracspan.load` and C++ predict.

    `X` is (cases, time), (cases, channels, time), or a list of cases or recordings of any lengths.
    Gaps are linearly interpolated. A channel that is empty, or constant or out of range compared
    with the training data, is excluded with an `UndefinedWarning`.

    Parameters
    ----------
    class_weight : dict, "balanced" or None
        The weight of a case of each class. ``"balanced"`` raises the recall of a rare class.
    amplitude : bool
        False standardizes each series first, for sensors whose gain varies.
    unknown : str or number, optional
        The label of a case that has no usable channel. The default is ``"unknown"`` for string
        labels, and -1 for numbers, or the minimum label minus 1 if -1 is a class.
    random_state : int, RandomState or None
        The default makes results reproducible. None draws new filters in each fit.
    n_jobs : int, optional
        The thread count. By default, the number of cores that the process may use.
    families : sequence of {"states", "differences", "spectrum", "mtecm", "cmfts", "covariance"}
        The features to use.
    length, padding, match_channels
        As in `MTECMTransformer`.

    Attributes
    ----------
    classes_ : ndarray
    model_ : Model
    feature_names_ : ndarray of str
    feature_importances_ : ndarray
        Each feature's fraction of the explained variance. `importances` aggregates them.

    Examples
    --------
    >>> import numpy as np
    >>> noise = np.random.default_rng(0).standard_normal((40, 200))
    >>> X = np.concatenate([noise[:20], noise[20:].cumsum(axis=1)])
    >>> y = np.repeat(["noise", "walk"], 20)
    >>> FracspanClassifier().fit(X[::2], y[::2]).score(X[1::2], y[1::2])
    1.0
    """

    def __init__(
        self,
        *,
        class_weight: Mapping[Any, float] | Literal["balanced"] | None = None,
        amplitude: bool = True,
        unknown: Any = None,
        random_state: Any = 0,
        n_jobs: int | None = None,
        families: Sequence[Family] = FAMILIES,
        length: int | None = None,
        padding: bool = True,
        match_channels: ChannelMatching = "name",
    ) -> None:
        self.class_weight = class_weight
        self.amplitude = amplitude
        self.unknown = unknown
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.families = families
        self.length = length
        self.padding = padding
        self.match_channels = match_channels

    def __setstate__(self, state: dict[str, Any]) -> None:
        # A pickle of 0.1.0 lacks the later parameters.
        super().__setstate__({"class_weight": None, "amplitude": True, "unknown": None} | state)

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "model_") or self._is_legacy

    @property
    def _is_legacy(self) -> bool:
        """Whether 0.1.0 fitted it, which stored `_learners` and `_features` and no model."""
        return hasattr(self, "_learners")

    def fit(self, X: Any, y: Any, sample_weight: Any = None, *, groups: Any = None) -> Self:
        """Train on the cases in `X` and their labels `y`, which may be strings.

        `groups` has a value for each case, such as its subject. Whole groups are held out to
        choose the penalty and to calibrate the probabilities. By default, recordings are grouped by
        their subject, and other cases are independent.
        """
        for name in ("_learners", "_features"):
            self.__dict__.pop(name, None)
        batch = self._fit_input(X)
        labels = validate_targets(y, len(batch), type(self).__name__)
        check_classification_targets(labels)
        weights = validate_sample_weight(sample_weight, len(batch))
        weights = apply_class_weight(self.class_weight, labels, weights)
        result = self._fit_model("classify", X, batch, groups, labels, weights)
        self._importances, self.classes_ = result.importances, np.unique(labels)
        return self

    def predict_proba(self, X: Any) -> Float64Array:
        """Return each class's probability, in the order of `classes_`."""
        if self._is_legacy:
            probabilities: Float64Array = self._features.predict_proba(self, X)
            return probabilities
        return self._call_model("predict_proba", X)

    def predict(self, X: Any) -> NDArray[Any]:
        """Return each case's most probable label, or `unknown` if it has no usable channel."""
        if self._is_legacy:
            return self.classes_[self.predict_proba(X).argmax(axis=1)]
        return self._call_model("predict", X)

    def _get_model(self) -> Model:
        if self._is_legacy:
            raise AttributeError("a classifier from fracspan 0.1.0 can only predict: fit it again")
        return super()._get_model()
