"""Writes the files in cpp/tests/data, which compare C++ with Python. Run it as a script."""

from pathlib import Path

import numpy as np

import fracspan as fs
from fracspan.io import Recording

DIRECTORY = Path(__file__).parents[2] / "cpp" / "tests" / "data"
RATE, WINDOW_LENGTH = 100, 100


def simulate_samples(seed, length, gain):
    """Return C3, C4 and Cz in microvolts, with a common drift and an offset."""
    noise = np.random.default_rng(seed).standard_normal((4, length))
    return noise[:3] * [[gain], [10], [10]] + 5 * noise[3].cumsum() + [[300], [-100], [0]]


def compute_probabilities(model, samples):
    """Return the probabilities of `predict_proba` and of `scan`, for the rows of samples.txt."""

    def to_recording(rows):
        return Recording.from_array(rows.T, RATE, ["Cz", "C4", "C3"], "nV")

    cases = np.split(samples, len(samples) // WINDOW_LENGTH)
    table = model.scan(to_recording(samples), step=WINDOW_LENGTH // 2)
    return model.predict_proba(list(map(to_recording, cases))), table[
        ["p_high", "p_low"]
    ].to_numpy()


def write_fixture():
    recordings = [
        Recording.from_array(simulate_samples(seed, 1000, gain), RATE, ["C3", "C4", "Cz"], "uV")
        for seed, gain in enumerate([10, 13, 10, 13])
    ]
    model = fs.train(
        recordings,
        label=["low", "high"] * 2,
        window=WINDOW_LENGTH,
        reference="average",
        bandpass=(4, 30),
        reject="150uV",
        families=["mtecm", "covariance"],
    )
    DIRECTORY.mkdir(exist_ok=True)
    model.save(DIRECTORY / "preprocessed.fracspan")
    samples = (1000 * simulate_samples(9, 4 * WINDOW_LENGTH, 11.5)[::-1].T).round()
    samples[210, 0] += 500_000  # An artifact, which `reject=` excludes.
    np.savetxt(DIRECTORY / "samples.txt", samples, "%d")
    results = compute_probabilities(model, samples)
    for name, values in zip(("predict_proba", "scan"), results, strict=True):
        np.savetxt(DIRECTORY / f"{name}.txt", values, "%.9f")


if __name__ == "__main__":
    write_fixture()
