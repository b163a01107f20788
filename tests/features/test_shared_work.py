"""A set shares work between its measures, and must be bitwise identical to separate calls."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from fracspan._features.feature_set import FeatureSet
from support.signals import KINDS, make_signal

MEASURE_TEXTS = [
    "band_power(rate=256)",
    "spectral_entropy(segment=1024)",
    "band_power(rate=256, segment=512)",
    "band_power(rate=256, envelope=True)",
    "band_power(rate=256, envelope=True, segment=512)",
    "band_power(rate=256, envelope=[20, 60])",
    "mtecm",
    "sample_entropy",
    "approximate_entropy",
    "hjorth",
    "dfa",
    "rms",
    "kurtosis",
    "zero_crossings(threshold=mean)",
    "dispersion_entropy",
]
X = np.array([[make_signal(kind, 1500, seed) for kind in KINDS] for seed in range(2)], dtype="f4")
X[1, 2, 700] = np.nan


@pytest.mark.filterwarnings("ignore::fracspan.UndefinedWarning")
@pytest.mark.parametrize("workers", [1, 3])
@pytest.mark.parametrize("x", [X, X[:1], X[:1, :1], [X[0], X[0, :, :600]]])
def test_feature_set_equals_separate_measures(x, workers):
    expected = np.hstack([FeatureSet(text)(x, workers=1) for text in MEASURE_TEXTS])
    assert_array_equal(FeatureSet(MEASURE_TEXTS)(x, workers=workers), expected)


def test_warning_gives_cause_of_first_undefined_measure():
    x = [[np.resize([0.0, 1], 100), np.ones(100)]]
    with pytest.warns(RuntimeWarning, match="constant"):
        FeatureSet("kurtosis, katz_fd")(x)
    with pytest.warns(RuntimeWarning, match="regular"):
        FeatureSet("katz_fd, kurtosis")(x)
