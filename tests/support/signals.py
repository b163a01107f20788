"""Seeded series of the kinds that expose errors in fast paths."""

import numpy as np
from hypothesis import strategies as st
from scipy.signal import lfilter


def _draw_with_constant_segment(rng, n):
    x = rng.standard_normal(n)
    x[n // 4 : n // 2] = 0.0
    return x


def _draw_with_spike(rng, n):
    x = rng.standard_normal(n)
    x[n // 3 : n // 3 + 1] = 1e4
    return x


KINDS = {
    "noise": lambda rng, n: rng.standard_normal(n),
    "walk": lambda rng, n: rng.standard_normal(n).cumsum() + 50,
    "smooth": lambda rng, n: np.sin(np.arange(n) / 17 + 1) + 0.01 * rng.standard_normal(n),
    "ties": lambda rng, n: rng.integers(-3, 4, n).astype(float),
    "binary": lambda rng, n: (rng.random(n) < 0.2).astype(float),
    "periodic": lambda rng, n: np.resize(rng.integers(0, 9, 7), n).astype(float),
    "flat_stretch": _draw_with_constant_segment,
    "spike": _draw_with_spike,
    "flat": lambda rng, n: np.full(n, 0.1),
}
NONCONSTANT_KINDS = tuple(kind for kind in KINDS if kind != "flat")


def make_signal(kind, n, seed=0):
    return KINDS[kind](np.random.default_rng(seed), n)


def make_autoregressive(coefficient, shape, seed=0, warm_up_length=500):
    """Return stationary Gaussian AR(1) series, with time on the last axis of `shape`."""
    noise = np.random.default_rng(seed).standard_normal((*shape[:-1], shape[-1] + warm_up_length))
    return lfilter([1], [1, -coefficient], noise)[..., warm_up_length:]


def signals(min_length, max_length, kinds=tuple(KINDS)):
    """Return a Hypothesis strategy for series of these kinds and lengths."""
    lengths, seeds = st.integers(min_length, max_length), st.integers(0, 10**6)
    return st.builds(make_signal, st.sampled_from(kinds), lengths, seeds)


def nonconstant_signals(min_length, max_length):
    return signals(min_length, max_length, NONCONSTANT_KINDS).filter(np.ptp)
