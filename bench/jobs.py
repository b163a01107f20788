"""What extract, scan and their output add to the measuring itself, on one thread."""

from timing import measure_best_times, describe_machine, format_milliseconds  # isort: skip

import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np
from scipy.signal import butter, sosfiltfilt

import fracspan as fs
from fracspan._jobs.result_table import ResultTable
from fracspan._jobs.writers import write_table
from scores import print_table

RATE, SIZE = 256, 1024
noise = np.random.default_rng(0).standard_normal


def time_pair(
    work: str, fracspan_call: Callable[[], object], reference_call: Callable[[], object]
) -> list[str]:
    times = measure_best_times(fracspan_call, reference_call, min_round_count=8)
    return [work, *map(format_milliseconds, times), f"{times[0] / times[1]:.2f}"]


def iter_rows(directory: Path) -> Iterator[list[str]]:
    hour = noise((23, 3600 * RATE))
    recording, windows = fs.io.Recording.from_array(hour, RATE, units="uV"), fs.windows(hour, SIZE)
    for text in ("mtecm", "eeg", "line_length"):
        direct = partial(fs.FeatureSet(text), windows, rate=RATE)
        yield time_pair(
            f"`extract`, {text}, beside `FeatureSet`",
            partial(fs.extract, recording, text, SIZE),
            direct,
        )

    sections = butter(4, (1, 40), "bandpass", output="sos", fs=RATE)
    yield time_pair(
        "`extract` with `bandpass`, beside SciPy and `FeatureSet`",
        lambda: fs.extract(recording, "mtecm", SIZE, bandpass=(1, 40)),
        lambda: fs.FeatureSet()(fs.windows(sosfiltfilt(sections, hour), SIZE)),
    )

    model = fs.train(windows[:40], label=["a", "b"] * 20)
    minutes = hour[:, : 600 * RATE]
    yield time_pair(
        "`scan` of ten minutes, beside `predict_proba`",
        partial(model.scan, minutes),
        partial(model.predict_proba, fs.windows(minutes, SIZE)),
    )

    x = noise((1000, 1009))
    values = fs.interval_features(x)
    table = ResultTable(
        [{"source": ["a.npy"] * len(x), "features": values}],
        {"features": fs.interval_feature_names()},
    )
    yield time_pair(
        "writing 1,000 rows of `interval_features` as CSV, beside computing them",
        partial(write_table, directory / "table.csv", table),
        partial(fs.interval_features, x),
    )


if __name__ == "__main__":
    print(describe_machine())
    with tempfile.TemporaryDirectory() as scratch:
        print_table(("Work", "ms", "The other, ms", "Ratio"), iter_rows(Path(scratch)))
