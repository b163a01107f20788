import math
from collections import Counter

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.spatial.distance import jensenshannon, pdist

from .counts import compute_entropy
from .mtecm import assign_normal_classes, assign_quantile_classes, fracdiff


def count_matches(x, length, templates, tolerance, delay=1, other=None):
    """Return each template's match count among the first `templates` of `x` or `other`."""
    is_close = np.abs(x[:, None] - (x if other is None else other)[None, :]) <= tolerance
    is_match = np.ones((templates, templates), dtype=bool)
    for d in range(0, length * delay, delay):
        is_match &= is_close[d : d + templates, d : d + templates]
    return is_match.sum(axis=1)


def count_cross_matches(x, other, m, tolerance, delay=1):
    templates = len(x) - m * delay
    return np.array(
        [count_matches(x, k, templates, tolerance, delay, other).sum() for k in (m, m + 1)]
    )


def count_sample_matches(x, m, tolerance, delay=1):
    return count_cross_matches(x, x, m, tolerance, delay) - (len(x) - m * delay)


def sum_fuzzy_similarities(x, m, tolerance, power=1, delay=1):
    def total(k):
        templates = embed(x, k, delay)[: len(x) - m * delay]
        distances = pdist(templates - templates.mean(axis=1, keepdims=True), "chebyshev")
        return np.exp(-((distances / tolerance) ** power)).sum()

    return np.array([total(m), total(m + 1)])


def compute_entropy_from_matches(counts):
    shorter, longer = counts
    return math.nan if not shorter else math.log(shorter / longer) if longer else math.inf


def approximate_entropy(x, m, tolerance, delay=1):
    def phi(k):
        templates = len(x) - (k - 1) * delay
        return np.log(count_matches(x, k, templates, tolerance, delay) / templates).mean()

    return phi(m) - phi(m + 1)


def embed(symbols, size, delay=1):
    return sliding_window_view(symbols, (size - 1) * delay + 1)[:, ::delay]


def count_rows(rows):
    return Counter(map(tuple, rows.tolist()))


def count_ordinal_patterns(x, order, delay):
    return count_rows(np.argsort(embed(x, order, delay), kind="stable"))


def sum_pattern_weights(x, order, delay):
    windows, totals = embed(x, order, delay), Counter()
    weights = (windows - windows[:, :1]).var(axis=1)
    for pattern, weight in zip(np.argsort(windows, kind="stable").tolist(), weights, strict=True):
        totals[tuple(pattern)] += weight
    return +totals


def statistical_complexity(x, order, delay):
    observed, possible = (
        list(count_ordinal_patterns(x, order, delay).values()),
        math.factorial(order),
    )
    counts, uniform = np.pad(observed, (0, possible - len(observed))), np.ones(possible)
    fraction = (
        jensenshannon(counts, uniform) / jensenshannon(np.eye(1, possible)[0], uniform)
    ) ** 2
    return compute_entropy(observed) / math.log(possible) * fraction


def count_dispersion_patterns(x, m, classes, delay, original, partition="normal"):
    z, fitted = ((v - original.mean()) / original.std(ddof=1) for v in (x, original))
    result = (
        assign_normal_classes(z, classes)
        if partition == "normal"
        else apply_fitted_quantiles(fitted, z, classes)
    )
    return count_rows(embed(result, m, delay))


def apply_fitted_quantiles(fitted, z, classes):
    """Return the classes of `z` under the quantile boundaries of `fitted`."""
    order = np.argsort(fitted)
    fitted_classes = assign_quantile_classes(fitted, classes)[order]
    result = np.zeros(len(z), dtype=np.int64)
    for cut in range(1, classes):
        rank = cut * len(fitted) // classes
        level = fitted[order[rank]]
        result += z >= level - 1e-9 if fitted_classes[rank] >= cut else z > level + 1e-9
    return result


def shannon_entropy(x, estimator, bins, word):
    if bins is None:
        bins = len(set(x))
    else:
        x = np.minimum(np.floor((x - x.min()) / np.ptp(x) * bins + 1e-9), bins - 1)
    levels = [
        compute_entropy(count_rows(embed(x, k)).values(), estimator, bins**k) if k else 0
        for k in (word, word - 1)
    ]
    return levels[0] - levels[1]


def count_phrases(symbols):
    text = "".join(map(chr, np.unique(symbols, return_inverse=True)[1]))
    count = start = 0
    while start < len(text):
        end = start + 1
        while end < len(text) and text[start:end] in text[: end - 1]:
            end += 1
        count, start = count + 1, end
    return count


def iter_coarse_grained(x, scale, refined):
    blocks = (len(x) - scale + 1 if refined else len(x)) // scale
    for offset in range(scale if refined else 1):
        yield x[offset : offset + blocks * scale].reshape(-1, scale).cumsum(axis=1)[:, -1] / scale


def compute_interval_quantiles(x, depth, quantiles):
    n, row = len(x), []
    middles = (np.arange(n) + 0.5) / n
    for level in range(depth):
        interval_count, count = 2**level, max(quantiles >> level, 1)
        for start in [*np.arange(interval_count), *(np.arange(interval_count - 1) + 0.5)]:
            interval = x[
                (middles >= start / interval_count) & (middles < (start + 1) / interval_count)
            ]
            interval = interval if len(interval) else x[[int(start / interval_count * n)]]
            values = np.quantile(interval, np.linspace(0, 1, count) if count > 1 else [0.5])
            values[1::2] -= interval.mean()
            row.extend(values)
    return row


def interval_features(x, orders, depth, quantiles):
    views = [fracdiff(x - x[0], alpha).astype(float) if alpha else x for alpha in orders]
    views.append(np.abs(np.fft.rfft(x - x.mean()))[min(1, len(x) - 1) :] / np.sqrt(len(x)))
    return np.concatenate([compute_interval_quantiles(view, depth, quantiles) for view in views])
