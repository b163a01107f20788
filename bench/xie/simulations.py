"""Figs. 1 to 6 and Table 2: simulated signals."""

from pathlib import Path

import numpy as np

import fracspan as fs
from datasets import Array
from fracspan import simulate
from scores import print_table
from xie.figures import draw_six_contours

# The paper states neither for Figs. 1 to 5.
SAMPLES, SERIES = 1000, 50

ORDERS, SPANS, HURSTS = np.arange(1, 11) / 10, np.arange(1, 11), np.arange(1, 10) / 10
ORDER_AXIS, SPAN_AXIS, HURST_AXIS = ("Order α", ORDERS), ("Span τ", SPANS), ("Hurst H", HURSTS)


def _compute_mean_entropy(series: Array) -> Array:
    """Return (orders, spans), averaged over the series."""
    return fs.transition_entropy(series, ORDERS).mean(axis=0)


def _print_by_order(name: str, panels: dict[str, Array]) -> None:
    print("Mean over the spans, by order:\n")
    curves = {title: panel.mean(axis=1) for title, panel in panels.items()}
    print_table(
        (name, *ORDERS, "Peak at", "Minimum at"),
        (
            (title, *(f"{h:.2f}" for h in curve), ORDERS[curve.argmax()], ORDERS[curve.argmin()])
            for title, curve in curves.items()
        ),
    )


def noise(out: Path) -> None:
    """Fig. 1: a sine with noise"""
    panels = {
        f"δ = {width}": _compute_mean_entropy(
            simulate.noisy_sine(SAMPLES, width, count=SERIES, seed=0)
        )
        for width in (0, 0.1, 0.2, 0.3, 0.5, 0.8)
    }
    draw_six_contours(out / "fig1.png", panels, ORDER_AXIS, SPAN_AXIS)
    _print_by_order("Noise", panels)


def arfima(out: Path) -> None:
    """Fig. 2: ARFIMA"""

    def panels(samples: int) -> dict[str, Array]:
        return {
            f"d = {d}": _compute_mean_entropy(simulate.arfima(samples, d, count=SERIES, seed=0))
            for d in (-0.4, -0.3, -0.1, 0.1, 0.3, 0.4)
        }

    by_length = {samples: panels(samples) for samples in (SAMPLES, 5 * SAMPLES, 20 * SAMPLES)}
    draw_six_contours(out / "fig2.png", by_length[SAMPLES], ORDER_AXIS, SPAN_AXIS)
    print("The order at which the mean over the spans peaks:\n")
    print_table(
        ("Samples", *by_length[SAMPLES]),
        (
            (samples, *(ORDERS[panel.mean(axis=1).argmax()] for panel in results.values()))
            for samples, results in by_length.items()
        ),
    )


def brownian(out: Path) -> None:
    """Figs. 3 to 5: fractional Brownian motion"""
    paths = [simulate.fractional_brownian_motion(SAMPLES, h, count=SERIES, seed=0) for h in HURSTS]
    cube = np.array([_compute_mean_entropy(series) for series in paths])  # (Hurst, order, span)
    by_span = {f"τ = {SPANS[i]}": cube[:, :, i].T for i in (0, 1, 3, 5, 7, 9)}
    by_hurst = {f"H = {HURSTS[i]}": cube[i] for i in (0, 1, 3, 5, 7, 8)}
    by_order = {f"α = {ORDERS[i]}": cube[:, i] for i in (0, 1, 2, 4, 6, 8)}
    draw_six_contours(out / "fig3.png", by_span, ORDER_AXIS, HURST_AXIS)
    draw_six_contours(out / "fig4.png", by_hurst, ORDER_AXIS, SPAN_AXIS)
    draw_six_contours(out / "fig5.png", by_order, HURST_AXIS, SPAN_AXIS)
    _print_by_order("Hurst", by_hurst)
    print("Mean over H and the orders, by span:\n")
    print_table(SPANS.tolist(), [[f"{h:.2f}" for h in cube.mean(axis=(0, 1))]])


def _table_2() -> None:
    rates, starts = np.repeat([3, 3.7, 3.9], 2), np.tile([0.1, 0.4], 3)
    orbits = simulate.logistic_map(3000, rates, x0=starts)
    names = [f"r = {r:g}, x0 = {x0}" for r, x0 in zip(rates, starts, strict=True)]
    within = fs.transition_entropy(orbits)
    print("Within each series:\n")
    print_table(
        ("Series", "Mean over spans 1 to 10", "Span 10"),
        ((name, f"{h.mean():.3f}", f"{h[-1]:.3f}") for name, h in zip(names, within, strict=True)),
    )
    for pseudocount in (0.5, 0):
        between = fs.transition_divergence(orbits, pseudocount=pseudocount).mean(axis=0)
        print(f"Between, D(row || column), mean over the spans, pseudocount {pseudocount}:\n")
        print_table(
            ("Series", *names),
            ((name, *(f"{d:.3f}" for d in row)) for name, row in zip(names, between, strict=True)),
        )


def logistic(out: Path) -> None:
    """Table 2 and Fig. 6: the logistic map"""
    _table_2()
    results = {
        f"r = {', '.join(map(str, rates))}": fs.mtecm(
            simulate.logistic_map(3000, rates, x0=0.1), ORDERS
        )
        for rates in (
            (3.1, 3.2, 3.3),
            (3.1, 3.5, 3.54),
            (3.46, 3.5, 3.54),
            (3.1, 3.5, 3.7),
            (3.1, 3.7, 3.8),
            (3.7, 3.8, 3.9),
        )
    }
    totals = {title: parts.total for title, parts in results.items()}
    draw_six_contours(out / "fig6.png", totals, ORDER_AXIS, SPAN_AXIS)
    print("Mean over the spans:\n")
    print_table(
        (
            "Channels",
            *(f"{part}, α = {a}" for a in ORDERS[[0, -1]] for part in ("Within", "Total")),
        ),
        (
            (
                title,
                *(f"{part[i].mean():.2f}" for i in (0, -1) for part in (item.within, item.total)),
            )
            for title, item in results.items()
        ),
    )
