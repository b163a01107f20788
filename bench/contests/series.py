"""Fractal dimensions, band power, the measures of size, and the choice of an order."""

from functools import partial

import antropy
import neurokit2
import numpy as np
from mne_features import univariate
from numpy.lib.stride_tricks import sliding_window_view
from scipy import fft, signal

import fracspan as fs
from contests import Contest, Peer, make_batched_peer, make_looped_peer
from datasets import Array
from fracspan._measures.band_power import EEG_BANDS

RATE = 256


def make_mne_features_peer(name: str, *arguments: float) -> Peer:
    function = getattr(univariate, f"compute_{name}")
    return lambda x: partial(function, *arguments, np.atleast_2d(x))


def numpy_rms(x: Array) -> Array:
    return np.sqrt(np.mean(x * x, axis=-1))


def numpy_crest_factor(x: Array) -> Array:
    return np.abs(x).max(axis=-1) / numpy_rms(x)


def numpy_crossings(x: Array) -> Array:
    below = x < 0
    return np.count_nonzero(below[..., 1:] != below[..., :-1], axis=None if x.ndim == 1 else -1)


def scipy_band_power(x: Array) -> Array:
    f, power = signal.welch(x, RATE, nperseg=min(4 * RATE, x.shape[-1]))
    sums = [power[..., (f >= low) & (f < high)].sum(axis=-1) for low, high in EEG_BANDS.values()]
    return np.array(sums) / power.sum(axis=-1)


def scipy_envelope_power(x: Array) -> Array:
    return scipy_band_power(np.abs(signal.hilbert(x - x.mean(axis=-1, keepdims=True))))


def numpy_stationary_order(x: Array) -> float:
    """Scan the same orders with one forward FFT, and a Gram matrix in place of each regression."""
    n = len(x)
    size = fft.next_fast_len(2 * n, real=True)
    spectrum, k = fft.rfft(x - x[0], size), np.arange(1, n)

    def is_stationary(order: float) -> bool:
        weights = np.concatenate([[1], np.cumprod((k - 1 - order) / k)])
        y = fft.irfft(spectrum * fft.rfft(weights, size))[n // 10 : n]
        lags = int(np.cbrt(len(y) - 0.5))
        steps = sliding_window_view(np.diff(y), lags + 1)
        columns = np.column_stack([steps[:, :-1], y[lags:-1], steps[:, -1]])
        columns -= columns.mean(axis=0)
        factor = np.linalg.cholesky(columns.T @ columns)
        rows = len(columns)
        statistic = np.sqrt(rows - lags - 2) * factor[-1, -2] / factor[-1, -1]
        return bool(statistic < -2.86154 - 2.8903 / rows - 4.234 / rows**2 - 40.04 / rows**3)

    if not is_stationary(2):
        return np.nan
    return next(
        i / 100 for i in range(0 if is_stationary(1) else 101, 201) if is_stationary(i / 100)
    )


CONTESTS = [
    Contest("dfa", fs.dfa, {"antropy": make_looped_peer(antropy.detrended_fluctuation)}),
    Contest(
        "higuchi_fd",
        fs.higuchi_fd,
        {
            "antropy": make_looped_peer(antropy.higuchi_fd),
            "mne-features": make_mne_features_peer("higuchi_fd"),
        },
    ),
    Contest(
        "katz_fd",
        fs.katz_fd,
        {
            "antropy": make_batched_peer(antropy.katz_fd),
            "mne-features": make_mne_features_peer("katz_fd"),
        },
    ),
    Contest("petrosian_fd", fs.petrosian_fd, {"antropy": make_batched_peer(antropy.petrosian_fd)}),
    Contest(
        "hjorth",
        fs.hjorth,
        {
            "antropy": make_batched_peer(antropy.hjorth_params),
            "NeuroKit2": make_looped_peer(neurokit2.complexity_hjorth),
        },
    ),
    Contest("svd_entropy", fs.svd_entropy, {"antropy": make_looped_peer(antropy.svd_entropy)}),
    Contest(
        "zero_crossings",
        fs.zero_crossings,
        {
            "antropy": make_batched_peer(antropy.num_zerocross),
            "NumPy": make_batched_peer(numpy_crossings),
        },
    ),
    Contest("line_length", fs.line_length, {"mne-features": make_mne_features_peer("line_length")}),
    Contest(
        "rms",
        fs.rms,
        {"mne-features": make_mne_features_peer("rms"), "NumPy": make_batched_peer(numpy_rms)},
    ),
    Contest("crest_factor", fs.crest_factor, {"NumPy": make_batched_peer(numpy_crest_factor)}),
    Contest(
        "band_power",
        partial(fs.band_power, rate=RATE),
        {"SciPy": make_batched_peer(scipy_band_power)},
    ),
    Contest(
        "band_power, envelope",
        partial(fs.band_power, rate=RATE, envelope=True),
        {"SciPy": make_batched_peer(scipy_envelope_power)},
    ),
    Contest(
        "spectral_entropy, segment",
        partial(fs.spectral_entropy, segment=256),
        {
            "antropy": make_batched_peer(
                partial(antropy.spectral_entropy, sf=1, method="welch", nperseg=256)
            )
        },
    ),
    Contest(
        "stationary_order, summed",
        lambda x: fs.stationary_order((x - x.mean()).cumsum()),
        {"NumPy": make_batched_peer(lambda x: numpy_stationary_order((x - x.mean()).cumsum()))},
        max_sample_count=10**5,
    ),
]
