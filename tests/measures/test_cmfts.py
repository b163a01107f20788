import json
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import optimize

import fracspan as fs
from support.reference import cmfts as reference
from support.signals import (
    make_signal,
    signals,
)

pytestmark = pytest.mark.filterwarnings("ignore::fracspan.UndefinedWarning")

GOLDEN = json.loads((Path(__file__).parents[1] / "golden" / "series_features.json").read_text())


def compute_named_features(x, **options):
    return dict(zip(fs.CMFTS_NAMES, fs.cmfts(x, **options), strict=True))


@pytest.mark.parametrize("case", GOLDEN["series"] + GOLDEN["edge_cases"], ids=lambda c: c["name"])
def test_series_features_match_r(case):
    actual = compute_named_features(case["x"])
    assert list(case["tsfeatures"]) == list(fs.CMFTS_NAMES[10:])
    for name, value in case["tsfeatures"].items():
        if name == "hurst" and np.ptp(case["x"]) == 0:
            value = None  # R's is rounding noise.
        if name not in case.get("not_exact", ()):
            expected = np.nan if value is None else value
            floor = 0 if name == "spike" else 1e-3
            tolerance = 1e-6 * max(abs(value or 0), floor)
            assert_allclose(actual[name], expected, rtol=0, atol=tolerance, err_msg=name)


@given(signals(97, 500).filter(np.ptp), st.sampled_from([1, 3, 5]))
def test_max_kl_shift_matches_reference(x, power):
    x = (x - x.mean()) ** power  # Heavy tails make the kernels narrow.
    size, time = fs.cmfts(x, columns=["max_kl_shift", "time_kl_shift"])
    increments = reference.compute_divergence_increments(x)
    assert_allclose([size, increments[int(time) - 48]], increments.max(), rtol=1e-6, atol=1e-9)


@pytest.mark.parametrize("kind", ["noise", "walk", "flat_stretch", "spike"])
@pytest.mark.parametrize("n", [7, 100, 101, 102, 330])
def test_hurst_maximizes_likelihood(kind, n):
    x = make_signal(kind, n) + make_signal("noise", n, 1).cumsum() / 8
    optimum = optimize.minimize_scalar(
        lambda d: reference.compute_hurst_objective(x, d), bounds=(0, 0.5), options={"xatol": 1e-5}
    )
    assert fs.cmfts(x, columns=["hurst"])[0] == pytest.approx(0.5 + optimum.x, abs=1e-4)


@given(signals(6, 600))
def test_first_ten_columns_equal_measure_functions(x):
    expected = np.array(
        [
            fs.lempel_ziv(x),
            fs.approximate_entropy(x),
            fs.sample_entropy(x),
            fs.permutation_entropy(x, 4, normalize="per_symbol"),
            fs.shannon_entropy(x, "chao_shen"),
            fs.shannon_entropy(x, "schurmann_grassberger"),
            fs.spectral_entropy(x),
            fs.forbidden_patterns(x),
            fs.kurtosis(x),
            fs.skewness(x),
        ]
    )
    assert_array_equal(fs.cmfts(x)[:10], np.where(np.isinf(expected), np.nan, expected))


@given(signals(0, 300), st.lists(st.sampled_from(fs.CMFTS_NAMES), min_size=1, max_size=5))
def test_selected_columns_equal_full_set(x, columns):
    all_features = compute_named_features(x)
    assert_array_equal(fs.cmfts(x, columns=columns), [all_features[name] for name in columns])


def test_single_column_equals_full_set():
    x = make_signal("walk", 200)
    assert [fs.cmfts(x, columns=[name])[0] for name in fs.CMFTS_NAMES] == list(fs.cmfts(x))


@pytest.mark.parametrize(
    ("min_length", "columns"),
    [
        (3, "x_acf1 entropy hurst stability unitroot_kpss trend spike e_acf1"),
        (6, "x_pacf5 nonlinearity"),
        (7, "diff1x_pacf5"),
        (8, "diff2x_pacf5"),
        (9, "max_level_shift max_var_shift"),
        (11, "x_acf10 diff1_acf1 e_acf10"),
        (12, "diff1_acf10 diff2_acf1"),
        (13, "diff2_acf10"),
        (20, "time_level_shift time_var_shift"),
        (97, "max_kl_shift time_kl_shift"),
    ],
)
def test_minimum_lengths(min_length, columns):
    x = make_signal("noise", min_length)
    assert np.isfinite(fs.cmfts(x, columns=columns.split())).all()
    with pytest.warns(fs.UndefinedWarning, match="too short"):
        assert np.isnan(fs.cmfts(x[:-1], columns=columns.split())).all()


def test_single_sample_gives_nan_series_features():
    assert np.isnan(fs.cmfts([1.5])[10:]).all()


def test_rounding_errors_are_not_reported_as_features():
    with pytest.warns(fs.UndefinedWarning, match="so regular"):
        line = compute_named_features(np.arange(200))
    assert np.isnan([line["diff1_acf1"], line["nonlinearity"], line["e_acf1"]]).all()
    assert line["trend"] == 1


def test_unknown_column_raises():
    with pytest.raises(ValueError, match="CMFTS_NAMES, not 'hurts'"):
        fs.cmfts(make_signal("noise", 100), columns=["hurts"])


@pytest.mark.parametrize("case", GOLDEN["series"], ids=lambda case: case["name"])
def test_first_ten_columns_differ_from_r_as_documented(case):
    actual, r_values = compute_named_features(case["x"]), case["r_cmfts_first_ten"]
    shrink = 1 - 1 / len(case["x"])
    assert actual["lempel_ziv"] == pytest.approx(r_values["lempel_ziv"])
    assert actual["approximate_entropy"] == pytest.approx(r_values["aproximation_entropy"])
    assert actual["skewness"] * shrink**1.5 == pytest.approx(r_values["Skewness"])
    assert (actual["kurtosis"] + 3) * shrink**2 - 3 == pytest.approx(r_values["Kurtosis"])
    assert actual["spectral_entropy"] != pytest.approx(r_values["spectral_entropy"])
