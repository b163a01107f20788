import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from statsmodels.tsa.stattools import adfuller

import fracspan as fs
from support.reference import series as reference
from support.signals import (
    make_signal,
    signals,
)


@pytest.mark.filterwarnings("ignore::fracspan.UndefinedWarning")
@settings(max_examples=150)
@given(
    signals(20, 300, ("noise", "walk", "smooth", "ties", "spike", "flat_stretch")),
    st.integers(0, 2),
    st.sampled_from([0.1, 0.3, 1]),
    st.none() | st.integers(0, 5),
)
def test_order_matches_linear_search(x, integration_order, step, lags):
    for _ in range(integration_order):
        x = x.cumsum()
    assert_allclose(
        fs.stationary_order(x, step, lags=lags), reference.stationary_order(x, step, lags)
    )


@pytest.mark.filterwarnings("ignore::FutureWarning")
def test_order_matches_statsmodels():
    x = make_signal("walk", 1000)

    def rejects_unit_root(order):
        result = adfuller(fs.fracdiff(x - x[0], order)[100:], 9, "c", autolag=None)
        return result[0] < result[4]["5%"]

    actual = fs.stationary_order(x, 0.05)
    assert 0 < actual < 1
    assert actual == pytest.approx(next(d for d in np.arange(0, 1, 0.05) if rejects_unit_root(d)))


def test_nonstationary_second_difference_gives_nan():
    integrated_three_times = make_signal("noise", 1000).cumsum().cumsum().cumsum()
    with pytest.warns(fs.UndefinedWarning, match="2 of 2.*second difference"):
        assert np.isnan(fs.stationary_order([integrated_three_times, np.arange(1000.0)])).all()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"step": 0}, "step must be from 1e-6 to 1, not 0"),
        ({"step": 1.5}, "step must be"),
        ({"lags": -1}, "lags must be from 0"),
        ({"lags": 32}, "at least 101 samples, not 100"),
    ],
)
def test_invalid_parameter_raises(options, message):
    with pytest.raises(ValueError, match=message):
        fs.stationary_order(make_signal("walk", 100), **options)
