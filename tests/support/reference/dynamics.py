"""Direct NumPy definitions of the nonlinear measures, from full distance matrices."""

from itertools import count, groupby

import numpy as np
from scipy.spatial.distance import cdist, pdist

MARGIN = 1e-9


def standardize(x):
    return (x - x.mean(axis=-1, keepdims=True)) / x.std(axis=-1, ddof=1, keepdims=True)


def embed(x, m, delay):
    """Return one vector per row."""
    return np.stack([x[d * delay : len(x) - (m - 1 - d) * delay] for d in range(m)], axis=1)


def compute_lags(size):
    return abs(np.arange(size)[:, None] - np.arange(size))


def compute_slope(x, y):
    return np.polyfit(x, y, 1)[0]


def correlation_time(x):
    z = standardize(x)
    return next(lag for lag in count(1) if z[:-lag] @ z[lag:] <= (1 - 1 / np.e) * (z @ z))


def embedding_delay(x):
    if correlation_time(x) == 1:
        return 1
    positions = 15 * (x - x.min()) / np.ptp(x)
    weights = np.maximum(0, 1 - abs(positions[:, None] - np.arange(16)))

    def compute_information(lag):
        joint = weights[:-lag].T @ weights[lag:] / (len(x) - lag)
        independent = np.outer(joint.sum(axis=1), joint.sum(axis=0))
        return joint[joint > 0] @ np.log(joint[joint > 0] / independent[joint > 0])

    for lag in range(1, len(x) // 4 + 1):
        if compute_information(lag + 1) >= compute_information(lag) - MARGIN:
            return lag
    return np.nan


def find_neighbors(vectors, theiler_window):
    """Return the indices of the vectors that have a neighbor, and those of their neighbors."""
    distances = cdist(vectors, vectors)
    distances[(compute_lags(len(vectors)) <= theiler_window) | (distances <= MARGIN)] = np.inf
    nearest = distances.min(axis=1)
    indices = np.flatnonzero(np.isfinite(nearest))
    return indices, (distances <= nearest[:, None] + MARGIN).argmax(axis=1)[indices]


def embedding_dimension(x, delay, false_fraction, theiler_window):
    for m in range(1, 11):
        if len(x) - m * delay < 2 * theiler_window + 2:
            break
        extended = embed(standardize(x), m + 1, delay)
        i, j = find_neighbors(extended[:, :m], theiler_window)
        differences = extended[i] - extended[j]
        is_false = abs(differences[:, m]) > 10 * np.linalg.norm(differences[:, :m], axis=1) + MARGIN
        is_false |= np.linalg.norm(differences, axis=1) > 2 + MARGIN
        if len(i) and is_false.sum() <= false_fraction * len(i) + MARGIN:
            return m
    return np.nan


def compute_mean_log_norm(differences):
    distances = np.linalg.norm(differences, axis=1)
    distances = distances[distances > MARGIN]
    return np.log(distances).mean() if len(distances) else np.nan


def divergence_curve(x, steps, m, delay, theiler_window):
    vectors = embed(standardize(x), m, delay)
    i, j = find_neighbors(vectors[:-steps], theiler_window)
    return np.array(
        [compute_mean_log_norm(vectors[i + k] - vectors[j + k]) for k in range(steps + 1)]
    )


def lyapunov_exponent(x, m):
    z, n, delay = standardize(x), len(x), correlation_time(x)
    if any(abs(z[period:] - z[:-period]).max() <= MARGIN for period in range(1, n // 2 + 1)):
        return 0.0
    vector_count = n - (m - 1) * delay
    steps = min(100 * delay, vector_count // 4)
    if n < 100 * delay or vector_count - steps < 20 * delay + 2 or steps < m * delay + 2:
        return np.nan
    vectors = embed(z, m, delay)
    curve = divergence_curve(x, steps, m, delay, 10 * delay)
    curve -= compute_mean_log_norm(vectors - vectors[::-1])
    if (curve >= -0.25).any():
        curve = curve[: np.argmax(curve >= -0.25) + 1]
    if np.isnan(curve).any():
        return np.nan

    def fit(first, last):
        return compute_slope(np.arange(first, last + 1), curve[first : last + 1])

    if curve.max() < -1 and abs(fit(m * delay, steps)) * (steps - m * delay) < 0.25:
        return fit(m * delay, steps)
    top = min(curve.max(), -0.25) - 1
    first, last = np.argmax(curve >= curve[0] + (top - curve[0]) / 4), np.argmax(curve >= top)
    if top - curve[0] < 1.75 or last - first < 2 or last < (m - 1) * delay:
        return np.nan
    slopes = fit(first, (first + last + 1) // 2), fit((first + last) // 2, last)
    return fit(first, last) if max(slopes) < 2 * min(slopes) else np.nan


def correlation_sum(x, radii, m, delay, theiler_window):
    vectors = embed(standardize(x), m, delay)
    distances = cdist(vectors, vectors)[np.triu_indices(len(vectors), theiler_window + 1)]
    return np.array([np.mean(distances <= radius + MARGIN) for radius in radii])


def correlation_dimension(x, m):
    delay = correlation_time(x)
    if len(x) < 100 * delay:
        return np.nan
    radii = 2 ** (np.arange(-40, 5) / 2)
    sums = correlation_sum(x, radii, m, delay, 10 * delay)
    vector_count = len(x) - (m - 1) * delay
    pair_count = (vector_count - 10 * delay) * (vector_count - 10 * delay - 1) // 2
    ratios = np.full(40, np.inf)
    for first in range(40):
        if round(sums[first] * pair_count) >= vector_count and sums[first + 5] <= 0.2:
            slopes = np.log2(sums[first + 2 : first + 6] / sums[first : first + 4])
            if slopes.min() > 0:
                ratios[first] = slopes.max() / slopes.min()
    if ratios.min() > 1.15:
        return np.nan
    first = np.argmax(ratios <= ratios.min() + MARGIN)
    slope = compute_slope(np.log(radii[first : first + 6]), np.log(sums[first : first + 6]))
    return slope if slope <= 0.8 * m else np.nan


def recurrence_matrix(vectors, theiler_window=0, r=0.2, recurrence_rate=None):
    distances = cdist(vectors, vectors, "chebyshev")
    if recurrence_rate is not None:
        ordered = np.sort(distances[np.triu_indices(len(vectors), theiler_window + 1)])
        r = ordered[int(np.ceil(recurrence_rate * len(ordered) * (1 - 1e-12))) - 1]
    return (distances <= r + MARGIN) & (compute_lags(len(vectors)) > theiler_window)


def summarize_lines(lines, min_length):
    """Return the fraction of points in long lines, their mean length, the maximum, the entropy."""
    points = np.concatenate([np.append(line, False) for line in lines]).tolist()
    lengths = np.array([len(list(run)) for recurs, run in groupby(points) if recurs])
    long_lengths = lengths[lengths >= min_length]
    if len(long_lengths) == 0:
        return 0 if len(lengths) else np.nan, np.nan, lengths.max(initial=0), np.nan
    probabilities = np.unique_counts(long_lengths).counts / len(long_lengths)
    entropy = -probabilities @ np.log(probabilities)
    return long_lengths.sum() / lengths.sum(), long_lengths.mean(), lengths.max(), entropy


def recurrence_quantification(matrix, theiler_window=0, min_length=2):
    size = len(matrix)
    diagonals = [matrix.diagonal(offset) for offset in range(1 - size, size)]
    return (
        matrix[compute_lags(size) > theiler_window].mean(),
        *summarize_lines(diagonals, min_length),
        *summarize_lines(matrix.T, min_length)[:3],
    )


def multivariate_sample_entropy(x, m, tolerance, delay):
    extended = [embed(channel, m + 1, delay) for channel in x]

    def join(extended_channel):
        return np.hstack([v if c == extended_channel else v[:, :m] for c, v in enumerate(extended)])

    shorter = np.mean(pdist(join(None), "chebyshev") <= tolerance)
    longer = np.mean(pdist(np.vstack([join(c) for c in range(len(x))]), "chebyshev") <= tolerance)
    return np.nan if shorter == 0 else np.inf if longer == 0 else np.log(shorter / longer)
