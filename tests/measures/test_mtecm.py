import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.stats import rankdata

import fracspan as fs
from support.reference import mtecm as reference
from support.signals import (
    KINDS,
    make_signal,
    signals,
)

ESTIMATORS = ["plugin", "miller_madow", "chao_shen", "schurmann_grassberger"]
orders = st.sampled_from([0, 0.1, 0.5, 0.83, 1, 1.4, 2])
shapes = st.sampled_from([(1, 2), (2, 3), (4, 4), (3, 7), (6, 5), (8, 16), (2, 300), (20, 2)])
span_choices = st.integers(1, 23) | st.lists(st.integers(1, 28), min_size=1, max_size=6)


def list_spans(spans):
    return range(1, spans + 1) if isinstance(spans, int) else spans


@given(signals(1, 400), orders, st.integers(1, 6), st.booleans(), st.sampled_from([None, 3, 70]))
def test_state_space(x, alpha, m, center, memory):
    expected = reference.state_space(x, alpha, m, center, memory).astype(float)
    actual = fs.state_space(x, alpha, m, center=center, memory=memory)
    assert_allclose(actual, expected, rtol=0, atol=1e-12 * np.abs(expected).max())


@given(signals(2, 400), orders, shapes, st.booleans(), st.sampled_from([None, 3, 70]))
def test_symbols(x, alpha, shape, center, memory):
    actual = fs.symbolize(x, alpha, *shape, center=center, memory=memory)
    assert actual.dtype == np.int64
    assert_array_equal(actual, reference.symbolize(x, alpha, *shape, center, memory))


@given(signals(2, 3000), orders, shapes, st.booleans())
def test_quantile_symbols(x, alpha, shape, center):
    options = {"center": center, "memory": 5, "partition": "quantile"}
    expected = reference.symbolize(x, alpha, *shape, **options)
    assert_array_equal(fs.symbolize(x, alpha, *shape, **options), expected)


@pytest.mark.parametrize("classes", [2, 4, 7, 128, 129, 5000, 2**32])
@pytest.mark.parametrize(("n", "levels"), [(9, 3), (700, 2), (700, 40), (20_011, 3000)])
def test_quantile_classes_follow_mean_rank(n, levels, classes):
    x = np.random.default_rng(n).integers(levels, size=n) ** 2
    twice_the_rank = (2 * rankdata(x)).astype(np.int64)
    expected = classes * (twice_the_rank - 1) // (2 * n)
    assert_array_equal(fs.symbolize(x, m=1, classes=classes, partition="quantile"), expected)


def test_quantile_classes_are_robust_to_spike():
    x = make_signal("noise", 4000)
    x[17] = 1e6
    assert fs.transition_entropy(x, m=1, spans=1) < 0.01
    assert fs.transition_entropy(x, m=1, spans=1, partition="quantile") > 0.99 * np.log(4)


def test_all_state_functions_apply_partition():
    x = np.exp([make_signal("noise", 300, seed) for seed in range(2)])
    options = {"m": 2, "partition": "quantile"}
    states = fs.symbolize(x, **options)
    within = np.mean([reference.compute_transition_entropy(one, 1) for one in states])
    assert fs.mtecm(x, **options).within[0] == pytest.approx(within)
    assert fs.mtecm_features(x, **options)[0] == pytest.approx(within)
    expected = reference.compute_divergence_matrix(states, 1, 16, 0.5)
    assert_allclose(fs.transition_divergence(x, **options)[0], expected, atol=1e-12)
    network = fs.transition_network(x[0], **options)
    assert_array_equal(np.repeat(network.source, network.count), np.sort(states[0, :-1]))


@given(signals(30, 500), orders, shapes, span_choices, st.sampled_from(ESTIMATORS))
def test_entropy(x, alpha, shape, spans, estimator):
    m, classes = shape
    states = fs.symbolize(x, alpha, m, classes)
    expected = [
        reference.compute_transition_entropy(states, s, estimator, classes**m)
        for s in list_spans(spans)
    ]
    actual = fs.transition_entropy(x, alpha, m, classes, spans, estimator=estimator)
    assert_allclose(actual, expected if np.ptp(x) else 0, atol=1e-11)


