import math

import numpy as np
import pytest
from hypothesis import assume, example, given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import signal, stats

import fracspan as fs
from support.reference import measures as reference
from support.reference.counts import compute_entropy
from support.signals import KINDS, NONCONSTANT_KINDS, make_signal, nonconstant_signals, signals

pytestmark = pytest.mark.filterwarnings("ignore::fracspan.UndefinedWarning")

ESTIMATORS = ["plugin", "miller_madow", "chao_shen", "schurmann_grassberger"]
DIGITS = [1, 2, 3, 5, 3, 1, 2, 4, 5, 7, 3, 2, 6, 2, 4, 8, 2]
TENTHS = [0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8]


def assert_close(actual, expected):
    assert_allclose(actual, expected, rtol=1e-10, atol=1e-11)


@pytest.mark.parametrize(
    ("function", "x", "options", "expected"),
    [
        (fs.sample_entropy, DIGITS, {"tolerance": 2}, 0.494696241836107),
        (
            fs.sample_entropy,
            np.cos(np.linspace(0, 30, 100)),
            {"tolerance": 0.2},
            0.2767230586620615,
        ),
        (fs.sample_entropy, TENTHS, {"tolerance": 0.2}, math.log(9 / 8)),
        (fs.sample_entropy, TENTHS, {"tolerance": 0.21}, 0.0),
        (fs.sample_entropy, [-1, 2, 1, 3, 3], {}, math.nan),
        (fs.approximate_entropy, range(1, 8), {"tolerance": 0.4}, math.log(5 / 6)),
        (
            fs.multiscale_entropy,
            DIGITS,
            {"scales": [2], "tolerance": 2, "refined": True},
            math.log(15 / 7),
        ),
        (fs.permutation_entropy, [1, 1, 2, 2, 3, 3, 4, 4], {"order": 4}, 0.0),
        (fs.lempel_ziv, list(map(int, "1001111011000010")), {"normalize": False}, 6),
        (fs.lempel_ziv, [0] * 8, {"normalize": False}, 2),
        (fs.permutation_entropy, [4, 7, 9, 10, 6, 11, 3], {"base": 2}, 1.521928),
        (fs.permutation_entropy, [4, 7, 9, 10, 6, 11, 3], {"order": 2, "base": 2}, 0.918296),
    ],
)
def test_known_value(function, x, options, expected):
    actual = function(x, **options)
    assert_allclose(actual, expected, atol=1e-6 if "base" in options else 1e-14)
    assert math.isnan(expected) or np.signbit(actual) == np.signbit(expected)


def check_templates(x, m, tolerance):
    counts = reference.count_sample_matches(x, m, tolerance)
    assert_close(
        fs.sample_entropy(x, m, tolerance=tolerance), reference.compute_entropy_from_matches(counts)
    )
    expected = reference.approximate_entropy(x, m, tolerance)
    assert_close(fs.approximate_entropy(x, m, tolerance=tolerance), expected)


@given(
    nonconstant_signals(12, 700),
    st.sampled_from([1, 2, 3, 5, 10]),
    st.sampled_from([0, 0.05, 0.3, 1, 3]),
)
def test_templates(x, m, tolerance):
    check_templates(x, m, tolerance)


@pytest.mark.parametrize("kind", NONCONSTANT_KINDS)
@pytest.mark.parametrize("m", [2, 3])
def test_templates_in_wide_blocks(kind, m):
    x = make_signal(kind, 2500)
    check_templates(x, m, x.std())


def test_templates_over_many_orders_of_magnitude():
    x = np.random.default_rng(0).permutation(np.repeat(1.5 ** np.arange(-500.0, 500), 2))
    check_templates(x, 1, 1e-40)
    assert fs.lempel_ziv(x, "median", False) == reference.count_phrases(x >= np.median(x))


def test_undefined_sample_entropy_warns_with_cause():
    with pytest.warns(fs.UndefinedWarning, match="infinite"):
        assert fs.sample_entropy([1, 2, 3, 1, 2, 9], tolerance=0.1) == math.inf
    with pytest.warns(fs.UndefinedWarning, match="undefined$|length m match"):
        assert math.isnan(fs.sample_entropy([1, 2, 4, 8, 16], tolerance=0.1))


def check_ordinal(x, order, delay):
    counts = reference.count_ordinal_patterns(x, order, delay)
    nats, possible = compute_entropy(counts.values()), math.factorial(order)
    for normalize, divisor in [(False, 1), (True, math.log(possible)), ("per_symbol", order - 1)]:
        assert_close(fs.permutation_entropy(x, order, delay, normalize), nats / divisor)
    assert fs.forbidden_patterns(x, order, delay) == possible - len(counts)
    assert_close(fs.forbidden_patterns(x, order, delay, True), 1 - len(counts) / possible)


