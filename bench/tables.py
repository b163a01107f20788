"""Time the reading of CSV and Parquet tables beside pandas, on one thread.

    python bench/tables.py [--megabytes 0.02,1,10,100] [--only floats]

Each time is the minimum of several alternating runs of `io.read(path).read()`, and of
`pandas.read_csv(path)` or `pandas.read_parquet(path)`. The files are temporary.
"""

from timing import describe_machine, format_milliseconds, measure_best_times  # isort: skip

import argparse
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import csv

from fracspan import io
from scores import print_table


def make_floats(row_count: int, column_count: int, digit_count: int = 5) -> pd.DataFrame:
    values = np.random.default_rng(0).normal(size=(row_count, column_count)).round(digit_count)
    return pd.DataFrame(values).add_prefix("E")


def make_integers(row_count: int, column_count: int) -> pd.DataFrame:
    return (make_floats(row_count, column_count) * 500).astype(int)


def add_seconds(frame: pd.DataFrame) -> pd.DataFrame:
    frame.insert(0, "time", np.arange(len(frame)) / 250)
    return frame


def add_timestamps(frame: pd.DataFrame) -> pd.DataFrame:
    frame.insert(0, "time", pd.date_range("2024-03-05", periods=len(frame), freq="4ms", unit="ms"))
    return frame


def add_labels(frame: pd.DataFrame) -> pd.DataFrame:
    return frame.assign(label=np.array(["rest", "walk", "run"])[np.arange(len(frame)) // 100 % 3])


TABLES: dict[str, Callable[[int], pd.DataFrame]] = {
    "CSV, 1 column of floats": lambda n: make_floats(n, 1),
    "CSV, 1 column of integers": lambda n: make_integers(n, 1),
    "CSV, 23 columns of floats": lambda n: make_floats(n, 23),
    "CSV, 23 columns of 15-digit floats": lambda n: make_floats(n, 23, 15),
    "CSV, 23 columns of integers": lambda n: make_integers(n, 23),
    "CSV, seconds and 3 floats": lambda n: add_seconds(make_floats(n, 3)),
    "CSV, timestamps and 3 floats": lambda n: add_timestamps(make_floats(n, 3)),
    "CSV, seconds, 3 floats and a label": lambda n: add_labels(add_seconds(make_floats(n, 3))),
    "Parquet, seconds, 3 floats and a label": lambda n: add_labels(add_seconds(make_floats(n, 3))),
}


def write_table(path: Path, frame: pd.DataFrame) -> None:
    if path.suffix == ".parquet":
        frame.to_parquet(path)
    else:
        options = csv.WriteOptions(quoting_style="none", quoting_header="none")
        csv.write_csv(pa.Table.from_pandas(frame), path, options)


def measure_table(directory: Path, name: str, sizes: list[float]) -> Iterator[tuple[str, ...]]:
    path = directory / f"table.{name.partition(',')[0].lower()}"
    read_with_pandas = pd.read_parquet if path.suffix == ".parquet" else pd.read_csv
    write_table(path, TABLES[name](10_000))
    row_size = path.stat().st_size / 10_000
    for megabytes in sizes:
        write_table(path, TABLES[name](round(megabytes * 1e6 / row_size)))
        seconds, pandas_seconds = measure_best_times(
            lambda: io.read(path).read(), lambda: read_with_pandas(path), min_round_count=3
        )
        times = map(format_milliseconds, (seconds, pandas_seconds))
        yield name, f"{megabytes:g}", *times, f"{seconds / pandas_seconds:.2f}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--megabytes", default="0.02,1,10,100", help="file sizes (%(default)s)")
    parser.add_argument("--only", default="", help="text that the name of a table must contain")
    arguments = parser.parse_args()
    sizes = list(map(float, arguments.megabytes.split(",")))
    pa.set_cpu_count(1)
    pd.set_option("mode.max_threads", 1)
    print(describe_machine())
    with tempfile.TemporaryDirectory() as directory:
        names = [name for name in TABLES if arguments.only in name]
        rows = (row for name in names for row in measure_table(Path(directory), name, sizes))
        print_table(("Table", "MB", "fracspan (ms)", "pandas (ms)", "Ratio"), rows)


if __name__ == "__main__":
    main()
