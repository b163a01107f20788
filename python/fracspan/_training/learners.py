"""The interface between cross-validation and a classifier, and its implementation by the model."""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Protocol, Self

import numpy as np
from numpy.typing import NDArray

from fracspan._model.fitting.fit import FitResult, fit_model
from fracspan._model.fitting.options import FitOptions
from fracspan._model.predictor import Predictor
from fracspan._preprocessing.preprocessor import Preprocessor
from fracspan._training.cases import CaseSet, isolate_windows
from fracspan._utils.errors import FracspanError, JobError
from fracspan._utils.typing import BoolArray, Float64Array

_ESTIMATOR_NAMES = {
    "classify": "FracspanClassifier",
    "regress": "FracspanRegressor",
    "novelty": "FracspanNovelty",
}


class CaseProbabilities(NamedTuple):
    probabilities: Float64Array  # Shape (cases, classes).
    is_unknown: BoolArray
    notes: list[str]


class Classifier(Protocol):
    @property
    def classes(self) -> NDArray[Any]: ...

    def predict(self, cases: CaseSet) -> CaseProbabilities: ...


class Learner(Protocol):
    @property
    def unknown(self) -> Any:
        """The label of a case that cannot be classified, or None for the default."""

    @property
    def settings(self) -> dict[str, Any]: ...

    def fit_classifier(self, cases: CaseSet) -> Classifier: ...


class _ModelClassifier(NamedTuple):
    classes: NDArray[Any]
    predictor: Predictor
    thread_count: int

    def predict(self, cases: CaseSet) -> CaseProbabilities:
        blocks = [
            self.predictor.predict_batch(block, self.thread_count)
            for block in cases.batch.iter_blocks()
        ]
        return CaseProbabilities(
            np.concatenate([block.values for block in blocks]),
            np.concatenate([block.is_unknown for block in blocks]),
            [note for block in blocks for note in block.notes],
        )


@dataclass(frozen=True)
class ModelLearner:
    """Fits what the estimator of `task` would fit with these `parameters`."""

    task: Any
    parameters: dict[str, Any]
    options: FitOptions

    @classmethod
    def from_keywords(
        cls, task: str, seed: int, workers: int | None, keywords: dict[str, Any]
    ) -> Self:
        import fracspan.sklearn
        from fracspan.sklearn._fit_arguments import build_fit_options

        parameters = getattr(fracspan.sklearn, _ESTIMATOR_NAMES[task])().get_params()
        if unknown_names := sorted(keywords.keys() - parameters.keys()):
            raise TypeError(f"`{unknown_names[0]}=` is not an option of `task='{task}'`")
        parameters |= {"random_state": seed, "n_jobs": workers} | keywords
        return cls(task, parameters, build_fit_options(parameters))

    @property
    def unknown(self) -> Any:
        return self.options.unknown

    @property
    def settings(self) -> dict[str, Any]:
        names = ("families", "amplitude", "class_weight")
        return {"classifier": "FracspanClassifier"} | {n: self.parameters[n] for n in names}

    def fit_model(self, cases: CaseSet, preprocessor: Preprocessor | None = None) -> FitResult:
        from fracspan.sklearn._fit_arguments import apply_class_weight

        weights = apply_class_weight(
            self.parameters.get("class_weight"), cases.labels, cases.weights
        )
        targets = None if self.task == "novelty" else cases.labels
        options = replace(self.options, preprocessing=preprocessor)
        isolated_batch = isolate_windows(cases, preprocessor) if preprocessor else None
        try:
            return fit_model(
                self.task,
                cases.batch,
                targets,
                options,
                cases.groups,
                weights,
                isolated_batch=isolated_batch,
            )
        except FracspanError:
            raise
        except ValueError as error:
            raise JobError(t"cannot train on these recordings: {error}", "fit-failed") from error

    def fit_classifier(self, cases: CaseSet) -> Classifier:
        model = self.fit_model(cases).model
        return _ModelClassifier(model.classes_, model.predictor, self.options.thread_count)
