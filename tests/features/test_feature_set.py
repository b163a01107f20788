import pickle

import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

import fracspan as fs
from fracspan._measures._registry import get_registry
from fracspan.sklearn import FeatureTransformer
from support.signals import make_signal

X = make_signal("noise", 6144).reshape(3, 2, 1024)
# It needs a unit, and a band within the rate of these tests.
OPTION_TEXTS = {"velocity_rms": "velocity_rms(unit='g', high=100)"}
EVERY_TEXT = [*(OPTION_TEXTS.get(name, name) for name in get_registry()), "eeg", "vibration"]


def test_feature_set_concatenates_its_measures():
    features = fs.FeatureSet(
        "mtecm(alpha=[0.1, 0.4]), sample_entropy(r=0.15), sample_entropy(r=0.25)"
    )
    parts = [fs.mtecm_features(X, [0.1, 0.4]), *(fs.sample_entropy(X, r=r) for r in (0.15, 0.25))]
    assert_array_equal(features(X), np.hstack(parts))
    assert_array_equal(features(X[0]), features(X)[0])
    assert features.names(["Fz", "Cz"])[-3:] == [
        "Cz_sample_entropy_r0.15",
        "Fz_sample_entropy_r0.25",
        "Cz_sample_entropy_r0.25",
    ]


def test_columns_describe_measure_channel_and_parameters():
    columns = fs.FeatureSet("mtecm(spans=2), transfer_entropy(spans=[3]), dfa").columns(["a", "b"])
    within, transfer, dfa = columns[1], columns[-3], columns[-1]
    assert (within.measure, within.channel, within.parameters["span"]) == ("mtecm", None, 2)
    assert (transfer.channel, transfer.partner, transfer.parameters["span"]) == ("b", "a", 3)
    assert (dfa.name, dfa.channel, dfa.parameters["order"]) == ("b_dfa", "b", 1)


@pytest.mark.filterwarnings("ignore::fracspan.UndefinedWarning")
@pytest.mark.parametrize("text", EVERY_TEXT)
def test_every_measure_works_through_every_interface(text):
    features = fs.FeatureSet(text)
    assert fs.FeatureSet(str(features)) == features == pickle.loads(pickle.dumps(features))
    expected, signal = features(X, rate=256), np.hstack(X)
    table = fs.extract(signal, text, 1024, rate=256)
    assert list(table)[2:] == features.names(2)
    assert_array_equal(table.iloc[:, 2:], expected)
    assert_array_equal(fs.Stream(1024, 1024, 2, text, rate=256).push(signal)[1], expected)
    recordings = [fs.io.Recording.from_array(case, 256) for case in X]
    assert_array_equal(FeatureTransformer(text).fit_transform(recordings), expected)


@pytest.mark.parametrize(
    "text",
    [
        ", ".join(EVERY_TEXT),
        "mtecm(alpha=[0.1, 0.1], spans=[1, 1]), mtecm(m=2), transition_entropy",
        "cmfts, cmfts(columns=[skewness]), skewness",
        "sample_entropy(tolerance=1), sample_entropy(m=3), sample_entropy",
    ],
)
@pytest.mark.parametrize("channels", [["a", "a"], ["a", "a_to", "to_a", "a_2"]])
def test_names_are_distinct(text, channels):
    features = fs.FeatureSet(text)
    names = features.names(channels)
    width = fs.Stream(1024, 1, channels, features, rate=256).push(np.ones((len(channels), 1)))[1]
    assert len(set(names)) == len(names) == width.shape[1]


@pytest.mark.parametrize(
    "text",
    [
        " Sample_Entropy ( m = 3 ),\n lempel_ziv, lempel_ziv,",
        ["sample_entropy(3)", "lempel_ziv()"],
        [fs.FeatureSet("sample_entropy", m=3), "lempel_ziv"],
    ],
)
def test_equivalent_texts_give_equal_sets(text):
    assert fs.FeatureSet(text) == fs.FeatureSet("sample_entropy(m=3), lempel_ziv")
    assert fs.FeatureSet(text) != fs.FeatureSet("lempel_ziv, sample_entropy(m=3)")