@given(signals(60, 3000), st.integers(2, 8) | st.integers(2, 18), st.integers(1, 3))
def test_ordinal_patterns(x, order, delay):
    check_ordinal(x, order, delay)


@given(signals(20, 2500), st.integers(2, 8), st.integers(1, 2))
def test_weighted_patterns_and_statistical_complexity(x, order, delay):
    weights = reference.sum_pattern_weights(x, order, delay)
    expected = stats.entropy(list(weights.values())) if weights else 0
    assert_close(fs.permutation_entropy(x, order, delay, weighted=True), expected)
    assert_close(fs.permutation_entropy(x * 2.0**600, order, delay, weighted=True), expected)
    expected = reference.statistical_complexity(x, order, delay)
    assert_close(fs.statistical_complexity(x, order, delay), expected)


def test_zero_weights_give_zero_entropy():
    assert fs.permutation_entropy([0, 1] * 9, delay=2, weighted=True) == 0


def test_statistical_complexity_of_the_highest_order():
    x = make_signal("noise", 500)  # No pattern repeats, and nearly all are unseen.
    assert_close(fs.statistical_complexity(x, 18), fs.permutation_entropy(x, 18, normalize=True))


def check_dispersion(x, m, classes, delay):
    nats = compute_entropy(reference.count_dispersion_patterns(x, m, classes, delay, x).values())
    assert_close(fs.dispersion_entropy(x, m, classes, delay), nats)
    assert_close(fs.dispersion_entropy(x, m, classes, delay, True), nats / m / math.log(classes))
    nats = compute_entropy(
        reference.count_dispersion_patterns(x, m, classes, delay, x, "quantile").values()
    )
    assert_close(fs.dispersion_entropy(x, m, classes, delay, partition="quantile"), nats)


@given(
    nonconstant_signals(20, 3000),
    st.integers(1, 4),
    st.sampled_from([2, 3, 6, 13, 200]),
    st.integers(1, 3),
)
def test_dispersion(x, m, classes, delay):
    check_dispersion(x, m, classes, delay)


@given(
    nonconstant_signals(20, 2500),
    st.sampled_from(ESTIMATORS),
    st.sampled_from([None, 1, 2, 6, 10, 100_000]),
    st.sampled_from([1, 2, 3, 12]),
)
@example(make_signal("noise", 228), "chao_shen", None, 2)  # Every word is seen once.
def test_shannon(x, estimator, bins, word):
    expected = reference.shannon_entropy(x, estimator, bins, word)
    assert_close(fs.shannon_entropy(x, estimator, bins, word), expected)


def check_lempel_ziv(x):
    median = np.median(x)
    for threshold, symbols in [
        ("mean", x >= x.mean() - 1e-9 * x.std()),
        ("median", x > median if median == x.min() else x >= median),
        (1.0, x >= 1),
        (None, x),
    ]:
        count = reference.count_phrases(symbols)
        assert fs.lempel_ziv(x, threshold, False) == count
        base = max(len(set(symbols)), 2)
        assert_close(fs.lempel_ziv(x, threshold), count * math.log(len(x), base) / len(x))


@given(signals(1, 1500))
def test_lempel_ziv(x):
    check_lempel_ziv(x)


@pytest.mark.parametrize("kind", KINDS)
def test_lempel_ziv_of_long_series(kind):
    x = make_signal(kind, 12_000)
    assert fs.lempel_ziv(x, x.mean(), False) == reference.count_phrases(x >= x.mean())


