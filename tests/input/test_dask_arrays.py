import pickle

import dask.array as da
import numpy as np
import pytest
from numpy.testing import assert_array_equal

import fracspan as fs
from support.measures import ALL_MEASURES
from support.signals import make_signal

X = make_signal("noise", 2000).reshape(5, 2, 200) + 3 * np.sin(np.arange(200) / 3)


@pytest.mark.parametrize("f", ALL_MEASURES.values(), ids=list(ALL_MEASURES))
@pytest.mark.parametrize("index", [(), (0,), (0, 0)])
def test_dask_input_gives_lazy_result(f, index):
    x = X[index]
    lazy = f(da.from_array(x, chunks=(2, 1, 70)[-x.ndim :]))
    expected = f(x)
    assert isinstance(lazy, da.Array)
    assert (lazy.shape, lazy.dtype) == (expected.shape, expected.dtype)
    assert_array_equal(pickle.loads(pickle.dumps(lazy)).compute(), expected)


def test_dask_result_computes_nothing_until_requested():
    def explode(block):
        raise AssertionError

    x = da.from_array(X).map_blocks(explode, meta=X[:0])
    assert fs.mtecm_features(fs.windows(x, 50)).shape == (4, 5, 24)


def test_windows_and_axis():
    x = da.from_array(X[0].T, chunks=(64, 1))
    actual = fs.transition_entropy(fs.windows(x, 50, 25, axis=0)).compute()
    assert_array_equal(actual, fs.transition_entropy(fs.windows(X[0], 50, 25)))
    assert_array_equal(fs.fracdiff(x, 0.5, axis=0).compute(), fs.fracdiff(X[0], 0.5).T)


def test_invalid_dask_input_is_rejected_eagerly():
    with pytest.raises(ValueError, match="at least 12"):
        fs.transition_entropy(da.ones((3, 5)))
    with pytest.raises(TypeError, match="complex"):
        fs.skewness(da.ones(50, dtype=complex))
