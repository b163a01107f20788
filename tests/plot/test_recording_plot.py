from xml.etree import ElementTree

import numpy as np
import pytest

import fracspan as fs
from fracspan import plot
from fracspan.io import Recording
from support.signals import make_signal

X = make_signal("noise", 6000).reshape(3, 2000)


@pytest.mark.filterwarnings("ignore:Glyph")
@pytest.mark.parametrize("text", ["a\x1b[31m", "a\x00", "a\ufffe", "<a>&$^$"])
def test_control_characters_give_valid_svg(text, tmp_path):
    recording = Recording.from_array(X[:2], 100, [text, "b"], text, name=text)
    plot.recording(recording, "rms", output=tmp_path / "figure.svg")
    assert ElementTree.parse(tmp_path / "figure.svg").getroot().tag.endswith("svg")


def test_title_and_units():
    assert plot.recording(X[0], "rms")[0].figure.get_suptitle() == ""
    ax = plot.recording(Recording.from_array(X[0], 100, ["Fz"], "uV", name="rest"), "rms")[0]
    assert (ax.figure.get_suptitle(), ax.get_ylabel()) == ("rest", "Fz (uV)")
    ax = plot.recording(Recording.from_array(np.sign(X[:2]), 100, units=["g", None]), "rms")[0]
    assert [label.get_text() for label in ax.child_axes[0].get_yticklabels()] == ["2 g", "2"]


def test_heat_map_has_one_band_per_feature():
    recording = Recording.from_array(X, 100, ["a", "a_b", "c"])
    ax = plot.recording(recording, "rms, skewness, kurtosis", 500)[1]
    assert [label.get_text() for label in ax.get_yticklabels()] == ["rms", "skewness", "kurtosis"]
    skewness = fs.skewness(X[1].reshape(4, 500))
    expected = (skewness - skewness.mean()) / skewness.std()
    assert np.allclose(ax.collections[0].get_array()[4], expected)


def test_artist_count_is_bounded_for_distinct_annotations():
    model = fs.train(X[0], task="novelty", window=100, rate=100)
    annotations = [(index / 20, 0.01, f"note {index}") for index in range(300)]
    ax = plot.recording(Recording.from_array(X[1], 100, annotations=annotations), model=model)[2]
    assert len(ax.collections) <= 9
    assert sum(len(collection.get_paths()) for collection in ax.collections) >= 300


def test_event_panel_has_only_applicable_lanes():
    def list_lanes(model, annotations=None):
        axes = plot.recording(X[1, :400], model=model, rate=100, annotations=annotations)
        return [label.get_text() for ax in axes[2:] for label in ax.get_yticklabels()]

    cases, annotations = list(X[0].reshape(20, 100)), [(1, 1, "knock")]
    novelty = fs.train(X[0], task="novelty", window=100, rate=100)
    regressor = fs.train(cases, task="regress", label=np.arange(20.0), rate=100)
    assert list_lanes(novelty) == ["Detected"]
    assert list_lanes(novelty, annotations) == ["Annotated", "Detected"]
    assert list_lanes(regressor) == []
    assert list_lanes(regressor, annotations) == ["Annotated"]


def test_entropy_legend_names_the_channels():
    ax = plot.entropy_by_span(Recording.from_array(X, 100, ["Fz", "Cz", "Pz"]))
    assert [text.get_text() for text in ax.get_legend().texts] == ["Fz", "Cz", "Pz"]
