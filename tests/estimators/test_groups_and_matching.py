"""What all estimators share: groups, channel matching and public pickle paths."""

import pickle
import pickletools

import numpy as np
import pytest
import sklearn
from sklearn.model_selection import GroupKFold, cross_val_score

import fracspan as fs
import fracspan.sklearn as estimators
from fracspan.io import Recording
from fracspan.sklearn import _model_estimator

X = np.random.default_rng(0).standard_normal((24, 2, 100))
Y = np.arange(24) % 2
GROUPS = np.repeat(list("pqrs"), 6)
MODEL_NAMES = ["FracspanClassifier", "FracspanRegressor", "FracspanNovelty"]

pytestmark = pytest.mark.filterwarnings("ignore::fracspan.UndefinedWarning")


def create_estimator(name, **parameters):
    if name in MODEL_NAMES:
        parameters["families"] = ["spectrum"]
    return getattr(estimators, name)(**parameters)


def make_recordings(names=("C3", "C4")):
    return [Recording.from_array(x, 100, names) for x in X]


@pytest.fixture
def fitted_groups(monkeypatch):
    """Record the groups of each call of `fit_model`."""
    calls, fit_model = [], _model_estimator.fit_model

    def record_call(task, batch, targets, options, groups, weights):
        calls.append(None if groups is None else groups.tolist())
        return fit_model(task, batch, targets, options, groups, weights)

    monkeypatch.setattr(_model_estimator, "fit_model", record_call)
    return calls


@pytest.mark.parametrize("name", MODEL_NAMES)
def test_metadata_routing_passes_groups_to_fit(name, fitted_groups):
    options = {"cv": GroupKFold(2), "params": {"groups": GROUPS}, "scoring": "r2"}
    with sklearn.config_context(enable_metadata_routing=True):
        cross_val_score(create_estimator(name), X, Y, **options)
    assert fitted_groups == [[0] * 6 + [1] * 6] * 2
    with pytest.raises(ValueError, match=r"groups must have shape \(24,\)"):
        create_estimator(name).fit(X, Y, groups=GROUPS[1:])


def test_subjects_of_recordings_are_default_groups(fitted_groups):
    recordings = make_recordings()
    for recording, subject in zip(recordings, GROUPS, strict=True):
        recording.metadata["subject"] = subject
    create_estimator("FracspanClassifier").fit(recordings, Y).fit(X, Y)
    assert fitted_groups == [np.repeat(range(4), 6).tolist(), None]


@pytest.mark.parametrize("name", estimators.__all__)
def test_disjoint_channel_names_need_matching_by_index(name):
    method_name = "predict" if name in MODEL_NAMES else "transform"
    renamed = make_recordings(("ECG", "EMG"))
    estimator = create_estimator(name).fit(make_recordings(), Y)
    with pytest.raises(fs.UsageError) as raised:
        getattr(estimator, method_name)(renamed)
    assert raised.value.code == "missing-channel"
    method = getattr(estimator.set_params(match_channels="index"), method_name)
    np.testing.assert_array_equal(method(renamed), method(X))


@pytest.mark.parametrize("name", estimators.__all__)
def test_pickle_names_only_public_modules(name):
    content = pickle.dumps(create_estimator(name).fit(make_recordings(), Y))
    strings = {argument for _, argument, _ in pickletools.genops(content) if type(argument) is str}
    assert {text for text in strings if text.startswith("fracspan.")} == {"fracspan.sklearn"}
