"""The two columns of CMFTS whose fast paths are furthest from their definitions."""

import math

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import signal, stats


def compute_divergence_increments(x):
    """Return the increments of the divergence, beginning at time 48."""
    z = stats.zscore(x, ddof=1)
    grid, spacing = np.linspace(z.min(), z.max(), 100, retstep=True)
    bandwidth = 0.9 * len(z) ** -0.2 * (min(1, stats.iqr(z) / 1.34) or 1)
    log_offset = 50  # Keeps the floor a normal number.
    logs = np.maximum(stats.norm.logpdf(grid, z[:, None], bandwidth), -722.9189385332162)
    densities = sliding_window_view(np.exp(logs + log_offset), 48, axis=0).mean(axis=-1)
    earlier, later = densities[:-48], densities[48:]
    divergences = (earlier * (np.log(earlier) - np.log(later))).sum(axis=1)
    return np.diff(np.pad(divergences, (47, 0))) * spacing * math.exp(-log_offset)


def compute_hurst_objective(x, d):
    z, n = stats.zscore(x, ddof=1), len(x)
    errors, mean_weights, variances = np.empty(n), np.empty(n), np.ones(n)
    phi, variance = np.empty(0), math.gamma(1 - 2 * d) / math.gamma(1 - d) ** 2
    for t in range(min(n, 100)):
        errors[t], mean_weights[t], variances[t] = z[t] - phi @ z[:t][::-1], 1 - phi.sum(), variance
        kappa = d / (t + 1 - d)
        phi, variance = np.append(phi - kappa * phi[::-1], kappa), variance * (1 - kappa**2)

    weights = np.cumprod([1, *((np.arange(100) - d) / np.arange(1, 101))])
    older = np.arange(max(n - 100, 0))  # The sample count beyond the filter.
    remote = -100 * weights[-1] * (1 - (100 / (older + 101)) ** d) / d * (older > 0)
    means = np.cumsum([0, *z])[older] / np.maximum(older, 1)
    errors[100:] = signal.lfilter(weights, 1, z)[100:] - remote * means
    mean_weights[100:] = weights.sum() - remote

    mean = (mean_weights * errors / variances).sum() / (mean_weights**2 / variances).sum()
    squares = ((errors - mean * mean_weights) ** 2 / variances).mean()
    return n / 2 * math.log(squares) + np.log(variances).sum() / 2
