import numpy as np
import pytest
import xarray
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

import fracspan as fs
from support.reference import series as reference
from support.signals import make_signal, signals


@pytest.mark.filterwarnings("ignore::fracspan.UndefinedWarning")
@given(
    signals(200, 600, ("noise", "walk", "smooth", "ties", "binary", "flat_stretch", "spike")),
    st.sampled_from([(-4, -2, 0, 2, 4), (-20, -0.5, 20), (1, 2, 3.5)]),
    st.sets(st.integers(6, 100), min_size=2, max_size=6),
    st.integers(0, 3),
)
def test_exponents_and_width_match_reference(x, q, sizes, order):
    hurst, width = reference.multifractal_dfa(x, np.array(q, float), sizes, order)
    actual = fs.multifractal_dfa(x, q, sizes, order)
    assert_allclose(actual.hurst, hurst, atol=1e-7)
    assert_allclose(actual.width, width, atol=1e-7)


def test_second_moment_equals_dfa_from_minimum_length():
    x = make_signal("walk", 207)
    assert_allclose(fs.multifractal_dfa(x).hurst[3], fs.dfa(x, [17, 20]))
    with pytest.raises(ValueError, match="at least 207 samples"):
        fs.multifractal_dfa(x[1:])


def test_binomial_cascade_has_analytic_width():
    x = 3.0 ** np.bitwise_count(np.arange(2**14))
    q = np.array([-4, -2, 2, 4])
    expected = 1 / q - np.log2(0.75**q + 0.25**q) / q
    actual = fs.multifractal_dfa(x, q, 2 ** np.arange(6, 12)).hurst
    assert_allclose(np.diff(actual), np.diff(expected), atol=1e-6)


def test_constant_segment_makes_nonpositive_orders_undefined():
    with pytest.warns(fs.UndefinedWarning, match="constant segment"):
        hurst, width = fs.multifractal_dfa(make_signal("flat_stretch", 1000))
    assert np.isnan([*hurst, width]).tolist() == [True, True, True, False, False, True]


def test_feature_columns_and_surrogate_test():
    x = make_signal("noise", 300)
    features = fs.FeatureSet("multifractal_dfa(q=[-1.5, 0, 2])")
    suffixes = ["hurst_-1.5", "hurst_0", "hurst_2", "width"]
    assert features.names() == [f"multifractal_dfa_{suffix}" for suffix in suffixes]
    assert_allclose(features(x), np.append(*fs.multifractal_dfa(x, [-1.5, 0, 2])))
    test = fs.surrogate_test(x, "multifractal_dfa", 3, method="shuffle")
    assert_allclose(test.value, np.append(*fs.multifractal_dfa(x)))


@pytest.mark.parametrize("q", [[1, 2], [1, 3, 2], [0, 1e-7, 1], [0, 1, 21], [0, 1, np.nan]])
def test_invalid_q_raises(q):
    with pytest.raises(ValueError, match="in q must be"):
        fs.multifractal_dfa(make_signal("noise", 300), q)


def test_data_array_result_keeps_batch_dimensions():
    x = make_signal("noise", 600).reshape(2, 300)
    hurst, width = fs.multifractal_dfa(xarray.DataArray(x.T, dims=("time", "channel")))
    assert (hurst.dims, width.dims) == (("channel", "q"), ("channel",))
    assert_allclose(width, fs.multifractal_dfa(x).width)
