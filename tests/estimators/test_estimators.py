import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.utils import estimator_checks

import fracspan as fs
from fracspan.sklearn import (
    CMFTSTransformer,
    IntervalTransformer,
    MTECMTransformer,
)
from support.signals import make_signal

X = make_signal("noise", 2400).reshape(6, 2, 200) + 3 * np.sin(np.arange(200) / 3)
TRANSFORMERS = {
    MTECMTransformer: fs.mtecm_features,
    CMFTSTransformer: lambda x: fs.cmfts(x).reshape(len(x), -1),
    IntervalTransformer: lambda x: fs.interval_features(x).reshape(len(x), -1),
}
each_transformer = pytest.mark.parametrize(("estimator_class", "function"), TRANSFORMERS.items())


@pytest.mark.filterwarnings("ignore::fracspan.UndefinedWarning")
@estimator_checks.parametrize_with_checks([estimator_class() for estimator_class in TRANSFORMERS])
def test_transformer_passes_estimator_checks(estimator, check):
    check(estimator)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("estimator_class", TRANSFORMERS)
@pytest.mark.parametrize(
    "check",
    [
        estimator_checks.check_transformer_get_feature_names_out,
        estimator_checks.check_transformer_get_feature_names_out_pandas,
        estimator_checks.check_dataframe_column_names_consistency,
        estimator_checks.check_set_output_transform,
        estimator_checks.check_set_output_transform_pandas,
        estimator_checks.check_set_output_transform_polars,
    ],
)
def test_transformer_passes_feature_name_checks(estimator_class, check):
    check(estimator_class.__name__, estimator_class())


@each_transformer
def test_transformer_equals_function_for_every_layout(estimator_class, function):
    assert_array_equal(estimator_class().fit_transform(X), function(X))
    assert_array_equal(estimator_class().fit_transform(list(X)), function(X))
    for rows in (X[:, 0], X[:, 0].tolist(), pd.DataFrame(X[:, 0])):
        assert_array_equal(estimator_class().fit(rows).transform(rows), function(X[:, :1]))


@each_transformer
def test_pandas_output_has_unique_names(estimator_class, function):
    table = estimator_class().set_output(transform="pandas").fit_transform(X)
    assert table.columns.is_unique
    assert_array_equal(table, function(X))


@each_transformer
def test_empty_batch_is_transformed_but_not_fitted(estimator_class, function):
    fitted = pickle.loads(pickle.dumps(estimator_class().fit(X)))
    assert fitted.transform(X[:0]).shape == fitted.transform([]).shape == (0, function(X).shape[1])
    with pytest.raises(ValueError, match="0 sample"):
        estimator_class().fit(X[:0])


def test_default_columns_equal_function_names():
    assert list(MTECMTransformer().fit(X).get_feature_names_out()) == fs.mtecm_feature_names(2)
    assert tuple(CMFTSTransformer().fit(X[:, 0]).get_feature_names_out()) == fs.CMFTS_NAMES


def test_padding_equals_unequal_lengths():
    padded = X.copy()
    padded[1, :, 150:] = np.nan
    ragged = [X[0], X[1, :, :150], *X[2:]]
    for cases in (padded, ragged):
        with pytest.warns(UserWarning, match="from 150 to 200 samples"):
            assert_array_equal(MTECMTransformer().fit_transform(cases), fs.mtecm_features(ragged))
        cropped = MTECMTransformer(length=150).fit_transform(cases)
        assert_array_equal(cropped, fs.mtecm_features(X[..., :150]))
    with pytest.warns(fs.UndefinedWarning, match="1 of 6 cases.*gap"):
        assert np.isnan(MTECMTransformer(padding=False).fit_transform(padded)[1]).all()


def test_trailing_nan_in_one_channel_is_gap():
    x = X.copy()
    x[2, 0, 150:] = np.nan
    with pytest.warns(fs.UndefinedWarning, match="index 2.*gap"):
        MTECMTransformer().fit_transform(x)


def test_unfitted_length_warns_or_raises():
    with pytest.warns(UserWarning, match="from 100 to 200"):
        MTECMTransformer().fit(X).transform(X[..., :100])
    with pytest.raises(ValueError, match="100 features"):
        MTECMTransformer().fit(X[:, 0]).transform(X[:, 0, :100])


def test_invalid_input_is_rejected():
    with pytest.raises(ValueError, match="1 channels, but 2"):
        CMFTSTransformer().fit(X).transform(X[:, 0])
    with pytest.raises(ValueError, match=r"\(cases, channels, time\)"):
        CMFTSTransformer().fit(X[None])
    with pytest.raises(ValueError, match="m must be"):
        MTECMTransformer(m=0).fit(X)


def test_short_case_gives_nan():
    with pytest.warns(fs.UndefinedWarning, match="too short"):
        assert np.isnan(MTECMTransformer().fit_transform(X[..., :5])).all()


def test_columns_parameter_selects_columns():
    actual = CMFTSTransformer(["hurst", "skewness"]).fit_transform(X)
    assert_allclose(actual[:, 3], fs.skewness(X[:, 1]))
