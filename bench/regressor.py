"""Score FracspanRegressor() on the official splits of the regression archive."""

from pathlib import Path
from statistics import geometric_mean

from sklearn.metrics import root_mean_squared_error

import datasets
from fracspan.sklearn import FracspanRegressor
from scores import print_table


def tser(directory: Path) -> None:
    ours = {}
    for name, split in datasets.load_published_splits(directory, "tser").items():
        model = FracspanRegressor().fit(split.X_train, split.y_train)
        ours[name] = root_mean_squared_error(split.y_test, model.predict(split.X_test))
    methods = {"FracspanRegressor": ours} | datasets.load_published(directory, "tser")
    rows = []
    for method, errors in methods.items():
        ratio = geometric_mean(errors[name] / methods["ROCKET"][name] for name in ours)
        rows.append((method, *(f"{errors[name]:.4f}" for name in ours), f"{ratio:.3f}"))
    print_table(("Root mean squared error", *ours, "Over ROCKET's"), rows)


if __name__ == "__main__":
    datasets.run_parts(__doc__, tser)
