"""Pickles and model files written by 0.2.0 load and reproduce the results of that release."""

import lzma
import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone

import fracspan as fs
from stored import scenarios

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.InconsistentVersionWarning")

with np.load(scenarios.RESULTS_PATH) as archive:
    RESULTS = dict(archive)
X = RESULTS["X"]


def list_names(kind):
    return sorted({key.split("/")[1] for key in RESULTS if key.startswith(f"{kind}/")})


def load_pickle(name):
    return pickle.loads(lzma.decompress(scenarios.get_pickle_path(name).read_bytes()))


def assert_stored_results(kind, name, value):
    actual = scenarios.evaluate_object(name, value, X)
    prefix = f"{kind}/{name}/"
    expected = {key.removeprefix(prefix): RESULTS[key] for key in RESULTS if key.startswith(prefix)}
    assert actual.keys() == expected.keys()
    for key, array in expected.items():
        if array.dtype.kind == "f":
            assert_allclose(actual[key], array, rtol=1e-5, atol=1e-6, err_msg=key)
        else:
            assert_array_equal(actual[key], array, err_msg=key)


@pytest.mark.parametrize("name", list_names("pickle"))
def test_pickle_reproduces_results(name):
    assert_stored_results("pickle", name, load_pickle(name))


@pytest.mark.parametrize("name", list_names("pickle"))
def test_loaded_pickle_can_be_pickled_again(name):
    assert_stored_results("pickle", name, pickle.loads(pickle.dumps(load_pickle(name))))


@pytest.mark.parametrize("name", list_names("model"))
def test_model_file_reproduces_results_before_and_after_saving(name, tmp_path):
    path = tmp_path / "model.fracspan"
    path.write_bytes(lzma.decompress(scenarios.get_model_path(name).read_bytes()))
    model = fs.load(path)
    assert_stored_results("model", name, model)
    model.save(path)
    assert_stored_results("model", name, fs.load(path))


@pytest.mark.parametrize("name", list_names("model"))
def test_pickled_estimator_saves_its_model(name, tmp_path):
    load_pickle(name).save(tmp_path / "model.fracspan")
    assert_stored_results("model", name, fs.load(tmp_path / "model.fracspan"))


@pytest.mark.parametrize(
    "name",
    [
        "classifier_unfitted",
        "cmfts",
        "features_named",
        "fracdiff_named",
        "intervals",
        "mtecm_named",
        "novelty_named",
        "regressor",
    ],
)
def test_newly_fitted_estimator_survives_round_trip(name):
    """`clone` also fails if a loaded estimator lacks a parameter that was added after 0.2.0."""
    cases = np.random.default_rng(1).standard_normal((12, 2, 100))
    recordings = scenarios.make_recordings(cases)
    y = cases[:, 0].std(axis=1) if name == "regressor" else ["noise", "walk"] * 6
    estimator = clone(load_pickle(name)).fit(recordings, y)
    restored = pickle.loads(pickle.dumps(estimator))
    inputs = scenarios.make_converted_recordings(X)
    np.testing.assert_equal(
        scenarios.evaluate_estimator(restored, inputs),
        scenarios.evaluate_estimator(estimator, inputs),
    )
