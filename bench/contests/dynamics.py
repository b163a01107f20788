"""Embedding, Lyapunov exponent, correlation dimension, recurrence, multivariate sample entropy.

Each peer gets our parameters and its fastest fit, so that both sides do the same job.
"""

from functools import partial
from typing import Any

import EntropyHub
import neurokit2
import nolds
import numpy as np
from pyunicorn.timeseries import RecurrencePlot
from scipy.spatial import KDTree

import fracspan as fs
from contests import Contest, make_looped_peer
from datasets import Array

M, DELAY, THEILER_WINDOW, LAST_STEP = 5, 2, 20, 19
RADII = 2 ** (np.arange(-4, 2) / 2)
MAX_SAMPLE_COUNT = 10**4


def standardize(x: Array) -> Array:
    return (x - x.mean(axis=-1, keepdims=True)) / x.std(axis=-1, ddof=1, keepdims=True)


def run_pyunicorn(x: Array, **threshold: float) -> list[Any]:
    plot = RecurrencePlot(standardize(x), dim=3, tau=1, silence_level=2, **threshold)
    return [
        plot.recurrence_rate(),
        plot.determinism(),
        plot.average_diaglength(),
        plot.max_diaglength(),
        plot.diag_entropy(),
        plot.laminarity(),
        plot.trapping_time(),
        plot.max_vertlength(),
    ]


def query_scipy_tree(x: Array) -> Any:
    tree = KDTree(fs.delay_embedding(x, M, DELAY).T)
    return tree.query(tree.data, [2])


def make_contest(name: str, ours: Any, **peers: Any) -> Contest:
    looped_peers = {library: make_looped_peer(call) for library, call in peers.items()}
    return Contest(name, ours, looped_peers, max_sample_count=MAX_SAMPLE_COUNT)


CONTESTS = [
    make_contest(
        "embedding delay",
        fs.embedding_delay,
        NeuroKit2=partial(neurokit2.complexity_delay, silent=True),
    ),
    make_contest(
        "correlation time",
        partial(fs.embedding_delay, method="autocorrelation"),
        NeuroKit2=partial(neurokit2.complexity_delay, method="rosenstein1993", silent=True),
    ),
    make_contest(
        "embedding dimension",
        partial(fs.embedding_dimension, delay=DELAY, theiler_window=10),
        NeuroKit2=partial(
            neurokit2.complexity_dimension, delay=DELAY, dimension_max=10, method="fnn"
        ),
    ),
    make_contest(
        "nearest neighbors",
        partial(fs.divergence_curve, steps=1, m=M, delay=DELAY, theiler_window=0),
        SciPy=query_scipy_tree,
    ),
    make_contest(
        "Lyapunov exponent",
        partial(
            fs.lyapunov_exponent,
            m=M,
            delay=DELAY,
            theiler_window=THEILER_WINDOW,
            fit_range=(0, LAST_STEP),
        ),
        nolds=partial(
            nolds.lyap_r,
            emb_dim=M,
            lag=DELAY,
            min_tsep=THEILER_WINDOW,
            trajectory_len=LAST_STEP + 1,
            fit="poly",
        ),
        NeuroKit2=partial(
            neurokit2.complexity_lyapunov,
            delay=DELAY,
            dimension=M,
            separation=THEILER_WINDOW,
            len_trajectory=LAST_STEP + 1,
        ),
    ),
    make_contest(
        "correlation dimension",
        partial(fs.correlation_dimension, m=M, delay=DELAY, theiler_window=0, radii=tuple(RADII)),
        nolds=lambda x: nolds.corr_dim(standardize(x), M, DELAY, RADII, fit="poly"),
        NeuroKit2=partial(
            neurokit2.fractal_correlation, delay=DELAY, dimension=M, radius=len(RADII)
        ),
    ),
    make_contest(
        "recurrence quantification",
        fs.recurrence_quantification,
        pyunicorn=partial(run_pyunicorn, threshold=0.2),
    ),
    make_contest(
        "recurrence quantification at a rate of 0.05",
        partial(fs.recurrence_quantification, recurrence_rate=0.05),
        pyunicorn=partial(run_pyunicorn, recurrence_rate=0.05),
    ),
    Contest(
        "multivariate sample entropy",
        fs.multivariate_sample_entropy,
        {"EntropyHub": lambda x: partial(EntropyHub.MvSampEn, standardize(x).T, r=0.4)},
        channels=2,
        max_sample_count=2000,
    ),
]
