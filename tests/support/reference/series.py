"""Direct implementations of the fractal and spectral measures, and of the choice of an order."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import signal, stats

from .mtecm import fracdiff


def fit_log_slope(x, y):
    return np.polyfit(np.log(x), np.log(y), 1)[0]


def dfa(x, sizes, order):
    profile = np.cumsum(x - x.mean())
    fluctuations = {}
    for size in sizes:
        boxes = profile[: len(x) // size * size].reshape(-1, size).T
        basis = np.linalg.qr(np.polynomial.legendre.legvander(np.linspace(-1, 1, size), order))[0]
        fluctuation = np.sqrt(np.mean((boxes - basis @ (basis.T @ boxes)) ** 2))
        if fluctuation > 1e-9 * x.std(ddof=1):
            fluctuations[size] = fluctuation
    return (
        fit_log_slope(list(fluctuations), list(fluctuations.values()))
        if len(fluctuations) > 1
        else np.nan
    )


def multifractal_dfa(x, q, sizes, order):
    profile, threshold, points = np.cumsum(x - x.mean()), 1e-9 * x.std(ddof=1), {}
    for size in sizes:
        boxes = profile[: len(x) // size * size].reshape(-1, size).T
        basis = np.linalg.qr(np.polynomial.legendre.legvander(np.linspace(-1, 1, size), order))[0]
        f = np.sqrt(np.mean((boxes - basis @ (basis.T @ boxes)) ** 2, axis=0))
        f[f <= threshold] = 0
        if f.any():
            points[size] = [stats.pmean(f, p) if p > 0 or f.all() else np.nan for p in q]
    log_sizes = np.log(list(points)) - np.log(list(points)).mean()
    hurst = log_sizes @ np.log(list(points.values())) / (log_sizes @ log_sizes)
    return hurst, np.ptp(np.gradient(q * hurst) / np.gradient(q))


def higuchi_fd(x, kmax):
    ks = np.arange(1, kmax + 1)
    lengths = [np.mean([np.abs(np.diff(x[o::k])).mean() for o in range(k)]) / k**2 for k in ks]
    return -fit_log_slope(ks, lengths) if min(lengths) > 1e-12 * lengths[0] else np.nan


def svd_entropy(x, order, delay):
    rows = sliding_window_view(x, (order - 1) * delay + 1)[:, ::delay]
    return stats.entropy(np.linalg.svd(rows, compute_uv=False))


def count_changes(flags):
    return np.count_nonzero(flags[1:] != flags[:-1])


def compute_envelope(x, rate, low, high):
    spectrum = np.fft.rfft(x - x.mean())
    frequencies = np.arange(len(spectrum)) * rate / len(x)
    spectrum[(frequencies < low) | (frequencies >= high)] = 0
    return np.abs(signal.hilbert(np.fft.irfft(spectrum, len(x))))


def band_power(x, rate, bands, segment):
    f, power = signal.welch(x, rate, nperseg=segment)
    return np.array([power[(f >= low) & (f < high)].sum() for low, high in bands]) * rate / segment


def rejects_unit_root(x, order, lags):
    y = fracdiff(x - x[0], order).astype(float)[len(x) // 10 :]
    if lags is None:
        lags = max(p for p in range(100) if p**3 <= len(y) - 1)
    steps = sliding_window_view(np.diff(y), lags + 1)
    columns = np.column_stack([steps[:, :-1], y[lags:-1], steps[:, -1]])
    columns -= columns.mean(axis=0)
    lengths = np.linalg.norm(columns, axis=0)
    if lengths.min() <= 1e-12 * np.linalg.norm(y):
        return False
    columns /= lengths
    factor = np.linalg.cholesky(columns.T @ columns + 1e-10 * np.eye(lags + 2))
    rows = len(columns)
    statistic = np.sqrt(rows - lags - 2) * factor[-1, -2] / factor[-1, -1]
    return statistic < -2.86154 - 2.8903 / rows - 4.234 / rows**2 - 40.04 / rows**3


def stationary_order(x, step, lags):
    if not rejects_unit_root(x, 2, lags):
        return np.nan
    orders = [*np.arange(0, 2, step).round(9), 2]
    if not rejects_unit_root(x, 1, lags):
        orders = [order for order in orders if order > 1]
    return next(order for order in orders if rejects_unit_root(x, order, lags))
