"""Complexity measures of time series, and classification and monitoring by them.

Time is the last axis, and all axes before it are a batch. Every name loads when first used.
"""

import os
from importlib import import_module
from threading import RLock
from typing import Any

from fracspan._core.build_info import __version__ as __version__
from fracspan._migrations.pickles import register_alias_modules

_SUBMODULES = ("io", "plot", "simulate", "sklearn")

# The public names of each private module. A test compares this table with __init__.pyi.
_EXPORTS = {
    "_bearings.diagnose": ("diagnose_bearing",),
    "_bearings.geometry": ("FaultOrders", "compute_fault_orders"),
    "_core.build_info": ("get_cmake_dir", "get_include", "instruction_set"),
    "_data.schema": ("ChannelSchema",),
    "_demo": ("run_demo",),
    "_events.detection": ("find_events",),
    "_events.scoring": ("EventScores", "score_events"),
    "_features.extract": ("extract",),
    "_features.feature_set": ("Column", "FeatureSet"),
    "_features.stream": ("Stream",),
    "_input.windows": ("windows",),
    "_measures.approximate_entropy": ("approximate_entropy",),
    "_measures.attention_entropy": ("attention_entropy",),
    "_measures.band_power": ("EEG_BANDS", "band_power"),
    "_measures.bubble_entropy": ("bubble_entropy",),
    "_measures.cmfts": ("CMFTS_NAMES", "cmfts"),
    "_measures.correlation_dimension": ("correlation_dimension",),
    "_measures.correlation_sum": ("correlation_sum",),
    "_measures.crest_factor": ("crest_factor",),
    "_measures.cross_sample_entropy": ("cross_sample_entropy",),
    "_measures.delay_embedding": ("delay_embedding",),
    "_measures.dfa": ("dfa",),
    "_measures.dispersion_entropy": ("dispersion_entropy",),
    "_measures.divergence_curve": ("divergence_curve",),
    "_measures.embedding_delay": ("embedding_delay",),
    "_measures.embedding_dimension": ("embedding_dimension",),
    "_measures.fisher_information": ("fisher_information",),
    "_measures.envelope_spectrum": ("EnvelopeSpectrum", "envelope_spectrum"),
    "_measures.forbidden_patterns": ("forbidden_patterns",),
    "_measures.fracdiff": ("fracdiff",),
    "_measures.fuzzy_entropy": ("fuzzy_entropy",),
    "_measures.higuchi_fd": ("higuchi_fd",),
    "_measures.hjorth": ("Hjorth", "hjorth"),
    "_measures.interval_features": ("interval_feature_names", "interval_features"),
    "_measures.katz_fd": ("katz_fd",),
    "_measures.kurtosis": ("kurtosis",),
    "_measures.lempel_ziv": ("lempel_ziv",),
    "_measures.line_length": ("line_length",),
    "_measures.lyapunov_exponent": ("lyapunov_exponent",),
    "_measures.mtecm": ("Components", "mtecm"),
    "_measures.mtecm_features": ("mtecm_feature_names", "mtecm_features"),
    "_measures.multifractal_dfa": ("MultifractalSpectrum", "multifractal_dfa"),
    "_measures.multiscale_entropy": ("multiscale_entropy",),
    "_measures.multivariate_dispersion_entropy": ("multivariate_dispersion_entropy",),
    "_measures.multivariate_sample_entropy": ("multivariate_sample_entropy",),
    "_measures.mutual_information": ("mutual_information",),
    "_measures.ordinal_transition_entropy": ("ordinal_transition_entropy",),
    "_measures.permutation_entropy": ("permutation_entropy",),
    "_measures.petrosian_fd": ("petrosian_fd",),
    "_measures.phase_entropy": ("phase_entropy",),
    "_measures.recurrence_quantification": ("RecurrenceStatistics", "recurrence_quantification"),
    "_measures.rms": ("rms",),
    "_measures.sample_entropy": ("sample_entropy",),
    "_measures.shannon_entropy": ("shannon_entropy",),
    "_measures.skewness": ("skewness",),
    "_measures.slope_entropy": ("slope_entropy",),
    "_measures.spectral_entropy": ("spectral_entropy",),
    "_measures.spectral_kurtosis": ("spectral_kurtosis",),
    "_measures.state_space": ("state_space",),
    "_measures.stationary_order": ("stationary_order",),
    "_measures.statistical_complexity": ("statistical_complexity",),
    "_measures.surrogate_test": ("SurrogateTest", "surrogate_test"),
    "_measures.surrogates": ("surrogates",),
    "_measures.svd_entropy": ("svd_entropy",),
    "_measures.symbolize": ("symbolize",),
    "_measures.transfer_entropy": ("transfer_entropy",),
    "_measures.transition_divergence": ("transition_divergence",),
    "_measures.transition_entropy": ("transition_entropy",),
    "_measures.transition_network": ("TransitionNetwork", "transition_network"),
    "_measures.velocity_rms": ("velocity_rms",),
    "_measures.zero_crossings": ("zero_crossings",),
    "_model.model": ("Model", "load"),
    "_report.render": ("write_report",),
    "_training.classify": ("Classification", "classify"),
    "_training.metrics": ("Scores",),
    "_training.train": ("train",),
    "_utils.errors": ("FracspanError", "JobError", "OptionTypeError", "ReadError", "UsageError"),
    "_utils.warnings": ("MergedValuesWarning", "UndefinedWarning"),
}
_EXPORT_MODULES = {name: module for module, names in _EXPORTS.items() for name in names}

__all__ = sorted([*_EXPORT_MODULES, "__version__"])

register_alias_modules()

# A child that is forked while another thread imports a module would wait for it indefinitely.
_import_lock = RLock()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=_import_lock.acquire,
        after_in_parent=_import_lock.release,
        after_in_child=_import_lock.release,
    )


def __dir__() -> list[str]:
    return [*__all__, *_SUBMODULES]


def __getattr__(name: str) -> Any:
    with _import_lock:
        if name in _SUBMODULES:
            return import_module(f".{name}", __name__)
        if name not in _EXPORT_MODULES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        globals()[name] = getattr(import_module(f".{_EXPORT_MODULES[name]}", __name__), name)
        return globals()[name]
