"""Matplotlib figures of signals, measures and model results.

Each function draws on the axes that are passed to it, or on a new figure, and returns the axes.
"""

from fracspan._utils.dependencies import require_extra

with require_extra("plot"):
    from fracspan.plot._bearing_diagnosis import bearing_diagnosis
    from fracspan.plot._complexity_plane import complexity_plane
    from fracspan.plot._coupling import transfer_matrix
    from fracspan.plot._dynamics import correlation_sum, divergence_curve
    from fracspan.plot._entropies import divergence_matrix, entropy_by_span, order_span_contour
    from fracspan.plot._envelope import envelope_spectrum
    from fracspan.plot._fluctuations import dfa
    from fracspan.plot._importances import importances
    from fracspan.plot._multifractal import multifractal_spectrum
    from fracspan.plot._over_time import features_over_time
    from fracspan.plot._recording import recording
    from fracspan.plot._recurrence import recurrence_plot
    from fracspan.plot._states import state_space, transition_network
    from fracspan.plot._surrogates import among_surrogates
    from fracspan.plot._topomap import topomap

__all__ = [
    "among_surrogates",
    "bearing_diagnosis",
    "complexity_plane",
    "correlation_sum",
    "dfa",
    "divergence_curve",
    "divergence_matrix",
    "entropy_by_span",
    "envelope_spectrum",
    "features_over_time",
    "importances",
    "multifractal_spectrum",
    "order_span_contour",
    "recording",
    "recurrence_plot",
    "state_space",
    "topomap",
    "transfer_matrix",
    "transition_network",
]
