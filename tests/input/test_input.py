"""The result for each kind of input."""

import datetime
import decimal
import tracemalloc
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import fracspan as fs
from support.measures import (
    ALL_MEASURES,
    CASE_MEASURES,
    ENTROPIES,
    FIXED_WIDTH,
    SERIES_MEASURES,
    UNITLESS,
)
from support.signals import make_signal

X = make_signal("noise", 1200).reshape(3, 2, 200) + np.sin(np.arange(200) / 3) * 3
COUNTS = np.round(X * 5 + 50)


def parametrize_functions(functions):
    return pytest.mark.parametrize("f", functions.values(), ids=list(functions))


@parametrize_functions(ALL_MEASURES)
@pytest.mark.parametrize(
    "dtype", ["u1", "i1", "i2", ">i2", "u4", ">u8", "i8", "f2", ">f2", "f4", ">f4", ">f8", "g", "O"]
)
def test_numeric_dtypes_give_equal_results(f, dtype):
    assert_array_equal(f(COUNTS.astype(dtype)), f(COUNTS))


@parametrize_functions(ALL_MEASURES)
def test_containers_and_memory_layouts_give_equal_results(f, tmp_path):
    np.save(tmp_path / "x.npy", X)
    unaligned = np.frombuffer(b"\0" + X.tobytes(), offset=1).reshape(X.shape)
    expected, before = f(X), X.copy()
    for x in (
        X.tolist(),
        tuple(X),
        np.asfortranarray(X),
        X[::-1, ::-1, ::-1].copy()[::-1, ::-1, ::-1],
        np.repeat(X, 3, axis=-1)[..., ::3],
        unaligned,
        np.load(tmp_path / "x.npy", mmap_mode="r"),
        np.ma.array(X),
    ):
        assert_array_equal(f(x), expected)
    assert_array_equal(X, before)


@parametrize_functions(ALL_MEASURES)
def test_booleans_are_read_as_numbers(f):
    assert_array_equal(f(X > 0), f((X > 0).astype(float)))


@pytest.mark.parametrize("wrap", [np.asarray, list])
@pytest.mark.parametrize("dtype", ["f8", "f4", "i2"])
def test_overlapping_windows_are_not_copied(dtype, wrap):
    batch = wrap(fs.windows((make_signal("noise", 6000) * 99).astype(dtype), 4000, 1))
    tracemalloc.start()
    fs.skewness(batch)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 2001 * 4000 // 10


@parametrize_functions(UNITLESS)
@pytest.mark.parametrize(
    ("unit", "offset"), [(1e-200, 0), (1e200, 0), (1e307, 0), (1, 1e6), (1e-6, -1e6)]
)
def test_results_are_invariant_to_scale_and_offset(f, unit, offset):
    assert_allclose(f((X + offset * X.std()) * unit), f(X), rtol=1e-6, atol=1e-8)


@parametrize_functions(CASE_MEASURES)
def test_units_of_channels(f):
    options = {"amplitude": None} if f is fs.mtecm_features else {}
    assert_allclose(f(X * [[1e-200], [1e200]], **options), f(X, **options), atol=1e-12)


@parametrize_functions(ALL_MEASURES)
def test_results_are_bitwise_identical_for_any_batch_and_thread_count(f):
    batch = np.concatenate([X, make_signal("walk", 40_000).reshape(100, 2, 200) + 9 * X[0]])
    alone = f(batch, workers=1)
    assert_array_equal(alone[1], f(X[1]))
    for workers in (None, 2, 7, -1):
        assert_array_equal(f(batch, workers=workers), alone)


@parametrize_functions(FIXED_WIDTH | {"state_space": fs.state_space})
@pytest.mark.parametrize("gap", [np.nan, np.inf, -np.inf, np.ma.masked])
def test_gap_gives_nan_for_its_series_only(f, gap):
    x = np.ma.array(X.copy()) if gap is np.ma.masked else X.copy()
    x[1, 1, 199] = x[2, 0, 0] = gap
    with pytest.warns(fs.UndefinedWarning, match=r"2 of 6 series.*index \(1, 1\).*gap") as caught:
        actual = f(x)
    assert len(caught) == 1
    assert Path(__file__).parents[1] in Path(caught[0].filename).parents
    expected = f(X)
    expected[1, 1] = expected[2, 0] = np.nan
    assert_array_equal(actual, expected)