@pytest.mark.parametrize(
    ("kind", "n", "m", "classes"),
    [
        ("noise", 30_000, 4, 4),
        ("spike", 30_000, 4, 4),
        ("walk", 70_001, 3, 5),
        ("noise", 140_000, 8, 16),
    ],
)
def test_entropy_of_long_series(kind, n, m, classes):
    x = make_signal(kind, n)
    states = fs.symbolize(x, 0.3, m, classes)
    expected = [reference.compute_transition_entropy(states, span) for span in (1, 2)]
    assert_allclose(fs.transition_entropy(x, 0.3, m, classes, 2), expected, atol=1e-11)


def test_state_space_of_long_series_matches_fracdiff():
    x = make_signal("noise", 600_000)
    assert_allclose(fs.state_space(x, 0.3)[3], fs.fracdiff(x - x.mean(), 0.9), atol=1e-11)


@given(signals(12, 300), orders, shapes, st.integers(1, 10))
def test_network(x, alpha, shape, span):
    rows = reference.count_transitions(fs.symbolize(x, alpha, *shape), span)
    expected = sorted((a, b, count) for a, row in rows.items() for b, count in row.items())
    actual = fs.transition_network(x, alpha, *shape, span)
    assert list(zip(actual.source, actual.target, actual.count, strict=True)) == expected


@pytest.mark.parametrize(("m", "classes"), [(4, 4), (8, 16)])
def test_network_converts_to_sparse_matrix(m, classes):
    matrix = fs.transition_network(
        make_signal("noise", 200), m=m, classes=classes, span=3
    ).to_scipy()
    assert matrix.shape == (classes**m,) * 2
    assert matrix.data.sum() == 197


@given(
    st.lists(st.sampled_from(list(KINDS)), min_size=1, max_size=6),
    st.integers(30, 120),
    shapes,
    st.sampled_from([1, 3, 11, [7, 2]]),
    st.sampled_from([0, 1e-200, 0.01, 0.5, 3]),
)
def test_divergence_and_components(kinds, n, shape, spans, beta):
    x = np.array([make_signal(kind, n, seed) for seed, kind in enumerate(kinds)])
    (m, classes), k = shape, len(kinds)
    states = fs.symbolize(x, 0.4, m, classes)
    expected = np.array(
        [
            reference.compute_divergence_matrix(states, s, classes**m, beta)
            for s in list_spans(spans)
        ]
    )
    options = {"alpha": 0.4, "m": m, "classes": classes, "spans": spans}
    assert_allclose(fs.transition_divergence(x, pseudocount=beta, **options), expected, atol=1e-9)

    parts = fs.mtecm(x, pseudocount=beta, **options)
    assert_allclose(parts.within, fs.transition_entropy(x, **options).mean(axis=0), atol=1e-12)
    assert_allclose(parts.between, expected.sum(axis=(1, 2)) / max(k * (k - 1), 1), atol=1e-9)
    assert_array_equal(parts.total, parts.within + parts.between)
    paper = fs.mtecm(x, pairs="paper", pseudocount=beta, **options).between
    assert_allclose(paper, np.tril(expected).sum(axis=(1, 2)) / math.factorial(k - 1), atol=1e-9)


def test_equal_channels_have_no_divergence():
    x = np.tile(make_signal("noise", 5000), (5, 1))
    assert not fs.transition_divergence(x).any()
    assert not fs.mtecm(x).between.any()


def test_deterministic_series_has_exactly_zero_entropy():
    assert not fs.transition_entropy(np.resize([0, 1], 999), m=1).any()


