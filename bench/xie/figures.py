"""Saving figures, and the paper's six contour plots on one colour scale."""

from collections.abc import Mapping
from io import BytesIO
from pathlib import Path

from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator
from PIL import Image

from datasets import Array


def save(figure: Figure, path: Path) -> None:
    """Save as a PNG of 256 colours, small enough for the docs."""
    drawn = BytesIO()
    figure.savefig(drawn, format="png", dpi=100)
    image = Image.open(drawn).convert("RGB")
    image.quantize(method=Image.Quantize.MAXCOVERAGE).save(path, optimize=True)
    print(f"Figure: {path.name}\n")


def draw_six_contours(
    path: Path, panels: Mapping[str, Array], across: tuple[str, Array], up: tuple[str, Array]
) -> None:
    """Draw panels of shape (across, up). Each axis comes as its label and its values."""
    low, high = min(p.min() for p in panels.values()), max(p.max() for p in panels.values())
    levels = MaxNLocator(20).tick_values(low, high)
    figure = Figure(figsize=(9, 5), layout="constrained")
    axes = figure.subplots(2, 3, sharex=True, sharey=True)
    for ax, letter, (title, values) in zip(axes.flat, "abcdef", panels.items(), strict=True):
        bands = ax.contourf(across[1], up[1], values.T, levels=levels, cmap="viridis")
        ax.set_title(f"({letter}) {title}", fontsize="medium")
        ax.set(xlabel=across[0], ylabel=up[0])
        ax.label_outer()
    figure.colorbar(bands, ax=axes, label="Entropy (nats)")
    save(figure, path)