@parametrize_functions(CASE_MEASURES)
def test_gap_gives_nan_for_its_case(f):
    x = X.copy()
    x[1, 1, 5] = np.nan
    with pytest.warns(fs.UndefinedWarning, match=r"1 of 3 cases.*index 1"):
        actual = f(x)
    # A matrix of pairs loses only the row and column of that channel.
    assert np.isnan(np.atleast_1d(actual[1])[..., -1]).all()
    assert_array_equal(actual[::2], f(X)[::2])


@pytest.mark.parametrize("f", [fs.symbolize, fs.transition_network])
def test_symbolization_rejects_gap(f):
    with pytest.raises(ValueError, match="gap"):
        f([1, 2, None, 4, 5])


def test_masks_survive_lists_and_windows():
    masked = np.ma.masked_greater([1, 2, 9, 3, 1, 2], 5)
    with pytest.warns(fs.UndefinedWarning):
        assert np.isnan(fs.skewness([masked, masked.data])).tolist() == [True, False]
    assert np.isnan(fs.windows(masked, 3)).any(axis=1).tolist() == [True, False]


@parametrize_functions(ENTROPIES)
@pytest.mark.parametrize("level", [0, 0.1, -1e300, 5e-324])
def test_constant_series_has_zero_entropy(f, level):
    actual = np.asarray(f(np.full(200, level)))
    assert not actual.any()
    assert not np.signbit(actual).any()


def test_constant_series_has_zero_entropy_with_any_options():
    x = np.full(200, 0.1)
    assert not fs.transition_entropy(x, center=False, estimator="schurmann_grassberger").any()
    assert fs.shannon_entropy(x, "schurmann_grassberger") == 0
    assert fs.approximate_entropy(x, tolerance=0) == 0


@pytest.mark.parametrize("f", [fs.skewness, fs.kurtosis, fs.spectral_entropy])
def test_constant_series_gives_nan_where_undefined(f):
    with pytest.warns(fs.UndefinedWarning, match="constant"):
        assert np.isnan(f(np.full(50, 0.1)))


@parametrize_functions(ALL_MEASURES)
def test_empty_batch_gives_empty_result(f):
    assert f(X[:0]).shape == (0, *f(X).shape[1:])


def test_short_series_is_rejected():
    with pytest.raises(ValueError, match="at least 12 samples, not 11"):
        fs.transition_entropy(X[..., :11])
    with pytest.raises(ValueError, match="at least 7 samples, not 6"):
        fs.transition_network(X[0, 0, :6], span=5)
    with pytest.raises(ValueError, match="at least 12 samples, not 5"):
        fs.transition_entropy([[1, 2, 3, 4, 5]] * 2)


@parametrize_functions(FIXED_WIDTH)
def test_unequal_series_are_a_batch(f):
    first, second = X[0, 0], X[1, 1, :150].astype("f4")
    with pytest.warns(fs.UndefinedWarning, match="1 of 3 series.*index 2.*too short"):
        actual = f([first, second, []])
    assert_array_equal(actual[:2], [f(first), f(second)])
    assert np.isnan(actual[2]).all()
    assert_array_equal(f([X[0], X[1, :, :150]]), [f(X[0]), f(X[1, :, :150])])


@parametrize_functions(CASE_MEASURES)
def test_unequal_cases_are_a_batch(f):
    assert_array_equal(f([X[0], X[1, :, :150]]), [f(X[0]), f(X[1, :, :150])])
    with pytest.raises(ValueError, match="differ in length only"):
        f([X[0], X[1, :1]])


