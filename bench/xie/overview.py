"""The README's picture: the method's steps, on three kinds of signal."""

from pathlib import Path

from matplotlib.figure import Figure

from fracspan import plot, simulate
from xie.figures import save

SAMPLES, SHOWN = 3000, 100

# Fewer states than by default, so that each arrow can be seen.
ALPHA, COORDINATES, CLASSES = 0.8, 2, 4


def overview(out: Path) -> None:
    """The method at a glance"""
    signals = {
        "Sine": simulate.noisy_sine(SAMPLES, 0.02, seed=0),
        "Chaos": simulate.logistic_map(SAMPLES, 3.9, seed=0),
        "Noise": simulate.fractional_gaussian_noise(SAMPLES, 0.5, seed=0),
    }
    figure = Figure(figsize=(12, 6.4), layout="constrained")
    steps, result = figure.subfigures(1, 2, width_ratios=(3, 1))
    grid = steps.subplots(len(signals), 3, width_ratios=(1, 0.9, 1.15))
    for (trace, space, network), (name, x) in zip(grid, signals.items(), strict=True):
        trace.plot(x[:SHOWN], color="0.2", linewidth=0.9)
        trace.set_ylabel(name, fontsize="large")
        plot.state_space(x[:600], ALPHA, COORDINATES, ax=space).set_ylabel(f"Order {ALPHA}")
        plot.transition_network(x, alpha=ALPHA, m=COORDINATES, classes=CLASSES, ax=network)
        network.set_xlabel("")
    for ax in grid[:-1, 1]:
        ax.set_xlabel("")
    grid[-1, 0].set_xlabel("Sample")
    titles = "1. Signal", "2. Fractional state space", "3. Transitions"
    for ax, title in zip(grid[0], titles, strict=True):
        ax.set_title(title)
    plot.entropy_by_span(
        list(signals.values()),
        ALPHA,
        m=COORDINATES,
        classes=CLASSES,
        labels=signals,
        ax=result.subplots(),
    ).set(title="4. Entropy at each span", ylim=(0, None))
    save(figure, out / "overview.png")
