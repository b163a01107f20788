from pathlib import Path
from typing import NamedTuple

import numpy as np
import pytest

from fracspan._training.learners import CaseProbabilities, ModelLearner


class Fold(NamedTuple):
    training: object
    held_out: object

    def get_rows(self):
        """Return the dataset rows of the training cases and of the held-out cases."""
        return [[cases.dataset[index] for index in cases.row_indices] for cases in self]


@pytest.fixture(autouse=True)
def _change_to_temporary_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def folds(monkeypatch):
    """Record the cases of each fit and prediction, with a classifier that is always right."""
    recorded_folds = []

    class Oracle:
        def __init__(self, training):
            self.training, self.classes = training, np.unique(training.labels)

        def predict(self, cases):
            recorded_folds.append(Fold(self.training, cases))
            probabilities = (cases.labels[:, None] == self.classes).astype(float)
            return CaseProbabilities(probabilities, np.zeros(len(cases), bool), [""] * len(cases))

    monkeypatch.setattr(ModelLearner, "fit_classifier", lambda self, cases: Oracle(cases))
    return recorded_folds


@pytest.fixture
def assert_disjoint(folds):
    """Assert that no fold has a value of `get_key(row)` on both sides."""

    def check(get_key):
        assert len(folds) > 1
        for fold in folds:
            training, held_out = (set(map(get_key, rows)) for rows in fold.get_rows())
            assert not training & held_out

    return check


@pytest.fixture
def save_noise():
    """Save new noise of some shape, or the `samples`, as a .npy file, and return the samples."""
    rng = np.random.default_rng(0)

    def save(name, shape=200, samples=None):
        samples = rng.standard_normal(shape) if samples is None else samples
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        np.save(name, samples)
        return samples

    return save
