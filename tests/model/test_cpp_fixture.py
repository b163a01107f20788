"""cpp/tests/model_test.cpp compares C++ with these files, and this test compares Python."""

import numpy as np
import pytest
from cpp_fixture import DIRECTORY, compute_probabilities
from numpy.testing import assert_allclose

import fracspan as fs


@pytest.mark.filterwarnings("ignore::fracspan.UndefinedWarning", "ignore:.*`reject=` excluded")
def test_python_reproduces_probabilities_that_cpp_is_tested_against():
    model = fs.load(DIRECTORY / "preprocessed.fracspan")
    predicted, scanned = compute_probabilities(model, np.loadtxt(DIRECTORY / "samples.txt"))
    assert_allclose(predicted, np.loadtxt(DIRECTORY / "predict_proba.txt"), atol=1e-5)
    assert_allclose(scanned, np.loadtxt(DIRECTORY / "scan.txt"), atol=1e-5)
    assert_allclose(scanned[0], predicted[0], atol=1e-6)
