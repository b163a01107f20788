"""Every compiled measure's public function, with parameters that are valid for 200 samples.

The functions are discovered in the package, so the property tests also cover any new measure.
"""

import inspect
from functools import partial

import numpy as np

import fracspan as fs
from fracspan._measures import list_measure_names
from fracspan._measures._kernel import get_kernel
from fracspan._measures._registry import get_measure_function, get_registry
from fracspan._utils.options import fill_defaults

REQUIRED_OPTIONS = {"alpha": 0.4, "rate": 256, "steps": 3, "radii": (0.5, 1, 2)}
SHORT_EMBEDDING = {"delay": 1, "theiler_window": 2}
SHORT_SERIES_OPTIONS = {
    "multiscale_entropy": {"scales": 2, "r": 0.5},
    "multifractal_dfa": {"q": (1, 2, 3), "sizes": (8, 16, 32)},
    "embedding_dimension": SHORT_EMBEDDING | {"false_fraction": 0.3},
    "lyapunov_exponent": SHORT_EMBEDDING | {"fit_range": (0, 3)},
    "correlation_dimension": SHORT_EMBEDDING | {"radii": (1, 2, 4)},
    "spectral_kurtosis": {"octaves": 1},
    "velocity_rms": {"rate": 256, "unit": "g", "low": 20, "high": 100},
    "recurrence_quantification": {"r": 0.6},
}


def get_test_options(name):
    parameters = inspect.signature(get_measure_function(name)).parameters
    required = {
        key: value
        for key, value in REQUIRED_OPTIONS.items()
        if key in parameters and parameters[key].default is inspect.Parameter.empty
    }
    return required | SHORT_SERIES_OPTIONS.get(name, {})


def find_kernel(name):
    """Return the kernel of the function `name`, or None if it has no compiled measure."""
    function = get_measure_function(name)
    info = next((info for info in get_registry().values() if info.function is function), None)
    options = get_test_options(name)
    if "unit" in options:
        options["unit"] = 1.0  # The kernel takes the unit's scale.
    try:
        return get_kernel(
            name, info.fill_options(options) if info else fill_defaults(function, options)
        )
    except KeyError:
        return None


def concatenate_spectrum(spectrum):
    return np.concatenate([spectrum.hurst, np.stack([spectrum.width], axis=-1)], axis=-1)


def bind_test_options(name):
    """Return the function `name` with its test options, wrapped to return one array."""
    if name == "mtecm":
        return lambda x, **options: fs.mtecm(x, **options).total

    function, defaults = get_measure_function(name), get_test_options(name)
    if name == "multifractal_dfa":
        return lambda x, **options: concatenate_spectrum(function(x, **defaults | options))
    if hasattr(inspect.signature(function).return_annotation, "_fields"):
        return lambda x, **options: np.stack(function(x, **defaults | options), axis=-1)
    return partial(function, **defaults) if defaults else function


KERNELS = {name: kernel for name in list_measure_names() if (kernel := find_kernel(name))}
ALL_MEASURES = {name: bind_test_options(name) for name in KERNELS}
CASE_MEASURES = {name: f for name, f in ALL_MEASURES.items() if KERNELS[name].has_channels}
SERIES_MEASURES = {name: f for name, f in ALL_MEASURES.items() if name not in CASE_MEASURES}
FIXED_WIDTH = {
    name: f
    for name, f in SERIES_MEASURES.items()
    if not {"time", "vector"} & set(KERNELS[name].axes)
}

# These depend on the unit or the offset by definition.
UNIT_DEPENDENT_NAMES = {
    "interval_features",
    "line_length",
    "rms",
    "zero_crossings",
    "crest_factor",
    "svd_entropy",
    "velocity_rms",
}
UNITLESS = {name: f for name, f in FIXED_WIDTH.items() if name not in UNIT_DEPENDENT_NAMES}
ENTROPIES = {
    name: f
    for name, f in FIXED_WIDTH.items()
    if name.endswith("_entropy") and name != "spectral_entropy"
}
