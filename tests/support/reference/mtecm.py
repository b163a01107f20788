import math
from collections import Counter, defaultdict
from itertools import permutations

import numpy as np
from scipy.special import ndtri

from .counts import compute_entropy


def compute_weights(alpha, taps):
    w = np.ones(taps, dtype=np.longdouble)
    for k in range(1, taps):
        w[k] = w[k - 1] * (k - 1 - np.longdouble(alpha)) / k
    return w


def fracdiff(x, alpha, memory=None):
    taps = len(x) if memory is None else min(len(x), memory + 1)
    return np.convolve(np.asarray(x, np.longdouble), compute_weights(alpha, taps))[: len(x)]


def state_space(x, alpha=0.1, m=4, center=True, memory=None):
    x = np.asarray(x, np.longdouble)
    if center:
        x = x - x.mean() if x.max() > x.min() else 0 * x
    rows = [x]
    while len(rows) < m:
        rows.append(fracdiff(rows[-1], alpha, memory))
    return np.array(rows)


def assign_normal_classes(z, classes):
    cuts = ndtri(np.arange(1, classes) / classes) - 1e-9
    return np.searchsorted(cuts, np.asarray(z, float), side="right")


def assign_quantile_classes(z, classes):
    ordered, n = np.sort(z), len(z)
    result = np.zeros(n, dtype=np.int64)
    for i in range(1, classes):
        low, high = ordered[i * n // classes] - 1e-9, ordered[i * n // classes] + 1e-9
        ties_pass = classes * (np.sum(z < low) + np.sum(z <= high)) >= 2 * i * n
        result += z >= low if ties_pass else z > high
    return result


def symbolize(x, alpha=0.1, m=4, classes=4, center=True, memory=None, partition="normal"):
    classify = assign_normal_classes if partition == "normal" else assign_quantile_classes
    rows = state_space(x, alpha, m, center, memory)
    noise = 1e-12 * np.sqrt(np.mean(rows[0] ** 2))
    states = np.zeros(len(x), dtype=np.int64)
    for j, row in enumerate(rows):
        sd = row.std(ddof=1)
        is_constant = sd <= noise or np.max(x) == np.min(x)
        states += (
            classify(0 * row if is_constant else (row - row.mean()) / sd, classes) * classes**j
        )
    return states


def count_transitions(states, span):
    rows = defaultdict(Counter)
    for a, b in zip(states[:-span].tolist(), states[span:].tolist(), strict=True):
        rows[a][b] += 1
    return rows


def compute_transition_entropy(states, span, estimator="plugin", cells=None):
    rows = count_transitions(states, span).values()
    total = sum(row.total() * compute_entropy(row.values(), estimator, cells) for row in rows)
    return total / (len(states) - span)


def compute_divergence(first, second, span, cells, beta):
    first_rows, second_rows = count_transitions(first, span), count_transitions(second, span)
    total = 0.0
    for state, row in first_rows.items():
        other = second_rows.get(state, Counter())
        visited = set(row) | set(other)
        terms = [(row[b], other[b], 1) for b in visited] + [(0, 0, cells - len(visited))]
        for count, other_count, times in terms:
            if count + beta > 0 and other_count + beta > 0:
                p = (count + beta) / (row.total() + beta * cells)
                q = (other_count + beta) / (other.total() + beta * cells)
                total += times * row.total() * p * math.log(p / q)
    return total / (len(first) - span)


def compute_divergence_matrix(states, span, cells, beta):
    matrix = np.zeros((len(states),) * 2)
    for i, j in permutations(range(len(states)), 2):
        matrix[i, j] = compute_divergence(states[i], states[j], span, cells, beta)
    return matrix
