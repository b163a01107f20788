"""Fisher information, multifractal DFA and the entropies of steps, extrema and patterns."""

import math
from functools import partial
from typing import Any

import EntropyHub
import fathon
import neurokit2
import numpy as np
import ordpy
import pyinform
from MFDFA import MFDFA

import fracspan as fs
from contests import Contest, make_looped_peer
from datasets import Array

Q = np.array([-4.0, -2, 0, 2, 4])
SLOPE_ANGLES = tuple(np.degrees(np.arctan([0.1, 1])))

np.math = math  # EntropyHub's MvDispEn uses this alias, which NumPy 2 removed.


def get_box_sizes(x: Array) -> Array:
    sizes = 4 * 1.2 ** np.arange(8, 70)
    return np.unique(sizes[sizes <= len(x) / 10].astype(np.int64))


def compute_fathon_multifractal(x: Array) -> Any:
    analysis = fathon.MFDFA(fathon.fathonUtils.toAggregated(x))
    analysis.computeFlucVec(get_box_sizes(x), Q, revSeg=False)
    return analysis.fitFlucVec()


def compute_mfdfa_multifractal(x: Array) -> Any:
    """This package also takes boxes from the end of the series, and omits q = 0."""
    sizes, fluctuations = MFDFA(x, get_box_sizes(x), q=Q)
    return np.polyfit(np.log(sizes), np.log(fluctuations), 1)[0]


def compute_neurokit2_multifractal(x: Array) -> Any:
    return neurokit2.fractal_dfa(x, scale=get_box_sizes(x), overlap=False, multifractal=True, q=Q)


def compute_pyinform_ordinal_transitions(x: Array) -> list[float]:
    """NumPy encodes the patterns of order 3, and pyinform counts their transitions."""
    first, second, third = x[:-2], x[1:-1], x[2:]
    states = 2 * ((second < first).astype(np.int32) + (third < first)) + (third < second)
    return [pyinform.conditional_entropy(states[:-span], states[span:]) for span in range(1, 11)]


def make_contest(name: str, max_sample_count: int = 10**5, **peers: Any) -> Contest:
    looped_peers = {peer: make_looped_peer(function) for peer, function in peers.items()}
    ours = getattr(fs, name.lower().replace(" ", "_"))
    return Contest(name, ours, looped_peers, max_sample_count=max_sample_count)


CONTESTS = [
    make_contest("Fisher information", ordpy=ordpy.fisher_shannon),
    make_contest(
        "ordinal transition entropy", 10**6, pyinform=compute_pyinform_ordinal_transitions
    ),
    make_contest(
        "bubble entropy",
        10**4,
        EntropyHub=partial(EntropyHub.BubbEn, m=10),
        NeuroKit2=partial(neurokit2.entropy_bubble, dimension=10),
    ),
    make_contest(
        "slope entropy",
        EntropyHub=lambda x: EntropyHub.SlopEn(x / x.std(ddof=1), 3, Lvls=SLOPE_ANGLES),
        NeuroKit2=neurokit2.entropy_slope,
    ),
    make_contest(
        "attention entropy", EntropyHub=EntropyHub.AttnEn, NeuroKit2=neurokit2.entropy_attention
    ),
    make_contest("phase entropy", EntropyHub=EntropyHub.PhasEn, NeuroKit2=neurokit2.entropy_phase),
    make_contest(
        "multifractal DFA",
        fathon=compute_fathon_multifractal,
        MFDFA=compute_mfdfa_multifractal,
        NeuroKit2=compute_neurokit2_multifractal,
    ),
    Contest(
        "multivariate dispersion entropy",
        fs.multivariate_dispersion_entropy,
        {"EntropyHub": lambda x: partial(EntropyHub.MvDispEn, x.T, c=6, Methodx="v2")},
        channels=3,
        max_sample_count=30_000,
    ),
]
