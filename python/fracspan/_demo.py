"""The transition entropy of simulated signals, from periodic to random."""

from fracspan import simulate
from fracspan._measures.transition_entropy import transition_entropy
from fracspan._utils.typing import Float64Array

SAMPLE_COUNT = 4000
SPANS = (1, 2, 5, 10)


def _simulate_signals() -> dict[str, Float64Array]:
    return {
        "cycle of period 4": simulate.logistic_map(SAMPLE_COUNT, r=3.5, seed=0),
        "sine": simulate.noisy_sine(SAMPLE_COUNT, noise=0),
        "sine with noise": simulate.noisy_sine(SAMPLE_COUNT, noise=0.5, seed=0),
        "chaos (logistic map)": simulate.logistic_map(SAMPLE_COUNT, r=3.9, seed=0),
        "random walk": simulate.fractional_brownian_motion(SAMPLE_COUNT, hurst=0.5, seed=0),
        "white noise": simulate.fractional_gaussian_noise(SAMPLE_COUNT, hurst=0.5, seed=0),
    }


def run_demo() -> dict[str, dict[int, float]]:
    """Return the table that ``fracspan demo`` prints.

    Returns
    -------
    dict
        For each of six simulated signals, its transition entropy in nats by span.

    Examples
    --------
    >>> entropies = run_demo()
    >>> list(entropies["sine"]), entropies["sine"][1] < entropies["white noise"][1]
    ([1, 2, 5, 10], True)
    """
    signals = _simulate_signals()
    rows = transition_entropy(list(signals.values()), spans=SPANS).tolist()
    return {
        name: dict(zip(SPANS, row, strict=True)) for name, row in zip(signals, rows, strict=True)
    }
