"""Pickles written by 0.1.0 load and reproduce the results of that release."""

import lzma
import pickle
from pathlib import Path

import numpy as np
import pytest
import sklearn
from numpy.testing import assert_allclose

STORED = Path(__file__).parent
RESULTS = np.load(STORED / "results-0.1.0.npz")


def load_pickle(name):
    return pickle.loads(lzma.decompress((STORED / f"{name}-0.1.0.pickle.xz").read_bytes()))


@pytest.mark.parametrize("name", ["mtecm", "mtecm_unfitted", "cmfts", "intervals"])
def test_transformer_reproduces_results(name):
    assert_allclose(load_pickle(name).transform(RESULTS["X"]), RESULTS[name], rtol=1e-6, atol=1e-9)


@pytest.mark.skipif(
    sklearn.__version__.startswith("1.9."),
    reason="the pickle contains trees of scikit-learn 1.10, which 1.9 cannot load",
)
@pytest.mark.filterwarnings("ignore::sklearn.exceptions.InconsistentVersionWarning")
def test_classifier_reproduces_results():
    classifier = load_pickle("classifier")
    assert_allclose(classifier.predict_proba(RESULTS["X"]), RESULTS["classifier"], atol=1e-6)
    assert classifier.predict(RESULTS["X"]).tolist() == ["noise", "walk"] * 2
