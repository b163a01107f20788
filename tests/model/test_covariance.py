import numpy as np
import pytest
from numpy.testing import assert_allclose

from fracspan._model.fitting.feature_weighting import (
    BlendedWeighting,
    ColumnWeighting,
    SpatialWeighting,
)
from fracspan.sklearn import FracspanClassifier, FracspanNovelty
from support.reference import model as reference


@pytest.fixture(scope="module")
def mixtures():
    """A weak source, visible only in a difference of channels, has a power that gives the class."""
    rng = np.random.default_rng(0)
    y = np.arange(90) % 2
    X = 10 * rng.standard_normal((90, 1, 128)).cumsum(axis=-1) + rng.standard_normal((90, 4, 128))
    X[:, 2] += y[:, None] * 1.5 * rng.standard_normal((90, 128))
    return X, y


@pytest.fixture(scope="module")
def spatial_classifier(mixtures):
    X, y = mixtures
    return FracspanClassifier().fit(X[:40], y[:40])


def test_covariance_finds_source_under_common_interference(mixtures, spatial_classifier):
    X, y = mixtures
    families = [name for name in spatial_classifier.families if name != "covariance"]
    assert FracspanClassifier(families=families).fit(X[:40], y[:40]).score(X[40:], y[40:]) < 0.8
    assert spatial_classifier.score(X[40:], y[40:]) > 0.95
    assert next(iter(spatial_classifier.importances("family"))) == "covariance"
    assert next(iter(spatial_classifier.importances("channel"))) == "ch3"


@pytest.mark.parametrize("length", [128, 127])
def test_features_match_reference(mixtures, spatial_classifier, length):
    model, case = spatial_classifier.model_, mixtures[0][41, :, :length]
    fields = reference.parse_file(model.predictor.parameters.to_bytes())
    assert len(fields["covariance_dimensions"])
    expected = reference.evaluate_case(fields, case)
    assert_allclose(np.log(model.assess([case], 1).values[0]), np.log(expected), atol=1e-4)


def test_weightings_map_slopes_to_unweighted_rows():
    rng = np.random.default_rng(0)
    rows, targets = rng.standard_normal((12, 13), np.float32), rng.standard_normal((12, 2))
    gram = (rows @ rows.T).astype(float)
    spatial_weighting = SpatialWeighting(rows, 1, gram, [slice(4, 10), slice(10, 13)])
    for weighting in (ColumnWeighting(rows, 1), BlendedWeighting(rows, 1, 4), spatial_weighting):
        weighted_gram = weighting.fit_gram(targets, np.ones(12))
        assert np.trace(weighted_gram) == pytest.approx(np.trace(gram), rel=1e-5)
        assert not np.allclose(weighted_gram, gram, atol=0.1)
        assert_allclose(weighting.map_slopes(rows) @ rows.T, weighted_gram, atol=1e-4)


def test_spatial_weighting_finds_one_direction_among_many():
    rng = np.random.default_rng(0)
    y = np.arange(260) % 2
    sources = rng.standard_normal((260, 24, 64))
    sources[:, 0] *= 1 + 0.5 * y[:, None]
    X = rng.standard_normal((24, 24)) @ sources
    classifier = FracspanClassifier(families=["covariance"]).fit(X[:60], y[:60])
    assert classifier.score(X[60:], y[60:]) > 0.85


def test_whitening_drops_null_direction_of_average_reference(mixtures):
    X, y = mixtures
    X = X - X.mean(axis=1, keepdims=True)
    classifier = FracspanClassifier(families=["covariance"]).fit(X[:40], y[:40])
    assert set(classifier.model_.predictor.parameters["covariance_dimensions"]) == {3}
    assert classifier.score(X[40:], y[40:]) > 0.95


def test_covariance_alone_needs_labels_and_several_channels(mixtures):
    X, y = mixtures
    for estimator_type, cases in ((FracspanNovelty, X), (FracspanClassifier, X[:, :1])):
        with pytest.raises(ValueError) as caught:
            estimator_type(families=["covariance"]).fit(cases, y)
        assert caught.value.code == "no-features"
