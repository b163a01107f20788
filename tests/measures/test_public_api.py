"""Properties that every public function of the measures, plots and simulators has."""

import inspect
import pickle
import re
from importlib import import_module

import mne
import numpy as np
import pytest
import xarray

import fracspan as fs
from fracspan import plot, simulate
from fracspan._measures import list_measure_names
from support.signals import make_signal

MEASURE_NAMES = [*list_measure_names(), "interval_feature_names", "mtecm_feature_names"]
FUNCTIONS = {
    f"{module.__name__}.{name}": getattr(module, name)
    for module, names in [(fs, MEASURE_NAMES), (plot, plot.__all__), (simulate, simulate.__all__)]
    for name in names
}
X = make_signal("noise", 1280)[None]
RATE_CALLS = {
    **{
        name: getattr(fs, name)
        for name in list_measure_names()
        if "rate" in inspect.signature(getattr(fs, name)).parameters
    },
    "surrogate_test": lambda x, rate: fs.surrogate_test(x, "band_power", 1, rate=rate),
    "envelope_spectrum": plot.envelope_spectrum,
    "features_over_time": lambda x, rate: plot.features_over_time(
        x[0] if isinstance(x, list) else x, [0], [1.0], ["a"], size=100, rate=rate
    ),
}


@pytest.mark.parametrize("path", FUNCTIONS)
def test_docstring_describes_every_parameter(path):
    section = inspect.getdoc(FUNCTIONS[path]).partition("Parameters\n")[2].partition("\n\n")[0]
    headings = re.findall(r"^([\w*, ]+?)(?: : .*)?\n(?=    \S)", section, re.MULTILINE)
    documented = set(re.findall(r"\w+", " ".join(headings)))
    assert set(inspect.signature(FUNCTIONS[path]).parameters) - documented == set()


@pytest.mark.parametrize("path", FUNCTIONS)
def test_function_pickles_by_public_path(path):
    module_name, _, name = path.rpartition(".")
    assert pickle.dumps(FUNCTIONS[path], 0).startswith(f"c{module_name}\n{name}\n".encode())


@pytest.mark.parametrize(
    ("module_name", "type_name", "compute"),
    [
        ("hjorth", "Hjorth", fs.hjorth),
        ("mtecm", "Components", fs.mtecm),
        ("surrogate_test", "SurrogateTest", lambda x: fs.surrogate_test(x, "skewness", 1)),
        ("transition_network", "TransitionNetwork", fs.transition_network),
    ],
)
def test_result_pickles_by_public_path_and_loads_from_private_path(module_name, type_name, compute):
    data = pickle.dumps(compute(X), 0)
    assert b"_measures" not in data
    private_module = f"fracspan._measures.{module_name}"
    old_data = data.replace(b"cfracspan\n", f"c{private_module}\n".encode())
    assert old_data != data
    assert type(pickle.loads(old_data)) is getattr(fs, type_name)
    assert getattr(import_module(private_module), module_name) is getattr(fs, module_name)


@pytest.mark.filterwarnings("ignore::fracspan.UndefinedWarning")
@pytest.mark.parametrize("name", RATE_CALLS)
@pytest.mark.parametrize(
    "x",
    [
        mne.io.RawArray(X, mne.create_info(1, 160, "eeg"), verbose=False),
        fs.io.Recording.from_array(X, 160),
        [fs.io.Recording.from_array(X[0], 160)],
        xarray.DataArray(X, dims=("channel", "time"), attrs={"rate": 160}),
    ],
    ids=["mne", "recording", "list", "xarray"],
)
def test_rate_must_agree_with_declared_rate(name, x):
    with pytest.raises(fs.UsageError) as caught:
        RATE_CALLS[name](x, rate=250)
    assert caught.value.code == "conflicting-rate"


def test_matching_or_default_rate_is_accepted():
    recording = fs.io.Recording.from_array(X, 160)
    assert np.array_equal(fs.band_power(recording, 160), fs.band_power(X, 160))
    assert np.array_equal(fs.hjorth(recording), fs.hjorth(X))
