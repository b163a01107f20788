"""Coupling between channels, and surrogates."""

from collections.abc import Callable
from functools import partial
from itertools import combinations_with_replacement, permutations
from typing import Any

import neurokit2
import numpy as np
import pyinform

import fracspan as fs
from contests import Contest, Peer, make_looped_peer
from datasets import Array


def compute_quartile_classes(x: Array) -> Array:
    """Classify by selection, which is quicker than ranking, with no care for ties."""
    ranks = np.arange(1, 4) * len(x) // 4
    low, middle, high = np.partition(x, ranks)[ranks]
    return (x >= low).astype(np.int32) + (x >= middle) + (x >= high)


def make_pyinform_peer(
    quantity: Callable[[Array, Array], float], pairs: Callable[..., Any]
) -> Peer:
    def make_case_contest(x: Array) -> list[float]:
        shifts = [sign * (q * x.shape[1] // 32) for q in (9, 11, 13, 15) for sign in (1, -1)]
        states = [compute_quartile_classes(row) for row in x]
        return [
            quantity(u, v) - sum(quantity(np.roll(u, shift), v) for shift in shifts) / 8
            for u, v in pairs(states, 2)
        ]

    return lambda x: (
        partial(make_case_contest, x)
        if x.ndim == 2
        else lambda: [make_case_contest(case) for case in x]
    )


TRANSFER = {"pyinform": make_pyinform_peer(partial(pyinform.transfer_entropy, k=1), permutations)}
MUTUAL = {"pyinform": make_pyinform_peer(pyinform.mutual_info, combinations_with_replacement)}
# Without tolerances, NeuroKit2 too stops only when nothing changes.
IAAFT = partial(neurokit2.signal_surrogate, random_state=0, max_iter=10, atol=0, rtol=0)
CONTESTS = [
    Contest("transfer entropy, span 1", partial(fs.transfer_entropy, spans=1), TRANSFER, 2),
    Contest("mutual information", fs.mutual_information, MUTUAL, 2),
    Contest(
        "IAAFT, 10 iterations",
        partial(fs.surrogates, count=1, seed=0, iterations=10),
        {"NeuroKit2": make_looped_peer(IAAFT)},
    ),
]
