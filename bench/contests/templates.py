"""Fuzzy and cross-sample entropy, statistical complexity, and the classic entropies' options."""

from functools import partial
from typing import Any

import antropy
import EntropyHub
import neurokit2
import numpy as np
import ordpy

import fracspan as fs
from contests import Contest, make_looped_peer
from datasets import Array


def antropy_composite(x: Array) -> list[Any]:
    def compute_at_scale(scale: int, offset: int) -> float:
        count = (len(x) - scale + 1) // scale
        means = x[offset : offset + count * scale].reshape(-1, scale).mean(axis=1)
        return antropy.sample_entropy(means, tolerance=tolerance)

    tolerance = 0.2 * x.std(ddof=1)
    return [
        np.mean([compute_at_scale(scale, offset) for offset in range(scale)])
        for scale in range(1, 6)
    ]


def entropyhub_cross(x: Array) -> Any:
    return EntropyHub.XSampEn(*((x.T - x.mean(axis=1)) / x.std(axis=1, ddof=1)).T, r=0.2)


def make_delayed_peer(name: str, peer_results: Any) -> Contest:
    return Contest(
        f"{name} entropy, delay 2",
        partial(getattr(fs, f"{name}_entropy"), delay=2),
        {"NeuroKit2": make_looped_peer(partial(peer_results, delay=2, dimension=2))},
        max_sample_count=10**4,
    )


CONTESTS = [
    Contest(
        "fuzzy entropy",
        fs.fuzzy_entropy,
        {"NeuroKit2": make_looped_peer(neurokit2.entropy_fuzzy)},
        max_sample_count=10**4,
    ),
    Contest(
        "statistical complexity",
        fs.statistical_complexity,
        {"ordpy": make_looped_peer(ordpy.complexity_entropy)},
        max_sample_count=10**5,
    ),
    Contest(
        "weighted permutation entropy",
        partial(fs.permutation_entropy, weighted=True),
        {"EntropyHub": make_looped_peer(partial(EntropyHub.PermEn, m=3, Typex="weighted"))},
        max_sample_count=10**5,
    ),
    make_delayed_peer("sample", neurokit2.entropy_sample),
    make_delayed_peer("approximate", neurokit2.entropy_approximate),
    Contest(
        "composite multiscale entropy",
        partial(fs.multiscale_entropy, scales=5, composite=True),
        {"antropy": make_looped_peer(antropy_composite)},
        max_sample_count=10**4,
    ),
    Contest(
        "quantile dispersion entropy",
        partial(fs.dispersion_entropy, partition="quantile"),
        {"EntropyHub": make_looped_peer(partial(EntropyHub.DispEn, c=6, Typex="equal"))},
        max_sample_count=10**5,
    ),
    Contest(
        "cross-sample entropy",
        fs.cross_sample_entropy,
        {"EntropyHub": lambda x: partial(entropyhub_cross, x)},
        channels=2,
        max_sample_count=2000,
    ),
]