@pytest.mark.parametrize(
    "column", [lambda x: np.array(x, dtype=object), pd.Series, pl.Series, pa.array]
)
def test_column_of_series_is_a_batch(column):
    series = [[1.0, 2, 9], [1.0, 5, 2, 2]]
    assert_array_equal(fs.skewness(column(series)), fs.skewness(series))


@parametrize_functions(FIXED_WIDTH | CASE_MEASURES)
def test_axis_selects_time_axis(f):
    assert_array_equal(f(np.moveaxis(X, -1, 0), axis=0), f(X))
    assert_array_equal(f(np.moveaxis(X, -1, 1).tolist(), axis=1), f(X))
    assert_array_equal(f(X[0].T.tolist(), axis=0), f(X[0]))
    with pytest.raises(ValueError, match="axis must be from -3 to 2"):
        f(X, axis=3)


def test_one_series_gives_a_scalar():
    assert type(fs.sample_entropy(X[0, 0])) is np.float64


TABLES = pytest.mark.parametrize("table", [pd.DataFrame, pl.DataFrame, pa.table, pa.record_batch])


@TABLES
def test_data_frame_rows_are_time(table):
    frame = table({"a": COUNTS[0, 0], "b": COUNTS[0, 1].astype(int)})
    assert_array_equal(fs.sample_entropy(frame), fs.sample_entropy(COUNTS[0]))
    assert_array_equal(fs.mtecm_features(frame), fs.mtecm_features(COUNTS[0]))
    assert_array_equal(fs.fracdiff(frame, 0.5), fs.fracdiff(COUNTS[0], 0.5).T)
    assert_array_equal(fs.sample_entropy(frame["a"]), fs.sample_entropy(COUNTS[0, 0]))
    assert fs.windows(frame, 50).shape == (4, 2, 50)


@TABLES
@pytest.mark.parametrize(
    "values",
    [
        [datetime.date(2020, 1, day) for day in (1, 2, 3)],
        [datetime.datetime(2020, 1, day) for day in (1, 2, 3)],
        [datetime.time(hour) for hour in (1, 2, 3)],
        [datetime.timedelta(day) for day in (1, 2, 3)],
        ["1", "2", "3"],
    ],
)
def test_non_signal_column_is_rejected_by_name(table, values):
    with pytest.raises(TypeError, match="'when'"):
        fs.skewness(table({"a": [1.0, 2, 4], "when": values}))


@TABLES
def test_numeric_time_column_is_rejected_by_name(table):
    with pytest.raises(ValueError, match=r"'Time \(s\)'.*times"):
        fs.skewness(table({"Time (s)": [0.0, 0.1, 0.2], "a": [1.0, 2, 4]}))


@TABLES
def test_missing_cell_is_a_gap(table):
    frame = table({"a": [1, None, 4], "b": [1, 2, 4], "c": [True, None, False]})
    with pytest.warns(fs.UndefinedWarning, match="2 of 3"):
        assert np.isnan(fs.skewness(frame)).tolist() == [True, False, True]


def test_nullable_columns_and_decimals():
    frame = pd.DataFrame({"a": [1, None, 4], "b": [1, 2, 4]}).convert_dtypes()
    with pytest.warns(fs.UndefinedWarning):
        assert_array_equal(fs.skewness(frame), [np.nan, fs.skewness([1, 2, 4])])
    assert fs.skewness(list(map(decimal.Decimal, "124"))) == fs.skewness([1, 2, 4])


@parametrize_functions(ALL_MEASURES)
@pytest.mark.parametrize(
    ("x", "named"),
    [
        (X + 0j, "complex"),
        (X.astype(str), "text"),
        (COUNTS.astype("M8[s]"), "dates"),
        (COUNTS.astype("m8[s]"), "times"),
        ([1, "2", None], "str"),
        ("signal", "text"),
        ({"a": 1}, "dict"),
        (iter([1, 2]), "iterator"),
        (3.5, "the value 3.5"),
    ],
)
def test_non_numeric_input_is_rejected(f, x, named):
    with pytest.raises((TypeError, ValueError), match=f"^x must.*{named}"):
        f(x)


