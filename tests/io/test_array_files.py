"""The rules that NumPy, MATLAB and HDF5 files share, and the rejection of corrupted files."""

import sys

import h5py
import numpy as np
import pandas as pd
import pytest
import scipy.io
import scipy.sparse
import soundfile
from numpy.testing import assert_array_equal

from fracspan import io
from support.files import START_TIME, assert_rejected, get_warning_codes, write_matlab_hdf5

SAMPLES = np.random.default_rng(0).uniform(-1, 1, (3, 1000))
TIMES = np.arange(1000) / 50
TITLE = (np.full(1000, 65, np.uint16), {"MATLAB_class": np.bytes_("char")})
CASES = SAMPLES.reshape(4, 2, -1)
LABELS = ["rest", "left hand", "rest", "Fuß"]

WRITERS = {
    "rows.npy": lambda path: np.save(path, SAMPLES),
    "columns.npy": lambda path: np.save(path, SAMPLES.T.astype(">f8", order="C")),
    "timed.npy": lambda path: np.save(path, np.c_[TIMES, SAMPLES.T]),
    "fields.npy": lambda path: np.save(path, np.rec.fromarrays(SAMPLES, names="a,b,c")),
    "a.npz": lambda path: np.savez(path, a=SAMPLES[0], b=SAMPLES[1:], fs=50, events=[1, 5], id="a"),
    "v5.mat": lambda path: scipy.io.savemat(
        path, {"run": {"data": SAMPLES.T, "Fs": 50, "id": "a"}}
    ),
    "v4.mat": lambda path: scipy.io.savemat(path, {"t": TIMES, "x": SAMPLES}, format="4"),
    "v73.mat": lambda path: write_matlab_hdf5(
        path, {"a": SAMPLES[0], "b": SAMPLES[1:].T, "fs": 50, "title": TITLE}
    ),
    "v70.mat": lambda path: write_matlab_hdf5(path, {"x": SAMPLES, "fs": 50}, version="7.0"),
    "a.wav": lambda path: soundfile.write(path, SAMPLES.T, 50, "DOUBLE"),
    "long.wav": lambda path: soundfile.write(path, SAMPLES.T, 50, "DOUBLE", format="RF64"),
    "a.parquet": lambda path: (
        pd.DataFrame(SAMPLES.T, pd.date_range("2024", periods=1000, freq="20ms"), list("abc"))
        .assign(stage="awake")
        .to_parquet(path, row_group_size=300)
    ),
}


@pytest.fixture(params=WRITERS)
def path(request, tmp_path):
    WRITERS[request.param](tmp_path / request.param)
    return tmp_path / request.param


@pytest.fixture
def save_npz(tmp_path):
    def save_npz(**variables):
        np.savez(tmp_path / "a.npz", **variables)
        return tmp_path / "a.npz"

    return save_npz


def make_noise(*shape):
    return np.random.default_rng(0).standard_normal(shape)


def make_cells(items):
    array = np.empty(len(items), object)
    for index, item in enumerate(items):
        array[index] = item
    return array


@pytest.mark.parametrize("is_chunked", [False, True])
def test_values_and_rate(path, is_chunked, monkeypatch):
    if is_chunked:
        monkeypatch.setattr("fracspan._data.chunks.CHUNK_VALUE_COUNT", 500)
        monkeypatch.setattr("fracspan.io._readers.numpy._MAX_LOADED_SIZE", 0)
    recording = io.read(path)
    assert recording.rate == (None if path.suffix == ".npy" else 50)
    assert_array_equal(recording, SAMPLES)
    assert_array_equal(io.read(path, channels=[3, 1]).read(170, 801), SAMPLES[[2, 0], 170:801])


