"""Compare the transfer from heart rate to breathing with that back, as Schreiber (2000) did."""

import argparse

import numpy as np

import fracspan as fs
from datasets import Array, add_data_argument
from scores import print_table

SCHREIBERS = slice(2349, 3550)
HEADER = ("Heart → breath", "p", "Breath → heart", "p")


def compute_row(x: Array, span: int = 1, **options: object) -> list[str]:
    test = fs.surrogate_test(x, "transfer_entropy", 999, seed=0, spans=[span], **options)
    return [f"{part[0, i, 1 - i]:.3f}" for i in (0, 1) for part in (test.value, test.p)]


def estimate_by_kernel(source: Array, target: Array, radius: float) -> float:
    """Estimate the transfer from the samples within `radius` standard deviations of each."""
    near_source, near = (abs(v[:, None] - v) <= radius * v.std() for v in (source, target))
    present, future, cause = near[:-1, :-1], near[1:, 1:], near_source[:-1, :-1]
    ratio = (
        (present & future & cause).sum(1)
        * present.sum(1)
        / (present & future).sum(1)
        / (present & cause).sum(1)
    )
    return float(np.log(ratio).mean())


def compute_kernel_row(x: Array, radius: float) -> list[str]:
    shifts = [sign * (q * x.shape[1] // 32) for q in (9, 11, 13, 15) for sign in (1, -1)]
    cells = []
    for source, target in (x, x[::-1]):
        uncorrected = estimate_by_kernel(source, target, radius)
        bias = np.mean(
            [estimate_by_kernel(np.roll(source, shift), target, radius) for shift in shifts]
        )
        cells.append(f"{uncorrected:.3f} → {uncorrected - bias:.3f}")
    return [str(radius), *cells]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add_data_argument(parser)
    with np.load(parser.parse_args().data / "santafe" / "santafe_b.npz") as arrays:
        joint = np.array([arrays["heart_rate"], arrays["chest_volume"]])
    x = joint[:, SCHREIBERS]
    settings = {
        "The defaults": {},
        "`corrected=False`": {"corrected": False},
        "`classes=2`": {"classes": 2},
        "`classes=8`": {"classes": 8},
        '`partition="normal"`': {"partition": "normal"},
        "`m=2, alpha=1`": {"m": 2, "alpha": 1},
        **{f"Span {span}": {"span": span} for span in (2, 3, 5, 10)},
    }
    rows = [[name, *compute_row(x, **options)] for name, options in settings.items()]
    print_table(("", *HEADER), [*rows, ["All 34,000 samples", *compute_row(joint)]])
    rows = [compute_kernel_row(x, radius) for radius in (0.125, 0.25, 0.5, 1)]
    print_table(("Kernel's radius, sd", *HEADER[::2]), rows)

    test = fs.surrogate_test(
        fs.windows(joint, x.shape[1], x.shape[1]), "transfer_entropy", 199, seed=0, spans=1
    )
    forward, backward = test.value[:, 0, 0, 1], test.value[:, 0, 1, 0]
    results = ((test.p <= 0.05) & (test.z > 0)).sum(axis=0)[0]
    print(f"Of {len(forward)} consecutive stretches of that length:")
    print(f"heart → breath is the larger in {np.sum(forward > backward)};")
    print(
        f"p ≤ 0.05 for heart → breath in {results[0, 1]}, "
        f"and for breath → heart in {results[1, 0]}."
    )


if __name__ == "__main__":
    main()