def check_spectrum_and_moments(x):
    nats = stats.entropy(signal.periodogram(x)[1])
    assert_close(fs.spectral_entropy(x), nats)
    assert_close(fs.spectral_entropy(x, True), nats / math.log(len(x) // 2 + 1))
    assert_close(fs.skewness(x), stats.skew(x))
    assert_close(fs.kurtosis(x), stats.kurtosis(x))


def test_spectrum_and_moments_at_every_kind_of_length():
    for n in [*range(2, 300), 625, 1000, 2187, 4097, 10_007, 20_014, 100_000]:
        check_spectrum_and_moments(make_signal("walk", n, n))


@given(nonconstant_signals(2, 3000))
def test_spectrum_and_moments(x):
    check_spectrum_and_moments(x)


@pytest.mark.parametrize("kind", NONCONSTANT_KINDS)
@pytest.mark.parametrize("n", range(21))
def test_short_series_match_reference_or_raise(kind, n):
    x = make_signal(kind, n, n)
    for min_length, function, check in [
        (4, fs.sample_entropy, lambda: check_templates(x, 2, 1.0)),
        (3, fs.permutation_entropy, lambda: check_ordinal(x, 3, 1)),
        (2, fs.dispersion_entropy, lambda: check_dispersion(x, 2, 6, 1)),
        (2, fs.spectral_entropy, lambda: check_spectrum_and_moments(x)),
        (1, fs.lempel_ziv, lambda: check_lempel_ziv(x)),
        (
            1,
            fs.shannon_entropy,
            lambda: assert_close(
                fs.shannon_entropy(x), reference.shannon_entropy(x, "plugin", 10, 1)
            ),
        ),
    ]:
        if n < min_length:
            with pytest.raises(ValueError, match=f"at least {min_length} samples, not {n}"):
                function(x)
        elif np.ptp(x):
            check()


def get_pooling_functions(x, measure, options):
    """Return the functions from a coarse-grained series to counts, and from counts to entropy."""
    tolerance = options.get("r", 0) * x.std(ddof=1)
    delay, partition = options.get("delay", 1), options.get("partition", "normal")
    ordinal = (
        reference.sum_pattern_weights if "weighted" in options else reference.count_ordinal_patterns
    )
    count = {
        "sample": lambda grain: reference.count_sample_matches(grain, 2, tolerance, delay),
        "fuzzy": lambda grain: reference.sum_fuzzy_similarities(grain, 2, tolerance, 1, delay),
        "dispersion": lambda g: reference.count_dispersion_patterns(g, 2, 5, delay, x, partition),
        "permutation": lambda grain: ordinal(grain, 4, delay),
    }[measure]
    if "r" in options:
        return count, reference.compute_entropy_from_matches
    return (
        count,
        lambda counts: compute_entropy(counts.values()) / math.log(options.get("base", math.e)),
    )


@pytest.mark.parametrize(
    ("measure", "options"),
    [
        ("sample", {"r": 0.31}),
        ("sample", {"r": 0.31, "delay": 2}),
        ("fuzzy", {"r": 0.31, "delay": 2}),
        ("dispersion", {"classes": 5, "delay": 2}),
        ("dispersion", {"classes": 5, "partition": "quantile"}),
        ("permutation", {"order": 4, "base": 2}),
        ("permutation", {"order": 4, "weighted": True}),
    ],
)
@settings(max_examples=25)
@given(
    nonconstant_signals(70, 300),
    st.integers(1, 5) | st.just([5, 2, 9]),
    st.booleans(),
    st.booleans(),
)
def test_multiscale(measure, options, x, scales, refined, composite):
    count, to_entropy = get_pooling_functions(x, measure, options)
    expected = []
    for scale in range(1, scales + 1) if isinstance(scales, int) else scales:
        counts = [
            count(grain) for grain in reference.iter_coarse_grained(x, scale, refined or composite)
        ]
        pools = [sum(counts[1:], counts[0])] if refined else counts
        expected.append(np.mean([to_entropy(pool) for pool in pools]))
    actual = fs.multiscale_entropy(x, scales, measure, refined, composite=composite, **options)
    assert_close(actual, expected)


@pytest.mark.parametrize(("refined", "max_scale"), [(False, 25), (True, 20)])
def test_multiscale_error_states_maximum_scale(refined, max_scale):
    x = make_signal("noise", 100)
    assert fs.multiscale_entropy(x, max_scale, refined=refined).shape == (max_scale,)
    with pytest.raises(ValueError, match=f"largest scale for 100 is {max_scale}"):
        fs.multiscale_entropy(x, max_scale + 1, refined=refined)


def test_multiscale_rejects_option_of_other_measure():
    with pytest.raises(TypeError, match="'order' is not an option of sample entropy"):
        fs.multiscale_entropy(make_signal("noise", 100), order=3)


@given(signals(1, 300), st.integers(1, 7), st.sampled_from([1, 2, 7, 32]))
def test_interval_features(x, depth, quantiles):
    assume(np.abs(x).max() > 0)
    options = {"alpha": (0, 0.5, 2), "depth": depth, "quantiles": quantiles}
    actual = fs.interval_features(x, **options)
    expected = reference.interval_features(x, options["alpha"], depth, quantiles)
    assert_allclose(actual, expected, rtol=0, atol=1e-12 * np.abs(x).max())
    assert len(set(fs.interval_feature_names(**options))) == len(actual)


@given(st.integers(0, 10**6), st.sampled_from([2, 5, 40]), st.integers(1, 400))
def test_lempel_ziv_of_long_runs(seed, max_run_length, run_count):
    lengths = np.random.default_rng(seed).integers(1, max_run_length + 1, run_count) * 3
    bits = np.repeat(np.arange(run_count) % 2, lengths)[seed % 3 :]
    assert fs.lempel_ziv(bits, 0.5, False) == reference.count_phrases(bits)
