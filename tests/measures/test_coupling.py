import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.signal import lfilter

import fracspan as fs
from support.reference import coupling as reference
from support.signals import KINDS, make_autoregressive, make_signal

for_both_measures = pytest.mark.parametrize("f", [fs.transfer_entropy, fs.mutual_information])


def assert_matches_reference(x, span, corrected, **options):
    states = fs.symbolize(x, **{"m": 1, "partition": "quantile"} | options)
    expected = reference.compute_matrix(reference.transfer_entropy, states, corrected, span)
    np.fill_diagonal(expected, 0)
    actual = fs.transfer_entropy(x, spans=[span], corrected=corrected, **options)[0]
    assert_allclose(actual, expected, atol=1e-11)
    expected = reference.compute_matrix(reference.mutual_information, states, corrected)
    assert_allclose(fs.mutual_information(x, corrected=corrected, **options), expected, atol=1e-11)


@settings(max_examples=40)
@given(
    st.lists(st.sampled_from(list(KINDS)), min_size=2, max_size=3),
    st.integers(40, 200),
    st.sampled_from([(1, 2), (1, 4), (2, 3), (4, 4), (1, 300), (8, 16)]),
    st.integers(1, 5),
    st.booleans(),
    st.sampled_from(["normal", "quantile"]),
)
def test_coupling_matches_reference(kinds, n, shape, span, corrected, partition):
    x = np.array([make_signal(kind, n, seed) for seed, kind in enumerate(kinds)])
    options = {"alpha": 0.6, "m": shape[0], "classes": shape[1], "partition": partition}
    assert_matches_reference(x, span, corrected, **options)


@pytest.mark.parametrize(("n", "classes"), [(1000, 4), (3100, 4), (700, 2), (9001, 40)])
def test_every_counting_path_matches_reference(n, classes):
    assert_matches_reference(make_autoregressive(0.9, (2, n)), 3, True, classes=classes)


def test_coupling_matches_pyinform():
    import pyinform  # Here, because its library loads only on x86-64.

    x = make_autoregressive(0.8, (2, 40_000)).cumsum(axis=0)
    u, v = fs.symbolize(x, m=1, partition="quantile")
    actual = fs.transfer_entropy(x, spans=1, corrected=False)[0, 0, 1]
    assert actual == pytest.approx(pyinform.transfer_entropy(u, v, k=1) * np.log(2), abs=1e-11)
    actual = fs.mutual_information(x, corrected=False)[0, 1]
    assert actual == pytest.approx(pyinform.mutual_info(u, v) * np.log(2), abs=1e-11)


def test_correction_removes_bias():
    x = make_autoregressive(0.95, (100, 2, 256))
    assert fs.transfer_entropy(x, spans=[10], corrected=False)[:, 0, 0, 1].mean() > 0.14
    assert abs(fs.transfer_entropy(x, spans=[10])[:, 0, 0, 1].mean()) < 0.012


def test_transfer_entropy_detects_direction_and_lag():
    u = make_autoregressive(0.5, (30, 1024))
    v = lfilter([0, 0, 0, 0.5], [1, -0.5], u) + make_autoregressive(0.5, (30, 1024), seed=1)
    actual = fs.transfer_entropy(np.stack([u, v], axis=1), spans=6)
    assert (actual[..., 0, 1].argmax(axis=1) == 2).all()
    assert actual[:, 2, 0, 1].mean() == pytest.approx(0.118, abs=0.015)
    assert abs(actual[..., 1, 0].mean(axis=0)).max() < 0.005


@for_both_measures
def test_gap_affects_only_its_row_and_column(f):
    x = make_autoregressive(0.5, (3, 200))
    expected = f(x)
    expected[..., 1, :] = expected[..., 1] = x[1, 7] = np.nan
    with pytest.warns(fs.UndefinedWarning, match="gap"):
        assert_array_equal(f(x), expected)


@for_both_measures
@pytest.mark.parametrize("corrected", [True, False])
def test_constant_channel_gives_zero(f, corrected):
    actual = f(
        [make_signal("noise", 200), np.full(200, 0.1)], m=2, center=False, corrected=corrected
    )
    assert not actual[..., 1, :].any()
    assert not actual[..., 1].any()


@for_both_measures
def test_result_is_bitwise_identical_for_any_thread_count(f):
    x = make_autoregressive(0.5, (7, 20_000))
    assert_array_equal(f(x, workers=4), f(x, workers=1))


@for_both_measures
def test_alpha_sequence_adds_axis(f):
    x = make_autoregressive(0.5, (2, 3, 200))
    assert_allclose(f(x, [1, 0.3], m=2)[:, 1], f(x, 0.3, m=2), atol=1e-12)


@pytest.mark.parametrize(
    ("f", "options", "min_length"),
    [
        (fs.transfer_entropy, {}, 80),
        (fs.transfer_entropy, {"spans": 1}, 32),
        (fs.transfer_entropy, {"corrected": False}, 12),
        (fs.mutual_information, {}, 32),
        (fs.mutual_information, {"corrected": False}, 2),
    ],
)
def test_minimum_lengths(f, options, min_length):
    x = make_autoregressive(0, (2, min_length))
    assert np.isfinite(f(x, **options)).all()
    with pytest.raises(ValueError, match=f"at least {min_length} samples"):
        f(x[:, 1:], **options)


@for_both_measures
def test_second_positional_series_raises(f):
    u, v = np.random.default_rng(0).random((2, 100))
    with pytest.raises(TypeError, match="channels together"):
        f(u, v)


def test_feature_set_has_one_column_per_pair():
    x = make_autoregressive(0.5, (3, 200)).cumsum(axis=0)
    stream = fs.Stream(200, 200, 3, "transfer_entropy,mutual_information", spans=[1, 3])
    actual = dict(zip(stream.names, stream.push(x)[1][0], strict=True))
    transfer, mutual = fs.transfer_entropy(x, spans=3), fs.mutual_information(x)
    pairs = [(i, j) for i in range(3) for j in range(3) if i != j]
    assert actual == {
        f"ch{i + 1}_to_ch{j + 1}_transfer_entropy_{span}": transfer[span - 1, i, j]
        for i, j in pairs
        for span in (1, 3)
    } | {f"ch{i + 1}_ch{j + 1}_mutual_information": mutual[i, j] for i, j in pairs if i < j}


@pytest.mark.parametrize("name", ["transfer_entropy", "mutual_information"])
def test_feature_set_rejects_single_channel(name):
    with pytest.raises(ValueError, match=f"{name} .* at least 2 channels, not 1"):
        fs.Stream(200, 200, 1, name)
