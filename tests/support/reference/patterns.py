"""Direct implementations of the pattern entropies and of the chance level of transitions."""

import math
from collections import Counter
from itertools import combinations, groupby, permutations

import numpy as np
from scipy import special, stats

from .counts import compute_entropy
from .measures import count_ordinal_patterns, count_rows, embed
from .mtecm import compute_transition_entropy, symbolize


def compute_chance_entropy(states):
    n, counts = len(states), np.unique(states, return_counts=True)[1]
    values, multiplicities = np.unique(counts, return_counts=True)
    k = np.arange(values.max() + 1)
    a, b = values[:, None, None], values[None, :, None]
    expectations = np.exp(stats.hypergeom.logpmf(k, n, a, b)) @ special.xlogy(k, k)
    return (
        special.xlogy(counts, counts).sum() - multiplicities @ expectations @ multiplicities
    ) / n


def fisher_information(x, order, delay):
    counts = count_ordinal_patterns(x, order, delay)
    frequencies = np.array([counts[pattern] for pattern in permutations(range(order))])
    return (
        1 if len(counts) == 1 else np.sum(np.diff(np.sqrt(frequencies / counts.total())) ** 2) / 2
    )


def get_ordinal_states(x, order, delay):
    patterns = np.argsort(embed(x, order, delay), kind="stable")
    return np.unique(patterns, axis=0, return_inverse=True)[1]


def ordinal_transition_entropy(x, order, delay, span, estimator):
    states = get_ordinal_states(x, order, delay)
    return compute_transition_entropy(states, span, estimator, math.factorial(order))


def bubble_entropy(x, m, delay):
    def compute_collision_entropy(length):
        windows = embed(x, length, delay)
        inversions = np.triu(windows[:, :, None] > windows[:, None, :]).sum(axis=(1, 2))
        return -np.log(np.sum((np.bincount(inversions) / len(windows)) ** 2))

    increase = compute_collision_entropy(m + 1) - compute_collision_entropy(m)
    return increase / math.log((m + 1) / (m - 1))


def slope_entropy(x, m, delay, thresholds):
    steps = np.diff(embed(stats.zscore(x, ddof=1), m, delay))
    symbols = np.sign(steps) * sum(abs(steps) > threshold + 1e-9 for threshold in thresholds)
    return compute_entropy(count_rows(symbols).values())


def attention_entropy(x):
    runs = [(value, list(run)) for value, run in groupby(range(len(x)), x.__getitem__)]
    maxima, minima = [], []
    for (before, _), (value, run), (after, _) in zip(runs, runs[1:], runs[2:], strict=False):
        if (value > before) == (value > after):
            (maxima if value > before else minima).append((run[0] + run[-1]) // 2)
    if len(maxima) + len(minima) < 4:
        return math.nan
    intervals = [
        [min(t for t in ends if t > start) - start for start in starts if start < ends[-1]]
        for starts in (maxima, minima)
        for ends in (maxima, minima)
    ]
    return np.mean([compute_entropy(Counter(values).values()) for values in intervals])


def phase_entropy(x, sectors, delay):
    first, second = np.diff(embed(x, 3, delay)).T
    angles = np.arctan2(second, first) % (2 * np.pi)
    indices = np.minimum(np.floor(angles * sectors / (2 * np.pi) + 1e-9), sectors - 1)
    return stats.entropy(np.bincount(indices.astype(int), angles)) if angles.any() else 0


def multivariate_dispersion_entropy(x, m, classes, delay, partition):
    symbols = [symbolize(channel, m=1, classes=classes, partition=partition) for channel in x]
    windows = np.hstack([embed(channel, m, delay) for channel in symbols])
    words = windows[:, list(combinations(range(windows.shape[1]), m))]
    return compute_entropy(np.bincount((words @ classes ** np.arange(m)).ravel()))
