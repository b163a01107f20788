"""Loaders of the public data sets. docs/data.md describes their directory."""

import argparse
import csv
import os
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.signal import decimate

import fracspan as fs

type Array = NDArray[Any]
type Archive = Literal["ucr", "uea", "tser"]

CWRU_RATE, CWRU_WINDOW, CWRU_STEP = 12_000, 1024, 512


class Labelled(NamedTuple):
    X: Array
    y: Array


class Bearings(NamedTuple):
    X: Array  # (windows, 1024)
    y: Array
    load: Array  # In horsepower.
    recording: Array  # The official file number.
    start: Array  # The window's first sample in its recording, at 12 kHz.


class Clips(NamedTuple):
    X: Array  # (clips, channels, samples)
    y: Array
    patient: Array
    recording: Array


class OfficialSplit(NamedTuple):
    X_train: Array
    y_train: Array
    X_test: Array
    y_test: Array


def parse_existing_directory(name: str | Path) -> Path:
    if not Path(name).is_dir():
        raise argparse.ArgumentTypeError(
            f"{name} is not a directory: pass the public data sets with --data or "
            "FRACSPAN_DATA (docs/data.md describes it)"
        )
    return Path(name)


def add_data_argument(parser: argparse.ArgumentParser, *, is_required: bool = True) -> None:
    """Add ``--data``. With `is_required=False`, the script checks the directory later."""
    extra_columns = Path(__file__).resolve().parents[2] / "shared" / "data"
    parser.add_argument(
        "--data",
        type=parse_existing_directory if is_required else Path,
        # As text, so that argparse checks the default as it would a given value.
        default=os.environ.get("FRACSPAN_DATA") or str(extra_columns),
        metavar="PATH",
        help="the public data sets (default: $FRACSPAN_DATA, or ../shared/data by the checkout)",
    )


def _require_path(path: Path) -> Path:
    if not path.is_file():
        raise SystemExit(f"{path} is missing: check --data (docs/data.md describes the directory)")
    return path


def _load_arrays(path: Path) -> dict[str, Array]:
    with np.load(_require_path(path)) as archive:
        return dict(archive)


def _load_records(path: Path) -> list[dict[str, str]]:
    with _require_path(path).open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def load_cwru(directory: Path) -> Bearings:
    """Cut the 37 bearing recordings, all at 12 kHz, into windows that overlap by half."""
    signals = _load_arrays(directory / "cwru" / "cwru_12k_drive_end.npz")
    parts = []
    for record in _load_records(directory / "cwru" / "index.csv"):
        signal = signals[record["number"]].astype(np.float64)
        factor = int(record["sample_rate_hz"]) // CWRU_RATE
        if factor > 1:
            signal = decimate(signal, factor)
        windows = fs.windows(signal, CWRU_WINDOW, CWRU_STEP)
        facts = record["class"], int(record["load_hp"]), int(record["number"])
        starts = CWRU_STEP * np.arange(len(windows))
        parts.append((windows, *(np.full(len(windows), fact) for fact in facts), starts))
    return Bearings(*map(np.concatenate, zip(*parts, strict=True)))


def _load_by_class(path: Path) -> Labelled:
    classes = _load_arrays(path)
    labels = np.repeat(list(classes), [len(segments) for segments in classes.values()])
    return Labelled(np.concatenate(list(classes.values())).astype(np.float64), labels)


def load_delhi(directory: Path, duplicates: bool = True) -> Labelled:
    """Load the ictal, interictal and preictal segments, with or without the four repeated ones."""
    X, y = _load_by_class(directory / "delhi" / "delhi.npz")
    if duplicates:
        return Labelled(X, y)
    first_values = np.sort(np.unique(X, axis=0, return_index=True)[1])
    return Labelled(X[first_values], y[first_values])


def load_bonn(directory: Path) -> Labelled:
    """Load the segments of the classes Z, O, N, F and S (seizure)."""
    return _load_by_class(directory / "bonn" / "bonn.npz")


def load_chbmit(directory: Path) -> Clips:
    """Load the 28 clips of 23 channels, labelled "ictal" or "preictal"."""
    clips = _load_arrays(directory / "chbmit" / "clips.npz")
    labels = np.where(clips["y"] == 1, "ictal", "preictal")
    return Clips(clips["X"].astype(np.float64), labels, clips["patient"], clips["recording"])


def load_femto(directory: Path) -> dict[str, Array]:
    """Load each bearing's life, as (snapshots, 2, 2560) in g."""
    arrays = _load_arrays(directory / "femto" / "femto.npz")
    return {name: life / 1000 for name, life in arrays.items() if life.ndim == 3}


def list_archive_names(directory: Path, archive: Archive) -> list[str]:
    return [record["name"] for record in _load_records(directory / archive / "index.csv")]


def load_official_split(directory: Path, archive: Archive, name: str) -> OfficialSplit:
    """Load one set. Series of unequal lengths are padded with NaN."""
    arrays = _load_arrays(directory / archive / f"{name}.npz")
    return OfficialSplit(*(arrays[field] for field in OfficialSplit._fields))


def load_ucr(directory: Path, name: str) -> OfficialSplit:
    return load_official_split(directory, "ucr", name)


def load_published(directory: Path, archive: Archive) -> dict[str, dict[str, float]]:
    """Return {method: {set: test accuracy, or error}}, for the sets that the directory has."""
    table = "published_rmse.csv" if archive == "tser" else "published_accuracy.csv"
    names = list_archive_names(directory, archive)
    records = [row for row in _load_records(directory / archive / table) if row["dataset"] in names]
    methods = [column for column in records[0] if column != "dataset"]
    return {method: {row["dataset"]: float(row[method]) for row in records} for method in methods}


def load_published_splits(directory: Path, archive: Archive) -> dict[str, OfficialSplit]:
    """Load the sets that have published figures."""
    names = next(iter(load_published(directory, archive).values()))
    return {name: load_official_split(directory, archive, name) for name in names}


def run_parts(description: str | None, *parts: Callable[[Path], None]) -> None:
    """Run as the main function of a script whose parts each take the data directory."""
    named = {part.__name__: part for part in parts}
    parser = argparse.ArgumentParser(description=description)
    add_data_argument(parser)
    parser.add_argument("--only", nargs="+", choices=named, default=list(named))
    arguments = parser.parse_args()
    warnings.filterwarnings("ignore", "The cases differ in length")
    for name in arguments.only:
        named[name](arguments.data)
