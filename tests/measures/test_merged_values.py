"""The warning that quantile classes merge distinct values of a discrete series."""

from functools import partial

import numpy as np
import pytest

import fracspan as fs
from fracspan.sklearn import MTECMTransformer
from support.signals import make_signal

pytestmark = pytest.mark.filterwarnings("error::fracspan.MergedValuesWarning")

# The rare values 1 and 2 are both in the top quartile.
SYMBOLS = np.random.default_rng(0).choice(3, (2, 400), p=[0.9, 0.05, 0.05]).astype(float)
NOISE = make_signal("noise", 800).reshape(2, 400)
CALLS = {
    "mutual_information": fs.mutual_information,
    "transfer_entropy": fs.transfer_entropy,
    "symbolize": partial(fs.symbolize, m=1),
    "transition_entropy": lambda x, **options: fs.transition_entropy(x[0], m=2, **options),
    "transition_network": lambda x, **options: fs.transition_network(x[0], m=2, **options),
    "mtecm": partial(fs.mtecm, m=2),
    "dispersion_entropy": fs.dispersion_entropy,
    "multiscale_entropy": partial(fs.multiscale_entropy, scales=2, measure="dispersion"),
    "multivariate_dispersion_entropy": fs.multivariate_dispersion_entropy,
    "feature_set": lambda x, **options: fs.FeatureSet("rms, dispersion_entropy", **options)(x),
    "stream": lambda x, **options: fs.Stream(400, 400, 2, "mutual_information", **options).push(x),
    "transformer": lambda x, **options: MTECMTransformer(m=2, **options).fit_transform(x[None]),
}


@pytest.mark.parametrize("name", CALLS)
def test_merged_values_warn_until_classes_separate_them(name):
    with pytest.warns(fs.MergedValuesWarning, match="Increase classes"):
        CALLS[name](SYMBOLS, classes=4, partition="quantile")
    for x, class_count in [(SYMBOLS, 40), (SYMBOLS > 0, 4), (NOISE, 4)]:
        CALLS[name](x, classes=class_count, partition="quantile")


def test_extract_names_only_the_affected_recording():
    recordings = [fs.io.Recording.from_array(x, name=str(x is SYMBOLS)) for x in (NOISE, SYMBOLS)]
    with pytest.warns(UserWarning, match="True: quantile classes merge") as caught:
        fs.extract(recordings, "mutual_information")
    assert len(caught) == 1


def test_merged_values_do_not_hide_an_undefined_result():
    features = fs.FeatureSet("dispersion_entropy(partition=quantile), kurtosis")
    with pytest.warns(fs.UndefinedWarning, match="constant"):
        features([SYMBOLS[0], np.ones(400)])


def test_surrogate_test_warns_once():
    with pytest.warns(fs.MergedValuesWarning) as caught:
        fs.surrogate_test(SYMBOLS, "mutual_information", 5)
    assert len(caught) == 1
