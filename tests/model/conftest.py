import numpy as np
import pytest

import fracspan as fs
from fracspan.sklearn import FracspanClassifier, FracspanNovelty, FracspanRegressor


@pytest.fixture(scope="session")
def cases():
    """Return 60 cases of two channels, their labels and orders. Only the second is informative."""
    rng = np.random.default_rng(0)
    orders = np.resize([0, -0.45, 0.6], 60)
    noise = rng.standard_normal((60, 2, 256))
    X = np.array([[a, fs.fracdiff(b, order)] for (a, b), order in zip(noise, orders, strict=True)])
    X.flags.writeable = False
    return X, np.resize(["white", "pink", "blue"], 60), orders


@pytest.fixture(scope="session")
def classifier(cases):
    return FracspanClassifier().fit(cases[0][:30], cases[1][:30])


@pytest.fixture(scope="session")
def regressor(cases):
    return FracspanRegressor().fit(cases[0][:30], cases[2][:30])


@pytest.fixture(scope="session")
def novelty(cases):
    return FracspanNovelty().fit(cases[0][::3])
