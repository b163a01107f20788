"""The classic entropies, the moments and fractional differences."""

from collections.abc import Callable
from functools import partial
from typing import Any

import antropy
import kymora
import lzcomplexity
import neurokit2
import numpy as np
import polars as pl
import polars_ds as pds
import pycatch22
import pycatch22_rs
from scipy import fft, signal, special

import fracspan as fs
from contests import Contest, Peer, make_batched_peer, make_looped_peer
from datasets import Array


def make_polars_peer(expression: Callable[[str], pl.Expr]) -> Peer:
    def prepare(x: Array) -> Callable[[], Any]:
        frame = pl.DataFrame({f"s{i}": row for i, row in enumerate(np.atleast_2d(x))})
        return partial(frame.select, [expression(name).alias(name) for name in frame.columns])

    return prepare


def make_polars_method_peer(name: str) -> Peer:
    def prepare(x: Array) -> Callable[[], Any]:
        methods = [getattr(pl.Series(row), name) for row in np.atleast_2d(x)]
        return methods[0] if x.ndim == 1 else lambda: [method() for method in methods]

    return prepare


def make_kymora_peer(feature: str) -> Peer:
    return lambda x: partial(
        kymora.extract_features, np.atleast_2d(x), features=[feature], n_jobs=1
    )


def antropy_multiscale(x: Array) -> list[float]:
    tolerance = 0.2 * x.std(ddof=1)
    grains = (x[: len(x) // s * s].reshape(-1, s).mean(axis=1) for s in range(1, 11))
    return [antropy.sample_entropy(grain, tolerance=tolerance) for grain in grains]


def lzcomplexity_phrases(x: Array) -> int:
    return lzcomplexity.factorization(((x >= x.mean()).view("u1") + 48).tobytes(), jobs=1)[0]


def numpy_forbidden(x: Array) -> int:
    count = len(x) - 5
    codes = np.zeros(count, dtype=np.int16)
    for i in range(5):
        codes *= 6 - i
        for j in range(i + 1, 6):
            codes += x[j : j + count] < x[i : i + count]
    return 720 - len(np.unique(codes))


def numpy_shannon(x: Array) -> float:
    return special.entr(np.histogram(x, 10)[0] / len(x)).sum()


def scipy_spectral(x: Array) -> Array:
    spectrum = fft.rfft(x - x.mean(axis=-1, keepdims=True))[..., 1:]
    power = spectrum.real**2 + spectrum.imag**2
    power /= power.sum(axis=-1, keepdims=True)
    return -(power * np.log(power + 1e-300)).sum(axis=-1)


def scipy_fracdiff(x: Array) -> Callable[[], Array]:
    n = x.shape[-1]
    k = np.arange(1, n)
    weights = np.concatenate([[1], np.cumprod((k - 1.4) / k)]).reshape(*[1] * (x.ndim - 1), n)
    return lambda: signal.fftconvolve(x, weights, axes=-1)[..., :n]


def make_permutation_contest(order: int, **other_peers: Peer) -> Contest:
    peer_results = partial(antropy.perm_entropy, order=order)
    peers = {
        "antropy": (make_batched_peer if order < 5 else make_looped_peer)(peer_results),
        **other_peers,
    }
    ours = partial(fs.permutation_entropy, order=order)
    return Contest(f"permutation entropy, order {order}", ours, peers)


def make_moment_contest(name: str, method: str) -> Contest:
    peers = {
        "polars": make_polars_method_peer(method),
        "polars frame": make_polars_peer(lambda column: getattr(pl.col(column), method)()),
        "kymora": make_kymora_peer(name),
    }
    return Contest(name, getattr(fs, name), peers)


SAMPLE = {
    "polars-ds": make_polars_peer(pds.query_sample_entropy),
    "antropy": make_looped_peer(antropy.sample_entropy),
}
APPROXIMATE = {
    "polars-ds": make_polars_peer(
        lambda name: pds.query_approx_entropy(name, 2, 0.2, parallel=False)
    ),
    "antropy": make_looped_peer(antropy.app_entropy),
}
CONTESTS = [
    Contest("sample entropy", fs.sample_entropy, SAMPLE),
    Contest("approximate entropy", fs.approximate_entropy, APPROXIMATE),
    Contest(
        "multiscale sample entropy",
        fs.multiscale_entropy,
        {"antropy": make_looped_peer(antropy_multiscale)},
    ),
    Contest("Lempel-Ziv", fs.lempel_ziv, {"lzcomplexity": make_looped_peer(lzcomplexity_phrases)}),
    make_permutation_contest(3, kymora=make_kymora_peer("permutation_entropy")),
    make_permutation_contest(4),
    make_permutation_contest(6),
    Contest(
        "forbidden patterns", fs.forbidden_patterns, {"NumPy": make_looped_peer(numpy_forbidden)}
    ),
    Contest("Shannon entropy", fs.shannon_entropy, {"NumPy": make_looped_peer(numpy_shannon)}),
    Contest(
        "dispersion entropy",
        fs.dispersion_entropy,
        {"NeuroKit2": make_looped_peer(partial(neurokit2.entropy_dispersion, dimension=2))},
    ),
    Contest(
        "spectral entropy", fs.spectral_entropy, {"kymora": make_kymora_peer("spectral_entropy")}
    ),
    Contest(
        "spectral entropy", fs.spectral_entropy, {"scipy.fft": make_batched_peer(scipy_spectral)}
    ),
    make_moment_contest("skewness", "skew"),
    make_moment_contest("kurtosis", "kurtosis"),
    Contest("fracdiff", partial(fs.fracdiff, alpha=0.4), {"SciPy": scipy_fracdiff}),
]
CATCH22: dict[str, Peer] = {
    "pycatch22": lambda x: partial(pycatch22.catch22_all, x.tolist()),
    "pycatch22-rs": make_batched_peer(pycatch22_rs.compute_all),
}
