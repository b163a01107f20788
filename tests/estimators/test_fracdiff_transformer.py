import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.pipeline import make_pipeline
from sklearn.utils import estimator_checks

import fracspan as fs
from fracspan.sklearn import FracDiffTransformer, MTECMTransformer
from support.signals import make_signal

X = make_signal("noise", 3200).reshape(4, 2, 400)
X[:, 1] = X[:, 1].cumsum(axis=-1) + 1000


@pytest.mark.filterwarnings("ignore::fracspan.UndefinedWarning")
@estimator_checks.parametrize_with_checks([FracDiffTransformer(), FracDiffTransformer(0.4)])
def test_transformer_passes_estimator_checks(estimator, check):
    check(estimator)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    "check",
    [
        estimator_checks.check_transformer_get_feature_names_out,
        estimator_checks.check_transformer_get_feature_names_out_pandas,
        estimator_checks.check_dataframe_column_names_consistency,
        estimator_checks.check_set_output_transform_pandas,
    ],
)
def test_transformer_passes_feature_name_checks(check):
    check("FracDiffTransformer", FracDiffTransformer(0.4))


@pytest.mark.parametrize("memory", [None, 20])
@pytest.mark.parametrize(
    "x", [X, X[:, :1], X[:, 0], X[:, 0].tolist(), pd.DataFrame(X[:, 0]).add_prefix("t")]
)
def test_fixed_order_preserves_shape_and_is_invertible(x, memory):
    transformer = FracDiffTransformer(0.4, memory=memory)
    actual = transformer.fit_transform(x)
    assert_array_equal(actual, fs.fracdiff(np.array(x), 0.4, memory=memory), strict=True)
    assert_allclose(transformer.inverse_transform(actual), x, atol=1e-9)


def test_each_channel_has_its_own_order():
    actual = FracDiffTransformer([0.2, 1]).fit_transform(X)
    assert_array_equal(actual[:, 0], fs.fracdiff(X[:, 0], 0.2))
    assert_array_equal(actual[:, 1], fs.fracdiff(X[:, 1], 1))


def test_estimated_orders_leave_no_trend_from_an_offset():
    transformer = FracDiffTransformer().fit(X)
    assert_array_equal(transformer.alpha_, fs.stationary_order(X).max(axis=0))
    actual = transformer.transform(X)
    assert_allclose(actual[:, 0], X[:, 0], atol=1e-14)
    assert_allclose(transformer.transform(X + 5000), actual + 5000)
    assert_allclose(transformer.inverse_transform(actual), X, atol=1e-9)


def test_unequal_and_padded_cases_agree():
    ragged = [X[0], X[1, :, :300]]
    padded = X[:2].copy()
    padded[1, :, 300:] = np.nan
    listed = FracDiffTransformer().fit_transform(ragged)
    stacked = FracDiffTransformer().fit_transform(padded)
    assert_allclose(stacked[1, :, :300], listed[1], atol=1e-10)
    assert np.isnan(stacked[1, :, 300:]).all()
    with pytest.warns(fs.UndefinedWarning, match=r"2 of 4 series.*\(1, 0\).*gap"):
        FracDiffTransformer(0.3, padding=False).fit_transform(padded)


def test_leading_gap_stays_local():
    x = X[:, 1].copy()
    x[2, 0] = np.nan
    with pytest.warns(fs.UndefinedWarning, match="1 of 4"):
        actual = FracDiffTransformer(0.3, memory=9, anchor=True).fit_transform(x)
    assert np.isnan(actual).sum() == 10


def test_channel_without_order_becomes_nan():
    with pytest.warns(fs.UndefinedWarning, match="too short"):
        transformer = FracDiffTransformer().fit(X[..., :19])
    with pytest.warns(fs.UndefinedWarning, match="no order"):
        assert np.isnan(transformer.transform(X)).all()


@pytest.mark.parametrize(
    ("x", "expected"),
    [
        ([fs.io.Recording.from_array(case, 100, ["Fz", "Cz"]) for case in X], ["Fz", "Cz"]),
        ([fs.io.Recording.from_array(case[0], 100, ["Fz"]) for case in X], ["Fz"]),
        (X, ["ch1", "ch2"]),
        (pd.DataFrame({"id": [1] * 3 + [2] * 3, "x": X[0, 0, :6]}), ["x0", "x1", "x2"]),
    ],
)
def test_feature_names_describe_second_axis_of_output(x, expected):
    transformer = FracDiffTransformer(0.4).fit(x)
    assert transformer.get_feature_names_out().tolist() == expected
    assert transformer.transform(x).shape[1] == len(expected)


def test_pipeline_passes_output_to_next_transformer():
    actual = make_pipeline(FracDiffTransformer(0.5), MTECMTransformer()).fit_transform(X)
    assert_array_equal(actual, MTECMTransformer().fit_transform(fs.fracdiff(X, 0.5)))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"alpha": [0.1, 0.2, 0.3]}, "each of the 2 channels, not 3"),
        ({"alpha": "auto"}, "alpha must be None, or one or more real numbers, not 'auto'"),
        ({"alpha": np.nan}, "alpha must be finite"),
        ({"memory": 5}, "needs `alpha=`"),
        ({"step": 2}, "step must be"),
    ],
)
def test_invalid_parameter_is_named(options, message):
    with pytest.raises((TypeError, ValueError), match=message):
        FracDiffTransformer(**options).fit(X)