@pytest.mark.parametrize(
    ("f", "options", "error", "message"),
    [
        (fs.transition_entropy, {"alpha": 2.5}, ValueError, "alpha must be from 0 to 2, not 2.5"),
        (
            fs.transition_entropy,
            {"alpha": np.nan},
            ValueError,
            "alpha must be from 0 to 2, not nan",
        ),
        (fs.transition_entropy, {"alpha": "0.1"}, TypeError, "alpha must be a real number.*'0.1'"),
        (fs.transition_entropy, {"alpha": []}, ValueError, "orders in alpha"),
        (fs.transition_entropy, {"m": 4.0}, TypeError, "m must be an integer, not 4.0"),
        (fs.transition_entropy, {"m": True}, TypeError, "m must be an integer, not True"),
        (fs.transition_entropy, {"m": 0}, ValueError, "m must be from 1 to .*, not 0"),
        (fs.transition_entropy, {"classes": 1}, ValueError, "classes must be from 2 to .*, not 1"),
        (fs.transition_entropy, {"spans": [1, 0]}, ValueError, "spans must be from 1"),
        (fs.transition_entropy, {"spans": []}, ValueError, "spans must be .*empty"),
        (fs.transition_entropy, {"spans": 10**30}, ValueError, "spans must be below 2"),
        (fs.transition_entropy, {"memory": -1}, ValueError, "memory must be at least 0, not -1"),
        (fs.transition_entropy, {"center": "no"}, TypeError, "center must be True or False"),
        (fs.transition_entropy, {"estimator": "ml"}, ValueError, "estimator.*'plugin'.*not 'ml'"),
        (fs.transition_entropy, {"workers": 0}, ValueError, "workers must be"),
        (fs.mtecm, {"pseudocount": -1}, ValueError, "pseudocount must be .* at least 0, not -1"),
        (fs.mtecm, {"pairs": "all"}, ValueError, "pairs must be one of 'mean', 'paper'"),
        (fs.fracdiff, {"alpha": np.inf}, ValueError, "alpha must be finite, not inf"),
        (fs.sample_entropy, {"r": -0.2}, ValueError, "r must be finite and at least 0, not -0.2"),
        (fs.sample_entropy, {"base": 1}, ValueError, "base must be finite and above 1, not 1"),
        (fs.permutation_entropy, {"normalize": "yes"}, ValueError, "'per_symbol', not 'yes'"),
        (fs.lempel_ziv, {"threshold": "mid"}, ValueError, "or a number, not 'mid'"),
        (fs.multiscale_entropy, {"scales": 0}, ValueError, "scales must be from 1"),
        (fs.transition_entropy, {"m": 17}, ValueError, r"at most 2\^32, not 4\^17"),
        (fs.dispersion_entropy, {"m": 13}, ValueError, r"at most 2\^32, not 6\^13"),
        (fs.permutation_entropy, {"order": 19}, ValueError, "order must be from 2 to 18, not 19"),
    ],
)
def test_invalid_parameter_is_rejected_by_name(f, options, error, message):
    f(X, **({"alpha": 1} if f is fs.fracdiff else {}))  # A cached kernel must not hide it.
    with pytest.raises(error, match=message):
        f(X, **options)


@parametrize_functions(SERIES_MEASURES | CASE_MEASURES)
def test_result_larger_than_memory_is_rejected(f):
    with pytest.raises(MemoryError, match="this machine's memory"):
        f(np.broadcast_to(X[0], (10**13, 2, 200)))


def test_windows():
    view = fs.windows(X, 50, 30)
    assert view.shape == (6, 3, 2, 50)
    assert np.shares_memory(view, X)
    assert not view.flags.writeable
    assert_array_equal(view[2], X[..., 60:110])
    assert fs.windows(X, 64).shape == (3, 3, 2, 64)
    with pytest.raises(ValueError, match="at least 201 samples, not 200"):
        fs.windows(X, 201)
    with pytest.raises(ValueError, match="step must be at least 1, not -1"):
        fs.windows(X, 10, -1)