def test_text_includes_every_default():
    assert "amplitude='mean_log'" in str(fs.FeatureSet("mtecm"))
    absolute = fs.FeatureSet("sample_entropy(tolerance=0.5)")
    assert_array_equal(fs.FeatureSet(str(absolute))(X), fs.sample_entropy(X, tolerance=0.5))


def test_rate_comes_from_recording():
    features, recording = fs.FeatureSet("band_power"), fs.io.Recording.from_array(X[0], 200)
    assert_array_equal(features(recording), fs.band_power(X[0], 200).ravel())
    with pytest.raises(ValueError, match="no sampling rate"):
        features(X)
    with pytest.raises(ValueError, match=r"rate=256.*200 Hz"):
        fs.FeatureSet("band_power(rate=256)")(recording)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "at least one"),
        ("entropy", "must be among"),
        ("mtecm(order=3)", "'order' is not an option of mtecm"),
        ("eeg(spans=3)", "'spans' is not an option"),
        ("mtecm(m=0)", "m must be"),
        ("mtecm(m=2, m=3)", "only once"),
        ("mtecm(0.1, alpha=0.2)", "twice"),
        ("mtecm(m=open('made', 'w'))", "a value must be"),
        ("__import__('os').getcwd()", "must be a name"),
        ("mtecm(m=9**9**9)", "a value must be"),
        ("mtecm(**{'m': 2})", "must be named"),
        ("mtecm], [cmfts", "brackets"),
        ("mtecm cmfts", "cannot be read"),
        ("mtecm\0", "cannot be read"),
        pytest.param("(" * 5000, "cannot be read", id="nested"),
        pytest.param("mtecm(m=" + "-" * 90_000 + "1)", "cannot be read", id="signs"),
        pytest.param("mtecm," * 20_000, "at most 100,000", id="long"),
    ],
)
def test_invalid_text_is_rejected_with_cause(text, cause):
    with pytest.raises((TypeError, ValueError), match=cause):
        fs.FeatureSet(text)


PARAMETERS = sorted({key for entry in get_registry().values() for key in entry.fill_options({})})
atoms = st.sampled_from(
    ["0", "1", "3", "-1", "0.5", "1e999", "nan", "None", "true", "'é'", "9" * 30]
)
values = st.recursive(
    atoms | st.sampled_from(["mean", "quantile", "fuzzy", "hurst", "'\\ud800'"]),
    lambda inner: (
        st.lists(inner, max_size=3).map(lambda items: f"[{','.join(items)}]")
        | st.tuples(atoms, inner).map("{{{0[0]}: {0[1]}}}".format)
    ),
    max_leaves=4,
)


@st.composite
def call_texts(draw):
    name = draw(st.sampled_from(list(get_registry())))
    defaults = get_registry()[name].fill_options({})
    keys = draw(st.lists(st.sampled_from(list(defaults) or PARAMETERS), max_size=2, unique=True))
    arguments = {key: draw(st.just(repr(defaults.get(key))) | atoms | values) for key in keys}
    return f"{name}({', '.join(f'{key}={value}' for key, value in arguments.items())})"


def test_fuzzed_text_round_trips_or_is_rejected():
    accepted_texts, rejected_texts = set(), set()

    @settings(max_examples=settings().max_examples * 6)
    @given(call_texts() | st.text("mtec(),=[]{}:'-.1 \n#\\é", max_size=20))
    @example("band_power(bands={'\\ud800': [1, 3]})")
    def check_text(text):
        try:
            features = fs.FeatureSet(text)
        except TypeError, ValueError:
            rejected_texts.add(text)
            return
        accepted_texts.add(text)
        assert fs.FeatureSet(str(features)) == features
        assert len(set(names := features.names(2))) == len(names)

    check_text()
    assert sum("=" in text for text in accepted_texts) >= 5
    assert len(rejected_texts) >= 50
