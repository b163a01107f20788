import pickle
import struct
import subprocess
import sys

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import fracspan as fs
from fracspan._core import native
from fracspan._model.model import from_bytes
from fracspan.sklearn import FracspanClassifier
from support.reference import model as reference


def save_to_bytes(estimator, directory):
    estimator.save(directory / "saved.fracspan")
    return (directory / "saved.fracspan").read_bytes()


@pytest.fixture(scope="module")
def file(classifier, tmp_path_factory):
    return save_to_bytes(classifier, tmp_path_factory.mktemp("model"))


@pytest.mark.parametrize("kind", ["classifier", "regressor", "novelty"])
def test_reference_evaluator_matches_predictions(kind, cases, request, tmp_path):
    estimator = request.getfixturevalue(kind)
    file = save_to_bytes(estimator, tmp_path)
    fields = reference.parse_file(file)
    assert reference.serialize_file(fields) == file
    for case in (cases[0][31], cases[0][32, :, :241]):
        actual = estimator.model_.assess([case], 1).values[0]
        assert_allclose(actual, reference.evaluate_case(fields, case), atol=1e-6)


def test_loaded_model_equals_saved_model(classifier, cases, tmp_path):
    file = save_to_bytes(classifier, tmp_path)
    assert [path.name for path in tmp_path.iterdir()] == ["saved.fracspan"]
    model = fs.load(tmp_path / "saved.fracspan")
    assert (model.task, model.window, model.unknown) == ("classify", 256, "unknown")
    assert model.checksum == classifier.model_.checksum == file[12:16][::-1].hex()
    X = cases[0][30:36]
    for other in (model, pickle.loads(pickle.dumps(model))):
        assert_array_equal(other.predict_proba(X), classifier.predict_proba(X))
        assert_array_equal(other.predict(X), classifier.predict(X))
    assert_allclose(np.exp(model.decision_function(X)), model.predict_proba(X))
    assert len(pickle.dumps(classifier)) < 1.1 * len(file)
    with pytest.raises(
        TypeError, match="score_samples does not apply to a model whose task is 'classify'"
    ):
        model.score_samples(X)


def test_loading_needs_only_numpy(classifier, tmp_path):
    classifier.save(tmp_path / "m")
    program = (
        "import sys; sys.modules.update(dict.fromkeys(['sklearn', 'scipy', 'pandas']))\n"
        "import fracspan, numpy as np\n"
        "print(*fracspan.load('m').predict(np.random.default_rng(0).normal(size=(1, 2, 256))))"
    )
    assert (
        subprocess.check_output([sys.executable, "-c", program], cwd=tmp_path).strip() == b"white"
    )


@pytest.mark.parametrize(
    ("labels", "unknown"),
    [
        (np.array([False, True]), -1),
        (np.array([3, 200], dtype=np.uint8), -1),
        (np.array([-1, 1]), -2),
        (np.array([2**62 + 1, 2**62 + 3], dtype=np.uint64), -1),
        (np.array([1.0, 2.0], dtype=np.float32), -1),
        (np.array(["é", "a,\n\0b"], dtype=object), "unknown"),
        (np.array(["1", "2"]), "unknown"),
    ],
)
def test_labels_keep_their_type(labels, unknown, cases):
    X = cases[0][[1, 2, 4, 5], 1:].copy()
    fitted = FracspanClassifier(families=["mtecm"]).fit(X, np.tile(labels, 2))
    model = pickle.loads(pickle.dumps(fitted.model_))
    assert_array_equal(model.predict(X[:2]), labels, strict=True)
    X[2] = 0
    with pytest.warns(fs.UndefinedWarning):
        assert model.predict(X[:3]).tolist() == [*labels.tolist(), unknown]


def test_pickle_names_only_public_path(classifier):
    assert b"fracspan._" not in pickle.dumps(classifier.model_)


def test_unknown_field_name_is_error():
    with pytest.raises(KeyError, match="treshold"):
        native.ModelParameters(treshold=1.0)
    with pytest.raises(KeyError, match="treshold"):
        native.ModelParameters()["treshold"]


def test_format_1_keeps_its_bytes_and_length_rule(novelty, cases, tmp_path):
    fields = reference.parse_file(save_to_bytes(novelty, tmp_path))
    file = reference.serialize_file(fields, version=1)
    model = from_bytes(file)
    assert save_to_bytes(model, tmp_path) == file
    assert_array_equal(model.score_samples(cases[0][:3]), novelty.score_samples(cases[0][:3]))
    assert model.assess([cases[0][0, :, :128]], 1).notes == [""]
    with pytest.raises(ValueError) as caught:
        model.with_false_alarms(0.1)
    assert caught.value.code == "missing-held-out-scores"


@pytest.mark.parametrize(
    ("corrupt", "code"),
    [
        (lambda file: b"", "truncated-model"),
        (lambda file: file[:5], "truncated-model"),
        (lambda file: file[:-1], "truncated-model"),
        (lambda file: file[:16] + struct.pack("<Q", 2**60), "truncated-model"),
        (lambda file: file + b"\n", "corrupted-model"),
        (lambda file: file[:999] + bytes([file[999] ^ 1]) + file[1000:], "corrupted-model"),
        (lambda file: reference.add_header(struct.pack("<qQ", 0, 2**40)), "corrupted-model"),
        (lambda file: reference.add_header(file[24:] + bytes(8)), "corrupted-model"),
        (lambda file: reference.add_header(file[24:], version=3), "newer-model-format"),
        (lambda file: pickle.dumps([1] * 30), "not-a-model"),
    ],
)
def test_load_rejects_invalid_file_with_code(file, corrupt, code, tmp_path):
    (tmp_path / "pump.fracspan").write_bytes(corrupt(file))
    with pytest.raises(ValueError, match=r"pump\.fracspan: ") as caught:
        fs.load(tmp_path / "pump.fracspan")
    assert caught.value.code == code


def assert_corrupted(fields):
    with pytest.raises(fs.io.ReadError) as caught:
        from_bytes(reference.serialize_file(fields))
    assert caught.value.code == "corrupted-model"


LIST_KINDS = {name: kind for name, kind in reference.LAYOUTS[2].items() if kind.isupper()}


@pytest.mark.parametrize("name", LIST_KINDS)
def test_load_rejects_list_of_wrong_length(file, name):
    fields = reference.parse_file(file)
    extra_item = b"extra" if LIST_KINDS[name] == "S" else 2
    fields[name] = fields[name][:-1] if len(fields[name]) else [extra_item]
    assert_corrupted(fields)


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("task", 4),
        ("window_length", 0),
        ("max_length", 2**40),
        ("max_usable_length", 1),
        ("interval_depth", 12),
        ("mtecm_m", 30),
        ("mtecm_spans", 2**30),
        ("view_bit_counts", 31),
        ("input_channels", 2),
        ("input_differences", -1),
        ("input_dilations", 2**30),
        ("filter_pairs", 8),
        ("taps", 17),
        ("channel_scales", 0),
        ("knots", 1e30),
        ("weights", np.nan),
        ("head_factors", 0),
        ("class_type", b"U999999999"),
        ("unknown_type", b"int64"),
    ],
)
def test_load_rejects_value_out_of_range(file, name, value):
    fields = reference.parse_file(file)
    fields[name] = [value, *fields[name][1:]] if name in LIST_KINDS else value
    assert_corrupted(fields)
