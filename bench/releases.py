"""Time the "eeg" set and a model's prediction beside another release of fracspan.

Each release runs in its own process, on windows of 1,024 samples from the CHB-MIT clips.
"""

from timing import describe_machine, format_milliseconds, measure_best_times  # isort: skip

import argparse
import json
import os
import subprocess
import sys
import warnings
from pathlib import Path

import numpy as np

import datasets
import fracspan as fs
from fracspan.sklearn import FracspanClassifier
from scores import print_table

WORK = ('The `"eeg"` set', "A classifier's prediction")


def measure_window_times(directory: Path) -> list[float]:
    """Return the seconds for one window of 23 channels, for each entry of `WORK`."""
    clips = datasets.load_chbmit(directory)
    X = np.concatenate([clips.X[..., :1024], clips.X[..., 1024:2048]]).astype(float)
    features = fs.FeatureSet("eeg", rate=256)
    classifier = FracspanClassifier(n_jobs=1).fit(X, np.tile(clips.y, 2))
    warnings.simplefilter("ignore", fs.UndefinedWarning)  # One channel of one clip is flat.
    times = measure_best_times(lambda: features(X, workers=1), lambda: classifier.predict_proba(X))
    return [seconds / len(X) for seconds in times]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    datasets.add_data_argument(parser)
    parser.add_argument("--other", help="the directory of `pip install --target` for that release")
    arguments = parser.parse_args()
    if not arguments.other:
        print(json.dumps(measure_window_times(arguments.data)))
        return
    command = [sys.executable, __file__, "--data", str(arguments.data)]
    environments = os.environ, os.environ | {"PYTHONPATH": arguments.other}
    rounds = [
        [json.loads(subprocess.check_output(command, env=item)) for item in environments]
        for _ in range(2)
    ]
    rows = [
        (work, format_milliseconds(ours), format_milliseconds(other), f"{other / ours:.2f}")
        for work, ours, other in zip(WORK, *np.min(rounds, axis=0), strict=True)
    ]
    print(describe_machine())
    print_table(("One window of 23 channels", "ms", "The other release, ms", "Ratio"), rows)


if __name__ == "__main__":
    main()