def test_alpha_sequence_adds_axis():
    x = make_signal("noise", 1200).reshape(2, 3, 200)
    for function in (fs.state_space, fs.symbolize, fs.transition_entropy):
        assert_allclose(function(x, [0.2, 1])[:, :, 1], function(x, 1), atol=1e-12)
    assert_allclose(fs.transition_divergence(x, [1, 0.2])[:, 1], fs.transition_divergence(x, 0.2))
    assert_allclose(fs.mtecm(x, np.array([1, 0.2])).total[:, 1], fs.mtecm(x, 0.2).total)
    assert fs.transition_entropy(x, [0.2]).shape == (2, 3, 1, 10)


@pytest.mark.parametrize("channels", [1, 3])
def test_features_concatenate_components_and_variances(channels):
    x = make_signal("walk", 300 * channels).reshape(channels, 300) * [[1], [1e3], [1e-3]][:channels]
    parts = fs.mtecm(x)
    entropies = [parts.within, parts.between][:channels]
    each = fs.state_space(x).var(axis=-1, ddof=1)
    variances = each.mean(axis=0)
    for amplitude, tail in [
        ("variance", variances),
        ("log_variance", np.log(variances)),
        ("mean_log", np.log(each).mean(axis=0)),
        (None, []),
    ]:
        actual = fs.mtecm_features(x, amplitude=amplitude)
        assert_allclose(actual, np.concatenate([*entropies, tail]), rtol=1e-11)
        assert len(fs.mtecm_feature_names(channels, amplitude=amplitude)) == len(actual)


def test_default_amplitude_weights_channels_equally():
    x = np.array([make_signal("noise", 300) * 1e6, make_signal("walk", 300) * 1e-6, np.ones(300)])
    change = fs.mtecm_features(x * [[1], [4], [1]]) - fs.mtecm_features(x)
    assert_allclose(change[20:], np.log(16) / 2)


def test_features_by_channel_and_order():
    x = make_signal("noise", 600).reshape(2, 300)
    options = {"alpha": (0.1, 0.4), "per_channel": True}
    names = fs.mtecm_feature_names(2, **options)
    actual = dict(zip(names, fs.mtecm_features(x, **options), strict=True))
    assert actual["ch2_alpha0.4_within_3"] == fs.transition_entropy(x[1], 0.4)[2]
    assert actual["ch1_alpha0.1_log_variance_1"] == pytest.approx(np.log(x[0].var(ddof=1)))


def test_default_feature_names():
    assert fs.mtecm_feature_names() == [
        *(f"within_{span}" for span in range(1, 11)),
        *(f"log_variance_{j}" for j in range(1, 5)),
    ]


@pytest.mark.parametrize("unit", [1e-200, 1e200])
def test_log_variances_are_accurate_at_extreme_scales(unit):
    x = np.array([make_signal("noise", 300), np.zeros(300)])
    shifted = fs.mtecm_features(x * unit) - fs.mtecm_features(x)
    assert_allclose(shifted, [0] * 20 + [2 * np.log(unit)] * 4, atol=1e-11)
    with pytest.warns(fs.UndefinedWarning, match="overflows or underflows"):
        fs.mtecm_features(x * unit, amplitude="variance")


def test_constant_case_has_nan_log_variance():
    with pytest.warns(fs.UndefinedWarning, match="constant"):
        actual = fs.mtecm_features(np.full((1, 50), 3.3))
    assert_array_equal(actual, [0] * 10 + [np.nan] * 4)
    assert not fs.mtecm_features(np.full((1, 50), 3.3), amplitude="variance").any()


def test_constant_channel_contributes_zero_for_every_estimator():
    x = np.array([make_signal("noise", 200), np.ones(200)])
    for estimator in ESTIMATORS:
        within = fs.mtecm_features(x, estimator=estimator)[:10]
        assert_allclose(within, fs.transition_entropy(x[0], estimator=estimator) / 2)


@pytest.mark.parametrize("estimator", ["plugin", "chao_shen"])
@pytest.mark.parametrize("n", [40_000, 300_000])
def test_result_is_bitwise_identical_for_any_thread_count(estimator, n):
    x = make_signal("noise", n)
    actual = [fs.transition_entropy(x, estimator=estimator, workers=count) for count in (1, 2, 5)]
    assert (actual[0] == actual).all()
