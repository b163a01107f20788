"""The calls in other packages that docs/conventions.md lists as equivalent or different."""

import math

import antropy
import EntropyHub as EH
import mne_features.univariate as mf
import neurokit2 as nk
import numpy as np
import ordpy
import pytest
from numpy.testing import assert_allclose
from scipy import signal, special, stats

import fracspan as fs
from support.reference.patterns import get_ordinal_states
from support.signals import make_signal

X = make_signal("noise", 600) + np.sin(np.arange(600) / 9)
SD = X.std(ddof=1)
TIED = make_signal("ties", 600)
BITS = X.mean() <= X


def compute_antropy_at_scale(s):
    return antropy.sample_entropy(X[: 600 // s * s].reshape(-1, s).mean(1), tolerance=0.2 * SD)


EQUIVALENT_CALLS = {
    "sample, antropy": (
        fs.sample_entropy,
        lambda: antropy.sample_entropy(X, 2, tolerance=0.2 * SD),
    ),
    "sample, NeuroKit2": (
        fs.sample_entropy,
        lambda: nk.entropy_sample(X, dimension=2, tolerance=0.2 * SD)[0],
    ),
    "approximate, antropy": (
        fs.approximate_entropy,
        lambda: antropy.app_entropy(X, 2, tolerance=0.2 * SD),
    ),
    "approximate, NeuroKit2": (
        fs.approximate_entropy,
        lambda: nk.entropy_approximate(X, dimension=2, tolerance=0.2 * SD)[0],
    ),
    "permutation, antropy": (
        lambda x: fs.permutation_entropy(x, 5, 2, base=2),
        lambda: antropy.perm_entropy(X, 5, 2),
    ),
    "permutation, NeuroKit2": (
        lambda x: fs.permutation_entropy(x, base=2),
        lambda: nk.entropy_permutation(X, dimension=3, corrected=False)[0],
    ),
    "dispersion, NeuroKit2": (
        lambda x: fs.dispersion_entropy(x, normalize=True),
        lambda: nk.entropy_dispersion(X, dimension=2, c=6, base=np.e)[0],
    ),
    "sample with a delay, EntropyHub": (
        lambda x: fs.sample_entropy(x, delay=3),
        lambda: EH.SampEn(X, 2, 3, 0.2 * SD)[0][-1],
    ),
    "approximate with a delay, EntropyHub": (
        lambda x: fs.approximate_entropy(x, delay=3),
        lambda: EH.ApEn(X, 2, 3, 0.2 * SD)[0][-1],
    ),
    "fuzzy, NeuroKit2": (fs.fuzzy_entropy, lambda: nk.entropy_fuzzy(X)[0]),
    "fuzzy, EntropyHub": (
        lambda x: fs.fuzzy_entropy(x, 3, tolerance=0.4, power=2, delay=2),
        lambda: EH.FuzzEn(X, 3, 2, (0.4**2, 2))[0][-1],
    ),
    "weighted permutation, NeuroKit2": (
        lambda x: fs.permutation_entropy(x, weighted=True, base=2),
        lambda: nk.entropy_permutation(X, weighted=True, corrected=False)[0],
    ),
    "statistical complexity, ordpy": (
        lambda x: fs.statistical_complexity(x, 4, 2),
        lambda: ordpy.complexity_entropy(X, 4, taux=2)[1],
    ),
    "quantile dispersion, EntropyHub": (
        lambda x: fs.dispersion_entropy(x, partition="quantile"),
        lambda: EH.DispEn(X, c=6, Typex="equal")[0],
    ),
    "composite multiscale, EntropyHub": (
        lambda x: fs.multiscale_entropy(x, 3, composite=True),
        lambda: EH.cMSEn(X, EH.MSobject("SampEn", r=0.2 * SD), 3)[0],
    ),
    "multiscale fuzzy, EntropyHub": (
        lambda x: fs.multiscale_entropy(x, 3, "fuzzy"),
        lambda: EH.MSEn(X, EH.MSobject("FuzzEn", r=(0.2 * SD, 1)), 3)[0],
    ),
    "Lempel-Ziv, antropy": (fs.lempel_ziv, lambda: antropy.lziv_complexity(BITS, normalize=True)),
    "Lempel-Ziv, NeuroKit2": (
        fs.lempel_ziv,
        lambda: nk.complexity_lempelziv(X, symbolize="mean")[0],
    ),
    "Shannon, SciPy": (fs.shannon_entropy, lambda: stats.entropy(np.histogram(X, 10)[0])),
    "Shannon, NeuroKit2": (
        lambda x: fs.shannon_entropy(TIED, bins=None, base=2),
        lambda: nk.entropy_shannon(TIED)[0],
    ),
    "spectral, SciPy": (fs.spectral_entropy, lambda: stats.entropy(signal.periodogram(X)[1])),
    "spectral, antropy": (
        lambda x: fs.spectral_entropy(x, base=2),
        lambda: antropy.spectral_entropy(X, sf=1, method="fft"),
    ),
    "Welch, antropy": (
        lambda x: fs.spectral_entropy(x, segment=128, base=2),
        lambda: antropy.spectral_entropy(X, 1, "welch", 128),
    ),
    "DFA, antropy": (fs.dfa, lambda: antropy.detrended_fluctuation(X)),
    "Higuchi, antropy": (fs.higuchi_fd, lambda: antropy.higuchi_fd(X)),
    "Katz, antropy": (fs.katz_fd, lambda: antropy.katz_fd(X)),
    "Petrosian, antropy": (fs.petrosian_fd, lambda: antropy.petrosian_fd(X)),
    "Hjorth, antropy": (fs.hjorth, lambda: antropy.hjorth_params(X)),
    "crossings, antropy": (fs.zero_crossings, lambda: antropy.num_zerocross(X)),
    "SVD, antropy": (lambda x: fs.svd_entropy(x, base=2), lambda: antropy.svd_entropy(X)),
    "line length, mne-features": (fs.line_length, lambda: mf.compute_line_length(X[None])[0]),
    "RMS, mne-features": (fs.rms, lambda: mf.compute_rms(X[None])[0]),
    "skewness": (fs.skewness, lambda: stats.skew(X)),
    "kurtosis": (fs.kurtosis, lambda: stats.kurtosis(X)),
    "multiscale, antropy": (
        lambda x: fs.multiscale_entropy(x, 4),
        lambda: [compute_antropy_at_scale(s) for s in (1, 2, 3, 4)],
    ),
    "multiscale, NeuroKit2": (
        lambda x: fs.multiscale_entropy(x, 4),
        lambda: nk.entropy_multiscale(X, scale=[1, 2, 3, 4], dimension=2, tolerance=0.2 * SD)[1][
            "Value"
        ],
    ),
    "Fisher, ordpy": (
        lambda x: fs.fisher_information(x, 4, 2),
        lambda: ordpy.fisher_shannon(X, dx=4, taux=2)[1],
    ),
    "bubble, EntropyHub": (lambda x: fs.bubble_entropy(x, 5, 2), lambda: EH.BubbEn(X, 5, 2)[0][-1]),
    "slope, EntropyHub": (
        fs.slope_entropy,
        lambda: EH.SlopEn(X / SD, 3, Lvls=tuple(np.degrees(np.arctan([0.1, 1]))), Logx=np.e)[-1],
    ),
    "attention, NeuroKit2": (fs.attention_entropy, lambda: nk.entropy_attention(X)[0]),
    "phase, EntropyHub": (lambda x: fs.phase_entropy(x, 6, 2, True), lambda: EH.PhasEn(X, 6, 2)),
    "multifractal DFA, NeuroKit2": (
        lambda x: fs.multifractal_dfa(x, sizes=[16, 25, 50]).hurst,
        lambda: nk.fractal_dfa(
            X, scale=[16, 25, 50], overlap=False, multifractal=True, q=[-4, -2, 0, 2, 4]
        )[1]["h"],
    ),
    "fracdiff": (
        lambda x: fs.fracdiff(x, 0.4),
        lambda: signal.lfilter(special.binom(0.4, np.arange(600)) * (-1) ** np.arange(600), 1, X),
    ),
}


@pytest.mark.parametrize(
    ("compute_actual", "compute_expected"), EQUIVALENT_CALLS.values(), ids=list(EQUIVALENT_CALLS)
)
def test_peer_call_is_equivalent(compute_actual, compute_expected):
    assert_allclose(compute_actual(X), compute_expected(), rtol=1e-8, atol=1e-11)


def test_distance_equal_to_tolerance_matches():
    actual = fs.sample_entropy(TIED, tolerance=1)
    assert actual == pytest.approx(nk.entropy_sample(TIED, dimension=2, tolerance=1)[0])
    assert actual != pytest.approx(antropy.sample_entropy(TIED, tolerance=1.0), rel=0.1)


def test_entropyhub_has_the_counts_of_cross_sample_entropy():
    u, v = X[:300], X[300:]
    longer = EH.XSampEn(u, v, r=0.3)[1][2]
    shorter = EH.XSampEn(u[:-1], v[:-1], r=0.3)[1][1]
    actual = fs.cross_sample_entropy([u, v], tolerance=0.3)[0, 1]
    assert actual == pytest.approx(np.log(shorter / longer))


def test_pyinform_gives_ordinal_transition_entropy():
    import pyinform  # Here, because its library loads only on x86-64.

    states = get_ordinal_states(X, 3, 1)
    expected = pyinform.conditional_entropy(states[:-4], states[4:]) * np.log(2)
    assert fs.ordinal_transition_entropy(X, spans=[4])[0] == pytest.approx(expected)


def test_entropyhub_gives_multivariate_dispersion_entropy(monkeypatch):
    monkeypatch.setattr(np, "math", math, raising=False)  # EntropyHub uses this removed alias.
    x = np.sign(X[:120]).reshape(3, 40)  # No value is near a class boundary.
    expected = EH.MvDispEn(x.T, c=2, Methodx="v2")[0][-1]
    assert fs.multivariate_dispersion_entropy(x, classes=2) == pytest.approx(expected)


def test_neurokit2_returns_absolute_approximate_entropy():
    x = np.arange(1.0, 8)
    peer_value = nk.entropy_approximate(x, dimension=2, tolerance=0.4)[0]
    assert fs.approximate_entropy(x, tolerance=0.4) == pytest.approx(-peer_value)
    assert peer_value > 0
