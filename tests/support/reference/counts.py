import math

import numpy as np


def compute_entropy(counts, estimator="plugin", cells=None):
    v = np.array([count for count in counts if count], dtype=float)
    total = v.sum()
    p = v / total
    if estimator == "chao_shen":
        q = p * (1 - min((v == 1).sum(), total - 1) / total)
        if q[0] == 1:
            return 0.0
        return -np.sum(q * np.log(q) / -np.expm1(total * np.log1p(-q)))
    if estimator == "schurmann_grassberger":
        q = (v + 1 / cells) / (total + 1)
        unseen = 1 / cells / (total + 1)
        return -np.sum(q * np.log(q)) - (cells - len(v)) * unseen * math.log(unseen)
    plugin = -np.sum(p * np.log(p))
    return plugin + (len(v) - 1) / (2 * total) if estimator == "miller_madow" else plugin
