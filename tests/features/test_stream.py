import os
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

import fracspan as fs
from fracspan._measures._registry import get_registry
from support.measures import ALL_MEASURES, get_test_options
from support.signals import make_signal

X = make_signal("noise", 1600).reshape(2, 800)


def push_chunks(stream, x, split_indices):
    pushed = [stream.push(chunk) for chunk in np.split(x, sorted(split_indices), axis=-1)]
    return [np.concatenate(part) for part in zip(*pushed, strict=True)]


@given(st.integers(12, 200), st.integers(1, 300), st.lists(st.integers(0, 800), max_size=30))
def test_rows_do_not_depend_on_chunking(size, step, split_indices):
    starts, rows = push_chunks(fs.Stream(size, step, 2), X, split_indices)
    assert_array_equal(starts, np.arange(0, 801 - size, step))
    assert_array_equal(rows, fs.mtecm_features(fs.windows(X, size, step)))


@pytest.mark.filterwarnings("ignore::fracspan.UndefinedWarning")
@pytest.mark.parametrize(
    "name", [name for name, entry in get_registry().items() if name != "mtecm" and not entry.pairs]
)
def test_every_measure_equals_batch_call(name):
    function = get_registry()[name].function
    stream = fs.Stream(300, 200, 2, name, **get_test_options(function.__name__))
    _, rows = push_chunks(stream, X, [250, 310])
    assert_array_equal(
        rows, ALL_MEASURES[function.__name__](fs.windows(X, 300, 200)).reshape(3, -1)
    )
    assert len(set(stream.names)) == rows.shape[1]


def test_options_reach_measures_that_accept_them():
    stream = fs.Stream(
        400,
        400,
        features="permutation_entropy, multiscale_entropy",
        order=4,
        measure="permutation",
        scales=2,
    )
    assert stream.names == ["permutation_entropy", "multiscale_entropy_1", "multiscale_entropy_2"]
    row = stream.push(X[0, :400])[1][0]
    assert row[0] == row[1] == fs.permutation_entropy(X[0, :400], 4)


def test_overlapping_sets_have_distinct_names():
    names = fs.Stream(200, 200, features=["cmfts", "skewness"]).names
    assert len(set(names)) == 42


def test_gap_gives_nan_rows():
    x = X[0].copy()
    x[150] = np.nan
    with pytest.warns(fs.UndefinedWarning, match="1 of 8 windows"):
        _, rows = fs.Stream(100, 100).push(x)
    assert np.isnan(rows).all(axis=1).tolist() == [False, True] + [False] * 6


def test_reset_discards_samples():
    stream = fs.Stream(100, 70, 2)
    first = stream.push(X)
    stream.reset()
    for before, after in zip(first, stream.push(X), strict=True):
        assert_array_equal(before, after)


@pytest.mark.parametrize(
    ("arguments", "options", "message"),
    [
        ((5, 5), {}, "at least 12 samples"),
        ((100, 0), {}, "step must be"),
        ((100, 50, 0), {}, "channels must be"),
        ((100, 50, 1, "entropy"), {}, "features must be among"),
        ((100, 50), {"order": 3}, "'order' is not an option of mtecm"),
    ],
)
def test_stream_rejects_invalid_arguments(arguments, options, message):
    with pytest.raises((TypeError, ValueError), match=message):
        fs.Stream(*arguments, **options)


def test_chunk_of_wrong_shape_leaves_stream_unchanged():
    stream = fs.Stream(100, 100, 2)
    stream.push(X[:, :50])
    with pytest.raises(ValueError, match=r"shape \(2, samples\), not \(800, 2\)"):
        stream.push(X.T)
    assert_array_equal(stream.push(X[:, 50:100])[1][0], fs.mtecm_features(X[:, :100]))


FORKING_PROGRAM = """
import os, threading, numpy as np, fracspan as fs
stream, x = fs.Stream(2000, 1, features="sample_entropy", workers=1), np.sin(np.r_[:99_999] ** 2)
threading.Thread(target=stream.push, args=[x], daemon=True).start()
while not stream._lock.locked():
    pass
if os.fork() == 0:
    try:
        stream.push(x[:2000])
    except RuntimeError:
        stream.reset()
        os._exit(int(stream.push(x[:2000])[1][0, 0] != fs.sample_entropy(x[:2000])))
    os._exit(2)
os._exit(os.waitstatus_to_exitcode(os.wait()[1]))
"""


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_fork_during_push_requires_reset():
    assert subprocess.run([sys.executable, "-c", FORKING_PROGRAM], timeout=60).returncode == 0
