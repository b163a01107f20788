from datetime import timedelta

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fracspan._data.epochs import EpochOptions
from fracspan._data.windows import iter_batches_at, iter_window_batches
from fracspan.io import Recording

LENGTH = 60
INDICES = st.sets(st.integers(1, LENGTH - 1), max_size=12).map(sorted)


def make_ramp(cuts=(), boundaries=()):
    """Return a recording whose samples equal their indices, read in chunks that end at `cuts`."""
    samples = np.arange(LENGTH)[None]
    return Recording.from_array(samples, 10).derive(
        lambda start, stop: iter(np.split(samples, cuts, axis=1)),
        seekable=False,
        boundaries=tuple(boundaries),
    )


def list_windows(batches):
    windows = [(s, c[0].tolist()) for b in batches for s, c in zip(b.starts, b.cases, strict=True)]
    assert all(start == window[0] for start, window in windows)
    return [window for _, window in windows]


@given(INDICES, INDICES, st.integers(1, 20), st.integers(1, 20))
def test_windows_span_no_boundary_in_any_chunks(cuts, boundaries, length, step):
    windows = [list(range(s, s + length)) for s in range(0, LENGTH - length + 1, step)]
    expected = [window for window in windows if set(window[1:]).isdisjoint(boundaries)]
    assert list_windows(iter_window_batches(make_ramp(cuts, boundaries), length, step)) == expected


@given(INDICES, st.lists(st.integers(0, LENGTH), max_size=9).map(sorted), st.integers(1, 20))
def test_windows_at_given_starts_in_any_chunks(cuts, starts, length):
    expected = [list(range(start, start + length)) for start in starts if start + length <= LENGTH]
    actual = iter_batches_at(make_ramp(cuts), np.array(starts, np.intp), length)
    assert list_windows(actual) == expected


@pytest.mark.parametrize(
    ("epochs", "offset", "starts", "labels"),
    [
        (True, None, [1, 10, 20], ["T0", "t1", "T2"]),
        (["T1", "T2"], "0.5s", [15, 25], ["T1", "T2"]),
        ("T2", "0 s", [20], ["T2"]),
        (True, "-200ms", [8, 18], ["t1", "T2"]),
        (True, timedelta(seconds=-0.2), [8, 18], ["t1", "T2"]),
        (True, -2, [8, 18], ["t1", "T2"]),
    ],
)
def test_epochs_start_at_offset_from_onset(epochs, offset, starts, labels):
    annotations = [(2, 0, "T2"), (0.1, 0, "T0"), (1, 4, "t1"), (3, 1, "BAD_"), (5.9, 0, "T2")]
    options = EpochOptions.from_keywords(epochs, offset, window=10, step=None)
    recording = make_ramp()
    actual_starts, actual_labels = options.find_epochs(recording, annotations, 10)
    assert (actual_starts.tolist(), actual_labels) == (starts, labels)
    assert [diagnostic.code for diagnostic in recording.diagnostics] == ["incomplete-epochs"]
