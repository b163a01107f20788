"""Score FracspanClassifier() on the CWRU bearings: those that it has seen, and others."""

from pathlib import Path

import numpy as np

import datasets
import fracspan as fs
import scores
from datasets import CWRU_RATE, Array
from fracspan.sklearn import FracspanClassifier
from scores import format_percent, print_table

# Impacts in a turn of the shaft, for the drive end's bearing: 9 balls of 0.3126 inch on a pitch
# circle of 1.537 inch. A ball strikes both races in each of its own turns.
_RATIO = 0.3126 / 1.537
ORDERS = {
    "ball": (1 - _RATIO**2) / _RATIO,
    "inner": 4.5 * (1 + _RATIO),
    "outer": 4.5 * (1 - _RATIO),
}
RPM = (1797, 1772, 1750, 1730)  # By load.


def seen(directory: Path) -> None:
    data = datasets.load_cwru(directory)
    tasks = {
        "10 classes, shuffled 5-fold": scores.split_shuffled(data.y),
        "9 fault classes, one load left out": scores.split_by_load(data),
    }
    rows = [
        (
            name,
            format_percent(
                scores.accuracy(*scores.predict_held_out(FracspanClassifier(), *data[:2], by)), 2
            ),
        )
        for name, by in tasks.items()
    ]
    print_table(("CWRU", "Accuracy"), rows)


def classify_by_envelope(signal: Array, load: int) -> Array:
    """Name, for each second, the fault at whose frequency the envelope has the most power."""
    bands = [np.multiply(order * RPM[load] / 60, (0.98, 1.02)) for order in ORDERS.values()]
    power = fs.band_power(fs.windows(signal, CWRU_RATE), CWRU_RATE, bands, envelope=True)
    return np.array(list(ORDERS))[power.argmax(axis=1)]


def unseen(directory: Path) -> None:
    data = datasets.load_cwru(directory)
    data = datasets.Bearings(*(field[data.y != "normal"] for field in data))
    index, _, size = np.strings.partition(data.y, "_")
    rows = []
    for train, test in scores.split_by_group(size):
        model = FracspanClassifier().fit(data.X[train], index[train])
        is_correct = []
        for number in np.unique(data.recording[test]):
            recording_values = np.flatnonzero(data.recording == number)
            named = classify_by_envelope(
                data.X[recording_values[::2]].ravel(), data.load[recording_values[0]]
            )
            is_correct += list(named == index[recording_values[0]])
        fractions = model.score(data.X[test], index[test]), np.mean(is_correct)
        rows.append((f"0.{size[test[0]]} inch", *(f"{fraction:.2f}" for fraction in fractions)))
    print_table(("Fault size left out", "Classifier", "Envelope rule"), rows)


def disturbed(directory: Path) -> None:
    data = datasets.load_cwru(directory)
    train, test = scores.split_by_time_block(data)[-1]
    X = data.X[test]
    noise = np.random.default_rng(0).standard_normal(X.shape) * X.std(axis=1, keepdims=True)
    versions = {"Clean": X, "Noise at 10 dB": X + noise / np.sqrt(10), "Gain doubled": 2 * X}
    rows = []
    for amplitude in (True, False):
        model = FracspanClassifier(amplitude=amplitude).fit(data.X[train], data.y[train])
        fractions = [model.score(version, data.y[test]) for version in versions.values()]
        rows.append((amplitude, *map(format_percent, fractions)))
    print_table(("amplitude", *versions), rows)


if __name__ == "__main__":
    datasets.run_parts(__doc__, seen, unseen, disturbed)
