"""Transition entropies with ``relative_to_chance=True``."""

import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

import fracspan as fs
from fracspan.sklearn import MTECMTransformer
from support.reference import patterns as reference
from support.signals import make_autoregressive, make_signal, nonconstant_signals


def assert_matches_reference(x, **options):
    states = fs.symbolize(x, **options)
    assume(len(np.unique(states)) < len(x))
    expected = fs.transition_entropy(x, **options) / reference.compute_chance_entropy(states)
    actual = fs.transition_entropy(x, relative_to_chance=True, **options)
    assert_allclose(actual, expected, rtol=1e-9)


@settings(max_examples=40)
@given(nonconstant_signals(12, 600), st.sampled_from([(1, 2), (2, 3), (4, 4), (6, 8)]))
def test_chance_level_matches_hypergeometric_distribution(x, shape):
    assert_matches_reference(x, alpha=0.5, m=shape[0], classes=shape[1])


@given(st.just(make_signal("noise", 20_000)))
def test_chance_level_of_long_series(x):
    assert_matches_reference(x, m=1, classes=3)


def test_ordinal_chance_level_uses_window_count():
    x = make_signal("walk", 300)
    chance = reference.compute_chance_entropy(reference.get_ordinal_states(x, 4, 2))
    actual = fs.ordinal_transition_entropy(x, 4, 2, relative_to_chance=True, base=2)
    assert_allclose(actual, fs.ordinal_transition_entropy(x, 4, 2) / chance)


@pytest.mark.parametrize("n", [256, 4096])
def test_white_noise_is_near_one_at_any_length(n):
    x = make_autoregressive(0, (30, n))
    assert fs.transition_entropy(x, relative_to_chance=True)[:, -1].mean() == pytest.approx(1, 0.02)


@pytest.mark.parametrize("pairs", ["mean", "paper"])
def test_features_average_relative_entropies_of_channels(pairs):
    x = np.array([make_signal(kind, 300) for kind in ("noise", "walk", "flat")])
    expected = fs.mtecm_features(x, pairs=pairs)
    expected[:10] = fs.transition_entropy(x, relative_to_chance=True).mean(axis=0)
    actual = fs.mtecm_features(x, pairs=pairs, relative_to_chance=True)
    assert_allclose(actual, expected, rtol=1e-12)
    transformer = MTECMTransformer(pairs=pairs, relative_to_chance=True)
    assert_array_equal(transformer.fit_transform(x[None])[0], actual)


def test_zero_chance_level_gives_nan_unless_series_is_constant():
    assert not fs.transition_entropy(np.ones(50), relative_to_chance=True).any()
    ramp = np.arange(50)
    with pytest.warns(fs.UndefinedWarning, match="by chance is 0"):
        assert np.isnan(fs.ordinal_transition_entropy(ramp, relative_to_chance=True)).all()
    with pytest.warns(fs.UndefinedWarning, match="by chance is 0"):
        assert np.isnan(
            fs.transition_entropy(ramp, m=1, classes=999, relative_to_chance=True)
        ).all()


@pytest.mark.parametrize("function", [fs.transition_entropy, fs.ordinal_transition_entropy])
def test_other_estimators_raise(function):
    with pytest.raises(ValueError, match="plugin"):
        function(make_signal("noise", 50), estimator="chao_shen", relative_to_chance=True)
