"""Score diagnose_bearing on four bearing rigs and on noise, and time it beside NumPy."""

from timing import describe_machine, measure_best_times  # isort: skip

import sys
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np

import datasets
import fracspan as fs
from datasets import Array
from scores import print_table

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from support.reference import bearing_diagnosis as reference

HEADER = ("Rig", "Faulty", "Named", "Wrong part", "Healthy", "Flagged")
PARTS = ("outer", "inner", "ball")


class Record(NamedTuple):
    rig: str
    samples: Array
    rate: float
    rpm: float
    orders: fs.FaultOrders
    fault: str

    def diagnose(self, speed_factor: float = 1) -> str:
        options = {"rpm": self.rpm * speed_factor, "rate": self.rate, "workers": 1}
        return str(fs.diagnose_bearing(self.samples, self.orders, **options).diagnosis[0])

    def diagnose_by_reference(self) -> str:
        orders = self.orders._asdict()
        return str(
            reference.diagnose_bearing(self.samples, self.rate, self.rpm / 60, **orders).label
        )


def load_records(directory: Path) -> Iterator[Record]:
    for path in sorted((directory / "bearings").glob("*.npz")):
        rig = dict(np.load(path))
        for index, counts in enumerate(rig["signals"]):
            orders = fs.FaultOrders(*(float(rig[name][index]) for name in fs.FaultOrders._fields))
            rate, rpm = float(rig["sample_rate_hz"]), 60 * float(rig["shaft_hz"][index])
            yield Record(
                path.stem, counts * rig["scale"][index], rate, rpm, orders, rig["fault"][index]
            )


def count_outcomes(pairs: list[tuple[Record, str]]) -> list[int]:
    faulty = [(record.fault, diagnosis) for record, diagnosis in pairs if record.fault in PARTS]
    healthy = [diagnosis for record, diagnosis in pairs if record.fault not in PARTS]
    named_count = sum(fault == diagnosis for fault, diagnosis in faulty)
    wrong_count = sum(diagnosis in PARTS for _, diagnosis in faulty) - named_count
    return [len(faulty), named_count, wrong_count, len(healthy), sum(d in PARTS for d in healthy)]


def accuracy(directory: Path) -> None:
    records = list(load_records(directory))
    pairs = [(record, record.diagnose()) for record in records]
    rows = {
        rig: [pair for pair in pairs if pair[0].rig == rig]
        for rig in dict.fromkeys(record.rig for record in records)
    }
    rows["All"] = pairs
    rows["All, ball faults only"] = [pair for pair in pairs if pair[0].fault == "ball"]
    for factor in (0.95, 1.05):
        rows[f"All, with {factor} times the speed"] = [(r, r.diagnose(factor)) for r in records]
    rows["All, by the NumPy reference, with 1.05 times the speed"] = [
        (record, record._replace(rpm=1.05 * record.rpm).diagnose_by_reference())
        for record in records
    ]
    print_table(HEADER, ([name, *map(str, count_outcomes(row))] for name, row in rows.items()))


def noise(directory: Path) -> None:
    samples = np.random.default_rng(0).standard_normal((1000, 1, 24_000))
    table = fs.diagnose_bearing(
        samples, fs.compute_fault_orders(9, 7.94, 39.04), rpm=1797, rate=12_000
    )
    print("1,000 series of white noise:", dict(Counter(table.diagnosis)), end="\n\n")


def speed(directory: Path) -> None:
    print(describe_machine())
    rows = []
    for rig, record in {record.rig: record for record in load_records(directory)}.items():
        seconds, reference_seconds = measure_best_times(
            record.diagnose, record.diagnose_by_reference
        )
        rows.append(
            [
                rig,
                f"{len(record.samples):,}",
                f"{seconds * 1e3:.1f}",
                f"{reference_seconds / seconds:.1f}",
            ]
        )
    print_table(("Rig", "Samples", "ms", "Reference's time over ours"), rows)


if __name__ == "__main__":
    datasets.run_parts(__doc__, accuracy, noise, speed)
