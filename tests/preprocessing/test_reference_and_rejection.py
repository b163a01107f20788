import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import fracspan as fs
from fracspan._data.windows import iter_window_batches
from fracspan._preprocessing.preprocessor import PreprocessingOptions, Preprocessor
from fracspan.io import Recording

X = np.random.default_rng(0).standard_normal((4, 1000))
NAMES = ["EEG Fz-REF", "Cz..", "M1", "M2"]


def preprocess(samples, names=NAMES, units="uV", **options):
    """Return the output schema, the samples of all windows in a row, and the rejection mask."""
    recording = Recording.from_array(samples, 100, names, units)
    preprocessor = PreprocessingOptions.pop_keywords(options).resolve(recording.schema, causal=True)
    batches = iter_window_batches(preprocessor.apply(recording), 100, 100)
    ((batch, is_rejected),) = map(preprocessor.finish, batches)
    return batch.schema, np.hstack(batch.cases), is_rejected


@pytest.mark.parametrize(
    ("reference", "names", "expected"),
    [
        ("average", NAMES, X - X.mean(axis=0)),
        ("cz", [NAMES[0], "M1", "M2"], X[[0, 2, 3]] - X[1]),
        (["M1", "M2"], NAMES, X - X[2:].mean(axis=0)),
        (["Fz-Cz", "Cz-M1"], ["Fz-Cz", "Cz-M1"], X[:2] - X[1:3]),
        ("EEG Fz-REF-M2", ["EEG Fz-REF-M2"], X[:1] - X[3]),
    ],
)
def test_reference_equals_numpy(reference, names, expected):
    schema, actual, _ = preprocess(X, reference=reference)
    assert schema.labels == names
    assert_allclose(actual, expected, atol=1e-12)


def test_average_excludes_missing_samples():
    samples = X.copy()
    samples[1, 300:500] = np.nan
    assert_allclose(preprocess(samples, reference="average")[1], samples - np.nanmean(samples, 0))


def test_bipolar_gives_18_pairs_with_old_electrode_names():
    names = ["Fp1", "Fp2", "F3", "F4", "F7", "F8", "T3", "T4", "T5", "T6", "C3", "C4"]
    names += ["P3", "P4", "O1", "O2", "Fz", "Cz", "Pz"]
    samples = np.random.default_rng(1).standard_normal((19, 100))
    schema, actual, _ = preprocess(samples, names, reference="bipolar")
    assert len(schema) == 18
    assert_array_equal(actual[schema.labels.index("T7-P7")], samples[6] - samples[8])


@pytest.mark.parametrize("limit", ["150uV", "0.15 mV", "1.5e-4V", 150])
def test_reject_masks_only_the_channel_window_above_the_limit(limit):
    samples = X.copy()
    samples[1, 250], samples[2, 450] = 160, 140
    _, actual, is_rejected = preprocess(samples, reject=limit)
    assert np.argwhere(is_rejected).tolist() == [[2, 1]]
    samples[1, 200:300] = np.nan
    assert_array_equal(actual, samples)


@pytest.mark.parametrize(
    ("options", "code"),
    [
        ({"reference": "Pz"}, "missing-channel"),
        ({"reference": "bipolar"}, "missing-channel"),
        ({"reference": "average", "units": ["uV", "uV", "mV", "uV"]}, "incompatible-unit"),
        ({"reject": "150uV", "units": None}, "missing-unit"),
        ({"reject": "2g"}, "incompatible-unit"),
    ],
)
def test_inapplicable_option_is_rejected(options, code):
    with pytest.raises(fs.UsageError) as raised:
        preprocess(X, **options)
    assert raised.value.code == code


def test_preprocessor_survives_conversion_to_fields():
    schema = Recording.from_array(X, 100, NAMES, "uV").schema
    keywords = {"reference": "Cz", "bandpass": (1, 30), "reject": "1mV"}
    expected = PreprocessingOptions.pop_keywords(keywords).resolve(schema, causal=True)
    names = expected.output_schema.names
    assert Preprocessor.from_fields(schema, expected.to_fields(), names) == expected