@pytest.mark.parametrize(
    "corrupt",
    [lambda data: data[: len(data) * 2 // 3], lambda data: b"", lambda data: b"a,b\n1,2\n" * 40],
    ids=["truncated", "empty", "text"],
)
def test_corrupted_file_is_rejected_in_one_line(path, corrupt):
    path.write_bytes(corrupt(path.read_bytes()))
    with pytest.raises(io.ReadError, match=path.name) as raised:
        io.read(path).read()
    assert "\n" not in str(raised.value)
    assert raised.value.code != "unexpected-reader-error"


def test_binary_file_named_as_text_is_rejected(path):
    with pytest.raises(io.ReadError) as raised:
        io.read(path.rename(path.with_suffix(".csv")))
    assert raised.value.code in ("wrong-extension", "not-text")


def test_pickled_objects_are_rejected(tmp_path, save_npz):
    objects = np.array([{}, 1], dtype=object)
    np.save(tmp_path / "a.npy", objects)
    assert_rejected(tmp_path / "a.npy", "pickled-objects")
    assert_rejected(save_npz(x=objects), "pickled-objects")


@pytest.mark.parametrize(
    ("array", "code"),
    [
        (SAMPLES + 1j, "no-signal"),
        (np.empty(0), "no-signal"),
        (np.ones((32, 384, 80)), "ambiguous-layout"),
        (np.ones((2, 3, 4, 50)), "unsupported-shape"),
    ],
)
def test_array_that_is_no_recording_is_rejected(save_npz, array, code):
    assert_rejected(save_npz(x=array), code)


def test_noisy_trend_is_not_time(save_npz):
    assert len(io.read(save_npz(x=SAMPLES + np.arange(1000) / 4)).channel_names) == 3


@pytest.mark.parametrize("shape", [(9, 9), (256, 200), (200, 256), (256, 50)])
def test_ambiguous_shape_needs_layout(save_npz, shape):
    path = save_npz(x=make_noise(*shape))
    assert_rejected(path, "ambiguous-layout", "layout=")
    assert_array_equal(io.read(path, layout="rows"), make_noise(*shape))
    assert_array_equal(io.read(path, layout="columns"), make_noise(*shape).T)


@pytest.mark.parametrize("is_transposed", [False, True])
def test_names_or_time_vector_decide_layout(save_npz, is_transposed):
    samples = make_noise(60, 50)
    stored = samples.T if is_transposed else samples
    names = [f"E{index}" for index in range(60)]
    assert_array_equal(io.read(save_npz(x=stored, channel_names=names)), samples)
    assert_array_equal(io.read(save_npz(x=stored, time=TIMES[:50])), samples)


@pytest.mark.parametrize(("column_count", "codes"), [(64, []), (65, ["transposed-matrix"])])
def test_transposing_many_columns_gives_warning(save_npz, column_count, codes):
    assert get_warning_codes(io.read(save_npz(x=make_noise(600, column_count)))) == codes


def test_variables_of_unequal_length_need_selection(save_npz):
    path = save_npz(a=SAMPLES[0], b=SAMPLES[1, :900])
    assert_rejected(path, "mixed-lengths", "a: 1000 samples, b: 900 samples.*channels=")
    assert_array_equal(io.read(path, channels="b"), SAMPLES[1:2, :900])


@pytest.mark.parametrize(
    ("other", "codes"),
    [
        (make_noise(40), ["excluded-signal"]),
        (make_noise(5000) + 1j, ["excluded-signal"]),
        ([1, 5], []),
        ("text", []),
    ],
)
def test_excluded_array_gives_warning_if_it_may_be_signal(save_npz, other, codes):
    assert get_warning_codes(io.read(save_npz(x=make_noise(5000), other=other))) == codes


@pytest.mark.parametrize(
    ("variables", "rate"),
    [
        ({"rate": 25}, 25),
        ({"rate": 25, "sr": 48828}, 48828),
        ({"sampling_rate": "500"}, 500),
        ({"fs_kHz": 12.8}, 12800),
        ({"isi": 2, "isi_units": "ms"}, 500),
        ({"dt_us": 20}, 50000),
        ({"Tinterval": 1e-4}, 10000),
        ({"isi": 0.5}, None),
        ({"dt": 0.1}, None),
    ],
)
def test_declared_rate(save_npz, variables, rate):
    assert io.read(save_npz(x=SAMPLES, **variables)).rate == rate


def test_conflicting_rates_need_option(save_npz):
    path = save_npz(x=SAMPLES, fs=100, sr=200)
    assert_rejected(path, "conflicting-rate", "rate=")
    assert io.read(path, rate=200).rate == 200


def test_marker_vector_gives_annotations(save_npz):
    recording = io.read(save_npz(x=SAMPLES[0], label=(TIMES >= 10) * 3, fs=50))
    assert (recording.channel_names, recording.annotations[-1]) == (["x"], (10, 10, "3"))


def test_repeated_labels_are_classes_and_distinct_ones_are_names(save_npz):
    cases = io.read_all(save_npz(X=CASES[:, 0], y=[1.0, 2, 1, 2]))
    assert [case.label for case in cases] == list("1212")
    recording = io.read(save_npz(X=SAMPLES[:2], labels=["Fz", "Cz"], unit="µV"))
    assert (recording.channel_names, recording.units) == (["Fz", "Cz"], ["uV"] * 2)


@pytest.mark.parametrize(
    "variables",
    [
        {"X": CASES.transpose(1, 2, 0), "labels": make_cells(LABELS)},
        {"set": {"X": make_cells(CASES), "y": LABELS}},
        {"trial": np.rec.fromarrays([make_cells(CASES), make_cells(LABELS)], names="data,label")},
    ],
    ids=["trials last", "cells", "structs"],
)
def test_labelled_matlab_sets(tmp_path, variables):
    scipy.io.savemat(tmp_path / "a.mat", variables)
    cases, labels = io.read_labelled(tmp_path / "a.mat")
    assert list(labels) == LABELS
    assert_array_equal(cases, CASES)


def test_varying_axis_of_cells_is_time(tmp_path):
    shapes = [(12, 7), (12, 29), (12, 12)]
    scipy.io.savemat(tmp_path / "a.mat", {"X": make_cells([make_noise(*s) for s in shapes])})
    assert [case.read().shape for case in io.read_all(tmp_path / "a.mat")] == shapes


def test_cell_labels_of_matlab_73(tmp_path):
    path = write_matlab_hdf5(tmp_path / "a.mat", {"X": CASES})
    with h5py.File(path, "r+") as file:
        for index, label in enumerate(LABELS):
            file[f"#refs#/{index}"] = np.array([list(map(ord, label))], "u2").T
            file[f"#refs#/{index}"].attrs["MATLAB_class"] = np.bytes_("char")
        file["y"] = np.array([[item.ref for item in file["#refs#"].values()]], h5py.ref_dtype)
    assert list(io.read_labelled(path)[1]) == LABELS


def test_matlab_objects_are_not_samples(tmp_path):
    attributes = {"MATLAB_class": np.bytes_("timetable"), "MATLAB_object_decode": 3}
    table = (np.array([0xDD000000, 2, 1, 1, 1, 1], "u4"), attributes)
    path = write_matlab_hdf5(tmp_path / "a.mat", {"log": table})
    assert_rejected(path, "no-signal", "timetable object")
    write_matlab_hdf5(path, {"log": table, "x": SAMPLES})
    assert get_warning_codes(io.read(path)) == ["excluded-signal"]
    scipy.io.savemat(path, {"x": scipy.sparse.csc_array(SAMPLES)})
    assert_rejected(path, "no-signal", "sparse")


def test_hdf5_attributes_and_compound_types(tmp_path):
    with h5py.File(path := tmp_path / "a.h5", "w") as file:
        file["rig/data"] = SAMPLES.T
        file["rig/data"].attrs.update(sampling_rate=500, units="m/s²", channel_names=list("uvw"))
        file.attrs["start_time"] = START_TIME.isoformat()
        file["operator"] = "A"
    recording = io.read(path)
    assert (recording.channel_names, recording.units) == (list("uvw"), ["m/s^2"] * 3)
    assert (recording.rate, recording.start_time) == (500, START_TIME)
    assert_array_equal(recording, SAMPLES)

    with h5py.File(path, "w") as file:
        file["log"] = np.rec.fromarrays([TIMES, *SAMPLES], names="time,u,v,w")
    with h5py.File(path, "r"):  # The caller may have the file open.
        assert io.read(path).rate == 50
        assert_array_equal(io.read(path), SAMPLES)


def test_hdf5_references_to_other_files(tmp_path):
    with h5py.File(path := tmp_path / "a.h5", "w") as file:
        file["local"], file["linked"] = SAMPLES, h5py.ExternalLink("b.h5", "x")
    assert get_warning_codes(io.read(path)) == ["excluded-signal"]
    layout = h5py.VirtualLayout((1000,), "f8")
    layout[:] = h5py.VirtualSource("b.h5", "x", (1000,))
    with h5py.File(path, "w") as file:
        file.create_virtual_dataset("x", layout)
    assert_rejected(path, "missing-companion", "b.h5")


def test_real_files(data):
    bearing = io.read(data / "formats" / "105.mat")
    assert bearing.channel_names == ["X105_DE_time", "X105_FE_time", "X105_BA_time"]
    assert bearing.metadata == {"rpm": 1797}
    drive_end = io.read(data / "formats" / "105.mat", channels="*de_time").read()[0]
    assert_array_equal(drive_end.astype("f4"), np.load(data / "cwru/cwru_12k_drive_end.npz")["105"])
    delhi, bonn = np.load(data / "delhi" / "delhi.npz"), np.load(data / "bonn" / "bonn.npz")
    assert_array_equal(io.read(data / "formats" / "ictal1.mat"), delhi["ictal"][:1])
    assert_array_equal(io.read(data / "formats" / "Z001.txt"), bonn["Z"][:1])

    cases, labels = io.read_labelled(data / "chbmit" / "clips.npz")
    clips = np.load(data / "chbmit" / "clips.npz")
    assert_array_equal(cases, clips["X"])
    assert_array_equal(labels.astype(int), clips["y"])


@pytest.mark.parametrize(
    ("version", "advice"), [((3, 14), r"fracspan\[io\]"), ((3, 15), "on Python 3.14 only")]
)
def test_missing_h5py_names_remedy(tmp_path, monkeypatch, version, advice):
    path = write_matlab_hdf5(tmp_path / "a.mat", {"x": SAMPLES})
    monkeypatch.setitem(sys.modules, "h5py", None)
    monkeypatch.setattr(sys, "version_info", version)
    with pytest.raises(ModuleNotFoundError, match=f"needs h5py.*{advice}"):
        io.read(path)
